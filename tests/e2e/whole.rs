//! The whole library for each back end. A build fails unless it links with nothing undefined and passes the audit.

use magma_build_tests::{CPU, Platform, Sandbox};

fn build_and_verify(flags: &str) -> (Sandbox, std::path::PathBuf) {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{flags} --routines all"));
    sandbox.magma_build("verify").arg(&package).ok();
    assert!(sandbox.manifest(&package).routines.is_none());
    (sandbox, package)
}

#[test]
#[ignore = "long: builds the whole library"]
fn on_the_cpu_no_smoke_case_lacks_its_routine_or_fails() {
    let (sandbox, package) = build_and_verify(CPU);
    let report = sandbox.magma_build("smoke --json").arg(&package).ok().json();
    let others: Vec<_> = report["cases"].as_array().unwrap().iter().filter(|case| case["status"] != "passed").collect();
    assert!(others.is_empty(), "{others:?}");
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
