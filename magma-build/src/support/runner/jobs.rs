//! The budget of jobs that all targets of a run share, as a GNU make jobserver. Unix only.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};

use crate::support::cache::{Cache, Scratch};
use crate::support::cancel::POLL;
use crate::{Cancel, Result};

/// A named pipe that holds one byte for each job that may start. It lies in the cache, where
/// Ninja can reach it from inside a container. The jobslot crate cannot be used, since it always puts its
/// pipe in the host's /tmp.
pub(crate) struct JobPool {
    folder: Scratch,
    pipe: std::fs::File,
    size: usize,
}

const PIPE: &str = "jobs";

impl JobPool {
    pub fn new(cache: &Cache, size: usize) -> Result<Self> {
        let folder = cache.scratch()?;
        let path = folder.path().join(PIPE);
        rustix::fs::mkfifoat(rustix::fs::CWD, &path, Mode::RUSR | Mode::WUSR).map_err(io::Error::from)?;
        let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut pipe = std::fs::File::from(rustix::fs::open(&path, flags, Mode::empty()).map_err(io::Error::from)?);
        pipe.write_all(&vec![b'+'; size])?;
        Ok(Self { folder, pipe, size })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join(PIPE)
    }

    /// Waits for one job's slot.
    pub fn one(&self, cancel: &Cancel) -> Result<Slots<'_>> {
        self.up_to(1, cancel)
    }

    /// Waits for one slot, and takes as many of the other `most` as are free.
    pub fn up_to(&self, most: usize, cancel: &Cancel) -> Result<Slots<'_>> {
        let patience = Timespec::try_from(POLL).unwrap_or_default();
        loop {
            cancel.check()?;
            match (&self.pipe).read(&mut vec![0; most]) {
                Ok(count) => return Ok(Slots { pool: self, count }),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let _ = rustix::event::poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&patience));
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
}

/// Slots that go back to the pool when dropped.
pub(crate) struct Slots<'a> {
    pool: &'a JobPool,
    pub count: usize,
}

impl Drop for Slots<'_> {
    fn drop(&mut self) {
        let _ = (&self.pool.pipe).write_all(&vec![b'+'; self.count]);
    }
}
