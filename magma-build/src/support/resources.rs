//! The machine's cores, memory and disk.

use std::path::Path;

use crate::support::error::DISK_FULL_HINT;
use crate::support::text;
use crate::{Error, ErrorKind, Result};

pub(crate) const MIB: u64 = 1 << 20;

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Threads for bzip2, each of which holds several blocks; the cap bounds the memory. In a build, the pool
/// has as many as there are jobs.
pub(crate) fn codec_threads() -> usize {
    rayon::current_num_threads().min(16)
}

/// The memory that compilers may take: what is free, within the control groups' limits.
pub(crate) fn memory() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    Some(system.available_memory()).filter(|bytes| *bytes > 0).into_iter().chain(cgroup_limit(Path::new("/"))).min()
}

/// sysinfo reads only the topmost group's limit, and so misses those that Slurm and systemd set further down.
fn cgroup_limit(root: &Path) -> Option<u64> {
    let read = |path: &Path| std::fs::read_to_string(root.join(path)).unwrap_or_default();
    let mut limits = Vec::new();
    for line in read(Path::new("proc/self/cgroup")).lines() {
        let (mount, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        // A parent's limit binds its children.
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            limits.extend(read(&Path::new(mount).join(group).join(file)).trim().parse::<u64>());
        }
    }
    limits.into_iter().min()
}

/// How many jobs of `job_bytes` each fit; one always runs.
pub(crate) fn jobs_that_fit(wanted: usize, job_bytes: u64, memory: Option<u64>) -> usize {
    memory.map_or(wanted, |memory| wanted.min((memory / job_bytes) as usize)).max(1)
}

/// The free space of the disk that holds, or will hold, `path`.
pub(crate) fn free_disk(path: &Path) -> Option<u64> {
    let absolute = std::path::absolute(path).ok()?;
    let disk = absolute.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

pub(crate) fn require_disk(path: &Path, bytes: u64, purpose: &str) -> Result<()> {
    match free_disk(path) {
        Some(free) if free < bytes => {
            let (need, free) = (text::size(bytes), text::size(free));
            let message = format!("{purpose} needs about {need} in {}, which has {free} free", path.display());
            Err(Error::new(ErrorKind::Resources, message).with_hint(DISK_FULL_HINT))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (path, content) in files {
            crate::support::files::write(&root.path().join(path), content).unwrap();
        }
        cgroup_limit(root.path())
    }

    #[test]
    fn the_tightest_limit_binds() {
        assert_eq!(memory_with(&[]), None);
        let v2 = [
            ("proc/self/cgroup", "0::/ci/job\n"),
            ("sys/fs/cgroup/ci/job/memory.max", "max\n"),
            ("sys/fs/cgroup/ci/memory.max", "5000\n"),
        ];
        assert_eq!(memory_with(&v2), Some(5000));
        let v1 = [("proc/self/cgroup", "4:memory:/x\n"), ("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n")];
        assert_eq!(memory_with(&v1), Some(7000));
    }

    #[test]
    fn many_cores_with_little_memory_run_few_jobs() {
        assert_eq!(jobs_that_fit(64, 1200 * MIB, Some(4096 * MIB)), 3);
        assert_eq!(jobs_that_fit(64, 1200 * MIB, Some(MIB)), 1);
        assert_eq!(jobs_that_fit(2, 1200 * MIB, Some(64_000 * MIB)), 2);
    }
}
