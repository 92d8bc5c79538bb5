//! Simulates the whole library for five CUDA architectures on many cores, from the measured costs
//! in `magma-build/data`. Every architecture is taken to cost what sm_90 does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// sm_80, 86 and 90 share one front-end run, and sm_100 and 120 another.
const FAMILIES: [usize; 2] = [3, 2];
const ARCHS: f64 = 5.0;
/// A host-only file, with and without the precompiled header.
const OUR_HOST_SECONDS: f64 = 0.15;
const STOCK_HOST_SECONDS: f64 = 0.6;
/// The share of a front-end step that is the host side, which is done once a file.
const HOST_SIDE_SECONDS: f64 = 0.8;

struct Job {
    name: String,
    seconds: f64,
    /// Jobs that can start once this one has ended.
    then: Vec<Job>,
}

impl Job {
    fn leaf(name: &str, seconds: f64) -> Self {
        Self { name: name.to_owned(), seconds, then: Vec::new() }
    }

    fn cpu(&self) -> f64 {
        self.seconds + self.then.iter().map(Self::cpu).sum::<f64>()
    }

    fn chain(&self) -> f64 {
        self.seconds + self.then.iter().map(Self::chain).fold(0.0, f64::max)
    }
}

fn millis(seconds: f64) -> u64 {
    (seconds * 1e3) as u64
}

/// The wall time when free cores always take the ready job that is first by `rank`.
fn schedule(jobs: &[Job], cores: usize, rank: impl Fn(&Job) -> (bool, u64)) -> f64 {
    let mut ready: Vec<_> = jobs.iter().rev().collect();
    let (mut running, mut started, mut now) = (BinaryHeap::new(), Vec::new(), 0);
    loop {
        ready.sort_by_key(|job| rank(job));
        while running.len() < cores
            && let Some(job) = ready.pop()
        {
            running.push(Reverse((now + millis(job.seconds), started.len())));
            started.push(job);
        }
        let Some(Reverse((end, index))) = running.pop() else { return now as f64 / 1e3 };
        now = end;
        ready.extend(&started[index].then);
    }
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect())
}

fn main() {
    let costs: Vec<_> = rows(include_str!("../../magma-build/data/costs.tsv")).collect();
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for file in rows(include_str!("../../magma-build/data/symbols.tsv")).map(|row| row[0]) {
        let Some(row) = costs.iter().find(|row| row[0] == file) else {
            ours.push(Job::leaf(file, OUR_HOST_SECONDS));
            stock.push(Job::leaf(file, STOCK_HOST_SECONDS));
            continue;
        };
        let [with_host, code] = [row[1], row[2]].map(|number| number.parse::<f64>().unwrap());
        let front_end = (with_host - HOST_SIDE_SECONDS).max(with_host / 3.0);
        for (members, seconds) in FAMILIES.into_iter().zip([with_host, front_end]) {
            ours.push(Job { then: (0..members).map(|_| Job::leaf(file, code)).collect(), ..Job::leaf(file, seconds) });
        }
        stock.push(Job::leaf(file, with_host - front_end + (front_end + code) * ARCHS));
    }
    println!("build  cores  CPU s  wall s  wall / (CPU / cores)  longest chain");
    for cores in [8, 48] {
        // Ninja starts the steps with the most steps after them first, and then goes by our order.
        let walls = [
            schedule(&ours, cores, |job| (!job.then.is_empty(), millis(job.chain()))),
            schedule(&stock, cores, |_| (false, 0)),
        ];
        for ((name, jobs), wall) in [("ours", &ours), ("stock", &stock)].into_iter().zip(walls) {
            let cpu: f64 = jobs.iter().map(Job::cpu).sum();
            let longest = jobs.iter().max_by_key(|job| millis(job.chain())).unwrap();
            let ratio = wall / (cpu / cores as f64);
            println!(
                "{name:6} {cores:5} {cpu:6.0} {wall:7.0} {ratio:21.2}  {}, {:.0} s",
                longest.name,
                longest.chain()
            );
        }
    }
}
