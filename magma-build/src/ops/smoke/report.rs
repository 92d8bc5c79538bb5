//! What a smoke run found.

use std::path::PathBuf;

use magma_smoke::{Case, Measurement};
use serde::{Deserialize, Serialize};

/// What a smoke run found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SmokeReport {
    /// The package that was run.
    #[serde(serialize_with = "crate::support::text::lossy_path")]
    pub package: PathBuf,
    /// How it ended. Only [`SmokeOutcome::Passed`] says that the kernels are right.
    pub outcome: SmokeOutcome,
    /// The outcome in one line, for a person.
    pub summary: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// What the loaded library says that its version is.
    pub magma_version: Option<String>,
    /// The GPU, if one was found. A `cpu` package looks for none.
    pub gpu: Option<SmokeGpu>,
    /// Whether it is a `cpu` package, whose kernels ran on the CPU emulator and on no GPU.
    pub emulated: bool,
    /// The GPU whose limits the emulator had, such as `H100`.
    pub posed_as: Option<String>,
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
    /// The CUDA or HIP version that the driver supports, and the driver's own version where known.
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
    /// The largest relative error of a product, or else the largest of LAPACK's test ratios; `None` if it did not
    /// run, or is not a finite number.
    pub error: Option<f64>,
    /// The most error that rounding can explain.
    pub bound: Option<f64>,
    /// The error of the vendor's BLAS on the same input.
    pub vendor_error: Option<f64>,
    /// The speed of one warm call; `None` on the emulator, and where the operations have no fixed count.
    pub gflops: Option<f64>,
    /// How many of MAGMA's own kernels the call launched. Only the emulator counts them.
    pub launches: Option<u64>,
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
            gflops: finite(found.gflops),
            launches: found.launches,
            ..Self::unmeasured(case, status, "")
        }
    }

    pub(super) fn unmeasured(case: &Case, status: CaseStatus, reason: &str) -> Self {
        let (name, routine, reason) = (case.to_string(), case.routine(), Some(reason.to_owned()));
        Self {
            name,
            routine,
            status,
            reason,
            error: None,
            bound: None,
            vendor_error: None,
            gflops: None,
            launches: None,
        }
    }
}
