//! `magma-build test`: MAGMA's own testers, run on `cpu` packages and built for GPU ones.

use std::path::{Path, PathBuf};

use magma_build_tests::{CPU, Cmd, Platform, Sandbox, TINY, tools, without_gpu};
use serde_json::{Value, json};

const ROUTINES: &str = "--routines dlacpy,dlaset";

fn test(sandbox: &Sandbox, package: &Path, words: &str) -> Cmd {
    sandbox.magma_build("test --json").arg(package).words(words)
}

/// The distinct values of `key` among the commands that have this status.
fn found<'a>(report: &'a Value, status: &str, key: &str) -> Vec<&'a str> {
    let cases = report["cases"].as_array().unwrap().iter().filter(|case| case["status"] == status);
    let mut values: Vec<_> = cases.map(|case| case[key].as_str().unwrap()).collect();
    values.sort_unstable();
    values.dedup();
    values
}

/// A package whose `magmablas_dlacpy` has been edited.
fn with_dlacpy(sandbox: &Sandbox, old: &str, new: &str) -> PathBuf {
    sandbox.patch("fault.patch", "magmablas/dlacpy.cu", |text| text.replacen(old, new, 1));
    sandbox.build(&format!("{CPU} {ROUTINES} --patch fault.patch"))
}

#[test]
fn the_testers_that_link_pass_and_the_rest_are_skipped() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} {ROUTINES}"));
    // The other tests give a tarball.
    sandbox.magma_build("install --prefix prefix").arg(package).ok();
    let report = test(&sandbox, "prefix".as_ref(), "--size 1 --size 67 --junit report.xml").ok().json();
    assert_eq!((&report["outcome"], &report["emulated"]), (&json!("passed"), &json!(true)));
    assert!(report["summary"].as_str().unwrap().ends_with("(on the CPU emulator, and no GPU)"));
    let cases = report["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 2339);
    assert!(found(&report, "passed", "tester").contains(&"testing_dlacpy"), "{:?}", found(&report, "passed", "tester"));
    assert!(cases.iter().all(|case| case["status"] != "passed" || case["checks_passed"].as_u64() > Some(0)));
    let gemm = cases.iter().find(|case| case["tester"] == "testing_dgemm").unwrap();
    assert!(gemm["status"] == "skipped" && gemm["reason"].as_str().unwrap().contains("the package has no"), "{gemm}");

    let count = "import sys, xml.etree.ElementTree as x; r = x.parse('report.xml'); \
        print(*(len(r.findall('.//' + tag)) for tag in ['testcase', 'skipped', 'failure']))";
    let skipped = cases.iter().filter(|case| case["status"] == "skipped").count();
    assert_eq!(sandbox.command("python3").arg("-c").arg(count).ok().stdout, format!("2339 {skipped} 0\n"));
}

#[test]
fn a_wrong_kernel_fails_its_own_tester_and_no_other() {
    let sandbox = Sandbox::shared();
    let package = with_dlacpy(&sandbox, "if ( ind < m )", "if ( ind < m - 1 )");
    let run = test(&sandbox, &package, "--size 67 --case testing_dlacpy --case testing_dlaset --junit report.xml");
    let report = run.fails(1, &["failed"]).json();
    assert_eq!(report["outcome"], "wrong-results");
    assert_eq!(found(&report, "failed", "tester"), ["testing_dlacpy"]);
    assert_eq!(found(&report, "passed", "tester"), ["testing_dlaset"]);
    assert!(found(&report, "failed", "output")[0].contains("failed"));
    assert!(sandbox.read("report.xml").contains("<failure"));
}

#[test]
fn a_tester_that_hangs_or_crashes_is_named_and_the_time_limit_leaves_the_rest_unreached() {
    let sandbox = Sandbox::shared();
    let fault = "if (m == 5) abort(); for (volatile int x = m == 6; x;) {}\n    if ( info != 0 )";
    let package = with_dlacpy(&sandbox, "if ( info != 0 )", fault);
    let run = |flags| test(&sandbox, &package, &format!("--case testing_dlacpy {flags}")).fails(1, &[]).json();
    let crashed = run("--size 5");
    assert_eq!(crashed["outcome"], "crashed");
    assert!(found(&crashed, "failed", "reason")[0].contains("SIGABRT"), "{crashed}");
    let hung = run("--case testing_dlaset --size 6 --timeout 2 --time-limit 1 --jobs 1");
    assert_eq!(hung["outcome"], "timed-out");
    assert_eq!(found(&hung, "failed", "reason"), ["it did not end within 2 s"]);
    assert_eq!(found(&hung, "not-reached", "reason"), ["the time limit was reached before it started"]);
}

#[test]
fn a_tester_that_checks_nothing_without_fortran_is_skipped() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} --routines dgeqp3"));
    let run = || test(&sandbox, &package, "--size 33 --case").arg("testing_dgeqp3 ");
    assert_eq!(found(&run().ok().json(), "passed", "tester"), ["testing_dgeqp3"]);
    let report = run().env("FC", "/bin/false").fails(1, &["0 passed, 0 failed"]).json();
    assert_eq!(found(&report, "skipped", "reason"), ["it checks nothing without a Fortran compiler"]);
}

#[test]
fn testers_are_compiled_again_only_when_a_file_that_they_read_changes() {
    // These twelve begin with the same lines, which are enough to be precompiled.
    let routines = format!("{CPU} --routines lacpy,lascl,laset_band");
    let cases = "--size 9 --case lacpy --case lascl --case laset_band";
    let shared = Sandbox::shared();
    test(&shared, &shared.build(&routines), cases).ok();
    let sandbox = Sandbox::warm();
    let with = |patches: &str| {
        let report = test(&sandbox, &sandbox.build(&format!("{routines} {patches}")), cases).fails(1, &[]).json();
        (report, sandbox.shell("cat \"$MAGMA_BUILD_CACHE\"/logs-v2/testers-*.log").ok().stdout)
    };

    sandbox.patch("kernel.patch", "magmablas/dlacpy.cu", |text| text.replacen("( ind < m )", "( ind < m - 1 )", 1));
    let (report, compiled) = with("--patch kernel.patch");
    assert_eq!((found(&report, "failed", "tester"), compiled.as_str()), (vec!["testing_dlacpy"], ""));

    sandbox
        .patch("header.patch", "testing/testing_d.h", |text| format!("{text}#define magmablas_dlascl(...) abort()\n"));
    sandbox.patch("tester.patch", "testing/testing_slacpy.cpp", |text| format!("{text}#error an edit\n"));
    let (report, compiled) = with("--patch header.patch --patch tester.patch");
    assert!(compiled.contains("(precompile)"), "{compiled}");
    assert_eq!(found(&report, "failed", "tester"), ["testing_dlascl", "testing_slacpy"]);
    let reasons = found(&report, "failed", "reason");
    assert!(reasons[0].starts_with("it does not build") && reasons[0].contains("#error an edit"), "{reasons:?}");
    assert!(reasons[1].contains("SIGABRT"), "{reasons:?}");
}

#[test]
#[ignore = "builds the whole library and all of MAGMA's testers, and runs them"]
fn every_command_passes_on_the_whole_library() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} --shared --format zst"));
    let run = test(&sandbox, &package, "").env("LD_LIBRARY_PATH", tools::installed("openblas/lib")).run();
    let report = run.json();
    assert_eq!(found(&report, "failed", "name"), [""; 0], "{:#?}", found(&report, "failed", "reason"));
    assert_eq!(report["summary"], "2258 passed, 0 failed, 81 skipped, 0 not reached (on the CPU emulator, and no GPU)");
    assert_eq!(found(&report, "skipped", "reason"), ["it checks nothing", "the routine has no real precision"]);
    let skipped = ["dsyevd", "dsyevd_gpu", "dsygvdx", "parse_opts", "ssyevd", "ssyevd_gpu", "ssygvdx"];
    assert_eq!(found(&report, "skipped", "tester"), skipped.map(|tester| format!("testing_{tester}")));
    assert_eq!(run.code, Some(0));
}

#[test]
fn a_wrong_filter_size_or_source_is_refused() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} {TINY}"));
    test(&sandbox, &package, "--case testing_dgmem").fails(2, &["no command has `testing_dgmem` in its name"]);
    test(&sandbox, &package, "--size large;rm").fails(2, &["`large;rm` is no size"]);
    sandbox.shell("mkdir magma-2.9.0; echo >magma-2.9.0/README; tar -czf other.tar.gz magma-2.9.0").ok();
    test(&sandbox, &package, "--source other.tar.gz").fails(1, &["the package's own source"]);
}

fn with_no_gpu_nothing_runs_and_the_testers_still_build(platform: Platform) {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&platform.tiny());
    let test = |words: &str| {
        let program = tools::magma_build();
        let command = if platform == Platform::Rocm { sandbox.with_rocm(program) } else { sandbox.command(program) };
        without_gpu(command.words("test --json --case testing_dlacpy").arg(&package).words(words))
    };
    assert_eq!(test("").fails(77, &["no kernel was run"]).json()["outcome"], "no-gpu");
    assert_eq!(found(&test("--no-run").ok().json(), "not-reached", "reason"), ["it was only built"]);
}

magma_build_tests::on_both_platforms!(with_no_gpu_nothing_runs_and_the_testers_still_build);
