//! What is bound to fail is refused at once, with its cause and a remedy.

use magma_build_tests::{Platform, Sandbox, tools};

/// Also asserts that nothing was downloaded to find that out.
#[track_caller]
pub fn refused(arguments: &str, words: &[&str]) {
    for command in ["plan", "build --offline"] {
        Sandbox::empty().magma_build(command).words(arguments).fails(2, words).says(&["hint:"]);
    }
}

#[test]
fn an_unknown_or_ambiguous_architecture() {
    refused("--arch 90a", &["--arch", "ambiguous", "`sm_90a` or `gfx90a`"]);
    refused("--arch sm_91", &["`sm_90`"]);
    refused("--arch 'gfx90a gfx90a:xnack-'", &["cannot be in one library"]);
    refused("--routines gemm", &["no architecture is given"]);
    Sandbox::empty().magma_build("plan --arch gfx924 --toolkit 6.4").fails(2, &["`gfx942`"]);
}

#[test]
fn native_with_no_gpu() {
    // An empty PATH hides nvidia-smi where there is one.
    Sandbox::empty().magma_build("plan --arch native").env("PATH", "").fails(2, &["needs a GPU"]);
}

#[test]
fn an_architecture_that_the_toolkit_lacks() {
    refused("--arch sm_70 --toolkit 13.0", &["CUDA 13.0 cannot compile for sm_70", "--toolkit 12.9"]);
    refused("--arch sm_120 --toolkit 12.6", &["sm_120", "--toolkit 12.8"]);
    refused(
        &format!("--arch sm_110 --toolkit '{}'", tools::cuda_12().display()),
        &["CUDA 12.9 cannot", "--toolkit 13.0"],
    );
}

#[test]
fn a_release_that_the_toolkit_cannot_compile() {
    refused("--arch gfx942 --toolkit 7.0 --without-patch rocm-7", &["with ROCm 7.0 without the patch rocm-7"]);
    let old = "--arch gfx942 --toolkit 7.0 --magma-version 2.8.0";
    refused(old, &["MAGMA 2.8.0 does not compile with ROCm 7.0", "--magma-version 2.9.0"]);
    refused("--arch sm_90 --toolkit 12.6 --magma-version 2.8.0 --allow-untested", &["--magma-version 2.9.0"]);
    refused("--arch gfx90a --toolkit 6.0 --magma-version 2.7.2", &["--magma-version 2.9.0"]);
    refused("--arch gfx90a --toolkit 5.7 --magma-version 2.10.0", &["never tried", "--allow-untested"]);
}

#[test]
fn a_users_own_tree_is_spared_the_known_conflicts() {
    let plan = "plan --json --arch gfx942 --toolkit 7.0 --magma-version 2.8.0";
    let fork = format!("--source https://example.invalid/fork.tar.gz --sha256 {}", "0".repeat(64));
    let plan = Sandbox::empty().magma_build(plan).words(&fork).ok().json();
    assert_eq!(plan[0]["package"], "magma-rocm70-2.8.0-1.tar.bz2");
}

#[test]
fn a_shared_library_too_large_to_link() {
    let archs = "gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx940 gfx941 gfx942 gfx1010 gfx1011 gfx1012 \
        gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103 \
        gfx803 gfx950 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201";
    let sandbox = Sandbox::empty();
    let plan = |toolkit| sandbox.magma_build(&format!("plan --arch '{archs}' --toolkit {toolkit}"));
    plan("5.7").fails(2, &["34 architectures would take about", "split the architectures"]);
    // The same list fits once the toolkit compresses it.
    plan("6.4").ok();
}

#[test]
fn an_unknown_routine() {
    refused("--arch sm_90 --toolkit 13.0 --routines dgetrf_gup", &["`dgetrf_gpu`"]);
}

#[test]
fn options_that_make_no_sense() {
    for (arguments, word) in [
        ("--name ../up", "cannot name a package"),
        ("--name {colour}", "{toolkit}"),
        ("--format xz", "bz2, gz, zst, whl and dir"),
        ("--jobs 0", "from 1"),
        ("--sha256 abc", "64 digits"),
        ("--source git+https://example.invalid/magma", "git+URL#REF"),
        ("--patch missing.patch", "missing.patch"),
        ("--device-flag=-arch=sm_80", "--arch"),
        ("--cxx-flag=-DMAGMA_ILP64", "--ilp64"),
        ("--blas atlas", "openblas, mkl"),
        ("--shard 3/2", "I/N"),
        ("--toolkit 13", "13.0"),
        ("--arch gfx942 --toolkit 13.0", "both CUDA and ROCm"),
    ] {
        refused(&format!("--arch sm_90 {arguments}"), &[word]);
    }
}

#[test]
fn a_toolkit_of_another_version_than_its_label() {
    let sandbox = Sandbox::empty();
    let build = || sandbox.magma_build("build --offline --arch sm_90").env("CUDA_HOME", tools::cuda_12());
    build().words("--toolkit 12.6").fails(1, &["no CUDA 12.6 was found", "is CUDA 12.9"]);
    build().env("DESIRED_CUDA", "12.6").fails(1, &["no CUDA 12.6 was found", "is CUDA 12.9"]);
    build().env("CUDA_HOME", "/nowhere").fails(1, &["CUDA_HOME", "/nowhere has no working bin/nvcc"]);
}

#[test]
fn a_launcher_or_blas_that_is_not_there() {
    let sandbox = Sandbox::empty();
    let build = |words: &str| sandbox.magma_build("build --offline --arch sm_90 --toolkit 13.0").words(words);
    build("--launcher no-such-cache").fails(1, &["no-such-cache is not a program"]);
    build("--blas /nowhere/libopenblas.so").fails(1, &["there is no /nowhere/libopenblas.so"]);
    build("--blas mkl").env("MKLROOT", "/nowhere").fails(1, &["/nowhere has no lib folder"]);
}

#[test]
fn no_rocm() {
    Sandbox::empty()
        .magma_build("build --offline --arch gfx942 --toolkit 6.1")
        .fails(1, &["no ROCm 6.1", "--container"]);
}

#[test]
fn rocm_compiler_is_asked_about_a_name() {
    let sandbox = Sandbox::shared();
    let run = |command| sandbox.magma_build(command).words(&Platform::Rocm.toolkit());
    run("build --arch gfx924").fails(2, &["ROCm 6.4 cannot compile for gfx924", "`gfx942`"]);
    run("build --arch gfx1100:xnack+").fails(1, &["leave the suffix out"]);
    // Not in the data files, and known to this compiler.
    assert_eq!(run("plan --json --arch gfx802").ok().json()[0]["archs"][0], "gfx802");
}

#[test]
fn a_cache_path_that_the_compilers_cannot_take() {
    let sandbox = Sandbox::empty();
    sandbox.magma_build("build --arch sm_90").env("MAGMA_BUILD_CACHE", sandbox.path("a$b")).fails(2, &["a$b", "'$'"]);
}
