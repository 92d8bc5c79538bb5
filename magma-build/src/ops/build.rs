//! Building targets side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::pipeline::Job;
use super::plan::check_distinct;
use crate::support::context::Context;
use crate::support::files;
use crate::{Builder, Builds, Built, Outcome, Plan, Result, Target};

/// Each target that is under way holds locks and pipes, and a process may have as few as 1,024 open files.
const MOST_AT_ONCE: usize = 32;

impl Builder {
    /// Builds one target.
    pub fn build(&self, target: &Target) -> Result<Built> {
        Ok(self.build_all(std::slice::from_ref(target))?.into_result()?.swap_remove(0))
    }

    /// Builds `targets` side by side under one budget of jobs. It fails only if the run cannot start; a target that
    /// fails has its error in [`Builds`], and the others are still built.
    pub fn build_all(&self, targets: &[Target]) -> Result<Builds> {
        if targets.len() > 1 {
            // A target that cannot be planned fails by itself, below.
            let plans = targets.iter().flat_map(|target| Plan::without_building(target, &self.cache, &self.cancel));
            check_distinct(&plans.collect::<Vec<_>>())?;
        }
        let (limit, shared) = (self.cache.limit()?, self.context(targets)?);
        // A killed build leaves a partial file, which goes even if this build has nothing to write.
        let folders: BTreeSet<_> = targets.iter().map(|target| target.out.join(target.platform())).collect();
        folders.iter().for_each(|folder| files::remove_abandoned(folder));
        // The packages of `--per-arch` take turns, so that each finds the steps of those before it in the cache.
        let turns: BTreeMap<_, _> =
            targets.iter().flat_map(|target| &target.split_from).map(|whole| (whole, Mutex::new(()))).collect();
        let build = |target: &Target| {
            let _turn = target.split_from.as_ref().map(|whole| turns[whole].lock());
            let context =
                Context { events: self.events.about(&target.name), offline: target.offline, ..shared.clone() };
            let built =
                context.cancel.check().and_then(|()| context.within_jobs(|| self.take_or_build(target, &context)));
            // A tool that was cancelled reports an error of its own, but the cancelling is the real cause.
            let built = built.map_err(|error| context.cancel.check().err().unwrap_or(error));
            if built.is_err() && self.fail_fast {
                context.cancel.cancel();
            }
            built
        };
        let queue = rayon::ThreadPoolBuilder::new().num_threads(targets.len().clamp(1, MOST_AT_ONCE));
        let (queue, next) = (queue.build().map_err(std::io::Error::other)?, AtomicUsize::new(0));
        let work = |_: rayon::BroadcastContext| {
            let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            places.map_while(|place| Some((place, build(targets.get(place)?)))).collect::<Vec<_>>()
        };
        let in_order: BTreeMap<_, _> = queue.broadcast(work).into_iter().flatten().collect();
        let results = Builds { results: targets.iter().cloned().zip(in_order.into_values()).collect() };
        if results.succeeded().any(|built| built.outcome() == Outcome::Made)
            && let Err(error) = self.cache.prune(limit)
        {
            self.events.warn(format!("cannot prune the cache: {error}"));
        }
        Ok(results)
    }

    fn take_or_build(&self, target: &Target, context: &Context) -> Result<Built> {
        #[cfg(feature = "s3")]
        if let Some(remote) = &self.remote {
            return build_shared(target, remote, context);
        }
        Job::with(target, context, |mut job| job.run(None))
    }
}

#[cfg(feature = "s3")]
fn build_shared(target: &Target, remote: &crate::Remote, context: &Context) -> Result<Built> {
    use crate::publish::share::{Share, Shared};

    let share = Share::open(remote, context)?;
    if target.shard.is_some() {
        let context = Context { cancel: context.cancel.child(), ..context.clone() };
        let steps = share.steps_of_shard(&context.cancel)?;
        // The uploads read from the job's folder, so they must end before the job does.
        return Job::with(target, &context, |mut job| {
            let built = job.run(Some(&steps));
            // If a step could not be stored, that is also why the compilers were stopped.
            steps.finish().and(built)
        });
    }
    Job::with(target, context, |mut job| {
        let steps = share.steps();
        let shared = match target.format {
            crate::Format::Whl => share.build_unnamed(&mut job, &steps),
            // A bucket holds no folders, so only the steps are shared.
            crate::Format::Dir => job.run(Some(&steps)).map(Shared::Built),
            _ => share.take_or_build(&mut job, &steps),
        };
        // The steps are uploaded even after a failure, so that the next job does not compile them again.
        let (stored, shared) = (steps.finish(), shared?);
        if let Err(error) = stored {
            context.events.warn(error.to_string());
        }
        Ok(match shared {
            Shared::Built(built) => built,
            Shared::Taken(manifest) => job.finished(Outcome::Downloaded, Some(*manifest)),
        })
    })
}

#[cfg(feature = "s3")]
impl crate::publish::share::Wanted for Job<'_> {
    type Built = Built;

    fn path(&self) -> &std::path::Path {
        &self.plan.path
    }

    fn declared_inputs(&self) -> String {
        self.inputs.declared_digest()
    }

    fn is(&mut self, manifest: &crate::Manifest, unpacked: &std::path::Path) -> Result<bool> {
        let external = crate::package::recipe::external_inputs(unpacked);
        external.map_or(Ok(false), |external| self.would_make(manifest, &external))
    }

    fn build(&mut self, steps: &crate::publish::steps::Steps) -> Result<Built> {
        self.run(Some(steps))
    }
}
