//! The page "Using MAGMA from your project", run as it is written. Its Rust section runs with the walk-throughs.

use magma_build_tests::{CPU, Platform, Run, Sandbox, tools};

use crate::sys::prints;
use crate::walk_throughs::{blocks, with_program};

const SOLUTION: &str = "  1.000  2.000  3.000\n";
const FACTORS: &str = " 2 3 3  0.000  1.000  2.611\n";

fn run(sandbox: &Sandbox, heading: &str) -> Run {
    with_program(sandbox, &blocks("your-project.md", heading).concat()).ok()
}

#[test]
fn cmake_builds_what_the_sources_call_and_nothing_again() {
    let sandbox = Sandbox::shared();
    prints(&run(&sandbox, "CMake").says(&["[cpu] compiling magma-cpu"]), &[SOLUTION]);
    let again = with_program(&sandbox, "cmake build; cmake --build build").ok();
    assert!(!again.stdout.contains("Building C") && !again.stdout.contains("Linking"), "{}", again.stdout);
    assert_eq!(again.stderr, "");

    // A new call makes CMake run by itself, and the headers keep their dates.
    let header = || sandbox.path("build/magma-build/linux-64/magma-cpu/include/magma_v2.h").metadata().unwrap();
    let before = header().modified().unwrap();
    let source = sandbox.read("app/src/solve.c").replace("magma_free(da);", "magma_wtime(); magma_free(da);");
    sandbox.write("app/src/solve.c", source);
    prints(&with_program(&sandbox, "cmake --build build; build/solve").ok(), &[SOLUTION]);
    assert_eq!(header().modified().unwrap(), before);
}

#[test]
fn pkg_config() {
    prints(&run(&Sandbox::shared(), "pkg-config"), &[SOLUTION, "routines that are called"]);
}

#[test]
fn fortran() {
    assert_eq!(run(&Sandbox::shared(), "Fortran").stdout, format!("{SOLUTION}{FACTORS}"));
}

#[test]
fn both_fortran_modules_have_the_width_of_a_package_with_64_bit_integers() {
    let sandbox = Sandbox::shared();
    let script = blocks("your-project.md", "Fortran").concat().replace("--shared", "--shared --ilp64");
    let run = with_program(&sandbox, &script.replace("gfortran", "gfortran -fdefault-integer-8")).ok();
    assert_eq!(run.stdout, format!("{SOLUTION}{FACTORS}"));
    // The modules refuse a program with narrower integers.
    for program in ["solve.F90", "factor.f90"] {
        let narrow = script.replace("solve.F90 factor.f90", program);
        with_program(&sandbox, &narrow).fails(1, &["passed INTEGER(4) to INTEGER(8)"]);
    }
}

#[test]
fn spack() {
    let sandbox = Sandbox::shared();
    run(&sandbox, "Spack");
    let (entry, prefix) = (sandbox.read("magma.yaml"), sandbox.path("magma-sm90"));
    let lines: Vec<_> = entry.lines().filter(|line| !line.trim().starts_with('#')).collect();
    let expected = [
        "packages:",
        "  magma:",
        "    buildable: false",
        "    externals:",
        "    - spec: \"magma@2.9.0+cuda~rocm~fortran+shared cuda_arch=90\"",
        &format!("      prefix: \"{}\"", prefix.display()),
    ];
    assert_eq!(lines, expected);
    sandbox
        .write("inner.cu", "#include <atomics.cuh>\n#include <magma_threadsetting.h>\n#include <pthread_barrier.h>\n");
    Platform::Cuda.shell(&sandbox, r#""$toolkit/bin/nvcc" -arch=sm_90 -Imagma-sm90/include -ptx inner.cu"#).ok();

    let entry = |flags: &str| {
        let prefix = sandbox.build(&format!("{flags} --routines magma_wtime --format dir"));
        sandbox.magma_build("generate spack").arg(prefix)
    };
    let amd = entry(&format!("{} --arch gfx90a:xnack-,gfx12-generic", Platform::Rocm.toolkit())).ok();
    prints(&amd, &["~cuda+rocm~fortran+shared amdgpu_target=gfx1200,gfx1201,gfx90a:xnack-\""]);
    entry(CPU).fails(2, &["runs on the CPU emulator"]);
    entry(&format!("{} --ilp64", Platform::Cuda.flags())).fails(2, &["64-bit integers"]);
    let tarball = sandbox.build(&Platform::Cuda.tiny());
    sandbox.magma_build("generate spack").arg(tarball).fails(2, &["is not installed", "magma-build install"]);
}

#[test]
fn python() {
    assert!(run(&Sandbox::shared(), "Python").stdout.ends_with("\n0\n"));
}

/// Configures a project that has these lines after `include(MagmaBuild.cmake)`.
fn configure(sandbox: &Sandbox, languages: &str, lines: &str, options: &str) -> magma_build_tests::Cmd {
    let head = format!("cmake_minimum_required(VERSION 3.19)\nproject(app {languages})\ninclude(MagmaBuild.cmake)\n");
    sandbox.write("my app/CMakeLists.txt", head + lines);
    let script =
        format!("magma-build generate cmake >'my app/MagmaBuild.cmake'; cmake -S 'my app' -B 'my app/b' {options}");
    with_program(sandbox, &script).env("cuda", tools::cuda_12())
}

#[test]
fn the_module_takes_the_projects_architectures_and_toolkit() {
    let sandbox = Sandbox::shared();
    let source = std::fs::read_to_string(tools::repository().join("tests/consumers/c/version.c")).unwrap();
    sandbox.write("my app/version.cu", source);
    sandbox.write("my app/magma-build.toml", "[targets.other]\narch = 'gfx942'\n");
    let lines = "magma_build(ROUTINES_FROM .)\nadd_executable(app version.cu)\ntarget_link_libraries(app MAGMA::magma)";
    let options = r#"-G Ninja -DCMAKE_CUDA_COMPILER="$cuda/bin/nvcc" -DCMAKE_CUDA_ARCHITECTURES='80-real;90'"#;
    // The second time, the build folder lies among the sources, with MAGMA's headers in it.
    for _ in 0..2 {
        configure(&sandbox, "CXX CUDA", lines, options).env("CUDA_HOME", tools::cuda_13()).ok();
        let package = sandbox.magma_build("inspect --json 'my app/b/magma-build/linux-64/magma-cuda'").ok().json();
        assert_eq!(package["archs"], serde_json::json!(["sm_80", "sm_90", "compute_90"]));
        assert_eq!(package["toolkit_version"], "12.9");
        assert_eq!(package["routines"], serde_json::json!(["magma_version", "magmablas_dlacpy"]));
    }
    let run =
        sandbox.shell("cmake --build 'my app/b'; 'my app/b/app'").env("LD_LIBRARY_PATH", tools::cuda_12().join("lib"));
    prints(&run.ok(), &["MAGMA 2.9.0, 32-bit integers"]);
}

#[test]
fn a_failure_stops_cmake_with_the_programs_own_message() {
    let sandbox = Sandbox::shared();
    for (call, message) in [
        (
            "ARCH cpu ROUTINES dgemmm",
            "magma-build failed:\n\n   error: MAGMA has no routine `dgemmm`\n   hint: did you",
        ),
        ("ROUTINES dgemm", "needs an architecture"),
        ("ARCH cpu ROUTINES", "got nothing after ROUTINES"),
        ("cpu", "does not take `cpu`"),
    ] {
        configure(&sandbox, "NONE", &format!("magma_build({call})"), "").fails(1, &[message]);
    }
}
