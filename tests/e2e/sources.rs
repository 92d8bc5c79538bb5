//! Getting, checking and patching the source. Every download is from a server on loopback.

use std::fs;

use magma_build_tests::server::{Answer, serve};
use magma_build_tests::{Platform, Sandbox, tools};

fn archive() -> Vec<u8> {
    fs::read(tools::source_archive()).unwrap()
}

/// Warm, but with no source downloaded.
fn without_sources() -> Sandbox {
    let sandbox = Sandbox::warm();
    fs::remove_file(sandbox.cache.join("sources")).unwrap();
    sandbox
}

fn files_in(sandbox: &Sandbox, area: &str) -> usize {
    fs::read_dir(sandbox.cache.join(area)).map_or(0, Iterator::count)
}

#[test]
fn a_bad_download_is_never_unpacked_and_leaves_nothing() {
    let url = serve(|path| match path.trim_end_matches("?token=secret") {
        "/page" => Answer::File(b"<html>Moved</html>".to_vec()),
        "/short" => Answer::CutShort(archive()),
        "/stalled" => Answer::Stalled(archive()),
        "/altered" => Answer::File([archive(), vec![0; 4]].concat()),
        _ => Answer::NotFound,
    });
    let sandbox = without_sources();
    for (path, cause) in [
        ("gone", "404"),
        ("page", "error page"),
        ("short", "cut short"),
        ("stalled", "timeout"),
        ("altered", "SHA-256 is"),
    ] {
        let source = format!("--source {url}/{path}?token=secret --sha256 {}", tools::SOURCE_SHA256);
        let build = sandbox
            .magma_build("build")
            .words(&Platform::Cuda.tiny())
            .words(&source)
            .env("MAGMA_BUILD_HTTP_TIMEOUT", "2");
        let run = build.fails(1, &[&format!("{url}/{path}"), cause]);
        assert!(!run.stderr.contains("secret"));
        assert_eq!(["sources", "trees-v2", "work-v2"].map(|area| files_in(&sandbox, area)), [0; 3], "{path}");
    }
}

#[test]
fn the_next_mirror_is_tried_but_a_named_source_is_never_replaced() {
    let url = serve(
        |path| if path.starts_with("/debian/pool/contrib/") { Answer::File(archive()) } else { Answer::NotFound },
    );
    let sandbox = without_sources();
    let build = |mirror: &str| {
        let build = sandbox.magma_build("build").words(&Platform::Cuda.tiny());
        build
            .env("MAGMA_BUILD_DEBIAN_MIRROR", format!("{url}/{mirror}"))
            .env("MAGMA_BUILD_UPSTREAM_URL", format!("{url}/up/{{version}}"))
    };
    build("empty").fails(1, &["warning", "trying another place", "/empty/pool/main/", "/up/2.9.0"]);
    assert!(!build("empty").words("--source debian").fails(1, &["404"]).stderr.contains("/up/"));
    assert!(!build("debian").words("--source upstream").fails(1, &["/up/2.9.0"]).stderr.contains("/pool/"));
    build("debian").words("--offline").fails(1, &["--offline"]);
    build("debian").ok().says(&["trying another place"]);
    build("empty").words("--offline").ok();
}

#[test]
fn a_url_and_a_path_of_the_pinned_archive_give_the_same_package() {
    let url = serve(|_| Answer::File(archive()));
    let (sandbox, tiny) = (without_sources(), Platform::Cuda.tiny());
    sandbox.write("my magma.tar.xz", archive());
    let from_path = sandbox.build(&format!("{tiny} --source 'my magma.tar.xz' --out a"));
    let (from_url, pin) =
        (format!("{tiny} --source {url}/m.tar.xz --out b"), format!("--sha256 {}", tools::SOURCE_SHA256));
    sandbox.magma_build("plan").words(&from_url).fails(2, &["has no checksum", "--sha256"]);
    sandbox.magma_build("build").words(&from_url).fails(2, &["has no checksum", &pin]);
    assert!(!sandbox.path("b").exists());
    sandbox.build(&format!("{from_url} {pin} --offline"));
    let from_url = sandbox.path("b/linux-64").join(from_path.file_name().unwrap());
    assert_eq!(sandbox.sha256(from_path), sandbox.sha256(from_url));
    let wrong = format!("build {tiny} --source 'my magma.tar.xz' --sha256 {}", "0".repeat(64));
    sandbox.magma_build(&wrong).fails(1, &["my magma.tar.xz", tools::SOURCE_SHA256]);
}

/// The folders that the library needs, as `magma/`.
fn unpack_source(sandbox: &Sandbox) {
    let script = r#"mkdir magma && tar -xf "$archive" -C magma --strip-components=1 --exclude='*/sparse*/[bcst]*' --exclude='*/testing' --exclude='*/results' --exclude='*/docs'"#;
    sandbox.shell(script).env("archive", tools::source_archive()).ok();
}

fn a_folder_is_labelled_with_its_own_version_and_left_untouched(platform: Platform) {
    let sandbox = Sandbox::shared();
    unpack_source(&sandbox);
    let header = sandbox.read("magma/include/magma_types.h").replace("VERSION_MICRO 0", "VERSION_MICRO 7");
    sandbox.write("magma/include/magma_types.h", &header);
    let flags = format!("{} --source magma", platform.tiny());
    let mislabelled = sandbox.magma_build(&format!("build {flags} --magma-version 2.9.0"));
    mislabelled.fails(1, &["the source is MAGMA 2.9.7", "--magma-version 2.9.7"]);
    let patches = "--patch builtin:c-headers --patch builtin:cuda-13-clock-rate";
    let package = sandbox.build(&format!("{flags} {patches}"));
    assert!(package.to_string_lossy().ends_with("-dlacpy-2.9.7-1.tar.bz2"));
    let version = platform.run_c_program(&sandbox, &sandbox.unpack(&package, "p"), "version", "".as_ref());
    assert_eq!(version, "MAGMA 2.9.7, 32-bit integers\n");
    assert_eq!(sandbox.read("magma/include/magma_types.h"), header);
}

magma_build_tests::on_both_platforms!(a_folder_is_labelled_with_its_own_version_and_left_untouched);

#[test]
fn a_patch_that_does_not_fit_names_its_file_and_hunk() {
    let sandbox = Sandbox::shared();
    sandbox.write("my.patch", "--- a/control/xerbla.cpp\n+++ b/control/xerbla.cpp\n@@ -1 +1 @@\n-not there\n+new\n");
    let build = sandbox.magma_build("build --patch my.patch").words(&Platform::Cuda.tiny());
    build.fails(1, &["my.patch: line 3: control/xerbla.cpp", "hunk #1"]);
}

#[test]
fn a_compile_error_shows_the_file_the_first_error_a_hint_and_the_log() {
    let sandbox = Sandbox::shared();
    sandbox.patch("bad.patch", "magmablas/dlacpy.cu", |text| {
        format!("{text}\nint first = no_such_name;\nint second = nor_this;\n")
    });
    let build = sandbox.magma_build("build --patch bad.patch").words(&Platform::Cuda.tiny());
    let run = build.fails(1, &["cannot compile magmablas/dlacpy.cu", "no_such_name", "hint:"]);
    assert!(!run.stderr.contains("nor_this"));
    let log = run.stderr.lines().find_map(|line| line.strip_prefix("log: ")).unwrap();
    assert!(sandbox.read(log).contains("nor_this"));
    assert_eq!(fs::read_dir(sandbox.path("dist/linux-64")).unwrap().count(), 0);
}

#[test]
fn a_source_with_crlf_line_ends_gives_the_files_of_a_clean_one() {
    let sandbox = Sandbox::shared();
    unpack_source(&sandbox);
    sandbox.shell(r"find magma -type f | xargs sed -i 's/\r$//; s/$/\r/'").ok();
    let [clean, crlf] = ["", "--source magma"].map(|source| {
        // The folder has no testers.
        let source = format!("{source} --without-patch tester-null-workspace");
        let mut files = sandbox.manifest(&sandbox.build(&format!("{} {source}", Platform::Cuda.tiny()))).files;
        files.retain(|path, _| !path.ends_with(".json") && !path.ends_with("COPYRIGHT"));
        files
    });
    assert_eq!(clean, crlf);
}

#[test]
fn a_package_that_a_built_in_patch_did_not_fit_is_rebuilt_the_same() {
    let sandbox = Sandbox::shared();
    unpack_source(&sandbox);
    sandbox
        .shell("sed -i 's/#include <stdint.h>/#include <stdint.h>  \\/* mine *\\//' magma/include/magma_types.h")
        .ok();
    let build = sandbox.magma_build("build --source magma --routines magma_wtime").words(&Platform::Cuda.flags());
    let package = build.ok().says(&["c-headers does not fit"]).stdout;
    assert!(sandbox.magma_build("rebuild --source magma").arg(package.trim()).ok().stdout.starts_with("identical"));
}

#[test]
fn another_version_gets_the_patches_that_fit_and_stops_where_it_needs_another() {
    let sandbox = Sandbox::shared();
    unpack_source(&sandbox);
    let as_2_10 = r"cd magma; sed -i 's/\(MAGMA_VERSION_MINOR *\)9/\110/' include/magma_types.h
        sed -i 's/prop.clockRate/0/' interface_cuda/interface.cpp; : >magmablas/cgemm.cu";
    sandbox.shell(as_2_10).ok();
    let build = "build --source magma --magma-version 2.10.0 --routines magma_wtime";
    let run = sandbox.magma_build(build).words(&Platform::Cuda.flags()).ok();
    assert!(!run.stderr.contains("clock-rate") && !run.stderr.contains("gemm-k-zero"), "{}", run.stderr);
    let with_gemm = sandbox.magma_build(&format!("{build},gemm")).words(&Platform::Cuda.flags());
    with_gemm.fails(1, &["the built-in fix gemm-k-zero", "With k = 0", "--without-patch gemm-k-zero"]);
    let files = sandbox.manifest(run.stdout.trim().as_ref()).files;
    assert!(files.keys().any(|path| path.ends_with("-getrs-batched-transpose.patch")));
}

#[test]
fn magma_2_10_gets_rocm_7s_hipblas_interface_in_rocm_6() {
    let sandbox = Sandbox::shared();
    unpack_source(&sandbox);
    // Without that interface hipBLAS takes its own complex type, and this call does not compile.
    let as_2_10 = r"cd magma; sed -i 's/\(MAGMA_VERSION_MINOR *\)9/\110/' include/magma_types.h
        printf '%s\n' '#include <hipblas/hipblas.h>' \
            'int ask(hipDoubleComplex* x) { return hipblasZscal(0, 1, x, x, 1); }' >>control/magma_timer.cpp";
    sandbox.shell(as_2_10).ok();
    let build = format!("--source magma --magma-version 2.10.0 --routines magma_wtime {}", Platform::Rocm.flags());
    sandbox.unpack(&sandbox.build(&build), "prefix");
    assert!(sandbox.read("prefix/include/magma_config.h").contains("#define HIPBLAS_V2"));
}

#[test]
fn a_packagers_own_fix_for_the_clock_rate_wins() {
    let sandbox = Sandbox::shared();
    sandbox.patch("theirs.patch", "interface_cuda/interface.cpp", |text| text.replace("prop.clockRate / 1000.", "0."));
    let build = sandbox.magma_build("build --routines magma_wtime --patch theirs.patch").words(&Platform::Cuda.flags());
    build.ok().says(&["cuda-13-clock-rate changes the same lines as theirs.patch, so it is left out"]);
}
