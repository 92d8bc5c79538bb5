use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::value_parser;
use magma_build::{Result, SmokeOutcome, TestOptions, TestReport, TestStatus};

use super::emulation::Emulation;
use super::outcome::exit_status;
use crate::packages::PackageOrPrefix;
use crate::{Session, junit, output};

#[derive(clap::Args)]
pub struct Test {
    #[command(flatten)]
    package: PackageOrPrefix,
    /// Run only the commands whose names contain this text, such as `dgemm` or `dpotrf_gpu -L`; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    case: Vec<String>,
    /// xsmall, small, medium, large, or one size as M[,N[,K]]; repeatable [default: small, and a few sizes on a cpu package]
    #[arg(long, value_name = "SIZE")]
    size: Vec<String>,
    /// The number of matrices in a batch [default: 100, and 3 on a cpu package]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(i32::MAX)))]
    batch: Option<u32>,
    /// The longest that one command may take [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// Start no more commands after running them for this long
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..))]
    time_limit: Option<u64>,
    /// Also write the result to this file, as JUnit's XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Only build the testers, which needs no GPU
    #[arg(long)]
    no_run: bool,
    /// The folder of the CUDA or ROCm whose headers and libraries to use [default: the one that is found]
    #[arg(long, value_name = "DIR")]
    toolkit: Option<PathBuf>,
    /// The MAGMA source that the package was built from, which holds the testers [default: the one that its recipe names]
    #[arg(long, value_name = "SOURCE")]
    source: Option<String>,
    /// How many compilers, and then testers, run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Fail instead of downloading anything
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    emulation: Emulation,
}

impl Test {
    fn options(&self) -> TestOptions {
        let seconds = |seconds: Option<u64>| seconds.map(Duration::from_secs).into_iter();
        let options = TestOptions::new().no_run(self.no_run).offline(self.offline).races(self.emulation.races);
        let options = self.case.iter().fold(options, |options, text| options.case(text));
        let options = self.size.iter().fold(options, |options, size| options.size(size));
        let options = self.batch.into_iter().fold(options, TestOptions::batch);
        let options = seconds(self.timeout).fold(options, TestOptions::timeout);
        let options = seconds(self.time_limit).fold(options, TestOptions::time_limit);
        let options = self.toolkit.iter().fold(options, TestOptions::toolkit);
        let options = self.source.iter().fold(options, |options, source| options.source(source));
        self.jobs.into_iter().fold(options, TestOptions::jobs)
    }

    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let package = self.package.open()?;
        // This finds out before a long run whether the report can be written. An earlier report is kept until the new
        // one is ready.
        if let Some(path) = &self.junit {
            path.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::OpenOptions::new().append(true).create(true).open(path)?;
        }
        let options = self.emulation.gpu_package()?.into_iter().fold(self.options(), TestOptions::limits_from);
        let report = session.builder()?.test(&package, &options)?;
        if session.json {
            output::json(&report);
        } else {
            show(&report);
        }
        if let Some(path) = &self.junit {
            junit::write(&report, BufWriter::new(fs_err::File::create(path)?))?;
        }
        let is_built = self.no_run && report.outcome == SmokeOutcome::NothingToRun && report.hint.is_none();
        if is_built {
            output::note(&report.summary);
            return Ok(ExitCode::SUCCESS);
        }
        Ok(exit_status(report.outcome, report.emulated, &report.summary, report.hint.as_deref()))
    }
}

fn show(report: &TestReport) {
    output::result(report.package.display());
    report.gpu.iter().for_each(|gpu| output::result(format_args!("GPU  {} ({})", gpu.name, gpu.arch)));
    report.posed_as.iter().for_each(|gpu| output::result(format_args!("posing as  {gpu}")));
    let with = |status| report.cases.iter().filter(move |case| case.status == status);
    for case in with(TestStatus::Failed) {
        output::result(format_args!("FAILED {}: {}", case.name, case.reason.as_deref().unwrap_or_default()));
    }
    // A subset lacks hundreds of routines, so they are named only when few commands were asked for.
    let mut reasons: Vec<_> = with(TestStatus::Skipped).filter_map(|case| case.reason.as_deref()).collect();
    reasons.sort_unstable();
    if reasons.chunk_by(|a, b| a == b).count() > 10 {
        let lacking = reasons.iter_mut().filter(|reason| reason.starts_with("the package has no"));
        lacking.for_each(|reason| *reason = "the package lacks a routine that they call; --json names it");
    }
    for same in reasons.chunk_by(|a, b| a == b) {
        output::result(format_args!("{} skipped: {}", same.len(), same[0]));
    }
    if report.outcome == SmokeOutcome::Passed {
        output::result(&report.summary);
    }
}
