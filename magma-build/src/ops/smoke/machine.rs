//! What other commands that run a package share with a smoke run.

use std::path::Path;

use super::report::SmokeReport;
use super::{link, options::SmokeOptions, outcome, worker};
use crate::support::context::Context;
use crate::{Builder, Package, Result};

impl Builder {
    /// A smoke run of no cases, on the package in `prefix`. Its outcome is `NothingToRun` if kernels could run.
    pub(crate) fn find_gpu(
        &self,
        package: &Package,
        prefix: &Path,
        options: &SmokeOptions,
        context: &Context,
    ) -> Result<SmokeReport> {
        let (scratch, manifest) = (context.cache.scratch()?, package.manifest());
        let loadable = link::prepare(prefix, manifest, &[], options, &self.environment, context)?;
        let job = worker::Job::new(&loadable.library, manifest, &[], scratch.path());
        let program = worker::program(options.worker.as_deref(), &context.host())?;
        let ending =
            worker::supervise(&program, &job, &loadable.folders, &super::Pose::default(), options.timeout, context)?;
        outcome::assemble(package, &[], ending)
    }
}
