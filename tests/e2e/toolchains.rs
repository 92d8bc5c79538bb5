//! Finding, installing and probing the tools.

use magma_build_tests::{Platform, Sandbox, TINY, tools};

#[test]
fn an_installed_cuda_12_is_used_and_labels_the_package() {
    let sandbox = Sandbox::shared();
    let path = format!("{}/bin:{}", tools::cuda_12().display(), std::env::var("PATH").unwrap());
    let package = sandbox.magma_build(&format!("build --arch 'sm_70 sm_90' {TINY}")).env("PATH", path).ok().stdout;
    assert_eq!(package, "dist/linux-64/magma-cuda129-dlacpy-2.9.0-1.tar.bz2\n");
    assert!(sandbox.manifest(package.trim().as_ref()).tools["nvcc"].contains("V12.9."));
}

#[test]
fn missing_build_tools_are_installed_with_their_size_and_licence_said() {
    let sandbox = Sandbox::empty();
    // Tools that are too old to use come first on the PATH.
    sandbox.script("old/cmake", "echo cmake version 2.8.12");
    sandbox.script("old/ninja", "echo 1.8.2");
    let build = || {
        let build = sandbox.magma_build(&format!("build --arch sm_90 {TINY} --source")).arg(tools::source_archive());
        let path = format!("{}:{}", sandbox.path("old").display(), std::env::var("PATH").unwrap());
        build.arg("--toolkit").arg(tools::cuda_13()).env("PATH", path)
    };
    build().words("--offline").fails(1, &["Ninja", "--offline"]);
    build().ok().says(&["downloading Ninja 1.13.2 (183.37 kB; licence: Apache-2.0)", "downloading CMake 4."]);

    // A damaged installation is noticed, and replaced.
    sandbox.shell("truncate -s 100 cache/toolchains/ninja-*/bin/ninja; rm -r dist").ok();
    assert!(!build().ok().says(&["downloading Ninja"]).stderr.contains("downloading CMake"));
}

#[test]
fn a_host_compiler_that_is_too_new_is_passed_over_or_named() {
    let sandbox = Sandbox::shared();
    let real = sandbox.shell("command -v g++").ok().stdout;
    let too_new = format!(
        r#"[ "$1" != --version ] || exec echo 'g++ (GCC) 99.1.0'; exec {} -U__GNUC__ -D__GNUC__=99 "$@""#,
        real.trim()
    );
    let too_new = sandbox.script("new/g++", &too_new);
    let path = format!("{}:{}", sandbox.path("new").display(), std::env::var("PATH").unwrap());
    let build = || sandbox.magma_build("build").words(&Platform::Cuda.tiny());
    let run = build().env("PATH", path).ok().says(&["warning", "unsupported GNU version", "instead"]);
    assert!(!sandbox.manifest(run.stdout.trim().as_ref()).tools["c++"].contains("99"));
    build().env("CXX", too_new).fails(1, &["unsupported GNU version", "works: set CXX=", "log:"]);
}

#[test]
fn doctor_says_what_is_there_and_what_is_missing() {
    let sandbox = Sandbox::empty();
    let findings = sandbox
        .magma_build("doctor --json")
        .env("CUDA_HOME", tools::cuda_12())
        .env("ROCM_PATH", "/nowhere")
        .ok()
        .json();
    let finding =
        |name: &str| findings.as_array().unwrap().iter().find(|finding| finding["name"] == name).unwrap().clone();
    assert!(finding("CUDA")["detail"].as_str().unwrap().starts_with("12.9."));
    assert_eq!([&finding("C++")["found"], &finding("ROCm")["found"]], [true, false]);
    assert!(!sandbox.cache.exists());
}

#[test]
fn rocm_is_found_in_usr_or_where_it_is_said_to_be_with_its_real_version() {
    let sandbox = Sandbox::shared();
    std::os::unix::fs::symlink("/usr", sandbox.path("sdk")).unwrap();
    let sdk = sandbox.path("sdk").display().to_string();
    let doctor = || Platform::in_root(&sandbox, tools::magma_build()).words("doctor");
    assert!(doctor().ok().stdout.contains("6.4 in /usr\n"));
    assert!(doctor().env("ROCM_PATH", &sdk).ok().stdout.contains(&format!("6.4 in {sdk}\n")));
    sandbox.script("pip/rocm-sdk", &format!("[ \"$*\" = 'path --root' ] && echo {sdk}"));
    let path = format!("{}:/usr/bin", sandbox.path("pip").display());
    assert!(doctor().env("PATH", path).ok().stdout.contains(&format!("6.4 in {sdk}\n")));

    // The version reaches the compiler: MAGMA picks hipBLAS's interface by it.
    sandbox.patch("version.patch", "control/xerbla.cpp", |text| {
        format!("{text}\nstatic_assert(ROCM_VERSION == 60400, \"\");\n")
    });
    let build = format!("build --arch gfx942 {TINY} --patch version.patch --offline --toolkit");
    let package = Platform::in_root(&sandbox, tools::magma_build()).words(&build).arg(sdk).ok().stdout;
    assert!(package.contains("magma-rocm64-"), "{package}");
}

#[test]
fn podman_gives_the_package_that_bubblewrap_does() {
    let sandbox = Sandbox::cold();
    let in_image = sandbox.build(&format!("--arch gfx942 {TINY} --container {}", tools::ROCM_IMAGE));
    let elsewhere = Sandbox::shared();
    assert_eq!(sandbox.sha256(in_image), sandbox.sha256(elsewhere.build(&Platform::Rocm.tiny())));
    assert_eq!(sandbox.shell(r#"find cache dist ! -user "$(id -u)""#).ok().stdout, "");
    let missing = "build --arch gfx942 --offline --container localhost/no-such-image";
    sandbox.magma_build(missing).fails(1, &["localhost/no-such-image", "--offline"]);
}

#[test]
fn rocm_root_and_podman_give_the_tools_no_network() {
    let sandbox = Sandbox::shared();
    for container in [tools::in_rocm_root(), format!("--container {}", tools::ROCM_IMAGE)] {
        // A launcher runs where the compilers do. This one lists the interfaces as its error.
        let name = format!("interfaces-{}", std::process::id());
        let launcher = sandbox.script(
            &name,
            r#"echo "error: [$(sed -n 's/^ *\(.*\):.*/\1/p' /proc/net/dev | grep -E '^(lo|e)' | xargs)]"; exit 1"#,
        );
        // The cache must have its mark before anything else is put in it.
        sandbox.magma_build("cache prune").ok();
        std::fs::copy(launcher, sandbox.cache.join(&name)).unwrap();
        let build = format!("build --arch gfx942 {TINY} {container} --launcher /tmp/magma-build-cache/{name}");
        sandbox.magma_build(&build).fails(1, &["error: [lo]"]);
    }
}
