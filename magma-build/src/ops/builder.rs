//! [`Builder`], through which every job starts, and the resolving of options into targets.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::compile::tree_index;
use crate::spec::data::GPUS;
use crate::spec::index::Index;
use crate::spec::{Identified, Unidentified};
use crate::support::context::Context;
use crate::support::event::Events;
use crate::support::resources::{self, MIB};
use crate::support::runner::{JobPool, Runner};
use crate::support::text;
use crate::toolchain::{self, gpus};
use crate::{Arch, Cache, Cancel, Config, Environment, Error, Event, Options, Result, Target, source, spec};

/// Resolves options into targets, and builds them.
#[derive(Clone)]
pub struct Builder {
    pub(crate) cache: Cache,
    pub(crate) config: Config,
    pub(crate) environment: Environment,
    pub(crate) events: Events,
    pub(crate) cancel: Cancel,
    pub(super) fail_fast: bool,
    #[cfg(feature = "s3")]
    pub(super) remote: Option<crate::Remote>,
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Builder").field("cache", &self.cache).finish_non_exhaustive()
    }
}

impl Builder {
    /// A builder with [`Cache::from_env`], [`Environment::current`] and no configuration file.
    pub fn new() -> Result<Self> {
        Cache::from_env().map(Self::with_cache)
    }

    /// Like [`new`](Self::new), with another cache.
    pub fn with_cache(cache: Cache) -> Self {
        let (config, events, cancel) = Default::default();
        Self {
            cache,
            config,
            environment: Environment::current(),
            events,
            cancel,
            fail_fast: false,
            #[cfg(feature = "s3")]
            remote: None,
        }
    }

    /// Takes defaults and named targets from a configuration file.
    #[must_use]
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// Uses these environment variables instead of the process's.
    #[must_use]
    pub fn environment(self, environment: Environment) -> Self {
        Self { environment, ..self }
    }

    /// Calls `listener`, from any thread, with a target's name and each of its events. The name is
    /// empty for an event of the whole run.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(&str, &Event) + Send + Sync + 'static) -> Self {
        Self { events: Events::to(Arc::new(listener)), ..self }
    }

    /// Stops the work when [`Cancel::cancel`] is called on `cancel`.
    #[must_use]
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Whether one target's failure stops the others in [`build_all`](Self::build_all).
    #[must_use]
    pub fn fail_fast(self, fail_fast: bool) -> Self {
        Self { fail_fast, ..self }
    }

    /// Takes packages that were built from the same inputs from `remote`, or else the steps that
    /// it has of them, instead of compiling.
    ///
    /// If it says to [`publish`](crate::Remote::publish), steps and packages are uploaded; and of several
    /// processes that want one package, on any machines, one builds and the others wait for it.
    #[cfg(feature = "s3")]
    #[must_use]
    pub fn remote(self, remote: crate::Remote) -> Self {
        Self { remote: Some(remote), ..self }
    }

    /// The configuration's targets with `options` laid over them; if it has none, one target for
    /// each back end that `options` has architectures of.
    ///
    /// A git source is fetched here, since its commit and its version are part of a target.
    pub fn targets(&self, options: &Options) -> Result<Vec<Target>> {
        self.named_targets(options, &[])
    }

    /// Like [`targets`](Self::targets), for some of the configuration's targets only.
    pub fn named_targets(&self, options: &Options, names: &[&str]) -> Result<Vec<Target>> {
        // A branch may move at any moment, and all targets of a run should build the same commit.
        let known = RefCell::new(Vec::<(Unidentified, Identified)>::new());
        let identify = |asked: &Unidentified| {
            if let Some((_, answer)) = known.borrow().iter().find(|(earlier, _)| earlier == asked) {
                return Ok(answer.clone());
            }
            let answer = source::identify(asked, &self.cache, &self.cancel, || self.context(&[]))?;
            known.borrow_mut().push((asked.clone(), answer.clone()));
            Ok(answer)
        };
        let resolve = |native: &dyn Fn() -> Result<Vec<Arch>>| {
            spec::resolve(options, &self.config, names, &self.environment, native, &identify)
        };
        let chosen = OnceCell::new();
        let choose = || self.native_archs(self.detect_gpus()?, |archs| resolve(&|| Ok(archs.to_vec())));
        let mut targets = resolve(&|| chosen.get_or_init(choose).clone())?;
        targets.iter_mut().try_for_each(|target| self.add_unindexed_routines(target))?;
        Ok(targets)
    }

    /// Adds the routines from `routines-from` that the default release's dense library lacks and the target's source has.
    fn add_unindexed_routines(&self, target: &mut Target) -> Result<()> {
        if target.unindexed_names.is_empty() || target.recipe.routines.is_none() || tree_index::is_stored(target) {
            return Ok(());
        }
        let context = Context { offline: target.offline, ..self.context(&[])? };
        let tree = source::prepare(&source::fetch(target, &context)?, target, &context)?;
        let table = tree_index::table(&tree.root, target, true)?;
        let index = Index::parse(&table);
        let mut names = BTreeSet::from_iter(target.recipe.routines.take().into_iter().flatten());
        names.extend(target.unindexed_names.iter().filter(|name| index.definer(name).is_some()).cloned());
        target.recipe.routines = Some(names.into_iter().collect());
        Ok(())
    }

    /// Reads a list of architectures in which `native` stands for this machine's GPUs.
    pub(super) fn gpus(&self, list: &str) -> Result<Vec<Arch>> {
        spec::parse_archs(list, &|| self.native_archs(self.detect_gpus()?, |_| Ok(Vec::new())))
    }

    fn detect_gpus(&self) -> Result<BTreeSet<Arch>> {
        Ok(gpus::detect(&Runner::host(&self.cancel))?.into_iter().map(|(_, arch)| arch).collect())
    }

    /// What `native` stands for. Where the GPUs are of several vendors, those are left out that no toolkit can serve,
    /// such as the one in a desktop's processor. `targets_for` resolves the options with `native` as the given list.
    fn native_archs(
        &self,
        found: BTreeSet<Arch>,
        targets_for: impl Fn(&[Arch]) -> Result<Vec<Target>>,
    ) -> Result<Vec<Arch>> {
        let found = Vec::from_iter(found);
        let by_vendor: Vec<_> = found.chunk_by(|a, b| a.backend() == b.backend()).collect();
        if by_vendor.is_empty() {
            return Err(Error::usage("`native` needs a GPU, and this machine has none")
                .with_hint("name the architecture that the package will run on, such as sm_90 or gfx942"));
        }
        let (mut served, mut left_out) = (Vec::new(), Vec::new());
        for archs in &by_vendor {
            let check = |targets: Vec<Target>| {
                let mut native = targets.iter().filter(|target| archs.iter().all(|arch| target.archs().contains(arch)));
                native.try_for_each(|target| toolchain::check_can_serve(target, &self.cache, &self.cancel))
            };
            match if by_vendor.len() > 1 { targets_for(archs).and_then(check) } else { Ok(()) } {
                Ok(()) => served.extend_from_slice(archs),
                Err(error) => left_out.push((text::join(*archs, " and "), error)),
            }
        }
        self.cancel.check()?;
        for (archs, error) in left_out {
            if served.is_empty() {
                return Err(error);
            }
            self.events.status(format!("`native` leaves out this machine's {archs}: {error}"));
        }
        Ok(served)
    }

    /// The context of a run that builds `targets`.
    pub(crate) fn context(&self, targets: &[Target]) -> Result<Context> {
        let wanted = targets.iter().filter_map(|target| target.jobs).min().unwrap_or_else(resources::cores);
        let per_job =
            targets.iter().map(|target| GPUS.limits(target.backend()).job_memory_mib).max().unwrap_or(1) * MIB;
        let memory = resources::memory();
        let jobs = resources::jobs_that_fit(wanted, per_job, memory);
        if let Some(memory) = memory.filter(|_| jobs < wanted) {
            let (memory, per_job) = (text::size(memory), text::size(per_job));
            self.events.status(format!(
                "running {jobs} jobs, not {wanted}: one takes up to {per_job}, and there is {memory} of memory"
            ));
        }
        if let Some(note) = self.environment.ignored().filter(|_| !targets.is_empty()) {
            self.events.status(note);
        }
        Ok(Context {
            cache: self.cache.clone(),
            events: self.events.clone(),
            cancel: self.cancel.child(),
            jobs: Arc::new(JobPool::new(&self.cache, jobs)?),
            offline: targets.iter().any(|target| target.offline),
        })
    }
}
