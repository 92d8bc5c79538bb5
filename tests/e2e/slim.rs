//! `--slim`: batched QR without its register-tuned kernels.

use magma_build_tests::{CPU, Platform, Sandbox};

#[test]
fn batched_qr_is_right_without_the_tuned_kernels_on_gpus_with_much_and_little_shared_memory() {
    let sandbox = Sandbox::shared();
    let (package, steps) = sandbox.build_traced(&format!("{CPU} --routines dgeqrf_batched --slim"));
    let manifest = sandbox.manifest(&package);
    assert!(manifest.slim && manifest.name == "magma-cpu130-dgeqrf_batched-slim-2.9.0-1", "{manifest:?}");
    assert!(!steps.iter().any(|step| step.contains("fused_reg") && step.contains(".cu")), "{steps:?}");
    sandbox.unpack(&package, "magma");
    let symbols = sandbox.shell("nm magma/lib/libmagma.a").ok().stdout;
    assert!(symbols.contains(" T magma_dlarf_fused_reg_batched\n") && !symbols.contains("fused_reg_kernel"));
    // These sizes would take the small, the medium and the tall kernels. The wide ones end in a panel of a few rows.
    let test =
        "test --json --case dgeqrf_batched --size 100,37 --size 500,20 --size 1000,12 --size 20,70 --size 67,90 magma";
    for gpu in ["H100", "T4"] {
        let report = sandbox.magma_build(test).env("MAGMA_CPU_GPU", gpu).ok().json();
        assert!(report["cases"][0]["checks_passed"].as_u64() == Some(5), "{report}");
    }
}

#[test]
fn plan_offers_it_only_where_it_saves_over_a_quarter() {
    let sandbox = Sandbox::empty();
    let plan = |flags: &str| sandbox.magma_build("plan").words(&Platform::Cuda.flags()).words(flags).ok();
    assert!(plan("").stdout.contains("--slim keeps every routine and saves about"));
    let [whole, slim] = ["--json", "--json --slim"].map(|flags| plan(flags).json()[0].clone());
    assert_eq!((&whole["slim"], &slim["slim"]), (&slim["estimate"], &serde_json::Value::Null));
    assert!(!plan("--routines pytorch").stdout.contains("slim"));
}
