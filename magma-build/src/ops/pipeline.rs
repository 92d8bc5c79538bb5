//! One target's way through the stages.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::compile::Compilation;
use crate::inputs::external;
use crate::package::{self, Contents};
use crate::source::{self, Origin};
use crate::support::cache::{Area, Store};
use crate::support::context::Context;
use crate::support::runner::Runner;
use crate::support::{digest, resources};
use crate::toolchain::{self, Toolchain};
use crate::{Error, Plan, Result, Target};

/// How a build came by its package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It was made, from steps that were run or taken from the cache.
    Made,
    /// It was there already, from the same inputs.
    UpToDate,
    /// It was taken from a remote, where it was built from the same inputs.
    Downloaded,
    /// Only a share was compiled, into the cache; there is no package yet.
    Shard,
}

/// A finished build.
#[derive(Debug, Clone)]
pub struct Built {
    package: PathBuf,
    outcome: Outcome,
    elapsed: Duration,
}

impl Built {
    /// The package's path.
    pub fn package(&self) -> &Path {
        &self.package
    }

    /// How it came to be there.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// How long the build took.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

/// A target whose source and tools are at hand, so that all of its inputs are known.
pub(crate) struct Job<'a> {
    pub plan: Plan,
    pub origin: Origin,
    /// The manifest's `inputs`.
    pub inputs: String,
    outside: String,
    toolchain: Toolchain<'a>,
    context: &'a Context,
    started: Instant,
}

impl<'a> Job<'a> {
    /// Whatever can be refused without a download is refused first.
    pub fn prepare(target: &'a Target, context: &'a Context) -> Result<Self> {
        let started = Instant::now();
        let runner = Runner::new(target.container.as_deref(), &context.cache, context.offline, &context.cancel)?;
        let found = toolchain::locate(target.backend(), &target.toolkit, &runner, &context.cache)?;
        let plan = Plan::for_installation(target, found.as_ref(), &context.cache)?;
        let outside = external::external_headers(&target.recipe)?;
        let origin = source::fetch(target, context)?;
        let toolchain = Toolchain::prepare(target, found, runner, context)?;

        let recipe = serde_json::to_string(&target.recipe).map_err(std::io::Error::other)?;
        let fixed = [
            env!("CARGO_PKG_VERSION"),
            &plan.package,
            &recipe,
            &outside,
            &origin.label,
            &origin.identity,
            &toolchain.fingerprint,
        ];
        let patches = target.patches.iter().flat_map(|patch| [patch.name.as_str(), &patch.text]);
        let inputs = digest::of_fields(fixed.into_iter().chain(patches));
        Ok(Self { plan, origin, inputs, outside, toolchain, context, started })
    }

    pub fn run(&self) -> Result<Built> {
        let (target, cache) = (self.toolchain.target, &self.context.cache);
        let store = Store::at(cache.area(Area::Steps));
        if target.shard.is_some() {
            self.make(&store)?;
            return Ok(self.finished(Outcome::Shard));
        }
        // A second build of the same package waits, and then finds every step in the cache.
        let lock = cache.lock(&format!("package-{}", self.inputs))?;
        if !lock.try_exclusive() {
            self.context.events.status("waiting for another build of the same package");
        }
        let _only_builder = lock.exclusive(&self.context.cancel)?;

        let note = format!("package-{}", digest::of_fields([&self.inputs, &this_program()]));
        if let Some(sha256) =
            cache.note(&note).filter(|known| digest::of_file(&self.plan.path).is_ok_and(|found| found == *known))
        {
            package::write_checksum_file(&self.plan.path, &sha256)?;
            return Ok(self.finished(Outcome::UpToDate));
        }
        self.make(&store)?.iter().try_for_each(|sha256| cache.write_note(&note, sha256))?;
        Ok(self.finished(Outcome::Made))
    }

    pub fn finished(&self, outcome: Outcome) -> Built {
        Built { package: self.plan.path.clone(), outcome, elapsed: self.started.elapsed() }
    }

    /// Compiles with the steps in `store`, and gives the package's SHA-256 unless it is a shard.
    pub fn make(&self, store: &Store) -> Result<Option<String>> {
        let (context, toolchain, target) = (self.context, &self.toolchain, self.toolchain.target);
        resources::require_disk(context.cache.path(), self.plan.estimate.disk_bytes, "this build")?;
        if target.shard.is_none() {
            resources::require_disk(&target.out, self.plan.estimate.package_bytes, "the package")?;
            // Better to learn now than after the compilers have run.
            crate::support::files::Partial::new(&self.plan.path)
                .map_err(|error: Error| error.at("cannot write the package"))?;
        }
        let tree = source::prepare(&self.origin, target, context)?;
        let work = context.cache.scratch()?;
        let log = context.cache.area(Area::Logs).join(format!("{}-{}.log", target.name, &self.inputs[..12]));
        context.events.status(format!("compiling {}", self.plan.package));
        let compilation = Compilation::start(&tree, toolchain, &self.outside, store, work.path(), log, context)?;
        if let Some(shard) = target.shard {
            return compilation.shard(shard).map(|()| None);
        }
        let libraries = compilation.libraries()?;
        let contents =
            Contents { origin: &self.origin, tree: &tree, toolchain, libraries: &libraries, inputs: &self.inputs };
        package::pack(&contents, &self.plan.path, work.path(), context).map(Some)
    }
}

/// Tells two builds of this library apart where the version number does not.
fn this_program() -> String {
    let program = std::env::current_exe().and_then(std::fs::metadata);
    format!("{:?}", program.ok().map(|file| (file.len(), file.modified().ok())))
}
