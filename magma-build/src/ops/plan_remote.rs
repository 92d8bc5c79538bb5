//! How much of a build a bucket would spare.

use super::pipeline::Job;
use crate::publish::share::Share;
use crate::support::context::Context;
use crate::{Builder, Plan, Remote, Result, Target};

impl Builder {
    /// As [`plan`](Self::plan), with [`Plan::share_in_remote`].
    ///
    /// A step's key depends on the source and the compilers, so this fetches them as a build would. It compiles
    /// nothing of MAGMA, and writes nothing to `remote`.
    pub fn plan_with_remote(&self, targets: &[Target], remote: &Remote) -> Result<Vec<Plan>> {
        let (plans, shared) = (self.plan(targets)?, self.context(targets)?);
        let remote = remote.clone().publish(false);
        let survey = |(plan, target): (Plan, &Target)| {
            let context =
                Context { events: self.events.about(&target.name), offline: target.offline, ..shared.clone() };
            let steps = Share::open(&remote, &context)?.steps();
            let share = context.within_jobs(|| Job::with(target, &context, |mut job| job.share_in(&steps)))?;
            // A bucket that did not answer must not be reported as empty.
            steps.into_unreadable().map_or(Ok(Plan { share_in_remote: Some(share), ..plan }), Err)
        };
        plans.into_iter().zip(targets).map(survey).collect()
    }
}
