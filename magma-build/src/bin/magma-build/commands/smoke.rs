use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use magma_build::{CaseReport, CaseStatus, Result, SmokeOptions, SmokeOutcome, SmokeReport};

use super::emulation::Emulation;
use super::outcome::exit_status;
use crate::packages::PackageOrPrefix;
use crate::{Session, output};

#[derive(clap::Args)]
pub struct Smoke {
    #[command(flatten)]
    package: PackageOrPrefix,
    /// The folder of the CUDA or ROCm whose libraries to load [default: the one that is found]
    #[arg(long, value_name = "DIR")]
    toolkit: Option<PathBuf>,
    /// Run only the cases whose names contain this text, such as `dgemm-NT`; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    case: Vec<String>,
    /// The longest that one case may take [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// The magma-build program that loads the package, such as a script that runs an Arm build of it under qemu
    #[arg(long, value_name = "PROGRAM")]
    worker: Option<PathBuf>,
    #[command(flatten)]
    emulation: Emulation,
}

impl Smoke {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let mut options = self.case.iter().fold(SmokeOptions::new(), |options, text| options.case(text));
        if let Some(folder) = &self.toolkit {
            options = options.toolkit(folder);
        }
        if let Some(seconds) = self.timeout {
            options = options.timeout(Duration::from_secs(seconds));
        }
        let options = self.worker.iter().fold(options, SmokeOptions::worker);
        let options = self
            .emulation
            .gpu_package()?
            .into_iter()
            .fold(options.races(self.emulation.races), SmokeOptions::limits_from);
        let builder = session.builder()?;
        let report = builder.smoke(&self.package.open()?, &options)?;
        if session.json {
            output::json(&report);
        } else {
            show(&report);
        }
        Ok(exit_status(report.outcome, report.emulated, &report.summary, report.hint.as_deref()))
    }
}

fn show(report: &SmokeReport) {
    output::result(report.package.display());
    let gpu = report.gpu.as_ref();
    output::result(output::fields([
        ("MAGMA", report.magma_version.iter().map(|version| format!("{version}, linked and loaded")).collect()),
        ("GPU", gpu.iter().map(|gpu| format!("{} ({})", gpu.name, gpu.arch)).collect()),
        ("ran on", if report.emulated { "the CPU emulator, and no GPU".into() } else { String::new() }),
        ("posing as", report.posed_as.clone().unwrap_or_default()),
        ("driver", gpu.iter().map(|gpu| gpu.driver.clone()).collect()),
    ]));
    let (skipped, ran): (Vec<_>, Vec<_>) = report.cases.iter().partition(|case| case.status == CaseStatus::Skipped);
    if !ran.is_empty() {
        let (blas, work) = if report.emulated { ("host's", "launches") } else { ("vendor's", "GFLOP/s") };
        let heading = ["case", "error", "bound", blas, work, "result"].map(String::from);
        output::result(output::table(&[heading].into_iter().chain(ran.into_iter().map(row)).collect::<Vec<_>>()));
    }
    let mut reasons: Vec<_> = skipped.iter().flat_map(|case| &case.reason).collect();
    reasons.sort();
    for same in reasons.chunk_by(|a, b| a == b) {
        output::result(format_args!("{} skipped: {}", same.len(), same[0]));
    }
    if report.outcome == SmokeOutcome::Passed {
        output::result(&report.summary);
    }
}

fn row(case: &CaseReport) -> [String; 6] {
    let [error, bound, vendor] = [case.error, case.bound, case.vendor_error]
        .map(|number| number.map_or("-".into(), |number| format!("{number:.1e}")));
    let work = case.launches.map(|count| count.to_string()).or(case.gflops.map(|gflops| format!("{gflops:.2}")));
    let result = match (&case.reason, case.launches) {
        (Some(reason), _) => format!("FAILED: {reason}"),
        (None, Some(0)) => "ok, but it ran none of MAGMA's kernels".into(),
        (None, _) => "ok".into(),
    };
    [case.name.clone(), error, bound, vendor, work.unwrap_or("-".into()), result]
}
