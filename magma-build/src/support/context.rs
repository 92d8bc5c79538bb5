//! What every stage is handed.

use std::sync::Arc;

use crate::support::cache::Cache;
use crate::support::event::Events;
use crate::support::resources;
use crate::support::runner::{JobPool, Runner};
use crate::{Cancel, Result};

#[derive(Clone)]
pub(crate) struct Context {
    pub cache: Cache,
    pub events: Events,
    pub cancel: Cancel,
    pub jobs: Arc<JobPool>,
    pub offline: bool,
}

impl Context {
    /// Runs `work` so that its hashing and compressing use no more threads than there are jobs.
    pub fn within_jobs<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let threads = self.jobs.size().min(resources::cores());
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(std::io::Error::other)?.install(work)
    }

    /// The runner for tools that never go into a container: apt, git and pip.
    pub fn host(&self) -> Runner {
        Runner::host(&self.cancel)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_job_hashes_and_compresses_on_one_thread() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path()).unwrap();
        let jobs = Arc::new(JobPool::new(&cache, 1).unwrap());
        let context = Context { cache, events: Events::default(), cancel: Cancel::default(), jobs, offline: true };
        let threads = context.within_jobs(|| Ok((rayon::current_num_threads(), resources::codec_threads())));
        assert_eq!(threads.unwrap(), (1, 1));
    }
}
