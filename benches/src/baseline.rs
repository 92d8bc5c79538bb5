//! Two programs' cold builds at the same moment, so that the machine's drift is the same for both.

use std::path::Path;

use magma_build_tests::{Platform, Sandbox};

use crate::measure::{Usage, side_by_side};
use crate::ours::Ours;

pub const VARIABLE: &str = "MAGMA_BUILD_BASELINE";

pub fn compare(program: &Path, baseline: &Path) {
    println!("\nbaseline: benchmark for sm_90, with one job each\n{}", Usage::HEADING);
    let cold = |label: &str, program: &Path| {
        let sandbox = Sandbox::cold();
        let build = Ours::new(&sandbox, Platform::Cuda, program).build(label, "sm_90", "benchmark", "--jobs 1");
        println!("  CPU: {}", build.profile());
        build.usage.cpu
    };
    let (ours, theirs) = side_by_side(|| cold("ours, cold", program), || cold("baseline, cold", baseline));
    println!("  ours takes {:+.1}% CPU", 100.0 * (ours / theirs - 1.0));
}
