//! What a run of MAGMA's testers found.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::commands::Command;
use crate::support::option_names::{CASE, ROUTINES, TIMEOUT};
use crate::support::shell::words;
use crate::{Package, SmokeGpu, SmokeOutcome, SmokeReport};

/// What a run of MAGMA's testers found. The fields are the keys of `test --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TestReport {
    /// The package that was tested.
    #[serde(serialize_with = "crate::support::text::lossy_path")]
    pub package: PathBuf,
    /// How the run ended. Only [`SmokeOutcome::Passed`] means that checks ran and passed.
    pub outcome: SmokeOutcome,
    /// The outcome in one line, for a person.
    pub summary: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// The GPU, if one was found.
    pub gpu: Option<SmokeGpu>,
    /// Whether it is a `cpu` package, whose kernels run on an emulator and no GPU.
    pub emulated: bool,
    /// The GPU whose limits the emulator had, such as `H100`.
    pub posed_as: Option<String>,
    /// Every command that was asked for; none if the package cannot run here.
    pub cases: Vec<TestCase>,
}

/// One command.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TestCase {
    /// The command without its sizes, such as `testing_dgemm -l -NT -c`.
    pub name: String,
    /// Its program, such as `testing_dgemm`.
    pub tester: String,
    /// The whole command.
    pub command: String,
    /// Whether it passed.
    pub status: TestStatus,
    /// Why it did not.
    pub reason: Option<String>,
    /// How many of its checks said `ok`.
    pub checks_passed: usize,
    /// How many said `failed`.
    pub checks_failed: usize,
    /// How long it ran.
    pub seconds: f64,
    /// All that it printed, if it failed.
    pub output: Option<String>,
    #[serde(skip)]
    pub(super) failure: Option<Failure>,
}

/// What became of one command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TestStatus {
    /// It made at least one check, and all passed.
    Passed,
    /// A check failed, or it crashed, ran out of time or did not build.
    Failed,
    /// The package lacks a routine that it calls, or it checks nothing.
    Skipped,
    /// It could have run, and was not started.
    NotReached,
}

/// The ways in which a command can fail, with the most serious first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Failure {
    WrongResult,
    Crash,
    Timeout,
}

impl TestCase {
    pub(super) fn new(command: &Command, status: TestStatus, reason: String) -> Self {
        let (name, tester, reason) = (command.name(), command.tester.clone(), Some(reason));
        let command = words![tester, ..&command.arguments].join(" ");
        let (checks_passed, checks_failed, seconds, output) = Default::default();
        let failure = (status == TestStatus::Failed).then_some(Failure::Crash);
        Self { name, tester, command, status, reason, checks_passed, checks_failed, seconds, output, failure }
    }

    pub(super) fn timed_out(command: &Command, timeout: Duration) -> Self {
        let reason = format!("it did not end within {} s", timeout.as_secs_f64());
        Self { failure: Some(Failure::Timeout), ..Self::new(command, TestStatus::Failed, reason) }
    }
}

impl TestReport {
    /// How many commands have this status.
    pub fn count(&self, status: TestStatus) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// For a package that loads, and cannot run on this machine.
    pub(super) fn without_running(package: &Package, found: SmokeReport) -> Self {
        let SmokeReport { outcome, summary, hint, gpu, .. } = found;
        let emulated = package.manifest().backend.is_emulated();
        Self {
            package: package.path().to_owned(),
            outcome,
            summary,
            hint,
            gpu,
            emulated,
            posed_as: None,
            cases: Vec::new(),
        }
    }

    pub(super) fn of(package: &Package, gpu: Option<SmokeGpu>, cases: Vec<TestCase>, was_run: bool) -> Self {
        use TestStatus::{Failed, NotReached, Passed, Skipped};
        let count = |status| cases.iter().filter(|case| case.status == status).count();
        let [passed, failed, skipped, not_reached] = [Passed, Failed, Skipped, NotReached].map(count);
        let alone = format!("{CASE} runs one command alone, and the report in JSON has all that it printed");
        let (outcome, hint) = match cases.iter().filter_map(|case| case.failure).min() {
            Some(Failure::WrongResult) => (SmokeOutcome::WrongResults, Some(alone)),
            Some(Failure::Crash) => (SmokeOutcome::Crashed, Some(alone)),
            Some(Failure::Timeout) => (SmokeOutcome::TimedOut, Some(format!("{TIMEOUT} gives a command longer"))),
            None if passed > 0 => (SmokeOutcome::Passed, None),
            None if !was_run && not_reached > 0 => (SmokeOutcome::NothingToRun, None),
            None => (
                SmokeOutcome::NothingToRun,
                Some(format!("a tester needs every routine that it calls; add them to {ROUTINES}")),
            ),
        };
        let emulated = package.manifest().backend.is_emulated();
        let place = if emulated && was_run { " (on the CPU emulator, and no GPU)" } else { "" };
        let summary = format!("{passed} passed, {failed} failed, {skipped} skipped, {not_reached} not reached{place}");
        let package = package.path().to_owned();
        Self { package, outcome, summary, hint, gpu, emulated, posed_as: None, cases }
    }
}
