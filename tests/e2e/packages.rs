//! What a package holds, that it is reproducible, and that programs link against it anywhere.

use std::path::Path;

use magma_build::{Builder, Cache, Environment, Event, Options, Package};
use magma_build_tests::{Platform, Sandbox, tools};

fn programs_link_against_a_moved_package_once_the_cache_is_gone(platform: Platform) {
    let sandbox = Sandbox::warm();
    let packages =
        ["static", "shared"].map(|kind| sandbox.build(&format!("{} --{kind} --out {kind}", platform.tiny())));
    std::fs::remove_dir_all(&sandbox.cache).unwrap();
    for (package, folder) in packages.iter().zip(["some where/static", "shared"]) {
        let prefix = sandbox.unpack(package, folder);
        assert_eq!(
            platform.run_c_program(&sandbox, &prefix, "version", Path::new("")),
            "MAGMA 2.9.0, 32-bit integers\n"
        );
        assert_eq!(platform.run_cmake_project(&sandbox, &prefix, ""), "MAGMA 2.9.0\n");
    }
}

fn cold_builds_give_the_same_bytes_in_any_folder_with_any_jobs(platform: Platform) {
    let (first, mut second) = (Sandbox::cold(), Sandbox::cold());
    // File-local names are where compilers put hashes of paths.
    let local = "\nnamespace { __global__ void hidden(int* p) { *p = 1; } }\nvoid magma_hidden() { hidden<<<1, 1>>>(nullptr); }\n";
    let file = if platform == Platform::Cuda { "magmablas/dlacpy.cu" } else { "magmablas_hip/dlacpy.hip.cpp" };
    let patch = first.patch("local.patch", file, |text| format!("{text}{local}"));
    let flags = format!("{} --static --shared --patch {}", platform.tiny(), patch.display());
    let package = first.build(&format!("{flags} --jobs 1"));

    let moved = second.path("l'été, ici/cache");
    std::fs::create_dir(moved.parent().unwrap()).unwrap();
    std::fs::rename(std::mem::replace(&mut second.cache, moved.clone()), moved).unwrap();
    let script = format!(r#"umask 077; "$program" build {flags} --jobs 2 --out 'o "u" $t'"#);
    let build = second.shell(&script).env("program", tools::magma_build());
    let other = build.env("TZ", "Asia/Tokyo").env("LC_ALL", "C.UTF-8").env("NVCC_APPEND_FLAGS", "-G").ok().stdout;
    assert_eq!(first.sha256(package), second.sha256(other.trim()));
}

fn rebuild_confirms_a_package(platform: Platform) {
    let sandbox = Sandbox::shared();
    let package =
        sandbox.build(&format!("{} --patch builtin:batched-lu-block-16 --format gz --name odd", platform.tiny()));
    let run = sandbox.magma_build("rebuild").arg(&package).words(&platform.toolkit()).ok();
    assert_eq!(run.stdout, format!("identical: {}\n", sandbox.sha256(&package)));
    // The cache holds every step by now, so progress shows that none was taken from it.
    run.says(&["0%, 0/"]);
}

magma_build_tests::on_both_platforms!(
    programs_link_against_a_moved_package_once_the_cache_is_gone,
    cold_builds_give_the_same_bytes_in_any_folder_with_any_jobs,
    rebuild_confirms_a_package,
);

#[test]
fn rebuild_names_what_differs() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    let altered = crate::audit::altered(&sandbox, &package, "echo '/* more */' >> include/magma_v2.h", true);
    let run = sandbox.magma_build("rebuild").arg(altered).fails(1, &[]);
    assert!(
        run.stdout.ends_with("  file include/magma_v2.h differs\n  file info/manifest.json differs\n"),
        "{}",
        run.stdout
    );
}

#[test]
fn the_layout_is_format_1() {
    let sandbox = Sandbox::shared();
    let build = sandbox
        .magma_build("build --build-number 4")
        .words(&Platform::Cuda.tiny())
        .env("SOURCE_DATE_EPOCH", "1700000000");
    let package = build.ok().stdout.trim().to_owned();
    assert_eq!(package, "dist/linux-64/magma-cuda130-dlacpy-2.9.0-4.tar.bz2");
    sandbox.shell("cd dist/linux-64 && sha256sum -c *.sha256").ok();
    let listing = sandbox.command("tar").words("--utc -tvf").arg(&package).ok().stdout;
    assert!(listing.lines().all(|line| line.contains(" 0/0 ") && line.contains("2023-11-14")), "{listing}");
    let files = listing.lines().filter(|line| line.starts_with('-')).map(|line| line.rsplit(' ').next().unwrap());
    let expected = [
        "info/manifest.json",
        "info/licenses/COPYRIGHT",
        "info/recipe/inputs.json",
        "info/recipe/patches/01-c-headers.patch",
        "info/recipe/patches/02-cuda-13-clock-rate.patch",
        "info/recipe/recipe.json",
        "info/sbom.cdx.json",
        "lib/cmake/MAGMA/MAGMAConfig.cmake",
        "lib/cmake/MAGMA/MAGMAConfigVersion.cmake",
        "lib/cmake/MAGMA/magma-config-version.cmake",
        "lib/cmake/MAGMA/magma-config.cmake",
        "lib/libmagma.a",
        "lib/libmagma_runtime.a",
        "lib/pkgconfig/magma-runtime.pc",
        "lib/pkgconfig/magma.pc",
    ];
    // fixes.rs checks the patches after these two.
    let is_later_patch = |file: &str| file.starts_with("info/recipe/patches/") && file > "info/recipe/patches/03";
    let listed: Vec<_> = files.filter(|file| !file.starts_with("include/") && !is_later_patch(file)).collect();
    assert_eq!(listed, expected);

    let root = sandbox.unpack(package.as_ref(), "p");
    assert!(sandbox.read(root.join("info/recipe/recipe.json")).contains(tools::SOURCE_SHA256));
    assert!(sandbox.read(root.join("include/magma_config.h")).contains("#define MAGMA_BUILD_TOOLKIT_VERSION \"13.0\""));
    let manifest = sandbox.magma_build("inspect --json").arg(&package).ok().json();
    let keys = ["format", "magma_version", "backend", "toolkit_version", "archs"].map(|key| manifest[key].to_string());
    assert_eq!(keys.join(" "), r#"1 "2.9.0" "cuda" "13.0" ["sm_90"]"#);
    assert_eq!(manifest["files"]["lib/libmagma.a"]["sha256"], sandbox.sha256("p/lib/libmagma.a"));
    assert!(manifest["requires"]["GLIBC"].as_str().unwrap().starts_with("2."));
    assert!(sandbox.magma_build("inspect").arg(&package).ok().stdout.contains("libcudart.so.13"));
}

#[test]
fn every_format_holds_the_same_tar_in_one_stream() {
    let sandbox = Sandbox::shared();
    let tars = [("bz2", "bzip2"), ("gz", "gzip"), ("zst", "zstd")].map(|(format, tool)| {
        let package = sandbox.build(&format!("{} --format {format}", Platform::Cuda.tiny()));
        sandbox.magma_build("verify").arg(&package).ok();
        // The recipe names the format.
        let script = format!(r#"{tool} -dc "$package" | tar -xO --exclude=info | sha256sum"#);
        sandbox.shell(&script).env("package", package).ok().stdout
    });
    assert!(tars[0] == tars[1] && tars[1] == tars[2]);
    let streaming =
        "import glob, tarfile; print([m.name for m in tarfile.open(glob.glob('dist/*/*.bz2')[0], 'r|bz2')][-1])";
    assert_eq!(sandbox.command("python3").arg("-c").arg(streaming).ok().stdout, "lib/pkgconfig/magma.pc\n");
}

#[test]
fn the_library_builds_a_package_in_a_few_lines() {
    let sandbox = Sandbox::shared();
    let (sender, events) = std::sync::mpsc::channel();
    let builder = Builder::with_cache(Cache::at(&sandbox.cache).unwrap()).environment(Environment::default());
    let builder = builder.on_event(move |target, event| sender.send((target.to_owned(), event.clone())).unwrap());
    let options = Options::new().arch("sm_90").toolkit("13.0").routines("dlacpy").out(sandbox.path("out"));
    let built = builder.build(&builder.targets(&options).unwrap()[0]).unwrap();
    Package::open(built.package()).unwrap().verify().unwrap();
    assert!(
        events
            .try_iter()
            .any(|(target, event)| target == "cuda" && matches!(event, Event::Progress { fraction: 1.0, .. }))
    );
    assert_eq!(builder.targets(&options.arch("sm_1")).unwrap_err().kind(), magma_build::ErrorKind::Usage);
}

#[test]
fn a_stored_format_1_package_still_opens() {
    let sandbox = Sandbox::empty();
    let package = tools::repository().join("tests/fixtures/format-1.tar.zst");
    sandbox.magma_build("verify --covers sm_90").arg(&package).ok();
    assert_eq!(sandbox.manifest(&package).format, 1);
}
