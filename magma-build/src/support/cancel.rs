//! Stopping work from another thread.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Error, ErrorKind, Result};

/// How long a wait may last before it looks for cancellation again.
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// A switch that stops a build and every process that it started. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Arc<Cancel>>,
}

impl Cancel {
    /// A new switch, which is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops the work. Finished steps stay in the cache.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.parent.as_ref().is_some_and(|p| p.is_cancelled())
    }

    /// A switch that is cancelled along with this one, and can also be cancelled by itself.
    pub(crate) fn child(&self) -> Self {
        Self { flag: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::new(ErrorKind::Cancelled, "stopped")) } else { Ok(()) }
    }

    /// Waits for `time`, unless the work is cancelled first.
    pub(crate) fn sleep(&self, time: Duration) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < time {
            self.check()?;
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    /// A reader that fails once the work is cancelled.
    pub(crate) fn guard<R: Read>(&self, reader: R) -> Guarded<R> {
        Guarded(reader, self.clone())
    }
}

pub(crate) struct Guarded<R>(R, Cancel);

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}
