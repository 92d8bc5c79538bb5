//! MAGMA's dense drivers against LAPACK, on `cpu` packages. The program is in tests/sweep.

use std::path::{Path, PathBuf};

use magma_build_tests::{CPU, Run, Sandbox, tools};

/// The drivers of the quick part. The programs in fixes.rs call them too, so their steps are compiled once.
const QUICK: &str = "dgetrf_gpu,dgetrs_gpu,dgetri_gpu,dgetrf_batched,dgetrf_vbatched,dgetrs_batched,dgesv_rbt,\
    dpotrf_gpu,dpotrf_batched,dpotrs_batched,dsytrs_gpu,dgeqrf_batched,dgeqp3_gpu,dsyevdx_gpu,dsyevdx_2stage,dsygvdx,\
    dgeev,dgesdd";

/// Fixes of known bugs, each with a case that has to fail when the fix is left out.
const KNOWN_BUGS: [(&str, &str); 4] = [
    ("getrs-batched-transpose", "dgetrs_batched/5x5,k=1,trans=T/ordinary"),
    ("potrf-batched-upper", "dpotrf_batched/641x641,uplo=U/ordinary"),
    ("eigen-range-small", "dsygvdx/7x7,itype=1,jobz=N,range=I,uplo=L/ordinary"),
    ("hetrs-many-columns", "dsytrs_gpu/9x9,k=35,uplo=L/ordinary"),
];

fn package(sandbox: &Sandbox, flags: &str) -> PathBuf {
    let package = sandbox.build(&format!("{CPU} --shared {flags}"));
    sandbox.unpack(&package, &sandbox.sha256(&package))
}

/// The program looks routines up by name, so one build of it serves every package.
fn compile(sandbox: &Sandbox, prefix: &Path) {
    sandbox.command(tools::repository().join("tests/sweep/build.sh")).arg(prefix).arg(tools::cuda_13()).ok();
}

fn sweep<'a>(sandbox: &Sandbox, prefix: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Run {
    let seed = std::env::var("MAGMA_BUILD_TEST_SEED").unwrap_or_else(|_| "11".to_owned());
    // With Debian's OpenBLAS 0.3.21, LAPACK's own spotri loses a NaN.
    let libraries = std::env::join_paths([prefix.join("lib"), tools::installed("openblas/lib")]).unwrap();
    let program = sandbox.command(sandbox.path("sweep")).env("LD_LIBRARY_PATH", libraries);
    let program = program.env("MAGMA_BUILD_TEST_SEED", seed).env("OPENBLAS_NUM_THREADS", "1");
    arguments.into_iter().fold(program, |program, argument| program.arg(argument)).run()
}

fn assert_passes_with_nothing_skipped(run: &Run) {
    assert!(run.code == Some(0) && !run.stdout.lines().any(|line| line.starts_with("skipped")), "{}", run.stdout);
    print!("{}", run.stdout);
}

#[test]
fn the_common_drivers_agree_with_lapack_and_stock_magma_does_not() {
    let sandbox = Sandbox::shared();
    let patched = package(&sandbox, &format!("--routines {QUICK}"));
    compile(&sandbox, &patched);
    assert_passes_with_nothing_skipped(&sweep(&sandbox, &patched, ["--quick"].into_iter().chain(QUICK.split(','))));

    let lacking = sweep(&sandbox, &patched, ["zgesvd"]);
    assert!(lacking.code == Some(2) && lacking.stdout.starts_with("skipped zgesvd: the library lacks"), "{lacking:?}");

    let without: String = KNOWN_BUGS.iter().map(|(fix, _)| format!(" --without-patch {fix}")).collect();
    let stock = package(&sandbox, &format!("--routines {QUICK}{without}"));
    for (fix, case) in KNOWN_BUGS {
        let run = sweep(&sandbox, &stock, [case]);
        assert!(run.code == Some(1) && run.stdout.starts_with(&format!("FAILED {case}:")), "{fix}\n{run:?}");
    }
}

#[test]
#[ignore = "long: builds the whole library, and runs every driver in four precisions"]
fn every_driver_agrees_with_lapack() {
    let sandbox = Sandbox::shared();
    let prefix = package(&sandbox, "--routines all");
    compile(&sandbox, &prefix);
    let headers = prefix.join("include");
    assert_passes_with_nothing_skipped(&sweep(&sandbox, &prefix, ["--coverage", headers.to_str().unwrap()]));
    assert_passes_with_nothing_skipped(&sweep(&sandbox, &prefix, []));
}
