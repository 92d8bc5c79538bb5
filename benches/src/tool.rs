//! The program's own release build from nothing.

use std::collections::BTreeMap;

use magma_build_tests::{Platform, Sandbox, tools};

use crate::measure::measure;

const COSTLIEST: usize = 6;

/// Stands in front of rustc, and notes each run's package and processor time.
const TIMER: &str = r#"exec bash -c 'TIMEFORMAT="$CARGO_PKG_NAME %U %S"; exec {errors}>&2
{ time "$@" 2>&$errors; } 2>>"$0.times"' "$0" "$@""#;

pub fn compile() {
    let sandbox = Sandbox::empty();
    sandbox.shell(r#"git -C "$0" archive HEAD | tar -x; cargo fetch --locked"#).arg(tools::repository()).ok();
    sandbox.script("timer", TIMER);
    let script =
        "RUSTC_WRAPPER=$PWD/timer cargo build --locked --offline --release -j1 -p magma-build --target-dir target";
    let usage = measure(&sandbox, Platform::Cuda, script, &[]);
    let crates = sandbox.read("log").matches("Compiling ").count();
    println!("{}\n  {crates} crates: {}", usage.line("HEAD"), profile(&sandbox.read("timer.times"), usage.cpu));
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
