//! What the library reports while it works.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// Something that happened during a build.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A stage began, or there is something to know; one line for a person.
    Status(String),
    /// Something is not as expected, and the work goes on.
    Warning(String),
    /// A download is about to start.
    #[non_exhaustive]
    Download {
        /// What is downloaded.
        what: String,
        /// Its size, where known.
        bytes: Option<u64>,
        /// The licence that it comes under.
        license: String,
    },
    /// How far the compile stage has come, or the building or running of MAGMA's testers.
    #[non_exhaustive]
    Progress {
        /// Steps finished.
        done: usize,
        /// Steps that are not in the cache.
        total: usize,
        /// The finished share of the work, from 0 to 1, weighted by each step's cost.
        fraction: f64,
        /// The estimated time left.
        remaining: Duration,
    },
    /// One step was run. Steps taken from the cache are not reported.
    #[non_exhaustive]
    Step {
        /// The source file, or the library, that the step worked on.
        file: String,
        /// What was done, such as `host`, `compute_80`, `sm_90` or `gfx942`.
        action: String,
        /// When it began.
        started: SystemTime,
        /// How long it ran.
        wall: Duration,
        /// The processor time that it took.
        cpu: Duration,
    },
}

impl Event {
    /// The progress of work whose steps are taken to cost the same.
    pub(crate) fn evenly(done: usize, total: usize, elapsed: Duration) -> Self {
        let remaining = elapsed.mul_f64(total.saturating_sub(done) as f64 / done.max(1) as f64);
        Self::Progress { done, total, fraction: done as f64 / total.max(1) as f64, remaining }
    }
}

pub(crate) type Listener = Arc<dyn Fn(&str, &Event) + Send + Sync>;

/// Sends events on behalf of one target.
#[derive(Clone, Default)]
pub(crate) struct Events {
    listener: Option<Listener>,
    subject: String,
}

impl Events {
    pub fn to(listener: Listener) -> Self {
        Self { listener: Some(listener), subject: String::new() }
    }

    pub fn about(&self, subject: &str) -> Self {
        Self { listener: self.listener.clone(), subject: subject.to_owned() }
    }

    pub fn emit(&self, event: Event) {
        if let Some(listener) = &self.listener {
            listener(&self.subject, &event);
        }
    }

    pub fn status(&self, text: impl Into<String>) {
        self.emit(Event::Status(text.into()));
    }

    pub fn warn(&self, text: impl Into<String>) {
        self.emit(Event::Warning(text.into()));
    }
}
