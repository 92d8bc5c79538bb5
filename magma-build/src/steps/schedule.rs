//! The interface through which the code that runs steps learns their costs.

use std::time::Duration;

use super::step::Step;
use crate::Result;

pub(crate) trait Schedule: Sync {
    /// The processor time that a step is expected to take.
    fn seconds(&self, step: &Step) -> f64;

    /// The positions of `steps` in the order in which they should start, each with an output of an earlier one
    /// that it should wait for although it does not read it.
    fn order(&self, steps: &[&Step], jobs: usize) -> Vec<(usize, Option<String>)>;

    fn track(&self, steps: &[Step]) -> Box<dyn Tracker + '_>;
}

/// Follows one run of steps.
pub(crate) trait Tracker {
    fn advance(&mut self, step: &Step, cpu: Duration);

    /// Learns the machine's speed from a run that has ended.
    fn calibrate(&self) -> Result<()>;
}
