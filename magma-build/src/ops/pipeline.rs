//! The pipeline that takes one target from its options to its package.

use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::compile::{Compilation, fixes};
use crate::estimate::schedule::ByCost;
use crate::inputs::{External, Inputs, Observer, Role};
use crate::package::{self, Contents, Packed};
use crate::source::{self, Tree};
use crate::steps::bucket::Bucket;
use crate::steps::graph::Graph;
use crate::steps::ninja::Ninja;
use crate::support::cache::{Area, Store};
use crate::support::context::Context;
use crate::support::files::Partial;
use crate::support::runner::Runner;
use crate::support::{digest, resources};
use crate::toolchain::{self, Toolchain};
use crate::{Built, Format, Manifest, Outcome, Plan, Result, Target};

/// A target whose source and tools are at hand.
pub(crate) struct Job<'a> {
    pub plan: Plan,
    /// The inputs that are known before any step runs.
    pub inputs: Inputs,
    pub tree: &'a Tree,
    toolchain: &'a Toolchain<'a>,
    observer: Observer<'a>,
    folder: &'a Path,
    context: &'a Context,
    started: Instant,
}

/// What is remembered of a package that was made.
#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt {
    packed: Packed,
    external: External,
    warnings: Vec<String>,
}

impl<'a> Job<'a> {
    /// Hands `work` the job for `target`. Whatever can be refused without a download is refused first.
    pub fn with<T>(target: &Target, context: &Context, work: impl FnOnce(Job) -> Result<T>) -> Result<T> {
        let started = Instant::now();
        let runner = Runner::new(target.container.as_deref(), &context.cache, context.offline, &context.cancel)?;
        let found = toolchain::locate(target, &runner, &context.cache)?;
        let plan = Plan::for_installation(target, found.as_ref(), &context.cache)?;
        let compilers = Toolchain::check(target, found.as_ref(), &runner)?;
        package::replace::check(target, plan.toolkit_version.parse()?, &plan.path)?;
        // The source is small, so its problems are found before a toolkit is downloaded.
        let origin = source::fetch(target, context)?;
        let tree = &source::prepare(&origin, target, context)?;
        fixes::check(tree, target, &context.events)?;
        let toolchain = &Toolchain::prepare(target, found, &compilers, runner, context)?;

        let scratch = context.cache.scratch()?;
        let folder = scratch.path();
        toolchain.set_up_folder(folder)?;
        // Relative, so that it holds on both sides of a container's mount.
        let in_cache = tree.root.strip_prefix(context.cache.path()).unwrap_or(&tree.root);
        fs_err::os::unix::fs::symlink(Path::new("../..").join(in_cache), folder.join("src"))?;
        // It starts the compilers, so it counts as a job.
        let slot = context.jobs.one(&context.cancel)?;
        let observer = Observer::new(toolchain, folder, &context.cache)?;
        drop(slot);
        let inputs = Inputs::declared(&origin, tree, toolchain, &observer)?;
        work(Job { plan, inputs, tree, toolchain, observer, folder, context, started })
    }

    pub fn run(&mut self, bucket: Option<&dyn Bucket>) -> Result<Built> {
        let (cache, events) = (&self.context.cache, &self.context.events);
        let store = Store::at(cache.area(Area::Steps));
        if self.toolchain.target.shard.is_some() {
            self.make(&store, bucket)?;
            return Ok(self.finished(Outcome::Shard, None));
        }
        // A second build of the same package waits, and then finds every step in the cache.
        let declared = self.inputs.declared_digest();
        let lock = cache.lock(&format!("package-{declared}"))?;
        if !lock.try_exclusive() {
            events.status("waiting for another build of the same package");
        }
        let _only_builder = lock.exclusive(&self.context.cancel)?;

        let key = digest::of_fields([declared, self.observer.tools(Role::Launcher)]);
        if let Some(Receipt { packed, external, warnings }) = store.load(&key)
            && let path = package::final_path(&self.plan.path, self.inputs.format, &packed.manifest)?
            && package::fingerprint(&path).is_ok_and(|found| found == packed.sha256)
            && self.would_make(&packed.manifest, &external)?
        {
            self.plan.path = path;
            warnings.iter().for_each(|warning| events.warn(warning));
            if self.inputs.format != Format::Dir {
                package::write_checksum_file(&self.plan.path, &packed.sha256)?;
            }
            package::provenance::restore_if_missing(&self.plan.path, &packed.provenance)?;
            return Ok(self.finished(Outcome::UpToDate, Some(packed.manifest)));
        }
        let receipt = self.make(&store, bucket)?;
        receipt.iter().try_for_each(|receipt| store.keep(&key, receipt))?;
        Ok(self.finished(Outcome::Made, receipt.map(|receipt| receipt.packed.manifest)))
    }

    /// Whether a build now would have the inputs of the package with `manifest`, whose tools read `external`.
    pub fn would_make(&mut self, manifest: &Manifest, external: &External) -> Result<bool> {
        // The declared inputs are compared first, which avoids reading the files that an unrelated package names.
        Ok(manifest.declared_inputs == Some(self.inputs.declared_digest())
            && manifest.inputs == self.inputs.with(external.observe_again(&mut self.observer)?).digest())
    }

    pub fn finished(&self, outcome: Outcome, manifest: Option<Manifest>) -> Built {
        let (package, files_read) = (self.plan.path.clone(), self.observer.host_files().into_iter().collect());
        let toolkit = self.toolchain.target.container.is_none().then(|| self.toolchain.toolkit.root.clone());
        Built {
            package,
            outcome,
            elapsed: self.started.elapsed(),
            manifest: manifest.map(Box::new),
            files_read,
            toolkit,
        }
    }

    fn ninja<'n>(&self, schedule: &'n ByCost) -> Result<Ninja<'n>>
    where
        'a: 'n,
    {
        let log = format!("{}-{}.log", self.toolchain.target.name, &self.inputs.declared_digest()[..12]);
        let compilers = digest::of_fields([Role::Host, Role::Device].map(|role| self.observer.tools(role)));
        let log = self.context.cache.area(Area::Logs).join(log);
        Ninja::new(self.toolchain, schedule, compilers, self.folder, log, self.context)
    }

    /// The share of the compilers' time that `bucket` alone would spare.
    #[cfg(feature = "s3")]
    pub fn share_in(&mut self, bucket: &dyn Bucket) -> Result<f64> {
        let schedule = ByCost { backend: self.toolchain.target.backend(), context: self.context };
        let (ninja, empty) = (self.ninja(&schedule)?, Store::at(self.folder.join("steps")));
        let mut graph = Graph::new(self.toolchain, &ninja, &mut self.observer, &empty, self.context);
        graph.share(bucket);
        Compilation::start(self.toolchain, &ninja)?.share_cached(&mut graph)
    }

    /// Compiles with the steps in `store` and `bucket`, and makes the package unless the target is a shard.
    pub fn make(&mut self, store: &Store, bucket: Option<&dyn Bucket>) -> Result<Option<Receipt>> {
        let (context, toolchain, target) = (self.context, self.toolchain, self.toolchain.target);
        let still_needed = self.plan.estimate.disk_bytes.saturating_sub(source::TREE_BYTES);
        resources::require_disk(context.cache.path(), still_needed, "this build")?;
        if target.shard.is_none() {
            resources::require_disk(&target.out, self.plan.estimate.package_bytes, "the package")?;
            // This finds out before compiling whether the package can be written.
            Partial::new(&self.plan.path).map_err(|error| error.at("cannot write the package"))?;
        }
        context.events.status(format!("compiling {}", self.plan.package));
        let schedule = ByCost { backend: target.backend(), context };
        let ninja = self.ninja(&schedule)?;
        let compilation = Compilation::start(toolchain, &ninja)?;
        let mut graph = Graph::new(toolchain, &ninja, &mut self.observer, store, context);
        bucket.into_iter().for_each(|bucket| graph.share(bucket));
        if let Some(shard) = target.shard {
            return compilation.shard(shard, &mut graph).map(|()| None);
        }
        let libraries = compilation.libraries(&self.inputs.build_info(), &mut graph)?;
        let journal = graph.into_journal();
        let inputs = self.inputs.with(External::observe(&journal.reads, &mut self.observer)?);
        self.observer.check_unchanged()?;
        let contents = Contents { tree: self.tree, toolchain, libraries: &libraries, inputs: &inputs };
        let packed = package::pack(&contents, &self.plan.path, self.folder, context)?;
        self.plan.path = package::final_path(&self.plan.path, target.format, &packed.manifest)?;
        Ok(Some(Receipt { packed, external: inputs.external, warnings: journal.warnings }))
    }
}
