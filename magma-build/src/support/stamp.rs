//! Telling that a file has not changed, without reading it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// The coarsest clock of a file system. A file that is younger could change again and keep its stamp.
pub(crate) const CLOCK_TICK: Duration = Duration::from_secs(2);

/// Device, inode, size and the time of the last change, which no program can set back.
pub(crate) type Stamp = (u64, u64, u64, SystemTime);

pub(crate) fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.symlink_metadata().ok()?;
    let changed = Duration::new(file.ctime().try_into().unwrap_or(0), file.ctime_nsec() as u32);
    Some((file.dev(), file.ino(), file.len(), SystemTime::UNIX_EPOCH + changed))
}

/// Whether any change from now on gives another stamp.
pub(crate) fn is_settled(stamp: &Stamp) -> bool {
    stamp.3.elapsed().is_ok_and(|age| age > CLOCK_TICK)
}
