//! The program's own release build from nothing, beside that of the first release.

use magma_build_tests::{Platform, Sandbox, tools};

use crate::measure::{measure, side_by_side};

const RELEASE: &str = "1b3682f";

pub fn compare() {
    let checkout = |commit: &str| {
        let sandbox = Sandbox::empty();
        let script = r#"git -C "$0" archive "$1" | tar -x; cargo fetch --locked"#;
        sandbox.shell(script).arg(tools::repository()).arg(commit).ok();
        sandbox
    };
    let build = |commit: &str, sandbox: &Sandbox| {
        let script = "cargo build --locked --offline --release -j1 -p magma-build --target-dir target";
        let usage = measure(sandbox, Platform::Cuda, script, &[]);
        println!("{}\n  {} crates", usage.line(commit), sandbox.read("log").matches("Compiling ").count());
        usage.cpu
    };
    let (old, new) = (checkout(RELEASE), checkout("HEAD"));
    let (before, now) = side_by_side(|| build(RELEASE, &old), || build("HEAD", &new));
    println!("  HEAD takes {:.0}% of the CPU", 100.0 * now / before);
}
