//! The toolkits, layouts and flags of today's machines.

use std::path::Path;

use magma_build_tests::{CPU, Platform, Sandbox, TINY, tools};

fn in_sid() -> String {
    format!("--container '{}'", tools::installed("rocm-7").display())
}

#[test]
fn rocm_7_builds_magma_2_9_with_its_patch_and_is_refused_without() {
    let sandbox = Sandbox::shared();
    // These call hipBLAS with complex numbers and with a compute type.
    let build = format!("--arch MI355X --routines dlacpy,magma_zaxpy,magma_hgemm {}", in_sid());
    let manifest = sandbox.manifest(&sandbox.build(&build));
    assert!(manifest.name.starts_with("magma-rocm7") && manifest.archs[0].to_string() == "gfx950", "{manifest:?}");
    assert!(manifest.runtime_libraries.contains(&"libamdhip64.so.7".into()), "{manifest:?}");
    let without = sandbox.magma_build(&format!("build {build} --without-patch rocm-7"));
    without.fails(2, &["without the patch rocm-7", "older toolkit"]);
}

#[test]
fn cuda_builds_with_a_glibc_that_declares_rsqrt() {
    let sandbox = Sandbox::shared();
    let header = std::fs::read_to_string(tools::installed("rocm-7/usr/include/x86_64-linux-gnu/bits/mathcalls.h"));
    assert!(header.unwrap().contains("rsqrt"));
    let package = sandbox.build(&format!("{} {}", Platform::Cuda.tiny(), in_sid()));
    assert!(sandbox.manifest(&package).tools["c++"].contains(" 14."));
}

#[test]
fn rocm_builds_without_hipcc_and_for_a_generic_processor() {
    let sandbox = Sandbox::shared();
    sandbox.script("rocm/bin/amdclang++", r#"exec "$(ls /usr/bin/clang++-* | tail -1)" "$@""#);
    sandbox.shell("ln -s /usr/include /usr/lib rocm/").ok();
    let build = format!("build --arch gfx11-generic {TINY} --offline --toolkit");
    let package = Platform::in_root(&sandbox, tools::magma_build()).words(&build).arg(sandbox.path("rocm")).ok().stdout;
    let manifest = sandbox.manifest(package.trim().as_ref());
    assert!(manifest.tools.contains_key("amdclang++") && manifest.archs[0].to_string() == "gfx11-generic");
}

#[test]
fn rocm_10_is_known_by_the_runtime_that_it_really_has() {
    let sandbox = Sandbox::shared();
    // HIP 6.4 under another number, as ROCm 10 has the runtime of 7.
    sandbox.script("rocm/bin/hipcc", r#"exec /usr/bin/hipcc "$@""#);
    let version = ["MAJOR 10", "MINOR 0", "PATCH 0"].map(|part| format!("#define ROCM_VERSION_{part}\n")).concat();
    sandbox.write("rocm/include/rocm-core/rocm_version.h", version);
    sandbox.shell("ln -s /usr/include/hip rocm/include/; ln -s /usr/lib rocm/").ok();
    let script = format!(
        r#"export ROCM_PATH=$PWD/rocm
        ln -s /usr/include/hip{{blas,blas-common,sparse}} rocm/include/
        package=$("$0" build --arch gfx942 {TINY} --offline --allow-untested --device-flag=-DHIPBLAS_V2 --cxx-flag=-DHIPBLAS_V2)
        "$0" install --prefix magma "$package" "#
    );
    let run = Platform::Rocm.shell(&sandbox, &script).arg(tools::magma_build()).ok().says(&["magma-rocm100-"]);
    assert!(!run.stderr.contains("no ROCm on this machine"), "{}", run.stderr);
    assert!(sandbox.read("magma/include/magma_config.h").contains("\"libamdhip64.so.6\""));
}

/// Makes `copy` of the CUDA 13.0 wheels as pip leaves them. nvcc finds its parts from where it really is.
fn copy_wheels(sandbox: &Sandbox, copy: &str) {
    let script = format!(
        r#"mkdir -p {copy}; cp -rs "$cuda"/{{include,lib,nvvm}} {copy}/; cp -r "$cuda/bin" {copy}/; rm {copy}/lib/*.so"#
    );
    sandbox.shell(&script).env("cuda", tools::cuda_13()).ok();
}

#[test]
fn pips_own_folder_and_the_hpc_sdk_serve_as_they_are() {
    let sandbox = Sandbox::shared();
    copy_wheels(&sandbox, "site/nvidia/cu13");
    copy_wheels(&sandbox, "sdk/cuda/13.0");
    let split = "cd sdk; mkdir -p math_libs/13.0/{include,lib64}; mv cuda/13.0/lib cuda/13.0/lib64
        mv cuda/13.0/include/cu{blas,sparse}* math_libs/13.0/include; mv cuda/13.0/lib64/libcu{blas,sparse}* math_libs/13.0/lib64";
    sandbox.shell(split).ok();
    let listing = || sandbox.shell("find site sdk -printf '%p %T@\n' | sort").ok().stdout;
    let before = listing();
    for toolkit in ["site/nvidia/cu13", "sdk/cuda/13.0"] {
        let package = sandbox.build(&format!("--arch sm_90 {TINY} --shared --toolkit {toolkit}"));
        assert!(sandbox.manifest(&package).runtime_libraries.contains(&"libcublas.so.13".into()));
        let prefix = sandbox.unpack(&package, "magma");
        let configure = r#"rm -rf b; cmake -S "$source" -B b -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >&2; cmake --build b >&2; b/version"#;
        let run = sandbox.shell(configure).env("source", tools::repository().join("tests/consumers/cmake"));
        let run = run.env("prefix", prefix).env("CUDA_HOME", sandbox.path(toolkit));
        assert_eq!(run.ok().stdout, "MAGMA 2.9.0\n");
    }
    assert_eq!(listing(), before);
}

#[test]
fn a_distributions_flags_give_real_objects() {
    let sandbox = Sandbox::shared();
    let host = "-O2 -flto=auto -ffat-lto-objects -fno-fat-lto-objects -fPIE -fstack-protector-strong \
        -fstack-clash-protection -fcf-protection -D_FORTIFY_SOURCE=3 -D_GLIBCXX_ASSERTIONS -Wformat -Werror=format-security";
    let flags: String = host.split_whitespace().map(|flag| format!(" --cxx-flag={flag}")).collect();
    let more = "--device-flag=-Xcompiler=-flto=auto --link-flag=-flto=auto --link-flag=-Wl,-z,relro,-z,now";
    let package = sandbox.build(&format!("{} --static --shared {flags} {more}", Platform::Cuda.tiny()));
    sandbox.unpack(&package, "magma");
    let read = sandbox.shell("readelf -SsdW magma/lib/libmagma.a magma/lib/libmagma.so").ok().stdout;
    assert!(!read.contains(".gnu.lto_") && read.contains("__stack_chk_fail") && read.contains("BIND_NOW"));
}

#[test]
fn consumers_get_a_lapack_and_a_blas_that_are_two_libraries() {
    let sandbox = Sandbox::shared();
    let system = "/usr/lib/x86_64-linux-gnu";
    let blas = format!("--blas '{system}/liblapack.so;{system}/libblas.so'");
    let package = sandbox.build(&format!("{CPU} --routines dlacpy,dgetf2_nopiv --static {blas}"));
    let prefix = sandbox.unpack(&package, "magma");
    assert!(sandbox.read("magma/lib/pkgconfig/magma.pc").contains("-llapack -lblas"));
    assert_eq!(Platform::Cuda.run_cmake_project(&sandbox, &prefix, ""), "MAGMA 2.9.0\n");
    assert!(sandbox.read("consumer-build/build.ninja").contains("libblas.so"));
    let printed = Platform::Cuda.run_c_program(&sandbox, &prefix, "lapack", Path::new(""));
    assert_eq!(printed, "info 0, LU 4 0.5 6 2, 32-bit integers\n");
}

#[test]
fn each_toolkit_of_a_list_is_a_target() {
    let sandbox = Sandbox::shared();
    sandbox.write("magma-build.toml", "[targets.cuda]\ntoolkit = ['12.9', '13.0']\narch = 'h100'\nroutines = 'dlacpy'");
    let build = |words: &str| sandbox.magma_build(words).env("CUDA_HOME", tools::cuda_12()).ok().stdout;
    let name = |toolkit: &str| format!("dist/linux-64/magma-cuda{toolkit}-dlacpy-2.9.0-1.tar.bz2\n");
    assert_eq!(build("build"), name("129") + &name("130"));
    assert_eq!(build("build cuda-13.0"), name("130"));
}

#[test]
fn the_compilers_own_list_decides_on_an_architecture() {
    let build = Sandbox::shared();
    build.magma_build(&format!("build --toolkit 13.0 --arch sm_109 {TINY}")).fails(2, &["sm_109", "13.0"]);
    build.magma_build(&format!("build --arch gfx1100:xnack+ {TINY}")).fails(1, &["gfx1100 has no xnack"]);
}
