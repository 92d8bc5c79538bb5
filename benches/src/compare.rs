//! Measures magma-build beside its peers, and prints the tables of docs/performance.md. `tests/run setup` installs
//! the toolchains. Arguments choose rows by name.

mod baseline;
mod bucket;
mod cold;
mod edit;
mod generation;
mod measure;
mod ours;
mod smoke;
mod stock;
mod tool;
mod warm;

use std::path::PathBuf;
use std::process::Command;

use cold::{CUDA, HIP, Row};
use magma_build_tests::{PYTORCH_GFX, tools};

const FIVE_ARCHS: &str = "sm_80 sm_86 sm_90 sm_100 sm_120";
/// Ten light kernel files and about 25 host files, such as most users build.
const SMALL: &str = "dlacpy,dlaset,dtranspose,dgeadd,dlange,dlascl,dlansy,dsymmetrize,dlag2s,dlaswp,\
    dgetrs_gpu,dpotrs_gpu,dlauum_gpu,dormqr,dorgqr2,dlarfb_gpu,dtrtri_gpu";

const TWELVE_GFX: &str = "gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1102 gfx1200 gfx1201";
const SEVEN_FILES: &str = "dlacpy,dlaset,dtranspose,dgeadd,dlange,dlascl,dlaswp";

const COLD: [Row; 10] = [
    Row { name: "quick", routines: "dlaset", ..CUDA },
    Row { name: "quick-hip", routines: "dlaset", ..HIP },
    CUDA,
    Row { name: "cuda-5", archs: FIVE_ARCHS, ..CUDA },
    Row { name: "small", archs: FIVE_ARCHS, routines: SMALL, ..CUDA },
    HIP,
    Row { name: "small-hip", archs: TWELVE_GFX, routines: SEVEN_FILES, ..HIP },
    Row { name: "hip-14", archs: PYTORCH_GFX, ..HIP },
    Row { name: "whole", routines: "all", ..CUDA },
    Row { name: "slim", routines: "all", flags: "--slim", ..CUDA },
];
const OTHERS: [&str; 9] =
    ["warm", "edit", "smoke", "bucket", "tool", "generation", "quick-warm", "quick-edit", "quick-bucket"];
const DEFAULT: [&str; 6] = ["small", "cuda-1", "cuda-5", "hip-4", "hip-14", "warm"];

fn main() {
    let named: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let chosen = if named.is_empty() { DEFAULT.to_vec() } else { named.iter().map(String::as_str).collect() };
    let names: Vec<_> = COLD.iter().map(|row| row.name).chain(OTHERS).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(name)) {
        eprintln!("there is no row {unknown}; the rows are {}", names.join(", "));
        std::process::exit(2);
    }
    let program = program();
    let other = std::env::var_os(baseline::VARIABLE).map(PathBuf::from);
    if let Some(other) = other.as_ref().filter(|_| !chosen.contains(&"smoke")) {
        return baseline::compare(&program, other);
    }
    let (mut sources, mut table) = (stock::Sources::new(&program), Vec::new());
    for name in chosen {
        println!("\n{name}\n{}", measure::Usage::HEADING);
        let routines = |usual| if name.starts_with("quick") { "dlaset" } else { usual };
        match name.trim_start_matches("quick-") {
            "warm" => warm::compare(&Row { routines: routines("benchmark"), ..CUDA }, &mut sources, &program),
            "edit" => edit::compare(&Row { routines: routines("all"), ..CUDA }, &mut sources, &program),
            "bucket" => bucket::measure(routines("all"), &program),
            "generation" => generation::measure_all(&program),
            "smoke" => smoke::compare(&program, other.as_deref()),
            "tool" => tool::compile(),
            _ => table.extend(
                COLD.iter().filter(|row| row.name == name).map(|row| cold::compare(row, &mut sources, &program)),
            ),
        }
    }
    if !table.is_empty() {
        println!("\n{}\n{}", cold::HEADING, table.join("\n"));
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
