//! What one shell script takes, with all of its children.

use std::path::Path;
use std::time::{Duration, Instant};

use magma_build_tests::{Platform, Run, Sandbox};

const POLL: Duration = Duration::from_millis(20);
const MEMORY_EVERY: u32 = 10;
const DISK_EVERY: u32 = 25;

pub struct Usage {
    pub cpu: f64,
    pub wall: f64,
    /// These three are sampled, so a short peak can be missed.
    memory: u64,
    pub largest_process: u64,
    pub disk: u64,
}

impl Usage {
    pub const HEADING: &str = "                                   CPU s   wall s  memory MB  disk MB";

    pub fn line(&self, label: &str) -> String {
        let (memory, disk) = (self.memory / 1_000_000, self.disk / 1_000_000);
        format!("{label:32}{:8.1} {:8.1} {memory:10} {disk:8}", self.cpu, self.wall)
    }
}

/// The timer runs inside the platform's container, and so counts all that runs there. `folders` are those in the
/// sandbox whose size counts.
pub fn measure(sandbox: &Sandbox, platform: Platform, script: &str, folders: &[&str]) -> Usage {
    let command =
        platform.shell(sandbox, &format!("TIMEFORMAT='%U %S %R'; {{ time {{ ({script}) >log 2>&1; }}; }} 2>times"));
    let mut child = command.spawn();
    let size = || folders.iter().map(|folder| bytes_in(&sandbox.path(folder))).sum::<u64>();
    let (mut memory, mut largest_process, mut disk, start) = (0, 0, 0, Instant::now());
    for round in 0.. {
        if child.try_wait().unwrap().is_some() {
            break;
        }
        if round % MEMORY_EVERY == 0 {
            let sizes = resident_below(child.id());
            memory = memory.max(sizes.iter().sum());
            largest_process = sizes.into_iter().fold(largest_process, u64::max);
        }
        if round % DISK_EVERY == 0 {
            disk = disk.max(size());
        }
        std::thread::sleep(POLL);
    }
    assert_eq!(Run::of(child).code, Some(0), "after {:?}:\n{}", start.elapsed(), sandbox.read("log"));
    let times: Vec<f64> = sandbox.read("times").split_whitespace().map(|number| number.parse().unwrap()).collect();
    Usage { cpu: times[0] + times[1], wall: times[2], memory, largest_process, disk: disk.max(size()) }
}

pub fn side_by_side<A: Send, B>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (one, other) = (scope.spawn(one), other());
        (one.join().unwrap(), other)
    })
}

pub fn bytes_in(folder: &Path) -> u64 {
    walkdir::WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata()).map(|file| file.len()).sum()
}

fn resident_below(root: u32) -> Vec<u64> {
    let kibibytes = |id: u32| {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<u64>().ok())
    };
    magma_build_tests::processes::below(root).iter().filter_map(|process| Some(kibibytes(process.id)? * 1024)).collect()
}
