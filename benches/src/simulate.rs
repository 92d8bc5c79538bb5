//! Simulates whole libraries from the measured costs in `magma-build/data`: five CUDA architectures on many cores, and
//! PyTorch's 14 gfx targets in shards. Every architecture is taken to cost what sm_90 or gfx942 does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const ARCHS: f64 = 5.0;
/// A host-only file, with and without the precompiled header.
const OUR_HOST_SECONDS: f64 = 0.12;
const STOCK_HOST_SECONDS: f64 = 0.6;
/// The share of a front-end step that is left without the host side, which is done once a file.
const PTX_SHARE: f64 = 0.85;
/// Compressing an architecture's code, over making it.
const COMPRESSION_SHARE: f64 = 0.09;
/// A file whose front end takes longer is taken to have launch bounds, as most such do.
const BOUNDED_FROM_SECONDS: f64 = 6.0;
const OPEN_FILES_PER_JOB: usize = 2;
const GFX_TARGETS: usize = 14;
const RUNNER_CORES: usize = 4;
const HEADER_SECONDS: f64 = 1.2;
const HIP_HOST_SECONDS: f64 = 0.3;
const BUNDLE_SECONDS: f64 = 0.03;

struct Kernel<'a> {
    name: &'a str,
    front_end: f64,
    code: f64,
    hip_device: f64,
}

/// It comes after the steps that it needs.
struct Step<'a> {
    file: &'a str,
    seconds: f64,
    needs: Vec<usize>,
}

fn ours<'a>(kernels: &[Kernel<'a>], host_files: usize, cores: usize) -> Vec<Step<'a>> {
    let (mut steps, mut objects) = (Vec::new(), Vec::new());
    for &Kernel { name: file, front_end, code, .. } in kernels {
        let mut add = |seconds, needs| {
            steps.push(Step { file, seconds, needs });
            steps.len() - 1
        };
        let turn = objects.len().checked_sub(cores * OPEN_FILES_PER_JOB).map(|earlier| objects[earlier]);
        let families: &[usize] = if front_end < BOUNDED_FROM_SECONDS { &[3, 2] } else { &[2, 1, 2] };
        let mut codes = Vec::new();
        for (position, members) in families.iter().enumerate() {
            let ptx = add(front_end * if position == 0 { 1.0 } else { PTX_SHARE }, Vec::from_iter(turn));
            codes.extend((0..*members).map(|_| add(code, vec![ptx])));
        }
        objects.push(add(code * ARCHS * COMPRESSION_SHARE, codes));
    }
    steps.extend((0..host_files).map(|_| Step { file: "", seconds: OUR_HOST_SECONDS, needs: Vec::new() }));
    steps
}

fn stock<'a>(kernels: &[Kernel<'a>], host_files: usize) -> Vec<Step<'a>> {
    let hosts = (0..host_files).map(|_| ("", STOCK_HOST_SECONDS));
    let whole = |kernel: &Kernel| {
        kernel.front_end * (1.0 + PTX_SHARE * (ARCHS - 1.0)) + kernel.code * ARCHS * (1.0 + COMPRESSION_SHARE)
    };
    let files = hosts.chain(kernels.iter().map(|kernel| (kernel.name, whole(kernel))));
    files.map(|(file, seconds)| Step { file, seconds, needs: Vec::new() }).collect()
}

/// One runner's HIP steps. No optimiser run is taken to be shared, so the real job is a little shorter.
fn hip<'a>(kernels: &[&Kernel<'a>], host_files: usize) -> Vec<Step<'a>> {
    let headers = (0..GFX_TARGETS + 2).map(|_| Step { file: "", seconds: HEADER_SECONDS, needs: Vec::new() });
    let (mut steps, mut objects): (Vec<_>, Vec<usize>) = (headers.collect(), Vec::new());
    for &&Kernel { name: file, hip_device, .. } in kernels {
        let turn = objects.len().checked_sub(RUNNER_CORES * OPEN_FILES_PER_JOB).map(|earlier| objects[earlier]);
        let first = steps.len();
        let sides = std::iter::repeat_n(hip_device, GFX_TARGETS).chain([HIP_HOST_SECONDS]);
        let needs = |header| [header].into_iter().chain(turn).collect();
        steps.extend(sides.enumerate().map(|(header, seconds)| Step { file, seconds, needs: needs(header) }));
        objects.push(steps.len());
        steps.push(Step { file, seconds: BUNDLE_SECONDS, needs: (first..steps.len()).collect() });
    }
    steps.extend((0..host_files).map(|_| Step { file: "", seconds: OUR_HOST_SECONDS, needs: Vec::new() }));
    steps
}

/// As `--shard` does it: the longest file first, each to the runner with the least so far.
fn shards<'a>(kernels: &[Kernel<'a>], host_files: usize, runners: usize) -> Vec<Vec<Step<'a>>> {
    let mut sorted: Vec<_> = kernels.iter().map(Some).chain(std::iter::repeat_n(None, host_files)).collect();
    let seconds = |file: &Option<&Kernel>| {
        file.map_or(OUR_HOST_SECONDS, |file| file.hip_device * GFX_TARGETS as f64 + HIP_HOST_SECONDS + BUNDLE_SECONDS)
    };
    sorted.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    let mut shares = vec![(0.0_f64, Vec::new()); runners];
    for file in sorted {
        let lightest = shares.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        lightest.0 += seconds(&file);
        lightest.1.push(file);
    }
    let steps = |files: &[Option<&Kernel<'a>>]| {
        let kernels: Vec<_> = files.iter().flatten().copied().collect();
        hip(&kernels, files.len() - kernels.len())
    };
    shares.iter().map(|(_, files)| steps(files)).collect()
}

/// The wall time under Ninja, which starts the step with the most steps after it, or else the earliest.
fn schedule(steps: &[Step], cores: usize) -> f64 {
    let (mut depth, mut followers) = (vec![0; steps.len()], vec![Vec::new(); steps.len()]);
    for (id, step) in steps.iter().enumerate().rev() {
        for &needed in &step.needs {
            depth[needed] = depth[needed].max(depth[id] + 1);
            followers[needed].push(id);
        }
    }
    let mut waits: Vec<_> = steps.iter().map(|step| step.needs.len()).collect();
    let rank = |id: usize| (depth[id], Reverse(id));
    let mut ready: BinaryHeap<_> = (0..steps.len()).filter(|id| waits[*id] == 0).map(rank).collect();
    let (mut running, mut millis) = (BinaryHeap::new(), 0);
    loop {
        while running.len() < cores
            && let Some((_, Reverse(id))) = ready.pop()
        {
            running.push(Reverse((millis + (steps[id].seconds * 1e3) as u64, id)));
        }
        let Some(Reverse((end, id))) = running.pop() else { return millis as f64 / 1e3 };
        millis = end;
        for &follower in &followers[id] {
            waits[follower] -= 1;
            ready.extend((waits[follower] == 0).then(|| rank(follower)));
        }
    }
}

/// The file that takes longest on any number of cores.
fn longest_file<'a>(steps: &[Step<'a>]) -> (&'a str, f64) {
    let mut ends = Vec::new();
    for step in steps {
        let own = step.needs.iter().filter(|needed| steps[**needed].file == step.file);
        ends.push(step.seconds + own.map(|needed| ends[*needed]).fold(0.0, f64::max));
    }
    steps.iter().map(|step| step.file).zip(ends).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with(['#', '('])).map(|line| line.split('\t').collect())
}

fn main() {
    let mut kernels: Vec<_> = rows(include_str!("../../magma-build/data/costs.tsv"))
        .map(|row| {
            let [front_end, code, hip_device] = [1, 2, 3].map(|column| row[column].parse().unwrap());
            Kernel { name: row[0], front_end, code, hip_device }
        })
        .collect();
    let host_files = rows(include_str!("../../magma-build/data/symbols.tsv")).count() - kernels.len();
    let stock = stock(&kernels, host_files);
    kernels.sort_by(|a, b| (b.front_end + b.code).total_cmp(&(a.front_end + a.code)));
    println!("build  cores  CPU s  wall s  wall / (CPU / cores)  longest file");
    for cores in [8, 48] {
        for (name, steps) in [("ours", &ours(&kernels, host_files, cores)), ("stock", &stock)] {
            let (cpu, wall) = (steps.iter().map(|step| step.seconds).sum::<f64>(), schedule(steps, cores));
            let (ratio, (file, seconds)) = (wall / (cpu / cores as f64), longest_file(steps));
            println!("{name:6} {cores:5} {cpu:6.0} {wall:7.0} {ratio:21.2}  {file}, {seconds:.0} s");
        }
    }
    println!("\n{GFX_TARGETS} gfx, runners of {RUNNER_CORES} cores\nrunners  CPU s  wall s of the slowest");
    for runners in [1, 4, 16] {
        let shards = shards(&kernels, host_files, runners);
        let cpu: f64 = shards.iter().flatten().map(|step| step.seconds).sum();
        let wall = shards.iter().map(|steps| schedule(steps, RUNNER_CORES)).fold(0.0, f64::max);
        println!("{runners:7} {cpu:6.0} {wall:7.0}");
    }
}
