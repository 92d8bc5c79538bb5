//! The loop of editing one kernel in a source folder, beside stock's incremental `ninja`.

use std::path::Path;

use magma_build_tests::{Sandbox, sources};

use crate::cold::Row;
use crate::measure::{measure, side_by_side};
use crate::ours::Ours;
use crate::stock::Sources;

pub fn compare(row: &Row, stock: &mut Sources, program: &Path) {
    let (theirs, sandbox) = (Sandbox::cold(), Sandbox::cold());
    let (first, ours) = (stock.prepare(&theirs, row, ""), Ours::new(&sandbox, row.platform, program));
    sources::release(&sandbox, "magma-2.9.0", "");
    let both = |case: &str, script: &str, format: &str| {
        let flags = format!("--jobs 1 --source magma-2.9.0 --format {format}");
        let (stock, ours) = side_by_side(
            || measure(&theirs, row.platform, script, &[]),
            || ours.build(&format!("ours, {case}"), row.archs, row.routines, &flags),
        );
        println!("  CPU: {}\n{}", ours.profile(), stock.line(&format!("stock, {case}")));
    };
    both("cold", &first, "dir");
    for format in ["dir", "zst"] {
        let edit = format!("echo 'int magma_edited_{format} = 1;' >>magma-2.9.0/magmablas/dlaset.cu");
        [&theirs, &sandbox].into_iter().for_each(|tree| drop(tree.shell(&edit).ok()));
        both(&format!("edited, to {format}"), "ninja -C stock -j1 magma", format);
    }
}
