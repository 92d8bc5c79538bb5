//! From the worker's messages to a report.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;

use magma_smoke::Case;

use super::link::toolkit_hint;
use super::report::{CaseReport, CaseStatus, SmokeGpu, SmokeOutcome, SmokeReport};
use super::worker::{Ending, Message};
use crate::support::option_names::{ARCH, CASE, ROUTINES, TIMEOUT, TOOLKIT};
use crate::support::runner::Output;
use crate::{BuildInfo, Error, Package, Result};

const NOT_REACHED: &str = "the run stopped before this case";

pub(super) fn assemble(package: &Package, cases: &[Case], ending: Ending) -> Result<SmokeReport> {
    let (mut magma_version, mut gpu, mut running, mut stop) = (None, None, None, None);
    let (mut absent, mut measured, mut emulated) = (BTreeSet::new(), Vec::new(), false);
    let (mut doing, mut said_all) = ("starting".to_owned(), false);
    for message in ending.messages {
        match message {
            Message::Unloadable(reason) => {
                return Err(Error::toolchain(format!("the package does not load: {reason}"))
                    .with_hint(toolkit_hint(package.manifest())));
            }
            Message::Doing(what) => doing = what,
            Message::Loaded { version, emulated: is_emulated, absent: names } => {
                (magma_version, emulated, absent) = (Some(version), is_emulated, names);
            }
            Message::Gpu(found) => gpu = Some(found),
            Message::Starting(name) => (doing, running) = (format!("running {name}"), Some(name)),
            Message::Case(report) => {
                measured.push(report);
                running = None;
            }
            Message::Stopped(outcome, reason) => stop = Some((outcome, reason)),
            Message::Finished => (doing, said_all) = ("exiting".into(), true),
        }
    }
    let stop = match (stop, ending.process) {
        (Some((outcome, reason)), _) if running.is_some() => Some((outcome, format!("{reason}, while {doing}"))),
        (Some(stop), _) => Some(stop),
        (None, Err(limit)) => {
            Some((SmokeOutcome::TimedOut, format!("no answer for {} s while {doing}", limit.as_secs())))
        }
        (None, Ok(output)) if said_all && output.status.success() => None,
        (None, Ok(output)) => {
            Some((SmokeOutcome::Crashed, format!("the library crashed while {doing}: {}", cause(&output))))
        }
    };

    let report = |case: &Case| {
        let name = case.to_string();
        let skipped = |reason: &str| CaseReport::unmeasured(case, CaseStatus::Skipped, reason);
        match (measured.iter().find(|report| report.name == name), &stop) {
            (Some(report), _) => report.clone(),
            (None, Some((_, reason))) if running.as_ref() == Some(&name) => {
                CaseReport::unmeasured(case, CaseStatus::Failed, reason)
            }
            _ if absent.contains(&name) => skipped("not in this package"),
            (None, Some((SmokeOutcome::NoGpu, _))) => skipped("no GPU"),
            _ => skipped(NOT_REACHED),
        }
    };
    let cases: Vec<_> = cases.iter().map(report).collect();
    let (outcome, mut summary) = stop.unwrap_or_else(|| tally(&cases));
    if emulated {
        summary += " (on the CPU emulator, and no GPU)";
    }
    let hint = hint(outcome, gpu.as_ref(), emulated);
    Ok(SmokeReport {
        package: package.path().to_owned(),
        outcome,
        summary,
        hint,
        magma_version,
        gpu,
        emulated,
        posed_as: None,
        cases,
    })
}

/// The cases that are still to run after the emulator has ended the worker, as it does for each mistake that it finds.
pub(super) fn left_by_emulator(report: &SmokeReport, cases: &[Case]) -> Vec<Case> {
    let has_failed = report.cases.iter().any(|case| case.status == CaseStatus::Failed);
    let goes_on = report.emulated && report.outcome == SmokeOutcome::Crashed && has_failed;
    let is_left = |(found, _): &(&CaseReport, &Case)| goes_on && found.reason.as_deref() == Some(NOT_REACHED);
    report.cases.iter().zip(cases).filter(is_left).map(|(_, case)| case.clone()).collect()
}

/// Puts the results of a later worker in place of the cases that were left.
pub(super) fn fill_in(report: &mut SmokeReport, later: &SmokeReport) {
    for case in &mut report.cases {
        if let Some(result) = later.cases.iter().find(|result| result.name == case.name) {
            *case = result.clone();
        }
    }
}

/// Adds to each failure the fixes that its routine needs and the library lacks.
pub(super) fn name_missing_fixes(report: &mut SmokeReport, info: &BuildInfo) {
    for case in report.cases.iter_mut().filter(|case| case.status == CaseStatus::Failed) {
        for fix in magma_info::fixes_for(&case.routine).filter(|fix| !info.has_fix(fix.name)) {
            *case.reason.get_or_insert_default() += &format!("; the library lacks the fix {}", fix.name);
        }
    }
}

fn tally(cases: &[CaseReport]) -> (SmokeOutcome, String) {
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    let [passed, failed, skipped] = [CaseStatus::Passed, CaseStatus::Failed, CaseStatus::Skipped].map(count);
    let counts = format!("{passed} passed, {failed} failed, {skipped} skipped");
    match (passed, failed) {
        (0, 0) => (SmokeOutcome::NothingToRun, "the package has none of the routines that the cases call".into()),
        (_, 0) => (SmokeOutcome::Passed, counts),
        _ => (SmokeOutcome::WrongResults, format!("wrong results: {counts}")),
    }
}

/// Describes a crash, such as `signal: 11 (SIGSEGV)`, with the last line that the library printed.
fn cause(output: &Output) -> String {
    let status = match output.status.signal() {
        Some(_) => output.status.to_string(),
        None => format!("it ended the process ({})", output.status),
    };
    match output.stderr.lines().rfind(|line| !line.trim().is_empty()) {
        Some(last_words) => format!("{status}, after `{}`", last_words.trim()),
        None => status,
    }
}

fn hint(outcome: SmokeOutcome, gpu: Option<&SmokeGpu>, emulated: bool) -> Option<String> {
    Some(match outcome {
        SmokeOutcome::Passed => return None,
        SmokeOutcome::TimedOut if emulated => format!("the emulator is slow; {TIMEOUT} gives it longer"),
        SmokeOutcome::GpuError if emulated => format!("check that there is free memory; {CASE} runs one case alone"),
        SmokeOutcome::NoGpu => {
            "run it on a machine with a GPU; a container must be given one, as with `--gpus all`".into()
        }
        SmokeOutcome::DriverTooOld => format!("update the driver, or build the package with an older {TOOLKIT}"),
        SmokeOutcome::GpuNotCovered => format!("build it with {ARCH} {}", gpu?.arch.split(':').next()?),
        SmokeOutcome::NothingToRun => format!("build it with `gemm` among its {ROUTINES}"),
        SmokeOutcome::TimedOut => format!("a driver that compiles PTX can be slow; {TIMEOUT} gives it longer"),
        SmokeOutcome::GpuError => format!("check that the GPU works and has free memory; {CASE} runs one case alone"),
        SmokeOutcome::WrongResults | SmokeOutcome::Crashed => {
            format!("do not ship this package; {CASE} runs one case alone")
        }
    })
}
