//! magma-linalg: its own tests on `cpu` packages, and a crate that depends on it.

use std::path::{Path, PathBuf};

use magma_build_tests::{CPU, Cmd, FAMILIES, Run, Sandbox, tools, without_gpu};

use crate::sys::{Cargo, FAILED, prints};

/// tests/gpu-kit/prepare names the same, so the tests are compiled once.
const FEATURES: &str = "--features cudarc,cudarc/cuda-13000,faer,nalgebra,ndarray";
/// With `FAMILIES`, all that the crate calls in double precision, and in double complex all that is not batched.
const MORE: &str = "dlange,zlange,dtrsm,dtranspose,magma_ztrsm,zlacpy,ztranspose_conj,zgetrf_gpu,zgetrs_gpu,zgetri_gpu,zpotrf_gpu,\
    zpotrs_gpu,zgeqrf2_gpu,zheevd_gpu,zgeev,zgesdd";
/// What examples/solve.rs needs.
const SOLVE: &str = "--routines dgemm,dgesv_gpu";

fn installed(sandbox: &Sandbox, flags: &str) -> PathBuf {
    sandbox.unpack(&sandbox.build(&format!("{CPU} --shared {flags}")), "magma")
}

fn cargo_in_crate(cargo: &Cargo, words: &str) -> Cmd {
    cargo.in_folder(cargo.sandbox.command(env!("CARGO")), "magma-linalg", &format!("{words} --locked {FEATURES}"))
}

/// Compiles the crate's tests, for a MAGMA with integers of this width, to `suite` in the sandbox.
fn compile_suite(sandbox: &Sandbox, bits: u32) {
    let cargo = Cargo::take_turn(sandbox);
    let mut compile = cargo_in_crate(&cargo, "test --test suite --no-run --message-format json");
    if bits != 32 {
        compile = compile.env("MAGMA_INTEGER_BITS", bits.to_string());
    }
    let messages = compile.ok().stdout;
    let program =
        |line: &str| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.to_owned());
    sandbox.command("cp").arg(messages.lines().find_map(program).unwrap()).arg("suite").ok();
    let driver = tools::repository().join("tests/fixtures/lazy-driver.c");
    sandbox.shell("mkdir driver; gcc -shared -fPIC \"$driver\" -o driver/libcuda.so").env("driver", driver).ok();
}

/// A command with this MAGMA, and the driver that stands in for CUDA's.
fn with_magma(sandbox: &Sandbox, magma: &Path, words: &str) -> Cmd {
    let command = without_gpu(sandbox.command("env").words(words)).env("OPENBLAS_NUM_THREADS", "1");
    command.env("MAGMA_DIR", magma).env("LD_LIBRARY_PATH", sandbox.path("driver"))
}

/// Asserts that the tests passed on the emulator, and that MAGMA printed nothing, as its `xerbla` would. Gives the
/// names of those that were ignored.
#[track_caller]
fn ignored(run: &Run) -> Vec<&str> {
    assert_eq!(run.stderr, "these tests run on the CPU emulator, and no GPU\n");
    let results =
        run.stdout.lines().filter(|line| !["running ", "test result: ok"].iter().any(|start| line.starts_with(start)));
    let results: Vec<Vec<_>> =
        results.filter(|line| !line.is_empty()).map(|line| line.split_whitespace().collect()).collect();
    assert!(!results.is_empty(), "{}", run.stdout);
    for words in &results {
        assert!(
            matches!(words[..], ["test", _, "...", "ok"] | ["test", _, "...", "ignored" | "ignored,", ..]),
            "{words:?}"
        );
    }
    results.into_iter().filter(|words| words[3] != "ok").map(|words| words[1]).collect()
}

#[test]
fn its_tests_and_examples_pass_in_double_precision() {
    let sandbox = Sandbox::shared();
    let magma = installed(&sandbox, &format!("--routines {FAMILIES},{MORE}"));
    compile_suite(&sandbox, 32);
    let suite = |words: &str| with_magma(&sandbox, &magma, &format!("./suite {words}"));
    let run = suite("--skip ::f32 --skip ::c32 --skip long_").ok();
    let lacking = ignored(&run);
    assert!(lacking.iter().all(|name| name.ends_with("::c64") && name.contains("batches")), "{lacking:?}");
    prints(&run, &["cudarc::our_memory_is_lent", "neighbours::ndarray", "add `--routines zgetrf_batched`"]);

    prints(&suite("a_gpu_is_used").env("MAGMA_REQUIRE_GPU", "1").fails(FAILED, &[]), &["0 passed; 1 failed"]);
    let unreachable = suite("a_slice_is_solved").env("LAZY_DRIVER_POSES_AS_GPU", "1").fails(FAILED, &[]);
    prints(&unreachable, &["runs on the CPU, which cannot read a GPU's memory"]);

    let cargo = Cargo::take_turn(&sandbox);
    let run = |words| cargo_in_crate(&cargo, words).env("MAGMA_DIR", &magma).ok();
    prints(&run("test --doc"), &["Lifetimes", "compile fail ... ok", " 0 failed; 0 ignored"]);
    prints(&run("run --example batch"), &["system 0: the matrix is singular", "the other 999 have a residual"]);
    drop(cargo);

    // The library is asked which fixes it has, and not the folder beside it.
    let (transposed, product) = ("batches::lu_solves_and_inverse::f64", "batches::product_with_beta_zero::f64");
    sandbox.shell("mv magma/info info").ok();
    assert_eq!(ignored(&suite(transposed).ok()), [""; 0]);
    // Without its record it passes for another packager's MAGMA, whose wrong answers must be refused.
    let disguise = "mv info magma; sed -i 's/magma_build_info/magma_built_info/g' magma/lib/libmagma.so";
    sandbox.shell(disguise).ok();
    prints(&suite(transposed).fails(FAILED, &[]), &["lacks the patch getrs-batched-transpose"]);
    prints(&suite(product).fails(FAILED, &[]), &["lacks the patch blas-beta-zero"]);
}

#[test]
#[ignore = "long: builds every routine of the crate in four precisions"]
fn its_tests_pass_in_every_precision() {
    let sandbox = Sandbox::shared();
    let magma = installed(&sandbox, "--routines linalg");
    compile_suite(&sandbox, 32);
    assert_eq!(ignored(&with_magma(&sandbox, &magma, "./suite --include-ignored").ok()), [""; 0]);
}

#[test]
#[ignore = "long: runs the crate's tests under valgrind"]
fn its_tests_pass_under_valgrind() {
    let sandbox = Sandbox::shared();
    let magma = installed(&sandbox, "--routines linalg");
    compile_suite(&sandbox, 32);
    // The emulator's stacks lie 512 kB apart, and valgrind must not take a switch between them for a frame.
    let valgrind = "valgrind --quiet --error-exitcode=1 --max-stackframe=400000 --leak-check=full \
        --show-leak-kinds=definite --errors-for-leak-kinds=definite";
    let suite = format!("{valgrind} ./suite --skip large:: --skip costs::calls --skip costs::other");
    assert_eq!(ignored(&with_magma(&sandbox, &magma, &suite).ok()), [""; 0]);
}

#[test]
#[ignore = "long: builds the routines and the crate's tests again, for 64-bit integers"]
fn its_tests_pass_with_64_bit_integers() {
    let sandbox = Sandbox::shared();
    let magma = installed(&sandbox, &format!("--ilp64 --routines {FAMILIES},dlange,dtrsm,dtranspose"));
    compile_suite(&sandbox, 64);
    let suite = "./suite --skip ::f32 --skip ::c32 --skip ::c64 --skip long_";
    assert_eq!(ignored(&with_magma(&sandbox, &magma, suite).ok()), [""; 0]);
}

/// Makes `user`, a crate whose programs are the examples, and which gets magma-linalg from a git repository.
const MAKE_USER: &str = r#"
git -C copy init -q; git -C copy add -A; git -C copy -c user.name=test -c user.email=test@localhost commit -qm copy
mkdir -p user/src/bin; cp copy/magma-linalg/examples/*.rs user/src/bin; cp copy/Cargo.lock user
cat >user/Cargo.toml <<END
[package]
name = "user"
edition = "2024"
[dependencies]
magma-linalg = { git = "file://$PWD/copy" }
[profile.dev]
debug = false
END
# Cargo's clone goes with the sandbox, and its settings and downloads are shared.
mkdir cargo-home; home=${CARGO_HOME:-$HOME/.cargo}
for part in registry config.toml config; do [ ! -e "$home/$part" ] || ln -s "$home/$part" cargo-home; done"#;

/// A package whose `magma_dgemm`, which returns no status, makes a launch that is refused.
fn with_refused_gemm(sandbox: &Sandbox) -> PathBuf {
    let kernels = std::fs::read_to_string(tools::repository().join("tests/fixtures/refused.cu")).unwrap();
    sandbox.patch("kernels.patch", "magmablas/dlacpy.cu", |text| format!("{text}{kernels}"));
    let call = "void magmablas_own(magma_int_t); magmablas_own(70000); cublasDgemm(";
    sandbox.patch("gemm.patch", "interface_cuda/blas_d_v2.cpp", |text| text.replacen("cublasDgemm(", call, 1));
    sandbox.build(&format!("{CPU} {SOLVE} --shared --patch kernels.patch --patch gemm.patch --out refusing"))
}

#[test]
fn a_crate_outside_the_checkout_builds_with_no_magma_and_finds_one_when_it_runs() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} {SOLVE} --static --out static"));
    let shared = installed(&sandbox, SOLVE);
    let refusing = with_refused_gemm(&sandbox);
    let wide = sandbox.build("--arch sm_90 --routines dgemm --shared --ilp64 --out wide");
    let for_cuda = sandbox.build("--arch sm_90 --routines dgemm --shared");
    let for_hip =
        sandbox.build(&format!("--arch gfx942 --routines dgemm --format gz --shared {}", tools::in_rocm_root()));
    crate::cargo::copy_checkout(&sandbox);
    sandbox.shell(MAKE_USER).ok();
    let turn = Cargo::take_turn(&sandbox);
    let cargo = |words: &str| {
        let command = turn.isolate(sandbox.command(env!("CARGO"))).env("CARGO_HOME", sandbox.path("cargo-home"));
        command.env("CARGO_TARGET_DIR", sandbox.path("target")).words(words).words("--manifest-path user/Cargo.toml")
    };
    cargo("build").ok();
    let program = |name: &str| turn.isolate(sandbox.command(sandbox.path("target/debug").join(name)));
    let solve = |magma: &Path| program("solve").env("MAGMA_DIR", magma);
    let solves = |command: Cmd| prints(&command.ok(), &["x = [1.000, 2.000, 3.000], residual = "]);
    solves(solve(&package));
    solves(solve(&shared));
    solves(program("solve").env("LD_LIBRARY_PATH", shared.join("lib")));

    program("solve").fails(1, &["MAGMA was not found", "Set MAGMA_DIR"]);
    program("batch").env("MAGMA_DIR", &shared).fails(1, &["add `--routines dgetrf_batched`"]);
    solve(&sandbox.path("absent")).fails(1, &["MAGMA_DIR=", "give a MAGMA prefix"]);
    solve(&sandbox.write("page.tar.bz2", "<html>")).fails(1, &["tar cannot unpack it"]);
    solve(&refusing).fails(1, &["the GPU reported error 9 (MAGMA could not launch own_kernel"]);
    solve(&wide).fails(1, &["has 64-bit integers", "MAGMA_INTEGER_BITS=64"]);
    solve(&for_cuda).fails(1, &["there is no GPU that MAGMA can use"]);
    let in_rocm = turn.isolate(sandbox.with_rocm(sandbox.path("target/debug/solve")));
    in_rocm.env("MAGMA_DIR", for_hip).fails(1, &["there is no GPU that MAGMA can use"]);
    for (name, code, complaint) in [
        ("newer", "void magma_version(int* a, int* b, int* c) { *a = 2, *b = 11, *c = 0; }", "this is MAGMA 2.11.0"),
        ("other", "int answer;", "so it is not MAGMA"),
    ] {
        sandbox.write(&format!("{name}/lib/code.c"), code);
        sandbox.shell(&format!("cd {name}/lib; gcc -shared -fPIC code.c -o libmagma.so")).ok();
        solve(&sandbox.path(name)).fails(1, &[complaint]);
    }

    // Linked, the program holds what it calls, and needs no MAGMA when it runs.
    cargo("build --bin solve --features magma-linalg/link").env("MAGMA_DIR", &package).ok();
    solves(program("solve"));
}

#[test]
fn the_readme_shows_the_example_as_it_is() {
    let read = |file: &str| std::fs::read_to_string(tools::repository().join(file)).unwrap();
    let example = read("magma-linalg/examples/solve.rs");
    assert!(read("README.md").contains(example.split_once("\n\n").unwrap().1));
}
