//! MAGMA's own testers, built against a package and run on this machine's GPU or on a `cpu` package's emulator.

mod build;
mod commands;
mod compile;
mod linkable;
mod options;
mod report;
mod run;
mod sizes;
mod tolerance;
mod verdict;

pub use options::TestOptions;
pub use report::{TestCase, TestReport, TestStatus};

use crate::ops::smoke;
use crate::package::recipe;
use crate::support::option_names::SOURCE;
use crate::support::text;
use crate::{Builder, Config, Error, ErrorKind, Package, Result, SmokeOutcome, source};

impl Builder {
    /// Audits a package, builds MAGMA's own testers against it, and runs the commands that MAGMA's `run_tests.py`
    /// lists for one GPU.
    ///
    /// The testers come from the source that the package's recipe names, with its patches. As with
    /// [`smoke`](Self::smoke), what happens once the package has loaded is the report's
    /// [`outcome`](TestReport::outcome), and the child process that looks for a GPU is that of
    /// [`smoke_worker`](crate::smoke_worker).
    pub fn test(&self, package: &Package, options: &TestOptions) -> Result<TestReport> {
        let (manifest, sizes) = (package.manifest(), options.size_flags()?);
        manifest.check_runs_here()?;
        let machine = options.machine.clone().arch(text::join(&manifest.archs, ",")).allow_untested(true);
        let mut target = self.clone().config(Config::default()).targets(&machine)?.swap_remove(0);
        // The testers are built on this machine, whatever the environment says of building packages.
        (target.launcher, target.container) = (None, None);
        let context = &self.context(std::slice::from_ref(&target))?;
        let scratch = context.cache.scratch()?;
        context.events.status("unpacking and auditing");
        let prefix = package.audited_in(&scratch.path().join("package"))?;

        let pose = options.smoke.emulation.pose(package, &prefix, scratch.path())?;
        let mut gpu = None;
        if options.runs && !manifest.backend.is_emulated() {
            let found = self.find_gpu(package, &prefix, &options.smoke, context)?;
            if found.outcome != SmokeOutcome::NothingToRun {
                return Ok(TestReport::without_running(package, found));
            }
            gpu = found.gpu;
        }

        let checksum = recipe::read_source(&prefix, &mut target)?;
        let origin = source::fetch(&target, context)?;
        if origin.identity != checksum {
            return Err(Error::new(ErrorKind::Source, format!("the source is {}, not {checksum}", origin.identity))
                .with_hint(format!("pass the package's own source to {SOURCE}")));
        }
        let tree = source::prepare(&origin, &target, context)?;
        let batch = options.batch.unwrap_or(if manifest.backend.is_emulated() { 3 } else { 100 });
        let mut commands = commands::list(&tree.root, &sizes, batch, scratch.path(), context)?;
        commands::keep_matching(&mut commands, &options.filters)?;
        if manifest.backend.is_emulated() && options.sizes.is_empty() {
            commands.iter_mut().for_each(sizes::for_emulator);
        }
        commands.iter_mut().for_each(tolerance::widen);

        let libraries = smoke::dependencies(manifest, &options.smoke, &self.environment, context)?;
        let job = build::Job { tree: &tree.root, prefix: &prefix, manifest, target: &target, libraries: &libraries };
        let testers = job.build(&commands, scratch.path(), context)?;
        let cases = run::all(&commands, &testers, &pose, options, context)?;
        Ok(TestReport { posed_as: pose.gpu, ..TestReport::of(package, gpu, cases, options.runs) })
    }
}
