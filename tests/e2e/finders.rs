//! Installed packages, found in the ways that HPC projects find MAGMA; and the LAPACKs that those projects name.

use std::path::Path;

use magma_build_tests::{CPU, Platform, Sandbox, TINY, tools};

const SYSTEM_LIBRARIES: &str = "/usr/lib/x86_64-linux-gnu";

fn every_finder_links(platform: Platform, flags: &str) {
    for kind in ["--static", "--shared"] {
        let sandbox = Sandbox::shared();
        let package = sandbox.build(&format!("{flags} {TINY} {kind}"));
        // The ROCm root has no make.
        sandbox.shell(r#"cp "$(command -v make)" ."#).ok();
        let script = r#"export PATH=$PATH:$PWD CUDA_HOME=$toolkit LD_LIBRARY_PATH=$PWD/magma/lib:$toolkit/lib
            [ "$toolkit" != /usr ] || export ROCM_PATH=/usr
            "$program" install --prefix magma "$package" >&2
            for generator in 'Unix Makefiles' Ninja; do
                cmake -S "$consumers/finders" -B "$generator" -G "$generator" -DCMAKE_PREFIX_PATH="$PWD/magma" >&2
                cmake --build "$generator" >&2
                for way in config imported_target text files; do "$generator/by_$way"; done
            done"#;
        let run = platform.shell(&sandbox, script).env("program", tools::magma_build()).env("package", package).ok();
        assert_eq!(run.stdout, "MAGMA 2.9.0, 32-bit integers\n".repeat(8), "{kind}");
        sandbox.magma_build("verify magma").ok();
    }
}

#[test]
fn for_cuda() {
    every_finder_links(Platform::Cuda, &Platform::Cuda.flags());
}

#[test]
fn for_rocm() {
    every_finder_links(Platform::Rocm, &Platform::Rocm.flags());
}

#[test]
fn for_the_emulator() {
    every_finder_links(Platform::Cuda, CPU);
}

fn factors_with(blas: &str, folder: &Path) {
    for kind in ["--static", "--shared"] {
        let sandbox = Sandbox::shared();
        let package =
            sandbox.build(&format!("{} --routines dgetf2_nopiv {kind} --blas '{blas}'", Platform::Cuda.flags()));
        let printed = Platform::Cuda.run_c_program(&sandbox, &sandbox.unpack(&package, "magma"), "lapack", folder);
        assert_eq!(printed, "info 0, LU 4 0.5 6 2, 32-bit integers\n", "{kind}");
    }
}

#[test]
fn blas_takes_a_list_as_cmake_prints_it() {
    let openblas = format!("{SYSTEM_LIBRARIES}/libopenblas.so");
    factors_with(&format!("{openblas};-lm;-ldl;{openblas};-lpthread"), Path::new(""));
    let plan = Sandbox::empty();
    let refused = plan.magma_build(&format!("plan {} --blas '{openblas};-static'", Platform::Cuda.tiny()));
    refused.fails(2, &["`-static` is neither", "--link-flag"]);
}

#[test]
fn blas_takes_an_openblas_whose_symbols_have_a_prefix() {
    let sandbox = Sandbox::empty();
    sandbox.shell("python3 -m pip install -q --no-deps --target . scipy-openblas32").ok();
    let folder = sandbox.path("scipy_openblas32/lib");
    factors_with(&folder.join("libscipy_openblas.so").display().to_string(), &folder);
}
