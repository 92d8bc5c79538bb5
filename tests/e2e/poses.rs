//! `smoke` on the emulator as other GPUs, and with the limits of a real package's kernels.

use std::path::Path;

use magma_build_tests::{CPU, Cmd, Platform, Sandbox, TINY, on_both_platforms, tools};

/// Routines whose kernels use shared memory and depend on the GPU's limits.
const SMALL_SET: &str = "--routines dgemm,dlacpy,magmablas_dtrsm,dgetrf_gpu,dpotrf_batched";

fn smoke(sandbox: &Sandbox, platform: Platform, package: &Path) -> Cmd {
    platform.program(sandbox).words("smoke --json").arg(package).env("OPENBLAS_NUM_THREADS", "1")
}

fn a_small_set_passes_as_another_gpu_with_every_check(platform: Platform) {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{} {SMALL_SET}", platform.emulated()));
    let gpu = if platform == Platform::Cuda { "T4" } else { "MI300X" };
    let run = || smoke(&sandbox, platform, &package).env("MAGMA_CPU_GPU", gpu.to_lowercase());
    let report = run().ok().json();
    assert_eq!((report["outcome"].as_str(), report["posed_as"].as_str()), (Some("passed"), Some(gpu)));
    let launching = report["cases"].as_array().unwrap().iter().filter(|case| case["launches"].as_u64() > Some(0));
    assert!(launching.count() > 40, "{report}");
    run().words("--races --case dpotrf_batched --case dtrsm --case dgemm-NT-131").ok();
}

on_both_platforms!(a_small_set_passes_as_another_gpu_with_every_check);

/// The reasons of the cases that fail.
fn failures(run: Cmd) -> Vec<String> {
    let report = run.run().json();
    let failed = report["cases"].as_array().unwrap().iter().filter(|case| case["status"] == "failed");
    failed.map(|case| case["reason"].as_str().unwrap().to_owned()).collect()
}

/// `--gpu-max-threads-per-block` itself is refused, so the kernels get the attribute that it stands for.
#[test]
fn a_kernel_that_hipcc_compiled_for_fewer_threads_is_refused() {
    let sandbox = Sandbox::shared();
    let platform = Platform::Rocm;
    let emulated = sandbox.build(&format!("{} {TINY}", platform.emulated()));
    let sound = sandbox.build(&platform.tiny());
    sandbox.patch("narrow.patch", "magmablas_hip/dlacpy.hip.cpp", |text| {
        let narrow =
            "#undef __global__\n#define __global__ __attribute__((global, amdgpu_flat_work_group_size(1, 32)))";
        text.replacen("#define BLK_X", &format!("{narrow}\n#define BLK_X"), 1)
    });
    let narrow = sandbox.build(&format!("{} --patch narrow.patch --out narrow", platform.tiny()));
    let run = |real: &Path| smoke(&sandbox, platform, &emulated).arg("--limits-from").arg(real);
    run(&sound).ok();
    let found = failures(run(&narrow));
    assert!(!found.is_empty() && found.iter().all(|reason| reason.contains("hipErrorLaunchFailure")), "{found:?}");
    run(&sound).env("MAGMA_CPU_GPU", "MI250X").fails(2, &["has no machine code for MI250X (gfx90a)"]);
}

/// Keeps 80 numbers in registers, and is launched with 1,024 threads, for which there are only 64 registers each.
const HUNGRY: &str = r#"
__global__ void hungry_kernel(volatile double* x, int n) {
    if (n == 0) return;
    double kept[80];
#pragma unroll
    for (int i = 0; i < 80; i++) kept[i] = x[i];
#pragma unroll
    for (int i = 0; i < 80; i++) x[i] = kept[79 - i];
}
"#;

#[test]
fn a_kernel_that_needs_too_many_registers_is_refused() {
    let sandbox = Sandbox::shared();
    sandbox.patch("hungry.patch", "magmablas/dlacpy.cu", |text| {
        let launch = "hungry_kernel<<<1, 1024, 0, queue->cuda_stream()>>>(dB, 0);\n    assert( BLK_X == BLK_Y );";
        let kernel = format!("#define BLK_Y BLK_X\n{HUNGRY}");
        text.replacen("assert( BLK_X == BLK_Y );", launch, 1).replacen("#define BLK_Y BLK_X", &kernel, 1)
    });
    let build = |flags: &str| sandbox.build(&format!("{flags} {TINY} --patch hungry.patch"));
    let (emulated, real) = (build(CPU), build("--toolkit 13.0 --arch sm_75"));
    let run = || smoke(&sandbox, Platform::Cuda, &emulated);
    run().ok();
    let limited = || run().arg("--limits-from").arg(&real);
    let found = failures(limited());
    let is_named = |reason: &String| reason.contains("hungry_kernel: too many resources requested for launch");
    assert!(!found.is_empty() && found.iter().all(is_named), "{found:?}");
    assert_eq!(limited().run().json()["posed_as"], "T4");

    let other = sandbox.build(&format!("{} --out other", Platform::Cuda.tiny()));
    let found = failures(run().arg("--limits-from").arg(&other));
    assert!(found[0].contains("has no kernel hungry_kernel(double volatile*, int)"), "{found:?}");
}

#[test]
fn a_wrong_gpu_or_package_is_refused_before_anything_runs() {
    let sandbox = Sandbox::shared();
    let (emulated, real) = (sandbox.build(&format!("{CPU} {TINY}")), sandbox.build(&Platform::Cuda.tiny()));
    for command in ["smoke", "test"] {
        let run = |package: &Path| sandbox.command(tools::magma_build()).arg(command).arg(package);
        run(&emulated)
            .env("MAGMA_CPU_GPU", "MI300X")
            .fails(2, &["can pose as H100, A100, RTX4090, T4", "--arch cpu-hip"]);
        run(&real).arg("--races").fails(2, &["this package is for GPUs", "--arch cpu"]);
        run(&emulated).arg("--limits-from").arg(&emulated).fails(2, &["is for cpu, and has no machine code for H100"]);
    }
}

#[test]
fn a_mistake_fails_its_case_and_the_other_cases_still_run() {
    let sandbox = Sandbox::shared();
    sandbox.patch("far.patch", "magmablas/dlacpy.cu", |text| {
        let call = "dlacpy_lower_device(m, n, dA, ldda, dB, lddb);";
        assert!(text.contains(call));
        text.replacen(call, "dlacpy_lower_device(m, n, dA - 1, ldda, dB, lddb);", 1)
    });
    let package = sandbox.build(&format!("{CPU} {TINY} --patch far.patch"));
    let report = smoke(&sandbox, Platform::Cuda, &package).words("--case dlacpy").fails(1, &[]).json();
    for case in report["cases"].as_array().unwrap() {
        let reason = case["reason"].as_str().unwrap_or_default();
        let is_reported = reason.contains("kernel dlacpy_lower_kernel") && reason.contains("8 bytes before the start");
        let is_lower = case["name"].as_str().unwrap().starts_with("dlacpy-L");
        assert!(if is_lower { is_reported } else { case["status"] == "passed" }, "{case}");
    }
}
