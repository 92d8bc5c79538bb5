//! Generating MAGMA's copies for a checkout: all of them, and again after one template was edited.

use std::path::Path;

use magma_build::Cache;
use magma_build_tests::{Platform, Sandbox, sources};

use crate::measure::measure;

const EDIT: &str = "sed -i '$a // edited' magmablas/zlaset.cu";
/// Linux counts processor time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

/// This process's user and system time, with all its threads.
fn cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let fields = stat.rsplit(')').next().unwrap().split_whitespace();
    fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_PER_SECOND
}

pub fn measure_all(program: &Path) {
    let sandbox = Sandbox::cold();
    sources::release(&sandbox, "checkout", "");
    sources::delete_copies(&sandbox, "checkout");
    sandbox.shell(&format!("cp -r checkout whole; cp -r checkout edited; cd edited; {EDIT}")).ok();
    let cache = Cache::at(sandbox.path("own-cache")).unwrap();
    for (label, folder) in [("generating, whole tree", "whole"), ("generating, after one edit", "edited")] {
        let start = cpu_seconds();
        let made = magma_build::maintenance::generate_copies(&sandbox.path(folder), &cache).unwrap();
        println!("{label:32}{:8.1}   {made} copies made", cpu_seconds() - start);
    }

    // `plan` does all that a build does before it compiles: copying, generating, patching and hashing the tree.
    let program = program.display();
    let plan = |label: &str, source: &str| {
        let script = format!("'{program}' plan --arch sm_90 --toolkit 13.0 --routines dlaset --source {source}");
        println!("{}", measure(&sandbox, Platform::Cuda, &script, &["cache/trees-v2"]).line(label));
    };
    plan("preparing the checkout", "checkout");
    sandbox.shell(&format!("cd checkout; {EDIT}")).ok();
    plan("preparing it after one edit", "checkout");
    plan("preparing it again", "checkout");
    plan("preparing the release archive", &format!("'{}'", magma_build_tests::tools::source_archive().display()));
}
