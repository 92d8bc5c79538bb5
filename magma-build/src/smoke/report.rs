//! What a smoke run found.

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use magma_smoke::{Case, Measurement};
use serde::{Deserialize, Serialize};

use super::link::toolkit_hint;
use super::worker::{Ending, Message};
use crate::runner::Output;
use crate::{Error, Package, Result};

/// What a smoke run found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SmokeReport {
    /// The package that was run.
    pub package: PathBuf,
    /// How it ended. Only [`SmokeOutcome::Passed`] says that the kernels are right.
    pub outcome: SmokeOutcome,
    /// The outcome in one line, for a person.
    pub summary: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// What the loaded library says that its version is.
    pub magma_version: Option<String>,
    /// The GPU, if one was found.
    pub gpu: Option<SmokeGpu>,
    /// Every case that was asked for, whether it ran or not.
    pub cases: Vec<CaseReport>,
}

/// How a smoke run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SmokeOutcome {
    /// At least one case ran, and all that ran were right.
    Passed,
    /// A case gave a wrong result.
    WrongResults,
    /// The package links and loads, but there is no GPU to run it on.
    NoGpu,
    /// The driver is older than the package's toolkit needs.
    DriverTooOld,
    /// The package has no code for this GPU.
    GpuNotCovered,
    /// The GPU's runtime reported a failure.
    GpuError,
    /// The library ended the process.
    Crashed,
    /// A case did not end in time.
    TimedOut,
    /// The package has none of the cases' routines.
    NothingToRun,
}

/// The GPU that the cases ran on.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SmokeGpu {
    /// The product's name.
    pub name: String,
    /// Such as `sm_90` or `gfx90a:sramecc+:xnack-`.
    pub arch: String,
    /// The CUDA or HIP version that the driver serves, and its own version where known.
    pub driver: String,
}

/// One case.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseReport {
    /// Such as `dgemm-NT-131x101x67`.
    pub name: String,
    /// The function that it calls.
    pub routine: String,
    /// Whether it passed.
    pub status: CaseStatus,
    /// Why it failed or was skipped.
    pub reason: Option<String>,
    /// The largest relative error; `None` if it did not run, or is not a finite number.
    pub error: Option<f64>,
    /// The most error that rounding can explain.
    pub bound: Option<f64>,
    /// The error of the vendor's BLAS on the same input.
    pub vendor_error: Option<f64>,
    /// The speed of one warm call.
    pub gflops: Option<f64>,
}

/// What became of one case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CaseStatus {
    /// Its result is right.
    Passed,
    /// Its result is wrong, or it ended the run.
    Failed,
    /// It did not run.
    Skipped,
}

impl CaseReport {
    pub(super) fn measured(case: &Case, found: Measurement) -> Self {
        let finite = |number: f64| number.is_finite().then_some(number);
        let status = if found.fault.is_some() { CaseStatus::Failed } else { CaseStatus::Passed };
        Self {
            reason: found.fault,
            error: finite(found.error),
            bound: Some(found.bound),
            vendor_error: found.vendor_error.and_then(finite),
            gflops: Some(found.gflops),
            ..Self::unmeasured(case, status, "")
        }
    }

    fn unmeasured(case: &Case, status: CaseStatus, reason: &str) -> Self {
        let (name, routine, reason) = (case.to_string(), case.routine(), Some(reason.to_owned()));
        Self { name, routine, status, reason, error: None, bound: None, vendor_error: None, gflops: None }
    }
}

pub(super) fn assemble(
    package: &Package,
    cases: &[Case],
    left_out: Option<&str>,
    ending: Ending,
) -> Result<SmokeReport> {
    let (mut magma_version, mut gpu, mut running, mut stop) = (None, None, None, None);
    let (mut absent, mut measured) = (Vec::new(), Vec::new());
    let (mut doing, mut said_all) = ("starting".to_owned(), false);
    for message in ending.messages {
        match message {
            Message::Unloadable(reason) => {
                return Err(Error::toolchain(format!("the package does not load: {reason}"))
                    .with_hint(toolkit_hint(package.manifest())));
            }
            Message::Doing(what) => doing = what,
            Message::Loaded { version, absent: names } => (magma_version, absent) = (Some(version), names),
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
        let skipped = |reason| CaseReport::unmeasured(case, CaseStatus::Skipped, reason);
        match (measured.iter().find(|report| report.name == name), &stop) {
            (Some(report), _) => report.clone(),
            (None, Some((_, reason))) if running.as_ref() == Some(&name) => {
                CaseReport::unmeasured(case, CaseStatus::Failed, reason)
            }
            _ if absent.contains(&name) => {
                skipped(left_out.filter(|_| !case.is_gemm()).unwrap_or("not in this package"))
            }
            (None, Some((SmokeOutcome::NoGpu, _))) => skipped("no GPU"),
            _ => skipped("the run stopped before it"),
        }
    };
    let cases: Vec<_> = cases.iter().map(report).collect();
    let (outcome, summary) = stop.unwrap_or_else(|| tally(&cases));
    let hint = hint(outcome, gpu.as_ref());
    Ok(SmokeReport { package: package.path().to_owned(), outcome, summary, hint, magma_version, gpu, cases })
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

/// Such as `signal: 11 (SIGSEGV)`, with the library's last words.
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

fn hint(outcome: SmokeOutcome, gpu: Option<&SmokeGpu>) -> Option<String> {
    Some(match outcome {
        SmokeOutcome::Passed => return None,
        SmokeOutcome::NoGpu => {
            "run it on a machine with a GPU; a container must be given one, as with `--gpus all`".into()
        }
        SmokeOutcome::DriverTooOld => "update the driver, or build the package with an older --toolkit".into(),
        SmokeOutcome::GpuNotCovered => format!("build it with --arch {}", gpu?.arch.split(':').next()?),
        SmokeOutcome::NothingToRun => "build it with `gemm` among its --routines".into(),
        SmokeOutcome::TimedOut => "a driver that compiles PTX can be slow; --timeout gives it longer".into(),
        SmokeOutcome::GpuError => "check that the GPU works and has free memory; --case runs one case alone".into(),
        SmokeOutcome::WrongResults | SmokeOutcome::Crashed => {
            "do not ship this package; --case runs one case alone".into()
        }
    })
}
