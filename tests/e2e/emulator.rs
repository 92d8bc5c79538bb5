//! `--arch cpu`: what the emulator refuses and reports, and that its package cannot pass for a GPU's.

use std::path::Path;

use magma_build_tests::{CPU, Cmd, Platform, Sandbox, TINY, tools};

use crate::audit::refused;

/// A C program that runs the trial which its argument names, from tests/fixtures/trials.cu.
fn trials(sandbox: &Sandbox) -> impl Fn(&str) -> Cmd {
    let kernels = std::fs::read_to_string(tools::repository().join("tests/fixtures/trials.cu")).unwrap();
    sandbox.patch("trials.patch", "magmablas/dlacpy.cu", |text| format!("{text}{kernels}"));
    let prefix = sandbox.unpack(&sandbox.build(&format!("{CPU} {TINY} --patch trials.patch")), "prefix");
    sandbox.write("main.c", "void trial(const char*);\nint main(int count, char** words) { trial(words[1]); }\n");
    let link = sandbox.shell("gcc main.c -o trial $(pkg-config --libs magma)");
    link.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).ok();
    |name| sandbox.command(sandbox.path("trial")).arg(name)
}

#[test]
fn launches_that_an_h100_refuses_are_refused_with_its_errors() {
    // 1 is cudaErrorInvalidValue, 9 cudaErrorInvalidConfiguration and 720 cudaErrorCooperativeLaunchTooLarge.
    let expected = "grid y 65535: 0, ran 1\n\
        grid y 65536: 9, ran 0\n\
        grid z 65536: 9, ran 0\n\
        grid x 65536: 0, ran 1\n\
        grid 0: 9, ran 0\n\
        block 1024: 0, ran 1\n\
        block 1056: 9, ran 0\n\
        block z 65: 9, ran 0\n\
        block 0: 9, ran 0\n\
        within its bounds: 0, ran 1\n\
        past its bounds: 1, ran 0\n\
        shared 48 kB: 0, ran 1\n\
        shared over 48 kB: 1, ran 0\n\
        asking for over 227 kB: 1, ran 0\n\
        shared 227 kB, asked for: 0, ran 1\n\
        both kinds over 48 kB: 1, ran 0\n\
        cooperative, too large: 720, ran 0\n";
    assert_eq!(trials(&Sandbox::shared())("limits").ok().stdout, expected);
}

#[test]
fn new_memory_is_nan_and_threads_wait_for_each_other() {
    let expected = "device memory: nan\n\
        shared memory: nan nan\n\
        barrier and shuffle: 2 0 1033\n\
        waiting for a later block: 1\n\
        grid barrier: 7\n\
        all: 0, ran 5\n";
    assert_eq!(trials(&Sandbox::shared())("answers").ok().stdout, expected);
}

#[test]
fn a_stuck_kernel_or_a_call_that_is_not_emulated_stops_with_its_name() {
    let sandbox = Sandbox::shared();
    let trial = trials(&sandbox);
    for (name, complaint) in [
        ("endless", "trial_wait makes no progress: its threads loop"),
        ("barriers", "trial_split_barriers makes no progress: its threads wait at different barriers"),
        ("uncooperative", "trial_grid_barrier waits for its grid"),
        ("nested", "a launch from within a kernel is not emulated; run this on a GPU"),
        ("attribute", "cudaFuncSetAttribute is not emulated"),
    ] {
        let run = trial(name).run();
        assert!(run.code != Some(0) && run.stderr.contains(complaint), "{name}: {run:?}");
    }
}

#[test]
fn programs_link_it_like_any_package_and_need_nothing_of_nvidias() {
    let sandbox = Sandbox::shared();
    for (name, flags, bits) in [
        ("static", CPU.to_owned(), 32),
        ("shared", format!("{CPU} --shared"), 32),
        ("older", format!("--toolkit {} --arch cpu --ilp64", tools::cuda_12().display()), 64),
    ] {
        let prefix = sandbox.unpack(&sandbox.build(&format!("{flags} {TINY}")), name);
        let expected = format!("MAGMA 2.9.0, {bits}-bit integers\n");
        assert_eq!(Platform::Cuda.run_c_program(&sandbox, &prefix, "version", Path::new("")), expected);
        let loaded = sandbox.command("ldd").arg("version").env("LD_LIBRARY_PATH", prefix.join("lib")).ok().stdout;
        assert!(loaded.contains("libc.so") && !loaded.contains("libcu") && !loaded.contains("not found"), "{loaded}");
    }
    assert!(Platform::Cuda.run_cmake_project(&sandbox, &sandbox.path("static"), "").contains("2.9.0"));
}

#[test]
fn it_cannot_pass_for_a_gpu_package() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} {TINY}"));
    assert!(package.file_name().unwrap().to_str().unwrap().starts_with("magma-cpu"), "{package:?}");
    assert_eq!(sandbox.manifest(&package).backend.to_string(), "cpu");
    let verify = || sandbox.magma_build("verify").arg(&package);
    assert!(verify().ok().stdout.contains("kernels for the CPU emulator and none for a GPU"));
    verify().words("--covers 9.0").fails(1, &["only the CPU emulator's code"]);
    let image = sandbox.magma_build("image --offline --base absent --tag never").arg(&package);
    image.fails(2, &["is for the CPU emulator"]);

    let plan = |flags: &str| sandbox.magma_build("plan").words(&format!("{CPU} {TINY} {flags}"));
    plan("--name magma-cuda130").fails(2, &["looks like the name of a GPU package", "`cpu` in the name"]);
    plan("--sparse").fails(2, &["the sparse library cannot be built for `cpu`"]);

    sandbox.unpack(&package, "emulated");
    let swap = "ar x ../emulated/lib/libmagma.a; ar r lib/libmagma.a *.o; rm *.o";
    refused(&sandbox, &sandbox.build(&Platform::Cuda.tiny()), swap, &["holds the CPU emulator"]);
}
