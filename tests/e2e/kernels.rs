//! The shortcuts change no instruction: kernels are compared with those of one plain compiler run.

use magma_build_tests::{Platform, Sandbox, TINY, kernels, sources, tools};

fn machine_code_is_that_of_the_plain_compiler(platform: Platform) {
    let sandbox = Sandbox::shared();
    let (archs, compile) = match platform {
        Platform::Cuda => (
            "80 86 90 100 120",
            r#"$toolkit/bin/nvcc $(for a in $archs; do echo "-gencode=arch=compute_$a,code=sm_$a"; done) magmablas/dlacpy.cu"#,
        ),
        Platform::Rocm => (
            "gfx90a gfx942 gfx1030 gfx1100",
            "hipcc -std=c++14 -fPIC $(printf -- '--offload-arch=%s ' $archs) magmablas_hip/dlacpy.hip.cpp",
        ),
    };
    let package =
        sandbox.build(&format!("{} --arch '{archs}' {TINY} --static {}", platform.toolkit(), sources::without_fixes()));
    let ours = kernels::read(&sandbox, platform, &sandbox.unpack(&package, "p").join("lib/libmagma.a"));
    sandbox
        .command("tar")
        .arg("-xf")
        .arg(tools::source_archive())
        .words("--wildcards '*/control/*.h' '*/dlacpy.*'")
        .ok();
    let plain = |archs: &str, optimise: &str| {
        let script = format!(
            "cd magma-2.9.0; {compile} {optimise} -DNDEBUG -DADD_ -I../p/include -Icontrol -c -o dlacpy.o; ar r ../plain.a dlacpy.o"
        );
        platform.shell(&sandbox, &script).env("archs", archs).ok();
        kernels::read(&sandbox, platform, &sandbox.path("plain.a"))
    };
    assert!(ours.len() >= 6 * archs.split(' ').count(), "{}", ours.len());
    assert_eq!(kernels::differences(&ours, &plain(archs, "-O3")), [].into());
    // The comparison can fail.
    let first = archs.split(' ').next().unwrap();
    let unoptimised = plain(first, if platform == Platform::Cuda { "-Xptxas -O0" } else { "-O0" });
    let mut of_first = ours;
    of_first.retain(|(_, arch, _), _| arch.ends_with(first));
    assert!(!of_first.is_empty() && !unoptimised.is_empty());
    assert_ne!(kernels::differences(&of_first, &unoptimised), [].into());
}

magma_build_tests::on_both_platforms!(machine_code_is_that_of_the_plain_compiler);

/// One of the kernels for which nvcc's front end makes other PTX at sm_86 than at sm_80.
#[test]
fn a_kernel_with_launch_bounds_is_compiled_for_its_own_multiprocessor() {
    let sandbox = Sandbox::shared();
    let added = "\n#define PRECISION_d\n#include \"trsm_template_kernel_batched.cuh\"\n\
        void* magma_bounded = (void*) trsm_template_batched_lNL_kernel<double, 2, 32>;\n";
    sandbox.patch("bounded.patch", "magmablas/dlacpy.cu", |text| format!("{text}{added}"));
    let package = sandbox
        .build(&format!("--toolkit 13.0 --arch sm_86 {TINY} --patch bounded.patch {}", sources::without_fixes()));
    let ours = kernels::read(&sandbox, Platform::Cuda, &sandbox.unpack(&package, "p").join("lib/libmagma.a"));
    sandbox.command("tar").arg("-xf").arg(tools::source_archive()).words("--wildcards '*/control/*.h' '*.cuh'").ok();
    let plain = |front_end: &str| {
        let script = format!(
            "$toolkit/bin/nvcc -gencode=arch={front_end},code=sm_86 -O3 -DNDEBUG -DADD_ -Ip/include \
             -Imagma-2.9.0/{{control,magmablas}} -c b/magmablas/dlacpy.cu; ar r plain.a dlacpy.o"
        );
        Platform::Cuda.shell(&sandbox, &script).ok();
        kernels::differences(&ours, &kernels::read(&sandbox, Platform::Cuda, &sandbox.path("plain.a")))
    };
    assert_eq!(plain("compute_86"), [].into());
    assert_ne!(plain("compute_80"), [].into());
}

#[test]
fn a_patched_kernel_may_use_the_headers_that_are_left_out_at_first() {
    let sandbox = Sandbox::shared();
    let added = "\n__global__ void cached(double* x) { x[0] = __ldg(x + 1); }\n";
    sandbox.patch("more.patch", "magmablas/dlacpy.cu", |text| format!("{text}{added}"));
    let package = sandbox.build(&format!("{} --patch more.patch", Platform::Cuda.tiny()));
    let code = kernels::read(&sandbox, Platform::Cuda, &sandbox.unpack(&package, "p").join("lib/libmagma.a"));
    assert!(code.keys().any(|(_, _, name)| name.contains("cached")), "{:?}", code.keys());
}

#[test]
fn a_flag_for_nvccs_later_stages_reaches_them() {
    let sandbox = Sandbox::shared();
    let code = |flags: &str| {
        let package = sandbox.build(&format!("{} {flags}", Platform::Cuda.tiny()));
        kernels::read(&sandbox, Platform::Cuda, &sandbox.unpack(&package, "p").join("lib/libmagma.a"))
    };
    let usual = code("");
    assert_eq!(kernels::differences(&usual, &code("--device-flag=-Xptxas=-O3")), [].into());
    assert_ne!(kernels::differences(&usual, &code("--device-flag=-Xptxas=-O0")), [].into());
}
