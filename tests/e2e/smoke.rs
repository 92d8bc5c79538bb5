//! `magma-build smoke`: real packages as far as they go with no GPU, and a CPU stand-in beyond that.

use std::collections::BTreeSet;
use std::path::Path;

use magma_build::{Builder, Cache, CaseStatus, Package, SmokeOptions, SmokeOutcome};
use magma_build_tests::{Cmd, Sandbox, tools, without_gpu};
use serde_json::{Value, json};

const DGEMM: &str = "--arch sm_90 --routines dgemm";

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
    let unresolved = sandbox.stand_in(&real, "unresolved", |manifest| manifest["link_libraries"] = json!(["stdc++"]));
    smoke(&sandbox, &unresolved, "").fails(1, &["does not link", "undefined reference"]);
}

#[test]
fn right_answers_pass_every_case() {
    let sandbox = Sandbox::shared();
    let package = sandbox.stand_in(&sandbox.build(DGEMM), "stand-in", |_| ());
    let report = smoke(&sandbox, &package, "--json").ok().json();
    assert_eq!((&report["outcome"], &report["gpu"]["name"]), (&json!("passed"), &json!("CPU stand-in")));
    assert_eq!(names(&report, "passed").len(), report["cases"].as_array().unwrap().len());
    for precision in ["s", "d", "c", "z"] {
        let pairs = ["NN", "NT", "NC", "TN", "TT", "TC", "CN", "CT", "CC"];
        let products = pairs.iter().flat_map(|pair| [format!("gemm-{pair}-"), format!("gemm_batched-{pair}-")]);
        for kind in products.chain(["getrf_gpu", "potrf_gpu", "getrf_batched", "potrf_batched"].map(String::from)) {
            assert!(
                names(&report, "passed").iter().any(|name| name.starts_with(&format!("{precision}{kind}"))),
                "{kind}"
            );
        }
    }
    let single = cases(&report, "passed").find(|case| case["name"] == "sgemm-NN-131x101x67").unwrap();
    let number = |key: &str| single[key].as_f64().unwrap();
    assert!(0.0 < number("error") && number("error") < number("bound") && number("bound") < 1e-5, "{single}");
    assert!(number("gflops") > 0.0 && number("vendor_error") > 0.0, "{single}");

    let table = smoke(&sandbox, &package, "--case zgemm-CT").ok().stdout;
    for word in ["CPU stand-in (sm_90)", "CUDA 13.0", "GFLOP/s", "zgemm-CT-7x5x3", "2 passed, 0 failed"] {
        assert!(table.contains(word), "no {word:?} in:\n{table}");
    }
}

#[test]
fn each_planted_fault_fails_the_cases_that_it_touches() {
    const GEMM: &[&str] =
        &["sgemm-NN-1025x1023x515", "dgemm-TN-7x5x3", "zgemm-CN-131x101x67", "cgemm_batched-NT-67x35x19"];
    const LU: &[&str] = &["sgetrf_gpu-1031", "zgetrf_batched-131"];
    const CHOLESKY: &[&str] = &["spotrf_gpu-U-1031", "cpotrf_batched-L-131"];
    let all = [GEMM, LU, CHOLESKY].concat();
    let sandbox = Sandbox::shared();
    let package = sandbox.stand_in(&sandbox.build(DGEMM), "stand-in", |_| ());
    let flags: String = all.iter().map(|name| format!(" --case {name}")).collect();
    for (fault, touched, reason) in [
        ("transposed", GEMM, "elements wrong"),
        ("beta", GEMM, "elements wrong"),
        ("one-element", &all, ""),
        ("nan", &all, "NaN"),
        ("padding", &all, "padding"),
        ("conjugate", &GEMM[2..3], "the vendor's BLAS is right"),
        ("single-precision", &[GEMM[1], GEMM[2], LU[1]], "elements wrong"),
        ("input", GEMM, "the input B was overwritten"),
        ("vendor", &GEMM[..3], "MAGMA's kernel is right"),
        ("no-kernel", GEMM, "no kernel image"),
        ("pivot", LU, "elements wrong"),
        ("info", &[LU, CHOLESKY].concat(), "info 3"),
    ] {
        let run = smoke(&sandbox, &package, &format!("--json {flags}")).env("STAND_IN_FAULT", fault);
        let report = run.fails(1, &["wrong results"]).json();
        assert_eq!(BTreeSet::from_iter(&names(&report, "failed")), BTreeSet::from_iter(touched), "{fault}");
        assert_eq!(names(&report, "passed").len(), all.len() - touched.len(), "{fault}");
        for case in cases(&report, "failed") {
            assert!(case["reason"].as_str().unwrap().contains(reason), "{fault}: {case}");
        }
    }
}

#[test]
fn whatever_ends_a_run_is_named() {
    let sandbox = Sandbox::shared();
    let package = sandbox.stand_in(&sandbox.build(DGEMM), "stand-in", |_| ());
    let first = "dgemm-NT-7x5x3";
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
fn without_its_lapack_a_static_package_still_links_for_gemm() {
    let sandbox = Sandbox::shared();
    let real = sandbox.build("--arch sm_90 --routines dgemm,dpotrf_gpu");
    let whole = smoke(&sandbox, &real, "--json --case dpotrf_gpu-L").fails(77, &[]).json();
    assert_eq!(whole["cases"][0]["reason"], "no GPU");

    sandbox.unpack(&real, "other");
    sandbox.write("other/info/manifest.json", sandbox.read("other/info/manifest.json").replace("openblas", "absent"));
    sandbox.command("tar").words("-cf other.tar -C other info include lib").ok();
    let run = smoke(&sandbox, &sandbox.path("other.tar"), "--json --case dgemm-NT-7 --case dpotrf_gpu-L");
    let report = run.fails(77, &["only GEMM is tested"]).json();
    assert_eq!([0, 1].map(|index| &report["cases"][index]["reason"]), ["no GPU", "libabsent is not installed"]);
}

#[test]
fn the_library_runs_the_same_cases_with_64_bit_integers() {
    let sandbox = Sandbox::shared();
    let package = sandbox.stand_in(&sandbox.build(&format!("{DGEMM} --ilp64")), "stand-in", |_| ());
    let (builder, package) = (Builder::with_cache(Cache::at(&sandbox.cache).unwrap()), Package::open(package).unwrap());
    let options = SmokeOptions::new().case("-7").case("dgetrf_gpu");
    let report = builder.smoke(&package, &options.clone().worker(tools::magma_build())).unwrap();
    assert_eq!(report.outcome, SmokeOutcome::Passed, "{report:?}");
    assert!(report.cases.len() > 50 && report.cases.iter().all(|case| case.status == CaseStatus::Passed));

    let error = builder.smoke(&package, &options.worker("true")).unwrap_err();
    assert!(error.to_string().contains("did not serve as the smoke worker"), "{error}");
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
    let report = smoke(&package).words("--case -7").ok().json();
    assert_eq!(
        (&report["gpu"]["arch"], &report["gpu"]["driver"].as_str().unwrap()[..7]),
        (&json!("gfx942:sramecc+:xnack-"), "HIP 6.4")
    );
    smoke(&package).env("STAND_IN_FAULT", "other-gpu").fails(1, &["no code for", "--arch gfx1100"]);
}
