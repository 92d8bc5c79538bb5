//! `magma-build smoke`: answers on `cpu` packages, GPU packages as far as they go, and a stand-in for what ends a run.

use std::collections::BTreeSet;
use std::path::Path;

use magma_build::{Builder, Cache, CaseStatus, Package, SmokeOptions, SmokeOutcome};
use magma_build_tests::{CPU, Cmd, FAMILIES, Sandbox, tools, without_gpu};
use serde_json::{Value, json};

use crate::audit::altered;

const DGEMM: &str = "--arch sm_90 --routines dgemm";
/// The one case that the stand-in gets right by doing nothing.
const EMPTY_PRODUCT: &str = "--case dgemm-NN-7x5x0";

fn smoke(sandbox: &Sandbox, package: &Path, words: &str) -> Cmd {
    without_gpu(sandbox.magma_build("smoke").arg(package).words(words))
}

fn cases<'a>(report: &'a Value, status: &'a str) -> impl Iterator<Item = &'a Value> {
    report["cases"].as_array().unwrap().iter().filter(move |case| case["status"] == status)
}

fn names<'a>(report: &'a Value, status: &'a str) -> Vec<&'a str> {
    cases(report, status).map(|case| case["name"].as_str().unwrap()).collect()
}

#[test]
fn with_no_gpu_a_package_is_loaded_and_nothing_passes() {
    let sandbox = Sandbox::shared();
    for kind in ["--static", "--shared"] {
        let package = sandbox.build(&format!("{DGEMM} {kind}"));
        let report = smoke(&sandbox, &package, "--json").fails(77, &["links and loads", "no kernel was run"]).json();
        assert_eq!((&report["outcome"], &report["magma_version"]), (&json!("no-gpu"), &json!("2.9.0")));
        assert_eq!(names(&report, "passed"), [""; 0]);
        let waiting = cases(&report, "skipped").filter(|case| case["reason"] == "no GPU");
        assert_eq!(
            waiting.map(|case| case["routine"].as_str().unwrap()).collect::<BTreeSet<_>>(),
            ["magmablas_dgemm"].into()
        );
        smoke(&sandbox, &package, "").env("MAGMA_REQUIRE_GPU", "1").fails(1, &["MAGMA_REQUIRE_GPU"]);
    }
}

#[test]
fn the_real_runtime_refusing_an_old_driver_is_named() {
    let sandbox = Sandbox::shared();
    let source = tools::repository().join("tests/fixtures/old-driver.c");
    sandbox.command("gcc").words("-shared -fPIC -o libcuda.so.1").arg(source).ok();
    let run = smoke(&sandbox, &sandbox.build(DGEMM), "--json").env("LD_LIBRARY_PATH", sandbox.path(""));
    let report = run.fails(1, &["the driver is too old", "CUDA 11.8", "update the driver"]).json();
    assert_eq!(report["outcome"], "driver-too-old");
}

#[test]
fn what_cannot_be_run_is_refused_with_a_remedy() {
    let sandbox = Sandbox::shared();
    let real = sandbox.build(DGEMM);
    smoke(&sandbox, &real, "--case dgemm-XX").fails(2, &["no case has `dgemm-XX`"]);
    smoke(&sandbox, &real, "--toolkit .").fails(2, &["does not hold the libraries of CUDA 13"]);
    let future = sandbox.stand_in(&real, "future", |manifest| {
        manifest["toolkit_version"] = "99.0".into();
        manifest["link_libraries"] = json!(["cudart"]);
        manifest["runtime_libraries"] = json!(["libcudart.so.99"]);
    });
    smoke(&sandbox, &future, "").fails(1, &["needs libcudart", "install CUDA 99.0"]);
    let unresolved = altered(&sandbox, &real, r#"sed -i '/"cublas",/d' info/manifest.json"#, false);
    smoke(&sandbox, &unresolved, "").fails(1, &["does not link", "undefined reference"]);
}

#[test]
fn real_kernels_pass_in_every_family_and_the_report_says_where_they_ran() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} --routines {FAMILIES}"));
    let report = smoke(&sandbox, &package, "--json").ok().json();
    assert_eq!((&report["outcome"], &report["emulated"]), (&json!("passed"), &json!(true)));
    assert!(report["summary"].as_str().unwrap().ends_with("(on the CPU emulator, and no GPU)"));
    let skipped: Vec<_> = names(&report, "skipped").into_iter().filter(|name| name.starts_with('d')).collect();
    assert_eq!(skipped, [""; 0]);
    let idle = cases(&report, "passed").filter(|case| case["launches"] == 0);
    let idle: BTreeSet<_> = idle.map(|case| case["name"].as_str().unwrap()).collect();
    // These routines only call cuBLAS and LAPACK, and these cases have little or nothing to do.
    let routines =
        ["dpotrf_gpu", "dgetrf_nopiv_gpu", "dgetrs_gpu", "dpotrs_gpu", "dposv_gpu", "dgeqrf_gpu", "dgeqrf2", "dgels"];
    let parts = [routines.as_slice(), &["7x5x0-beta1", "dpotrf_batched-U", "dgesdd-131x163"]].concat();
    let is_listed = |name: &&str| parts.iter().any(|part| name.contains(part));
    assert_eq!(idle, names(&report, "passed").into_iter().filter(is_listed).collect());

    let single = cases(&report, "passed").find(|case| case["name"] == "sgemm-NN-131x101x67").unwrap();
    let number = |key: &str| single[key].as_f64().unwrap();
    assert!(0.0 < number("error") && number("error") < number("bound") && number("bound") < 1e-5, "{single}");
    assert!(number("launches") == 1.0 && number("vendor_error") > 0.0 && single["gflops"].is_null(), "{single}");

    let table = smoke(&sandbox, &package, "--case zgemm-CT --case dgeqrf2").ok().stdout;
    for word in ["zgemm-CT-7x5x3", "it ran none of MAGMA's kernels", "3 passed, 0 failed", "and no GPU"] {
        assert!(table.contains(word), "no {word:?} in:\n{table}");
    }
    smoke(&sandbox, &package, EMPTY_PRODUCT).env("MAGMA_REQUIRE_GPU", "1").fails(1, &["MAGMA_REQUIRE_GPU"]);
}

#[test]
fn a_case_for_a_missing_fix_fails_whatever_the_recipe_claims() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} --routines dgemm --shared --without-patch gemm-k-zero"));
    let flags = "--json --case dgemm-NN-67x35x0 --case dgemm-NN-7x5x3";
    let boastful = altered(&sandbox, &package, "echo >info/recipe/patches/99-gemm-k-zero.patch", true);
    let report = smoke(&sandbox, &boastful, flags).fails(1, &["wrong results"]).json();
    assert_eq!(names(&report, "failed"), ["dgemm-NN-67x35x0"]);
    let reason = cases(&report, "failed").next().unwrap()["reason"].as_str().unwrap();
    assert!(reason.contains("elements wrong") && reason.ends_with("lacks the fix gemm-k-zero"), "{reason}");
}

#[test]
fn whatever_ends_a_run_is_named() {
    let sandbox = Sandbox::shared();
    let package = sandbox.stand_in(&sandbox.build(DGEMM), "stand-in", |_| ());
    let first = "dgemm-NT-7x5x3";
    let refused = smoke(&sandbox, &package, &format!("--json --case {first}")).env("STAND_IN_FAULT", "no-kernel");
    let reason = refused.fails(1, &["wrong results"]).json()["cases"][0]["reason"].to_string();
    assert!(reason.contains("no kernel image"), "{reason}");
    for (fault, outcome, words) in [
        ("crash", "crashed", ["SIGSEGV", first]),
        ("exit", "crashed", ["it ended the process", first]),
        ("hang", "timed-out", ["no answer for 5 s", first]),
        ("bad-address", "gpu-error", ["illegal memory access", first]),
        ("other-gpu", "gpu-not-covered", ["no code for CPU stand-in (sm_86), only sm_90", "--arch sm_86"]),
    ] {
        let limit = if fault == "hang" { "--timeout 5" } else { "" };
        let run = smoke(&sandbox, &package, &format!("--json --case dgemm-NT {limit}")).env("STAND_IN_FAULT", fault);
        let report = run.fails(1, &words).json();
        assert_eq!(report["outcome"], outcome);
        assert_eq!(names(&report, "failed"), if fault == "other-gpu" { vec![] } else { vec![first] });
        assert_eq!(names(&report, "passed"), [""; 0]);
    }
}

#[test]
fn without_its_lapack_a_static_package_is_refused_unless_only_gemm_is_asked_for() {
    let sandbox = Sandbox::shared();
    let real = sandbox.build("--arch sm_90 --routines dgemm,dpotrf_gpu");
    let whole = smoke(&sandbox, &real, "--json --case dpotrf_gpu-L").fails(77, &[]).json();
    assert_eq!(whole["cases"][0]["reason"], "no GPU");

    sandbox.unpack(&real, "other");
    sandbox.write("other/info/manifest.json", sandbox.read("other/info/manifest.json").replace("openblas", "absent"));
    sandbox.command("tar").words("-cf other.tar -C other info include lib").ok();
    let run = |flags: &str| smoke(&sandbox, &sandbox.path("other.tar"), flags);
    run("").fails(1, &["libabsent is not installed", "cannot be linked and tested", "--case gemm"]);
    assert_eq!(run("--json --case gemm").fails(77, &["links and loads"]).json()["outcome"], "no-gpu");
}

#[test]
fn the_library_runs_the_same_cases_with_64_bit_integers() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} --ilp64 --routines dgemm,dgesv_gpu,dgetrs_batched,dsyevd_gpu"));
    let (builder, package) = (Builder::with_cache(Cache::at(&sandbox.cache).unwrap()), Package::open(package).unwrap());
    let options = SmokeOptions::new().case("dgemm-NT").case("dgesv_gpu").case("dgetrs_batched").case("dsyevd");
    let report = builder.smoke(&package, &options.clone().worker(tools::magma_build())).unwrap();
    assert_eq!(report.outcome, SmokeOutcome::Passed, "{report:?}");
    assert!(report.cases.len() == 15 && report.cases.iter().all(|case| case.status == CaseStatus::Passed));

    let error = builder.smoke(&package, &options.worker("true")).unwrap_err();
    assert!(error.to_string().contains("did not work as the smoke worker"), "{error}");
}

#[test]
fn rocm_packages_load_and_their_gpu_is_read() {
    let sandbox = Sandbox::shared();
    let build = |flags| sandbox.build(&format!("--arch gfx942 --routines dgemm {flags} {}", tools::in_rocm_root()));
    let smoke =
        |package: &Path| without_gpu(sandbox.with_rocm(tools::magma_build()).words("smoke --json").arg(package));
    smoke(&build("--shared")).fails(77, &["links and loads"]);
    let real = build("--static");
    smoke(&real).fails(77, &["links and loads"]);

    let package = sandbox.stand_in(&real, "stand-in", |_| ());
    let report = smoke(&package).words(EMPTY_PRODUCT).ok().json();
    assert_eq!(
        (&report["gpu"]["arch"], &report["gpu"]["driver"].as_str().unwrap()[..7]),
        (&json!("gfx942:sramecc+:xnack-"), "HIP 6.4")
    );
    smoke(&package).env("STAND_IN_FAULT", "other-gpu").fails(1, &["no code for", "--arch gfx1100"]);
}
