//! Running a package's kernels on this machine's GPU. The cases are magma-smoke's.

mod link;
mod report;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use report::{CaseReport, CaseStatus, SmokeGpu, SmokeOutcome, SmokeReport};
pub use worker::smoke_worker;

use crate::{Builder, Error, Package, Result, text};

/// How [`Builder::smoke`](crate::Builder::smoke) runs.
#[derive(Debug, Clone)]
#[must_use]
pub struct SmokeOptions {
    toolkit: Option<PathBuf>,
    filters: Vec<String>,
    timeout: Duration,
    worker: Option<PathBuf>,
}

impl Default for SmokeOptions {
    fn default() -> Self {
        // Long enough for a driver to compile PTX.
        Self { toolkit: None, filters: Vec::new(), timeout: Duration::from_secs(120), worker: None }
    }
}

impl SmokeOptions {
    /// Every case, with the toolkit that is found.
    pub fn new() -> Self {
        Self::default()
    }

    /// The folder of the CUDA or ROCm whose libraries to load.
    pub fn toolkit(self, folder: impl AsRef<Path>) -> Self {
        Self { toolkit: Some(folder.as_ref().to_owned()), ..self }
    }

    /// Runs only the cases whose names hold `text`, or that of another call.
    pub fn case(mut self, text: &str) -> Self {
        self.filters.push(text.to_owned());
        self
    }

    /// The longest that one case may take; two minutes by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The program to load MAGMA in: `magma-build`, or any that calls [`smoke_worker`].
    ///
    /// The default is this program if it has called that, and otherwise the `magma-build` on the PATH.
    pub fn worker(self, program: impl AsRef<Path>) -> Self {
        Self { worker: Some(program.as_ref().to_owned()), ..self }
    }

    fn cases(&self) -> Result<Vec<magma_smoke::Case>> {
        let mut cases = magma_smoke::cases();
        let matches = |case: &magma_smoke::Case, filter: &String| case.to_string().contains(filter.as_str());
        if let Some(filter) = self.filters.iter().find(|filter| !cases.iter().any(|case| matches(case, filter))) {
            return Err(Error::usage(format!("no case has `{filter}` in its name"))
                .with_hint(text::did_you_mean(filter, cases.iter().map(ToString::to_string))));
        }
        cases.retain(|case| self.filters.is_empty() || self.filters.iter().any(|filter| matches(case, filter)));
        Ok(cases)
    }
}

impl Builder {
    /// Audits a package, loads it in a child process and runs its kernels on this machine's GPU.
    ///
    /// A package that cannot be linked or loaded is an error. All that can happen after that, from no
    /// GPU to a crash, is the report's [`outcome`](SmokeReport::outcome). See [`smoke_worker`] for
    /// the child process.
    pub fn smoke(&self, package: &Package, options: &SmokeOptions) -> Result<SmokeReport> {
        let (cases, context) = (options.cases()?, &self.context(&[])?);
        let program = worker::program(options.worker.as_deref(), &context.host())?;
        // Not the system's temporary folder, which may be small or forbid running code.
        let scratch = context.cache.scratch()?;
        let (prefix, manifest) = (scratch.path().join("package"), package.manifest());
        context.events.status("unpacking and auditing");
        package.unpack(&prefix)?;
        let loadable = link::prepare(&prefix, manifest, &cases, options, &self.environment, context)?;

        let job = worker::Job::new(&loadable.library, manifest, &cases, scratch.path());
        context.events.status("loading the package and running its cases");
        let ending = worker::supervise(&program, &job, &loadable.folders, options.timeout, context)?;
        report::assemble(package, &cases, loadable.left_out.as_deref(), ending)
    }
}
