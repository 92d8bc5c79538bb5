//! Nothing is compiled twice, and reuse never changes a byte.

use magma_build_tests::{Platform, Sandbox, TINY};

/// The steps that ran a compiler on MAGMA's own files.
fn compiled(steps: &[String]) -> Vec<&str> {
    let is_overhead = |step: &str| {
        ["libmagma", "magma_build_", "(assemble)", "(precompile", "(check", "(wrap)"]
            .iter()
            .any(|word| step.contains(word))
    };
    let mut steps: Vec<_> = steps.iter().map(String::as_str).filter(|step| !is_overhead(step)).collect();
    steps.sort_unstable();
    steps
}

fn only_what_changed_is_compiled(platform: Platform) {
    let sandbox = Sandbox::cold().prepared();
    let (kernel, added, new_steps, patched_steps): (_, _, &[&str], &[&str]) = match platform {
        Platform::Cuda => {
            let new_steps = &["dlacpy.cu (compute_120)", "dlacpy.cu (sm_120)"];
            ("magmablas/dlacpy.cu", "sm_120", new_steps, &["dlacpy.cu (compute_90)", "dlacpy.cu (sm_90)"])
        }
        Platform::Rocm => (
            "magmablas_hip/dlacpy.hip.cpp",
            "gfx1030",
            &["dlacpy.hip.cpp (gfx1030)"],
            &["dlacpy.hip.cpp (gfx942)", "dlacpy.hip.cpp (host)"],
        ),
    };
    let tiny = platform.tiny();
    let (package, steps) = sandbox.build_traced(&tiny);
    let first = sandbox.sha256(&package);
    assert!(compiled(&steps).contains(&"interface.cpp (host)"));

    assert_eq!(sandbox.magma_build("build --json").words(&tiny).ok().json()[0]["outcome"], "up-to-date");

    // The same name, so the old tarball must not pass for the new one.
    let (package, steps) = sandbox.build_traced(&format!("{tiny} --arch {added}"));
    assert_eq!(compiled(&steps), new_steps);
    assert_eq!(sandbox.manifest(&package).archs.len(), 2);

    sandbox.patch("kernel.patch", kernel, |text| format!("{text}\nint magma_changed = 1;\n"));
    let (_, steps) = sandbox.build_traced(&format!("{tiny} --patch kernel.patch"));
    assert_eq!(compiled(&steps), patched_steps);
    assert!(steps.iter().all(|step| !step.contains("precompile")), "{steps:?}");

    let (package, steps) = sandbox.build_traced(&tiny);
    assert_eq!((compiled(&steps).len(), sandbox.sha256(package)), (0, first));
}

magma_build_tests::on_both_platforms!(only_what_changed_is_compiled);

#[test]
fn an_older_family_that_is_added_leaves_the_newer_ones_code_cached() {
    let sandbox = Sandbox::cold().prepared();
    sandbox.build(&format!("--toolkit 13.0 --arch sm_100 {TINY}"));
    let (package, steps) = sandbox.build_traced(&format!("{} --arch sm_100", Platform::Cuda.tiny()));
    assert_eq!(compiled(&steps), ["dlacpy.cu (compute_90)", "dlacpy.cu (sm_90)"]);
    let other = Sandbox::shared();
    let direct = other.build(&format!("{} --arch sm_100", Platform::Cuda.tiny()));
    assert_eq!(sandbox.sha256(package), other.sha256(direct));
}

#[test]
fn options_for_host_files_compile_no_kernel_again() {
    // Not the shared cache, in which another test may have left the kernel for these options.
    let sandbox = Sandbox::cold().prepared();
    assert!(sandbox.build_traced(&Platform::Cuda.tiny()).1.iter().any(|step| step.contains(".cu ")));
    let (_, steps) = sandbox.build_traced(&format!("{} --openmp --cxx-flag=-DFOR_HOST_FILES", Platform::Cuda.tiny()));
    assert!(compiled(&steps).contains(&"interface.cpp (host)"), "{steps:?}");
    assert!(compiled(&steps).iter().all(|step| !step.contains(".cu ")), "{steps:?}");
    assert!(steps.iter().all(|step| !step.contains("(assemble)") && !step.contains("plain.h (check")), "{steps:?}");
}

#[test]
fn shards_from_other_caches_leave_only_the_assembling() {
    let flags = format!("{} {TINY},slacpy", Platform::Cuda.flags());
    let assembler = Sandbox::cold().prepared();
    for share in ["1/2", "2/2"] {
        let runner = Sandbox::cold().prepared();
        assert_eq!(runner.magma_build(&format!("build {flags} --shard {share} --timings=trace.json")).ok().stdout, "");
        // One kernel file each, since they cost the most.
        assert_eq!(runner.trace().iter().filter(|step| step["args"]["action"] == "sm_90").count(), 1);
        runner.command("cp").arg("-r").arg(runner.cache.join("steps")).arg(&assembler.cache).ok();
    }
    let (package, steps) = assembler.build_traced(&flags);
    assert_eq!(compiled(&steps), [""; 0]);
    let whole = Sandbox::shared();
    assert_eq!(assembler.sha256(package), whole.sha256(whole.build(&flags)));
}
