//! A refused kernel launch or a failed call is never silent. The GPU back ends use their real runtimes, which refuse
//! every launch, since the tests hide the GPU from them.

use std::path::Path;

use magma_build_tests::{CPU, Platform, Sandbox, tools, without_gpu};

use crate::audit::refused;

const DECLARATIONS: &str = "void magmablas_own(magma_int_t blocks);
void magma_own_outer(magma_int_t blocks);
magma_int_t magma_own_inner(magma_int_t blocks);
magma_int_t magma_own_try(void);
magma_int_t magma_own_drop(void);
void magmablas_own_allocate(void);
magma_int_t magma_own_call(magma_int_t choice);
magma_int_t magma_own(magma_uplo_t uplo, float a, magmaFloatComplex b, magmaDoubleComplex c, double d,
    magma_int_t e, magma_int_t f, magma_int_t g, magma_int_t h, magma_int_t i, magma_int_t j, magma_int_t k,
#ifdef NEVER
    double* rwork,
#endif
    magma_int_t blocks, magma_int_t *info);
";

/// A routine in another file, which returns nothing and drops the status of the one that it calls.
const OUTER: &str = "\nextern \"C\" void magma_own_outer(magma_int_t blocks)\n{ magma_own_inner(blocks); }\n";

/// The flags for a package with the routines of tests/fixtures/refused.cu.
fn own_routines(sandbox: &Sandbox, platform: Platform) -> &'static str {
    let kernels = std::fs::read_to_string(tools::repository().join("tests/fixtures/refused.cu")).unwrap();
    let (file, kernels) = match platform {
        Platform::Cuda => ("magmablas/dlacpy.cu", kernels),
        Platform::Rocm => ("magmablas_hip/dlacpy.hip.cpp", kernels.replace("cuda", "hip")),
    };
    sandbox.patch("kernels.patch", file, |text| format!("{text}{kernels}"));
    sandbox.patch("outer.patch", "control/abs.cpp", |text| format!("{text}{OUTER}"));
    let start = "extern \"C\" {\n#endif\n";
    sandbox.patch("header.patch", "include/magma_htc.h", |text| {
        text.replacen(start, &format!("{start}{DECLARATIONS}"), 1)
    });
    "--routines dlacpy,magma_own_outer --patch kernels.patch --patch outer.patch --patch header.patch"
}

/// `toolkit` is given where it is not the platform's usual one.
fn check(platform: Platform, flags: &str, toolkit: Option<&Path>) {
    let sandbox = Sandbox::shared();
    let shell = |script: &str| {
        let script = format!("export LD_LIBRARY_PATH=prefix/lib:$toolkit/lib; {script}");
        toolkit.into_iter().fold(platform.shell(&sandbox, &script), |shell, toolkit| shell.env("toolkit", toolkit))
    };
    let prefix = sandbox.unpack(&sandbox.build(&format!("{flags} {}", own_routines(&sandbox, platform))), "prefix");
    sandbox.command("cp").arg(tools::repository().join("tests/fixtures/refused.c")).arg(".").ok();
    let link = r#"eval "flags=($(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --define-variable=toolkit="$toolkit" --cflags --libs magma))"
        gcc -Wno-deprecated-declarations -Werror=implicit-function-declaration refused.c -o refused "${flags[@]}""#;
    shell(link).env("prefix", &prefix).ok();
    let run = |word: &str| without_gpu(shell(&format!("ulimit -c 0; ./refused {word}; exit"))).run();

    // Only the emulator can run a kernel here. By then the runtime's last error is that of an earlier launch.
    let (word, last) = if flags.contains(CPU) { ("runs", "1 blocks: 8191, info 1\n") } else { ("status", "") };
    let status = run(word);
    let expected = "70000 blocks: -100, info 1\n0 blocks: 8191, info 1\n-1 blocks: 8191, info 1\n\
        tried: 5\ndropped: -100\ninner: -100\n";
    assert_eq!((status.code, status.stdout.as_str()), (Some(0), format!("{expected}{last}").as_str()), "{status:?}");
    let ours: Vec<_> = status.stderr.lines().filter(|line| line.starts_with("MAGMA")).collect();
    assert!(ours.len() == 3 && ours[1].starts_with("MAGMA could not launch dgetf2_native_kernel"), "{ours:#?}");
    assert!(ours[0].contains("launch own_kernel") && ours[0].contains("1 x 70000 x 1 blocks"), "{ours:#?}");
    if platform == Platform::Rocm {
        assert_eq!(run("unconfigured").stdout, "1 blocks: -100, info 1\n");
    }

    let calls = run("calls");
    let expected = "-113 -113 -112 -7 0 -100 0 -100 direct: -113\nhandler: magma_mall, with its cause\n";
    assert_eq!((calls.code, calls.stdout.as_str()), (Some(0), expected), "{calls:?}");
    assert!(calls.stderr.contains("SetVectorAsync failed") && !calls.stderr.contains("launch"), "{calls:?}");

    let handled = run("handler");
    let expected = "first: 1\nhandler: own_kernel, with its cause\n70000 blocks: -100, info 1\n\
        handler: own_kernel, with its cause\nsecond: 1\n";
    assert_eq!((handled.code, handled.stdout.as_str()), (Some(134), expected), "{handled:?}");
    assert!(handled.stderr.contains("so the program ends here"), "{handled:?}");
}

#[test]
fn on_the_emulator() {
    check(Platform::Cuda, CPU, None);
}

#[test]
fn with_cuda_13() {
    check(Platform::Cuda, &Platform::Cuda.flags(), None);
}

#[test]
fn with_cuda_12_in_a_shared_library_with_wide_integers() {
    let toolkit = tools::cuda_12();
    let flags = format!("--toolkit {} --arch sm_90 --shared --ilp64", toolkit.display());
    // The package is only unpacked, so pkg-config must be told where conda keeps the headers.
    check(Platform::Cuda, &flags, Some(&toolkit.join("targets/x86_64-linux")));
}

#[test]
fn the_audit_refuses_an_object_that_launches_past_the_check() {
    let sandbox = Sandbox::shared();
    let undo = "ar x lib/libmagma.a dlacpy.o; name=__cudaLaunchKernel
        objcopy --redefine-sym magma_build_checked_$name=$name dlacpy.o; ar r lib/libmagma.a dlacpy.o; rm dlacpy.o";
    refused(&sandbox, &sandbox.build(&Platform::Cuda.tiny()), undo, &["(dlacpy.o) calls __cudaLaunchKernel directly"]);
}

/// Runs tests/fixtures/starved.c, and gives its report.
fn sweep(routines: &str, options: &str) -> String {
    let sandbox = Sandbox::shared();
    let prefix = sandbox.unpack(&sandbox.build(&format!("{CPU} --shared --routines {routines}")), "prefix");
    let script = r#"eval "flags=($(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --define-variable=toolkit="$toolkit" --cflags --libs magma))"
        gcc -O1 -Wno-deprecated-declarations $options "$file" -o starved -rdynamic "${flags[@]}" -ldl -lm
        ulimit -c 0; OPENBLAS_NUM_THREADS=1 LD_LIBRARY_PATH=$prefix/lib ./starved 2>messages"#;
    let file = tools::repository().join("tests/fixtures/starved.c");
    Platform::Cuda.shell(&sandbox, script).env("prefix", prefix).env("file", file).env("options", options).ok().stdout
}

const QUICK: &str = "dgesv,dpotrf_gpu,dsyevd,magmablas_dtrsv";

#[test]
fn a_routine_in_which_a_call_fails_gives_the_right_answer_or_an_error() {
    let report = sweep(QUICK, "");
    // This shows that each kind of failure really happened, and that a fallback is no error.
    for kind in ["device allocation", "host allocation", "BLAS", "copy", "queue"] {
        assert!(report.contains(&format!("dsyevd, {kind}: 0 right")), "{report}");
    }
    assert!(report.lines().any(|line| line.starts_with("dgesv, low memory") && line.contains(" 0 errors")), "{report}");
}

#[test]
#[ignore = "builds 38 routines, and runs each of them dozens of times"]
fn so_do_many_more_routines() {
    let more = "dposv,dgetrf,dpotrf,dgeqrf,dgels,dgeqp3,dsysv,dgesv_rbt,dsyevdx,dsyevdx_2stage,dsygvd,dgesvd,dgesdd,\
        dgeev,dsyevd_gpu,dgesv_gpu,dgetrf_native,dposv_gpu,dpotri_gpu,dgetri_gpu,dgels_gpu,dsgesv_gpu,dshposv_gpu,\
        dgesv_batched,dposv_batched,dgbsv_batched,dgeqrf_batched,dgetrf_vbatched,dpotrf_vbatched,magmablas_dtrsm,\
        dtrsv_batched,dtrsm_inv_batched,dtrsm_inv_vbatched,dgemm_batched_strided";
    let report = sweep(&format!("{QUICK},{more}"), "-DEVERY_ROUTINE");
    assert!(report.contains("dgemm_batched_strided, device allocation: 0 right, 1 errors"), "{report}");
}

mod rocm {
    use super::*;

    #[test]
    fn with_hip() {
        check(Platform::Rocm, &Platform::Rocm.flags(), None);
    }
}
