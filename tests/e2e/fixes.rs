//! MAGMA's own bugs, with and without the built-in patches that fix them. Kernels run on `cpu` packages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use magma_build_tests::{CPU, Platform, Run, Sandbox, tools};

/// Each patch, and the routines that its program in tests/faults calls.
const PROGRAMS: &[(&str, &str)] = &[
    ("getrs-batched-transpose", "dgetrs_batched"),
    ("batched-solve-long-vector", "dpotrs_batched"),
    ("potrf-batched-upper", "dpotrf_batched"),
    ("blas-beta-zero", "magmablas_dgemm,magmablas_dgemv"),
    ("gemm-k-zero", "magmablas_dgemm,magmablas_dgemm_batched"),
    ("hetrs-many-columns", "dsytrs_gpu"),
    ("trsv-batched-workspace", "magmablas_dtrsv_batched"),
    ("trsv-transpose", "magmablas_ztrsv"),
    ("trsv-stride", "magmablas_dtrsv"),
    ("gbtrs-batched-strided", "dgbtrs_batched_strided"),
    ("heevdx-2stage-upper", "dsyevdx_2stage"),
    ("shposv-many-columns", "dshposv_gpu"),
    ("trmv-unset-shared", "magmablas_dtrmv"),
    ("geqrf-batched-wide", "dgeqrf_batched"),
    ("geqrf-batched-shared", "zgeqrf_batched_smallsq"),
    ("gesv-rbt-small", "dgesv_rbt"),
    ("getrf-vbatched-tall", "dgetrf_vbatched"),
    ("geqrf-batched-tall", "dgeqrf_batched"),
    ("eigen-range-small", "dsygvdx,dsyevdx_gpu"),
    ("eigen-inner-errors", "dgeev,dgesdd,dstedx"),
    ("geqp3-gpu-fixed-columns", "dgeqp3_gpu"),
    ("geqp3-gpu-workspace", "dgeqp3_gpu"),
    (
        "workspace-size",
        "dgetrs_gpu,dgetrf_gpu,dgeqrf_gpu,dpotrf_gpu,dgeqp3_gpu,dgeqrf_batched,dgetrf_vbatched,dgetri_gpu,dsyevd_gpu,dgesdd,dgels_gpu",
    ),
    ("geqrf-batched-fallback", "dgeqrf_batched"),
    ("grid-many-columns", "dtranspose,dgeadd"),
    ("gemv-negative-stride", "magmablas_dgemv,dgemv_conj,magmablas_dsymv,magmablas_dswap"),
    ("gemv-alpha-zero", "magmablas_dgemv,dgemv_conj,magmablas_dsymv"),
    ("geadd2-beta-zero", "dgeadd2"),
    ("syrk-other-triangle", "magmablas_dsyrk,magmablas_dsyr2k,magmablas_dsyrk_batched"),
    ("potf2-lpin-upper", "dpotf2_lpin"),
    ("shposv-status", "dshposv_gpu"),
    ("lu-tiny-pivot", "dgetrf_batched,dgetrf_vbatched"),
    ("copy-bytes", "magma_copymatrix_internal"),
    ("eigen-interval", "dsyevdx"),
    ("eigen-range-nan", "dsyevdx,dsyevdx_gpu"),
    ("gbtrf-rectangular", "dgbtrf_batched"),
    ("geev-m-balanced", "dgeev_m"),
    ("gels-singular", "dgels,dgels_gpu"),
    ("geqp3-gpu-stale-norms", "dgeqp3_gpu"),
    ("geqp3-real-fixed-columns", "dgeqp3"),
    ("getrf-native-wide", "dgetrf_native"),
    ("gmres-unchecked", "dshposv_gpu"),
    ("grid-last-part", "dlacpy,dlaset"),
    ("hetrf-nopiv-pivots", "dsytrf_nopiv"),
    ("hetrf-other-triangle", "dsytrf_nopiv,dsytrf_gpu"),
    ("mixed-hesv-fallback", "dssysv_gpu"),
    ("orders-zero-and-one", "dsyevdx,dsyevdx_gpu,dtrtri_gpu"),
    ("potrf-vbatched-shared", "zpotrf_vbatched"),
    ("qr-norm-range", "dgeqrf_batched,dgeqp3_gpu"),
    ("refinement-nan", "dsposv_gpu"),
    ("short-workspaces", "dgels"),
    ("swapblk-far-pivot", "dswapblk"),
    ("unset-info", "dpotrf_vbatched"),
    ("wide-offsets", "dtranspose,magmablas_dswap"),
    ("zero-pivot-info", "dtrtri_gpu,dgetrf_vbatched,dpotf2_gpu,dgesv_rbt"),
    ("batched-panel-status", "dgetf2_batched"),
    ("blas-alpha-zero", "dsymm_batched,dgemm_reduce"),
    ("gbtf2-native-tiny-pivot", "dgbtf2_native,dgbtf2_native_v2"),
    ("geqr2x-norms", "dgeqr2x2_gpu,dgeqr2x4_gpu"),
    ("geqr2x-sizes", "dgeqr2x2_gpu,dgeqr2x3_gpu,dgeqr2x4_gpu"),
    ("hip-complex-division", "magma_wtime"),
    ("out-of-core-memory", "dgetrf,dpotrf,dgeqrf"),
    ("slag2h-overflow-flag", "magmablas_slag2h,magmablas_slag2h_batched"),
    ("solve-tiny-pivot", "dtrsm_batched"),
    ("unchecked-allocation", "dsyevdx"),
    ("gbtf2-native-rectangular", "dgbtf2_native"),
    ("missing-barriers", "magmablas_dtrsm,dgesv_batched"),
    ("potrf-native-early-info", "dpotrf_native"),
    ("hetrf-pivot-copy", "dsytrf"),
    ("inner-queue-order", "dsposv_gpu"),
    ("potrf-batched-other-triangle", "dpotrf_batched"),
    ("wide-offsets-2-9", "magmablas_dgemm"),
    ("gesvd-nan", "dgesvd"),
    ("heevx-huge-matrix", "cheevx"),
    ("hegst-m-queues", "dsygst_m"),
    ("geqp3-dependent-columns", "dgeqp3"),
    ("geqr2-batched-generic", "dgeqr2_batched"),
    ("lange-norm-range", "dlange"),
    ("wide-offsets-drivers", "dgglse"),
    ("driver-workspace-size", "dsyevdx,dsyevdx_gpu,dsyevdx_2stage,dsygvdx,dstedx,dgeqrf,dgeqp3,dgebrd,dgesvd,dormqr"),
];

/// What the programs call besides those above, with `-DEVERY_ROUTINE`.
const SLOW_ROUTINES: &str = "\
    dgbsv_batched,dgbsv_native,dgbtrf_batched,dgbtrf_native,dgbtrs_batched,dgeadd2,dgeam,dgegqr_gpu,dgels3_gpu,\
    dgemm_batched_smallsq,dgemm_vbatched,dgemv_batched,dgemv_batched_strided,dgemv_vbatched,dgeqlf,dgeqrf_batched,\
    dgesv_batched,dgetf2_gpu,dgetrf_m,dgetrf_native,dgetrf_nopiv_batched,dgglse,dlacpy_batched,dlag2s,\
    dlaset_batched,dpotrf_vbatched,dsgesv_gpu,dsgesv_iteref_gpu,dshposv_gpu,dsyevd_gpu,dsyevdx_gpu,dsygvdx_2stage,\
    dsymm_vbatched,dsymv_batched,dsymv_mgpu,dsymv_mgpu_sync,dsymv_vbatched,dsyr2k_batched,dsyrk_small_reduce,\
    dsyrk_vbatched,dsytrf,dsytrf_gpu,dsytrf_nopiv_gpu,dtranspose_batched,dtrmm_batched,dtrmm_vbatched,\
    dtrsm_batched,dtrsm_inv_batched,dtrsm_inv_vbatched,dtrsm_vbatched,dtrsv_batched,magma_copyvector_internal,\
    magmablas_dgemm,magmablas_dgemm_batched,magmablas_dtrmm,magmablas_dtrsm,magmablas_dtrsv,\
    magmablas_zherk_batched,slag2d,zgesv_batched_small,zher2k_batched,zher2k_mgpu2,zherk_vbatched,zsyr2k_vbatched,\
    zsyrk_batched,dsyevd,dsygvd,zheevd";

/// What variants.c calls.
const VARIANTS: &str = "zgetrs_batched,zgetrs_nopiv_batched,magmablas_ztrsv,ztrsv_batched,ztrsv_outofplace,zhetrs_gpu,\
    magmablas_zgemm,magmablas_zgemm_batched,magmablas_zgemv,zgemv_batched,zgemv_conj,zherk_small_reduce,magmablas_zhemv,\
    magmablas_zsymv,zhemv_batched,zhemm_batched,magmablas_zherk,magmablas_zsyrk,magmablas_zherk_batched,zsyrk_batched,\
    zpotrf_vbatched,zpotf2_batched";

/// Only MAGMA's header for HIP has this bug.
const OF_HIP: &str = "hip-complex-division";

/// The fixes for a missing synchronisation between queues.
const OF_ORDER: [&str; 4] = ["hegst-m-queues", "hetrf-pivot-copy", "inner-queue-order", "potrf-native-early-info"];

const HOST_ONLY: &str = "magma_wtime";

fn names() -> Vec<&'static str> {
    PROGRAMS.iter().map(|(name, _)| *name).collect()
}

fn all_routines() -> String {
    PROGRAMS.iter().map(|(_, routines)| *routines).collect::<Vec<_>>().join(",")
}

fn text(path: &str) -> String {
    std::fs::read_to_string(tools::repository().join(path)).unwrap()
}

/// An unpacked `cpu` package.
fn package(sandbox: &Sandbox, routines: &str, without: &[&str]) -> PathBuf {
    let flags: String = without.iter().map(|name| format!(" --without-patch {name}")).collect();
    let package = sandbox.build(&format!("{CPU} --routines {routines}{flags}"));
    sandbox.unpack(&package, &sandbox.sha256(&package))
}

fn run(sandbox: &Sandbox, prefix: &Path, program: &str) -> Run {
    run_with(sandbox, prefix, program, "")
}

fn run_with(sandbox: &Sandbox, prefix: &Path, program: &str, options: &str) -> Run {
    let compile = r#"eval "flags=($(pkg-config --define-variable=toolkit="$toolkit" --cflags --libs magma))"
        gcc -O1 -Wno-deprecated-declarations -Werror=implicit-function-declaration $options "$file" -o program "${flags[@]}" -lm"#;
    let file = tools::repository().join(format!("tests/faults/{program}.c"));
    let compile = Platform::Cuda.shell(sandbox, compile).env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
    compile.env("file", file).env("options", options).ok();
    // Without these fixes, the emulator would stop other programs too for a missing synchronisation.
    let is_about_order = OF_ORDER.contains(&program);
    let hides_order =
        !is_about_order && OF_ORDER.iter().any(|name| !applied(sandbox, prefix).contains(&name.to_string()));
    sandbox.shell("ulimit -c 0; exec ./program").env("CUDA_LAUNCH_BLOCKING", u8::from(hides_order).to_string()).run()
}

/// On stock MAGMA a program may end by a signal, which proves something only if it got as far as its call.
fn assert_fixed(sandbox: &Sandbox, prefixes: &[PathBuf; 2], program: &str, options: &str) {
    let [stock, patched] = prefixes.each_ref().map(|prefix| run_with(sandbox, prefix, program, options));
    assert!(stock.code != Some(0) && stock.stdout.contains("calling MAGMA\n"), "{program}\n{stock:?}");
    assert_eq!(patched.code, Some(0), "{program}\n{patched:?}");
}

/// The built-in patches in a package, without their numbers.
fn applied(sandbox: &Sandbox, prefix: &Path) -> Vec<String> {
    let recipe: serde_json::Value =
        serde_json::from_str(&sandbox.read(prefix.join("info/recipe/recipe.json"))).unwrap();
    let name = |file: &serde_json::Value| file.as_str().unwrap()[3..].trim_end_matches(".patch").to_owned();
    recipe["patches"].as_array().unwrap().iter().map(name).collect()
}

/// The files of MAGMA 2.9.0 that a patch changes.
fn changes(name: &str) -> Vec<String> {
    let patch = text(&format!("patches/{name}.patch"));
    let changed = patch.lines().zip(patch.lines().skip(1)).filter(|(before, _)| *before != "--- /dev/null");
    changed.filter_map(|(_, line)| line.strip_prefix("+++ b/")).map(str::to_owned).collect()
}

#[test]
fn each_program_goes_wrong_on_stock_magma_and_right_by_default() {
    let sandbox = Sandbox::shared();
    let prefixes = [&names()[..], &[]].map(|without| package(&sandbox, &all_routines(), without));
    assert_eq!(applied(&sandbox, &prefixes[0]), ["c-headers", "cuda-13-clock-rate", "rocm-7", "tester-null-workspace"]);
    assert_eq!(applied(&sandbox, &prefixes[1])[4..], names());
    for name in names().into_iter().filter(|name| *name != OF_HIP) {
        assert_fixed(&sandbox, &prefixes, name, "");
    }
}

#[test]
fn complex_division_goes_wrong_with_the_stock_header_for_hip() {
    let sandbox = Sandbox::shared();
    sandbox.write("main.c", text(&format!("tests/faults/{OF_HIP}.c")));
    sandbox.write("common.h", text("tests/faults/common.h"));
    let [stock, patched] = [format!("--without-patch {OF_HIP}"), String::new()].map(|flags| {
        let package = sandbox.build(&format!("{} --routines {HOST_ONLY} {flags}", Platform::Rocm.flags()));
        let script = "gcc -w main.c -o program $(pkg-config --define-variable=toolkit=/usr --cflags --libs magma) -lm
            LD_LIBRARY_PATH=magma/lib ./program";
        sandbox.unpack(&package, "magma");
        Platform::Rocm.shell(&sandbox, script).env("PKG_CONFIG_PATH", "magma/lib/pkgconfig").run()
    });
    assert!(stock.code != Some(0) && stock.stdout.contains("WRONG"), "{stock:?}");
    assert_eq!(patched.code, Some(0), "{patched:?}");
}

#[test]
#[ignore = "takes 7 GB of memory, and runs kernels on millions of columns"]
fn the_slow_programs_go_wrong_on_stock_magma_and_right_by_default() {
    let (sandbox, routines) = (Sandbox::shared(), format!("{},{SLOW_ROUTINES}", all_routines()));
    let prefixes = [&names()[..], &[]].map(|without| package(&sandbox, &routines, without));
    let has_more = |name: &&str| text(&format!("tests/faults/{name}.c")).contains("EVERY_ROUTINE");
    for program in names().into_iter().filter(has_more).chain(["workspace-size-large"]) {
        assert_fixed(&sandbox, &prefixes, program, "-DEVERY_ROUTINE");
    }
}

#[test]
fn the_page_has_one_row_for_each_fix() {
    let page = text("docs/magma-faults.md");
    let section = page
        .split("\n#")
        .map(|section| section.trim_start_matches(['#', ' ']))
        .find(|section| section.starts_with("The fixes"))
        .unwrap();
    let rows = section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(rows.collect::<Vec<_>>(), names());
}

/// A change to a copy would be missing from a checkout, which has only the templates.
#[test]
fn every_built_in_patch_changes_only_templates() {
    let sandbox = Sandbox::empty();
    let patches = std::fs::read_dir(tools::repository().join("patches")).unwrap();
    let stem = |entry: std::fs::DirEntry| entry.path().file_stem().unwrap().to_str().unwrap().to_owned();
    let files: BTreeSet<_> = patches.flat_map(|entry| changes(&stem(entry.unwrap()))).collect();
    assert!(files.contains("magmablas/ztrsv.cu") && files.contains("interface_cuda/blas_h_v2.cpp"), "{files:?}");
    let tar = sandbox.command("tar").words("--strip-components 1 -xf").arg(tools::source_archive());
    files.iter().fold(tar, |tar, file| tar.arg(format!("magma-2.9.0/{file}"))).ok();
    let is_copy = |file: &&String| file.contains("_hip/") || sandbox.read(file).contains("@generated");
    assert_eq!(files.iter().filter(is_copy).collect::<Vec<_>>(), [""; 0]);
}

/// A patch that shares no file cannot depend on another.
#[test]
fn a_patch_that_shares_a_file_can_be_left_out_alone() {
    let sandbox = Sandbox::shared();
    let files = |name| changes(name).into_iter().collect::<BTreeSet<_>>();
    let shares =
        |name: &&'static str| names().iter().any(|other| other != name && !files(name).is_disjoint(&files(other)));
    let sharing: Vec<_> = names().into_iter().filter(shares).collect();
    assert!(sharing.contains(&"trsv-stride"), "{sharing:?}");
    for name in sharing {
        let others: Vec<_> = names().into_iter().filter(|other| *other != name).collect();
        assert_eq!(applied(&sandbox, &package(&sandbox, HOST_ONLY, &[name]))[4..], others);
    }
}

#[test]
fn a_package_records_what_was_left_out_and_is_rebuilt_without_it() {
    let sandbox = Sandbox::shared();
    sandbox.write("magma-build.toml", "[defaults]\nwithout-patch = [\"trsv-stride\", \"blas-beta-zero\"]\n");
    let package = sandbox.build(&format!("{} --routines {HOST_ONLY}", Platform::Cuda.flags()));
    let recipe = sandbox.shell("tar -xOf \"$package\" info/recipe/recipe.json").env("package", &package).ok().json();
    assert_eq!(recipe["without_patches"], serde_json::json!(["blas-beta-zero", "trsv-stride"]));
    assert!(!recipe["patches"].to_string().contains("trsv-stride"));
    std::fs::remove_file(sandbox.path("magma-build.toml")).unwrap();
    assert!(sandbox.magma_build("rebuild").arg(&package).ok().stdout.starts_with("identical"));
}

#[test]
fn a_patch_is_left_out_by_any_spelling_of_its_name_and_a_wrong_name_is_refused() {
    let sandbox = Sandbox::empty();
    let plan = |flags: &str| sandbox.magma_build("plan --json").words(&Platform::Cuda.tiny()).words(flags);
    let patches = |flags: &str| {
        let json = plan(flags).ok().json();
        serde_json::from_value::<Vec<String>>(json[0]["patches"].clone()).unwrap()
    };
    let mut expected = patches("");
    expected.remove(expected.iter().position(|name| name == "gemm-k-zero.patch").unwrap());
    for spelling in
        ["gemm-k-zero", "gemm-k-zero.patch", "builtin:gemm-k-zero", "gemm-k-zero --patch builtin:gemm-k-zero"]
    {
        assert_eq!(patches(&format!("--without-patch {spelling}")), expected, "{spelling}");
    }
    let wrong = sandbox.magma_build("plan --without-patch gemm-k-zer").words(&Platform::Cuda.tiny());
    wrong.fails(2, &["no built-in patch is called `gemm-k-zer`", "gemm-k-zero"]);
}

#[test]
#[ignore = "builds a package for each patch"]
fn leaving_out_one_patch_brings_back_its_fault_and_no_other() {
    let sandbox = Sandbox::shared();
    for name in names().into_iter().filter(|name| *name != OF_HIP) {
        let prefix = package(&sandbox, &all_routines(), &[name]);
        let wrong: Vec<_> = names().into_iter().filter(|each| run(&sandbox, &prefix, each).code != Some(0)).collect();
        assert_eq!(wrong, [name]);
    }
}

#[test]
#[ignore = "compiles most of the patched kernels twice, in double complex"]
fn the_other_routines_and_options_are_fixed_too() {
    let sandbox = Sandbox::shared();
    let [stock, patched] =
        [&names()[..], &[]].map(|without| run(&sandbox, &package(&sandbox, VARIANTS, without), "variants"));
    let wrong = |run: &Run| -> BTreeSet<String> {
        assert!(run.stdout.ends_with("done\n"), "{run:?}");
        run.stdout.lines().filter_map(|line| Some(line.strip_prefix("WRONG ")?.split(':').next()?.to_owned())).collect()
    };
    assert_eq!(wrong(&patched), BTreeSet::new(), "{}", patched.stdout);
    let program = text("tests/faults/variants.c");
    let covered = names().into_iter().filter(|name| program.contains(name)).map(str::to_owned).collect();
    assert_eq!(wrong(&stock), covered);
}
