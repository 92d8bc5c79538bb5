//! Cold builds, stock and ours at the same moment with one job each, so that the machine's drift hits both.

use std::path::Path;

use magma_build_tests::{Platform, Sandbox, kernels, tools};

use crate::measure::measure;
use crate::ours::Ours;
use crate::stock::Sources;

pub const HEADING: &str = "| row | cold build | stock | ours | times less | our runs | kernels compared |\n\
                           |---|---|---|---|---|---|---|";

pub struct Row {
    pub name: &'static str,
    pub platform: Platform,
    pub archs: &'static str,
    pub routines: &'static str,
    /// More flags for our builds.
    pub flags: &'static str,
}

pub const CUDA: Row =
    Row { name: "cuda-1", platform: Platform::Cuda, archs: "sm_90", routines: "benchmark", flags: "" };
pub const HIP: Row = Row { name: "hip-4", platform: Platform::Rocm, archs: "gfx90a gfx942 gfx1030 gfx1100", ..CUDA };

/// Gives the row of the table.
pub fn compare(row: &Row, sources: &mut Sources, program: &Path) -> String {
    let (theirs, sandbox) = (Sandbox::cold(), Sandbox::cold());
    let (script, ours) = (sources.prepare(&theirs, row, ""), Ours::new(&sandbox, row.platform, program));
    ours.calibrate();
    let (stock, runs) = std::thread::scope(|scope| {
        let stock = scope.spawn(|| measure(&theirs, row.platform, &script, &["stock", "magma-2.9.0"]));
        // Ours ends sooner. It starts again, so that stock never has the machine to itself.
        let mut runs = Vec::new();
        while runs.is_empty() || !stock.is_finished() {
            runs.push(ours.cold("ours, cold", row.archs, row.routines, &format!("--jobs 1 {}", row.flags)));
        }
        (stock.join().unwrap(), runs)
    });
    println!("{}", stock.line("stock, cold"));

    let library = sandbox.unpack(&runs[0].package, "ours").join("lib/libmagma.a");
    // The `tables` example and `simulate` read these.
    let kept = tools::target_folder().join("bench").join(row.name);
    sandbox.shell(r#"mkdir -p "$kept"; cp trace.json ours/lib/libmagma.a "$kept""#).env("kept", kept).ok();
    let kernels = same_kernels(&sandbox, &theirs, row, &library);

    let cpu = runs.iter().map(|run| run.usage.cpu).sum::<f64>() / runs.len() as f64;
    let archs = match row.archs.split(' ').count() {
        1 => row.archs.to_owned(),
        count => format!("{count} {}", if row.platform == Platform::Cuda { "CUDA architectures" } else { "gfx" }),
    };
    let (Row { name, routines, .. }, ratio, runs) = (row, stock.cpu / cpu, runs.len());
    let routines = if routines.contains(',') { "a few routines".into() } else { format!("`{routines}`") };
    let line = format!(
        "| `{name}` | {routines}, {archs} | {:.0} s | {cpu:.0} s | {ratio:.2} | {runs} | {kernels} |",
        stock.cpu
    );
    println!("{line}");
    line
}

/// How many kernels there are. It fails unless each has stock's machine code.
fn same_kernels(sandbox: &Sandbox, theirs: &Sandbox, row: &Row, ours: &Path) -> usize {
    let platform = row.platform;
    let members = sandbox.command("ar").arg("t").arg(ours).ok().stdout;
    let ours = kernels::read(sandbox, platform, ours);
    let mut stock = kernels::read(theirs, platform, &theirs.path("stock/lib/libmagma.a"));
    // A file that was compiled on a wrong guess of the index is in stock's library alone.
    stock.retain(|(file, ..), _| members.lines().any(|member| member.strip_suffix(".o") == Some(file)));
    stock.retain(|(file, ..), _| !(row.flags.contains("--slim") && file.contains("_fused_reg")));
    let differences = kernels::differences(&ours, &stock);
    assert!(!stock.is_empty() && differences.is_empty(), "machine code differs from stock's: {differences:?}");
    stock.len()
}
