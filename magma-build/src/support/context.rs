//! What every stage is handed.

use std::sync::Arc;

use crate::Cancel;
use crate::support::cache::Cache;
use crate::support::event::Events;
use crate::support::runner::{JobPool, Runner};

#[derive(Clone)]
pub(crate) struct Context {
    pub cache: Cache,
    pub events: Events,
    pub cancel: Cancel,
    pub jobs: Arc<JobPool>,
    pub offline: bool,
}

impl Context {
    /// The runner for tools that never go into a container: apt, git and pip.
    pub fn host(&self) -> Runner {
        Runner::host(&self.cancel)
    }
}
