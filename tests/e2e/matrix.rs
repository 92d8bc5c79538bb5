//! Several targets in one run.

use std::time::Duration;

use magma_build_tests::{Run, Sandbox, processes, tools};

/// How many of the processes below `root` are compiling.
fn compilers_below(root: u32) -> usize {
    let is_compiler =
        |name: &str| ["cicc", "ptxas", "cc1plus", "cudafe++"].contains(&name) || name.starts_with("clang++");
    let compilers: Vec<_> = processes::below(root).into_iter().filter(|process| is_compiler(&process.name)).collect();
    let outermost = compilers.iter().filter(|process| compilers.iter().all(|other| other.id != process.parent));
    // A list that is read over time may show one that has ended beside its successor.
    outermost.filter(|process| processes::find(process.id).is_some()).count()
}

#[test]
fn cuda_and_rocm_build_side_by_side_within_one_budget() {
    let sandbox = Sandbox::cold();
    let matrix = format!(
        "[defaults]\nroutines = 'dgemm'\n[targets.nvidia]\ntoolkit = '13.0'\narch = 'sm_80 sm_90'\n\
         [targets.amd]\ntoolkit = '6.4'\narch = 'gfx90a gfx942'\ncontainer = '{}'",
        tools::rocm_root().display()
    );
    sandbox.write("magma-build.toml", matrix);
    let mut child = sandbox.magma_build("build --jobs 2 --timings=trace.json").spawn();
    let mut most = 0;
    while child.try_wait().unwrap().is_none() {
        most = most.max(compilers_below(child.id()));
        std::thread::sleep(Duration::from_millis(100));
    }
    let run = Run::of(child).says(&["target  result", "nvidia  made", "amd     made"]);
    assert_eq!(
        run.stdout,
        "dist/linux-64/magma-cuda130-dgemm-2.9.0-1.tar.bz2\ndist/linux-64/magma-rocm64-dgemm-2.9.0-1.tar.bz2\n"
    );
    assert_eq!(most, 2);
    assert_eq!(run.stderr.matches("unpacking and patching").count(), 1);

    let spans = |target: &str| {
        let steps = sandbox.trace().into_iter().filter(|step| step["cat"] == target);
        steps.map(|step| (step["ts"].as_u64().unwrap(), step["dur"].as_u64().unwrap())).collect::<Vec<_>>()
    };
    let amd = spans("amd");
    assert!(
        spans("nvidia")
            .iter()
            .any(|(start, length)| amd.iter().any(|(other, span)| *start < other + span && *other < start + length))
    );
}

#[test]
fn a_failed_target_stops_the_others_only_when_asked_to() {
    let matrix = "[defaults]\narch = 'sm_90'\nroutines = 'dlacpy'\n[targets.bad]\ntoolkit = '12.1'\n[targets.good]\ntoolkit = '13.0'";
    let sandbox = Sandbox::shared();
    sandbox.write("magma-build.toml", matrix);
    let run = sandbox.magma_build("build --fail-fast").fails(1, &["[bad] no CUDA 12.1", "good    stopped"]);
    assert_eq!(run.stdout, "");
    let results = sandbox.magma_build("build --json").fails(1, &["bad     FAILED", "good    made"]).json();
    assert_eq!([&results[0]["outcome"], &results[1]["outcome"]], ["failed", "made"]);
    sandbox.magma_build("verify").arg(results[1]["path"].as_str().unwrap()).ok();
}
