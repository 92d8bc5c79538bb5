//! A runner that has only a restored cache: ours, beside the stock build under ccache.

use std::path::Path;

use magma_build_tests::Sandbox;

use crate::cold::Row;
use crate::measure::{measure, side_by_side};
use crate::ours::{KERNEL_PATCH, Ours};
use crate::stock::Sources;

pub fn compare(row: &Row, sources: &mut Sources, program: &Path) {
    let (theirs, sandbox) = (Sandbox::cold(), Sandbox::cold());
    let launchers = ["C", "CXX", "CUDA"].map(|language| format!("-DCMAKE_{language}_COMPILER_LAUNCHER=ccache"));
    let script = sources.prepare(&theirs, row, &launchers.join(" "));
    let ours = Ours::new(&sandbox, row.platform, program);
    let both = |case: &str, flags: &str| {
        theirs.shell("rm -rf stock").ok();
        sandbox.shell("rm -rf dist cache/trees*").ok();
        let script = format!("export CCACHE_DIR=$PWD/ccache; ccache -z && {script} && ccache --print-stats >stats");
        let (stock, _) = side_by_side(
            || measure(&theirs, row.platform, &script, &["stock", "magma-2.9.0", "ccache"]),
            || ours.build(&format!("ours, {case}"), row.archs, row.routines, &format!("--jobs 1 {flags}")),
        );
        println!("{}", stock.line(&format!("ccache, {case}")));
        let stats = theirs.read("stats");
        let counts = stats.lines().filter(|line| line.starts_with("cache_miss") || line.contains("_cache_hit"));
        println!("  ccache: {}", counts.collect::<Vec<_>>().join(", ").replace('\t', " "));
    };
    both("filling the cache", "");
    both("nothing changed", "");
    let patch = ours.patch_a_kernel();
    theirs.shell(r#"patch -sp1 -d magma-2.9.0 <"$0""#).arg(patch).ok();
    both("one kernel patched", KERNEL_PATCH);
}
