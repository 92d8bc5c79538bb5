//! Judging a tester's run by its output and its exit status.

use std::os::unix::process::ExitStatusExt;

use super::commands::Command;
use super::report::{Failure, TestCase, TestStatus};
use crate::support::runner::Output;

/// What MAGMA prints of a fault that its exit status may not show.
const FAULT_MARKS: [&str; 6] =
    ["CUDA runtime error", "CUBLAS error", "HIP runtime error", "illegal value", "memory leak", "returned error"];
/// What a tester prints when it cannot check, and why. Its verdicts then mean nothing.
const SKIP_MARKS: [(&str, &str); 2] = [
    ("since there was no Fortran compiler", "it checks nothing without a Fortran compiler"),
    ("not available for real precisions", "the routine has no real precision"),
];

pub(super) fn judge(command: &Command, output: &Output) -> TestCase {
    let lines = || output.stdout.lines().chain(output.stderr.lines()).map(str::trim);
    let passed = lines().filter(|line| line.split_whitespace().next_back() == Some("ok")).count();
    let failed: Vec<_> = lines().filter(|line| line.contains("failed")).collect();
    let fault = lines().find(|line| FAULT_MARKS.iter().any(|mark| line.contains(mark)));
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let last_words = || lines().rfind(|line| !line.is_empty()).map(|line| format!(", after `{}`", squeezed(line)));
    let fail = |failure, reason: String| TestCase {
        failure: Some(failure),
        checks_passed: passed,
        checks_failed: failed.len(),
        output: Some(format!("{}{}", output.stdout, output.stderr)),
        ..TestCase::new(command, TestStatus::Failed, reason)
    };
    let skip = |reason: &str| TestCase::new(command, TestStatus::Skipped, reason.to_owned());
    if output.status.signal().is_some() {
        return fail(Failure::Crash, format!("{}{}", output.status, last_words().unwrap_or_default()));
    }
    if let Some((_, reason)) = SKIP_MARKS.iter().find(|(mark, _)| lines().any(|line| line.contains(mark))) {
        return skip(reason);
    }
    match (failed.first(), fault) {
        (Some(first), _) => {
            let (failed, all) = (failed.len(), passed + failed.len());
            fail(Failure::WrongResult, format!("{failed} of {all} checks failed, first `{}`", squeezed(first)))
        }
        (None, Some(fault)) => fail(Failure::WrongResult, format!("it says `{}`", squeezed(fault))),
        _ if !output.status.success() => {
            fail(Failure::WrongResult, format!("{}{}", output.status, last_words().unwrap_or_default()))
        }
        _ if passed == 0 => skip("it checks nothing"),
        _ => TestCase {
            reason: None,
            checks_passed: passed,
            ..TestCase::new(command, TestStatus::Passed, String::new())
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use TestStatus::{Failed, Passed, Skipped};

    #[test]
    fn only_a_tester_that_checked_something_and_found_no_fault_passes() {
        let no_fortran = "Cannot check results: dbdt01 unavailable, since there was no Fortran compiler.\n 10  0.0  ok";
        for (stdout, wait_status, expected) in [
            (" 10  1e-16   ok \n 20  2e-16   ok", 0, Passed),
            (" 10  1e-16   ok\n 20  nan   failed", 0, Failed),
            (" 10  1e-16   ok", 1 << 8, Failed),
            (" 10  1e-16   ok", 11, Failed),
            ("magma_dgesv returned error -4: invalid argument.\n 10  0.0  ok", 0, Failed),
            (" 10   ---\n% hook", 0, Skipped),
            (no_fortran, 0, Skipped),
            (no_fortran, 11, Failed),
        ] {
            let output =
                Output { status: ExitStatusExt::from_raw(wait_status), stdout: stdout.into(), stderr: String::new() };
            let command = Command { tester: "testing_x".into(), arguments: Vec::new() };
            assert_eq!(judge(&command, &output).status, expected, "{stdout}");
        }
    }
}
