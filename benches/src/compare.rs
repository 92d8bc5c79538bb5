//! Runs our build and the stock one in turn, and prints what each took. `tests/run setup` installs
//! the toolchains. Arguments choose rows by name; docs/performance.md describes them.

mod measure;
mod stock;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use magma_build_tests::{Platform, Sandbox, kernels, tools};
use measure::{Usage, measure};

struct Row {
    name: &'static str,
    platform: Platform,
    archs: &'static str,
    routines: &'static str,
}

const fn row(name: &'static str, platform: Platform, archs: &'static str, routines: &'static str) -> Row {
    Row { name, platform, archs, routines }
}

const ROWS: [Row; 5] = [
    row("quick", Platform::Cuda, "sm_90", "dlacpy"),
    row("cuda-1", Platform::Cuda, "sm_90", "benchmark"),
    row("cuda-5", Platform::Cuda, "sm_80 sm_86 sm_90 sm_100 sm_120", "benchmark"),
    row("hip-4", Platform::Rocm, "gfx90a gfx942 gfx1030 gfx1100", "benchmark"),
    row("whole", Platform::Cuda, "sm_90", "all"),
];

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let program = program();
    // The whole library takes hours on a small machine, so it runs only when named.
    for row in ROWS.iter().filter(|row| chosen.contains(&row.name.into()) || chosen.is_empty() && row.routines != "all")
    {
        println!("\n{}: {} for {}\n{}", row.name, row.routines, row.archs, Usage::HEADING);
        compare(row, &program);
    }
}

/// A release build, unless MAGMA_BUILD_PROGRAM names another.
fn program() -> PathBuf {
    std::env::var_os("MAGMA_BUILD_PROGRAM").map(PathBuf::from).unwrap_or_else(|| {
        let status = Command::new(env!("CARGO")).args(["build", "--release", "-p", "magma-build"]).status();
        assert!(status.unwrap().success());
        tools::magma_build()
    })
}

fn compare(row: &Row, program: &Path) {
    let sandbox = Sandbox::cold();
    std::fs::copy(program, sandbox.path("magma-build")).unwrap();
    let ours = |label: &str, archs: &str, routines: &str, more: &str| {
        let toolkit = if row.platform == Platform::Cuda { "13.0" } else { "6.4" };
        let script = format!(
            "rm -f package; ./magma-build build --offline --static --toolkit {toolkit} --arch '{archs}' --routines {routines} {more} >package"
        );
        let usage = measure(&sandbox, row.platform, &script, &["cache", "dist"]);
        println!("{}", usage.line(label));
        usage
    };
    let cold = ours("ours, cold", row.archs, row.routines, "--timings=trace.json");
    let trace = sandbox.trace();
    let library = sandbox.unpack(sandbox.read("package").trim().as_ref(), "ours").join("lib/libmagma.a");

    let files: BTreeSet<_> = trace.iter().filter_map(|step| step["args"]["file"].as_str()).collect();
    let script = stock::prepare(&sandbox, row.platform, row.archs, &files);
    let stock = measure(&sandbox, row.platform, &script, &["stock", "magma-2.9.0"]);
    println!("{}", stock.line("stock, cold"));
    println!("  {:.2} times less CPU, {:.2} times less wall time", stock.cpu / cold.cpu, stock.wall / cold.wall);

    let [ours_code, stock_code] =
        [library, sandbox.path("stock/lib/libmagma.a")].map(|file| kernels::read(&sandbox, row.platform, &file));
    let differences = kernels::differences(&ours_code, &stock_code);
    println!("  {} kernels; those that differ from stock's: {differences:?}", stock_code.len());
    print_profile(&trace, cold.cpu);

    ours("ours, nothing changed", row.archs, row.routines, "");
    let kernel = if row.platform == Platform::Cuda { "magmablas/dlacpy.cu" } else { "magmablas_hip/dlacpy.hip.cpp" };
    sandbox.patch("kernel.patch", kernel, |text| format!("{text}\nint magma_changed = 1;\n"));
    ours("ours, one kernel file patched", row.archs, row.routines, "--patch kernel.patch");
    match row.name {
        "cuda-5" => {
            let added = ours("ours, sm_89 added", &format!("{} sm_89", row.archs), row.routines, "");
            println!("  {:.0}% of the cold build", 100.0 * added.cpu / cold.cpu);
        }
        "hip-4" => {
            let added = ours("ours, gfx908 added", &format!("{} gfx908", row.archs), row.routines, "");
            println!("  {:.0}% of the cold build", 100.0 * added.cpu / cold.cpu);
        }
        "whole" => {
            sandbox.shell("rm -rf cache/steps cache/trees dist").ok();
            let subset = ours("ours, pytorch routines, cold", row.archs, "pytorch", "");
            println!(
                "  {:.1} times less CPU than the whole stock library, mostly by leaving files out",
                stock.cpu / subset.cpu
            );
        }
        _ => {}
    }
    assert!(differences.is_empty(), "machine code differs from the stock build's");
}

/// Where the processor time went, by kind of step.
fn print_profile(trace: &[serde_json::Value], total: f64) {
    let mut kinds = std::collections::BTreeMap::<_, f64>::new();
    for step in trace {
        let action = step["args"]["action"].as_str().unwrap();
        let kind = ["compute_", "sm_", "gfx", "precompile"]
            .into_iter()
            .find(|kind| action.starts_with(kind))
            .unwrap_or(action);
        *kinds.entry(kind).or_default() += step["args"]["cpu_seconds"].as_f64().unwrap();
    }
    kinds.insert("outside the steps", total - kinds.values().sum::<f64>());
    println!(
        "  our CPU: {}",
        kinds.iter().map(|(kind, seconds)| format!("{kind} {seconds:.1} s")).collect::<Vec<_>>().join(", ")
    );
}
