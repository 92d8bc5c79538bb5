//! The whole library for each back end. A build fails unless it links with nothing undefined and passes the audit.

use magma_build_tests::{Platform, Sandbox};

fn build_and_verify(flags: &str) -> (Sandbox, std::path::PathBuf) {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{flags} --routines all"));
    sandbox.magma_build("verify").arg(&package).ok();
    assert!(sandbox.manifest(&package).routines.is_none());
    (sandbox, package)
}

/// The first GPU is also run with the check of races.
fn every_smoke_case_passes(platform: Platform, gpus: &[&str]) {
    let (sandbox, package) = build_and_verify(&platform.emulated());
    for (gpu, flags) in gpus.iter().map(|gpu| (gpu, "")).chain([(&gpus[0], "--races --timeout 900")]) {
        let smoke = platform.program(&sandbox).words("smoke --json").words(flags).arg(&package);
        let report = smoke.env("MAGMA_CPU_GPU", gpu).run().json();
        let others: Vec<_> =
            report["cases"].as_array().unwrap().iter().filter(|case| case["status"] != "passed").collect();
        assert!(others.is_empty() && report["outcome"] == "passed", "{gpu} {flags}: {others:?}");
    }
}

#[test]
#[ignore = "long: builds the whole library"]
fn smoke_passes_as_each_nvidia_gpu() {
    every_smoke_case_passes(Platform::Cuda, &["H100", "A100", "RTX4090", "T4"]);
}

#[test]
#[ignore = "long: builds the whole library"]
fn smoke_passes_as_each_amd_gpu() {
    every_smoke_case_passes(Platform::Rocm, &["RX7900XTX", "MI300X", "MI250X"]);
}

#[test]
#[ignore = "long: builds the whole library"]
fn cuda() {
    build_and_verify(&Platform::Cuda.flags());
}

#[test]
#[ignore = "long: builds the whole library"]
fn rocm() {
    build_and_verify(&Platform::Rocm.flags());
}
