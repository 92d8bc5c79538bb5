//! The exit status of the commands that run a package.

use std::process::ExitCode;

use magma_build::SmokeOutcome;

use crate::output;

/// What test harnesses such as Automake's and Meson's read as "skipped".
const NO_GPU: u8 = 77;

/// Gives the exit status, and prints the reason for any status other than 0.
pub fn exit_status(outcome: SmokeOutcome, emulated: bool, summary: &str, hint: Option<&str>) -> ExitCode {
    let is_required = magma_smoke::gpu_is_required();
    let (status, label) = match outcome {
        SmokeOutcome::Passed if !(emulated && is_required) => return ExitCode::SUCCESS,
        SmokeOutcome::NoGpu if !is_required => (NO_GPU, output::label("skipped", output::YELLOW)),
        _ => (1, output::label("error", output::RED)),
    };
    let lacks_gpu = matches!(outcome, SmokeOutcome::NoGpu | SmokeOutcome::Passed);
    let rule = if is_required && lacks_gpu { ", and MAGMA_REQUIRE_GPU is set" } else { "" };
    output::note(format_args!("{label} {summary}{rule}"));
    hint.iter().for_each(output::hint);
    ExitCode::from(status)
}
