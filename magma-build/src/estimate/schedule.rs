//! A schedule for running steps that is based on their measured costs.

use super::progress::Progress;
use super::{costs, order};
use crate::spec::Backend;
use crate::steps::schedule::{Schedule, Tracker};
use crate::steps::step::Step;
use crate::support::context::Context;

pub(crate) struct ByCost<'a> {
    pub backend: Backend,
    pub context: &'a Context,
}

impl Schedule for ByCost<'_> {
    fn seconds(&self, step: &Step) -> f64 {
        costs::seconds(step)
    }

    fn order(&self, steps: &[&Step], jobs: usize) -> Vec<(usize, Option<String>)> {
        let order = order::longest_first(steps);
        let turns = order::turns(&order.iter().map(|position| steps[*position]).collect::<Vec<_>>(), jobs);
        order.into_iter().map(|position| (position, turns.get(&steps[position].file).copied().cloned())).collect()
    }

    fn track(&self, steps: &[Step]) -> Box<dyn Tracker + '_> {
        Box::new(Progress::start(steps, self.backend, self.context))
    }
}
