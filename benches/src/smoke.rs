//! `smoke` on the emulator, beside the program that MAGMA_BUILD_BASELINE names if that is set.

use std::path::Path;

use magma_build_tests::{CPU, FAMILIES, Platform, Sandbox};

use crate::measure::{measure, side_by_side};

/// The processor time of `smoke` on a package that `program` built.
fn run(label: &str, program: &Path, flags: &str) -> f64 {
    let sandbox = Sandbox::shared();
    let build = sandbox.command(program).words(&format!("build {CPU} --shared --format zst --routines {FAMILIES}"));
    let script = format!("OPENBLAS_NUM_THREADS=1 '{}' smoke {flags} {}", program.display(), build.ok().stdout.trim());
    let usage = measure(&sandbox, Platform::Cuda, &script, &[]);
    println!("{}", usage.line(label));
    usage.cpu
}

pub fn compare(program: &Path, baseline: Option<&Path>) {
    let (ours, theirs) =
        side_by_side(|| run("smoke", program, ""), || baseline.map(|other| run("baseline", other, "")));
    theirs.inspect(|theirs| println!("  ours takes {:.2} times the baseline's CPU", ours / theirs));
    run("smoke --races", program, "--races");
}
