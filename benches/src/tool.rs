//! The program's own release build from nothing, beside that of the first release.

use std::collections::BTreeMap;

use magma_build_tests::{Platform, Sandbox, tools};

use crate::measure::{measure, side_by_side};

const RELEASE: &str = "1b3682f";
const COSTLIEST: usize = 6;

/// Stands in front of rustc, and notes each run's package and processor time.
const TIMER: &str = r#"exec bash -c 'TIMEFORMAT="$CARGO_PKG_NAME %U %S"; exec {errors}>&2
{ time "$@" 2>&$errors; } 2>>"$0.times"' "$0" "$@""#;

pub fn compare() {
    let checkout = |commit: &str| {
        let sandbox = Sandbox::empty();
        let script = r#"git -C "$0" archive "$1" | tar -x; cargo fetch --locked"#;
        sandbox.shell(script).arg(tools::repository()).arg(commit).ok();
        sandbox
    };
    let build = |commit: &str, sandbox: &Sandbox| {
        sandbox.script("timer", TIMER);
        let script = "RUSTC_WRAPPER=$PWD/timer cargo build --locked --offline --release -j1 -p magma-build \
                      --target-dir target";
        let usage = measure(sandbox, Platform::Cuda, script, &[]);
        let crates = sandbox.read("log").matches("Compiling ").count();
        println!("{}\n  {crates} crates: {}", usage.line(commit), profile(&sandbox.read("timer.times"), usage.cpu));
        usage.cpu
    };
    let (old, new) = (checkout(RELEASE), checkout("HEAD"));
    let (before, now) = side_by_side(|| build(RELEASE, &old), || build("HEAD", &new));
    println!("  HEAD takes {:.0}% of the CPU", 100.0 * now / before);
}

/// Where `cpu` seconds went, from the lines that [`TIMER`] wrote.
fn profile(times: &str, cpu: f64) -> String {
    let mut packages = BTreeMap::<_, f64>::new();
    for (package, seconds) in times.lines().filter_map(|line| line.split_once(' ')) {
        *packages.entry(package).or_default() += seconds.split(' ').map(|s| s.parse::<f64>().unwrap()).sum::<f64>();
    }
    let outside = cpu - packages.values().sum::<f64>();
    let mut parts = Vec::from_iter(packages);
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let others = parts.drain(COSTLIEST..).map(|(_, seconds)| seconds).sum();
    parts.extend([("the other crates", others), ("cargo and build scripts", outside)]);
    parts.iter().map(|(part, seconds)| format!("{part} {seconds:.1} s")).collect::<Vec<_>>().join(", ")
}
