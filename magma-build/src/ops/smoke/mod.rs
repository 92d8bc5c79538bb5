//! Running a package's kernels on this machine's GPU, or a `cpu` package's on its emulator. The cases are magma-smoke's.

mod emulation;
mod link;
mod machine;
mod options;
mod outcome;
mod report;
mod worker;

pub(crate) use emulation::Pose;
pub(crate) use link::{Dependencies, dependencies};
pub use options::SmokeOptions;
pub use report::{CaseReport, CaseStatus, SmokeGpu, SmokeOutcome, SmokeReport};
pub use worker::smoke_worker;

use crate::{Builder, Package, Result};

impl Builder {
    /// Audits a package, loads it in a child process and runs its kernels on this machine's GPU.
    ///
    /// A `cpu` package runs them on its emulator instead: see [`SmokeReport::emulated`].
    ///
    /// A package that cannot be linked or loaded is an error. All that can happen after that, from no
    /// GPU to a crash, is the report's [`outcome`](SmokeReport::outcome). See [`smoke_worker`] for
    /// the child process.
    pub fn smoke(&self, package: &Package, options: &SmokeOptions) -> Result<SmokeReport> {
        let (cases, context) = (options.cases()?, &self.context(&[])?);
        if options.worker.is_none() {
            package.manifest().check_runs_here()?;
        }
        let program = worker::program(options.worker.as_deref(), &context.host())?;
        // Not the system's temporary folder, which may be small or forbid running code.
        let scratch = context.cache.scratch()?;
        context.events.status("unpacking and auditing");
        let (prefix, manifest) = (package.audited_in(&scratch.path().join("package"))?, package.manifest());
        let pose = options.emulation.pose(package, &prefix, scratch.path())?;
        let loadable = link::prepare(&prefix, manifest, &cases, options, &self.environment, context)?;

        context.events.status("loading the package and running its cases");
        let run = |cases: &[magma_smoke::Case]| {
            let job = worker::Job::new(&loadable.library, manifest, cases, scratch.path());
            let ending = worker::supervise(&program, &job, &loadable.folders, &pose, options.timeout, context)?;
            outcome::assemble(package, cases, ending)
        };
        let mut report = SmokeReport { posed_as: pose.gpu.clone(), ..run(&cases)? };
        let mut left = outcome::left_by_emulator(&report, &cases);
        while !left.is_empty() {
            let later = run(&left)?;
            outcome::fill_in(&mut report, &later);
            left = outcome::left_by_emulator(&later, &left);
        }
        outcome::name_missing_fixes(&mut report, &package.build_info_in(&prefix)?);
        Ok(report)
    }
}
