//! Runs our build and the stock one in turn, and prints what each took. `tests/run setup` installs
//! the toolchains. Arguments choose rows by name; docs/performance.md describes them.

mod baseline;
mod measure;
mod ours;
mod stock;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use magma_build_tests::{Platform, Sandbox, kernels, tools};
use measure::{Usage, measure};
use ours::Ours;

struct Row {
    name: &'static str,
    platform: Platform,
    archs: &'static str,
    routines: &'static str,
    /// Each is built as the fifth, beside the first four of `archs`.
    added: &'static [&'static str],
}

const CUDA: Row = Row { name: "cuda-1", platform: Platform::Cuda, archs: "sm_90", routines: "benchmark", added: &[] };
const ROWS: [Row; 5] = [
    Row { name: "quick", routines: "dlaset", ..CUDA },
    CUDA,
    // sm_89 may share a front-end run that is cached, and sm_75 needs its own.
    Row { name: "cuda-5", archs: "sm_80 sm_86 sm_90 sm_100 sm_120", added: &["sm_89", "sm_75"], ..CUDA },
    Row { name: "hip-4", platform: Platform::Rocm, archs: "gfx90a gfx942 gfx1030 gfx1100", added: &["gfx908"], ..CUDA },
    Row { name: "whole", routines: "all", ..CUDA },
];

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    if let Some(unknown) = chosen.iter().find(|name| ROWS.iter().all(|row| row.name != *name)) {
        eprintln!("there is no row {unknown}; the rows are {}", ROWS.map(|row| row.name).join(", "));
        std::process::exit(2);
    }
    let program = program();
    if let Some(other) = std::env::var_os(baseline::VARIABLE) {
        return baseline::compare(&program, Path::new(&other));
    }
    // The whole library takes hours on a small machine, so it runs only when named.
    let is_chosen = |row: &&Row| chosen.contains(&row.name.into()) || chosen.is_empty() && row.routines != "all";
    for row in ROWS.iter().filter(is_chosen) {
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
    let ours = Ours::new(&sandbox, row.platform, program);
    ours.calibrate();
    let cold = ours.cold("ours, cold", row.archs, row.routines);
    let library = sandbox.unpack(&cold.package, "ours").join("lib/libmagma.a");
    // The `tables` example reads these.
    let kept = tools::target_folder().join("bench").join(row.name);
    sandbox.shell(r#"mkdir -p "$kept"; cp trace.json ours/lib/libmagma.a "$kept""#).env("kept", kept).ok();

    ours.build("ours, nothing changed", row.archs, row.routines, "");
    ours.packing(row.archs, row.routines);
    let kernel = if row.platform == Platform::Cuda { "magmablas/dlaset.cu" } else { "magmablas_hip/dlaset.hip.cpp" };
    sandbox.patch("kernel.patch", kernel, |text| format!("{text}\nint magma_changed = 1;\n"));
    let patched = ours.build("ours, one kernel file patched", row.archs, row.routines, "--patch kernel.patch");
    println!("  compiled: {:?}", patched.files().iter().filter(|file| !file.starts_with("lib")).collect::<Vec<_>>());
    for arch in row.added {
        let archs: Vec<_> = row.archs.split(' ').take(4).chain([*arch]).collect();
        let added = ours.build(&format!("ours, {arch} added to four"), &archs.join(" "), row.routines, "");
        println!("  {:.0}% of the cold build: {}", 100.0 * added.usage.cpu / cold.usage.cpu, added.profile());
    }
    let subset = (row.routines == "all").then(|| ours.cold("ours, pytorch routines, cold", row.archs, "pytorch"));

    let files: BTreeSet<_> = cold.files();
    let script = stock::prepare(&sandbox, row.platform, row.archs, &files);
    let stock = measure(&sandbox, row.platform, &script, &["stock", "magma-2.9.0"]);
    println!("{}", stock.line("stock, cold"));
    let (cpu, wall) = (stock.cpu / cold.usage.cpu, stock.wall / cold.usage.wall);
    println!("  ours takes {cpu:.2} times less CPU, and {wall:.2} times less wall time");
    if let Some(subset) = subset {
        println!(
            "  the pytorch routines take {:.1} times less, mostly by leaving files out",
            stock.cpu / subset.usage.cpu
        );
    }

    let members = sandbox.command("ar").arg("t").arg(&library).ok().stdout;
    let [ours_code, mut stock_code] =
        [library, sandbox.path("stock/lib/libmagma.a")].map(|file| kernels::read(&sandbox, row.platform, &file));
    // A file that was compiled on a wrong guess of the index is in stock's library alone.
    stock_code.retain(|(file, ..), _| members.lines().any(|member| member.strip_suffix(".o") == Some(file)));
    let differences = kernels::differences(&ours_code, &stock_code);
    println!("  {} kernels; those that differ from stock's: {differences:?}", stock_code.len());
    assert!(!stock_code.is_empty() && differences.is_empty(), "machine code differs from the stock build's");
}
