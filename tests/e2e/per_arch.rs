//! `--per-arch`, and `install --arch`, which picks one of its packages.

use std::collections::BTreeSet;

use magma_build_tests::s3::{Fault, S3Server};
use magma_build_tests::{Platform, Sandbox, TINY, kernels, on_both_platforms};

const CUDA_LIST: &str = "--arch '8.0 8.6 9.0+PTX'";

fn each_package_has_one_architecture_from_the_steps_of_the_whole_list(platform: Platform) {
    let sandbox = Sandbox::shared();
    let (list, labels) = match platform {
        Platform::Cuda => (CUDA_LIST, ["sm_80", "sm_86", "sm_90+compute_90"]),
        Platform::Rocm => ("--arch gfx942,gfx1100,gfx1101", ["gfx942", "gfx1100", "gfx1101"]),
    };
    let flags = format!("{} {list} {TINY} --static", platform.toolkit());
    let library = |package: &str, name: &str| sandbox.unpack(package.as_ref(), name).join("lib/libmagma.a");
    let whole = kernels::read(&sandbox, platform, &library(sandbox.build(&flags).to_str().unwrap(), "whole"));

    let built = sandbox.magma_build("build --per-arch --timings=trace.json").words(&flags).ok().stdout;
    let is_kernel = |step: &&serde_json::Value| step["args"]["file"].as_str().unwrap().contains("dlacpy.");
    let actions: BTreeSet<_> =
        sandbox.trace().iter().filter(is_kernel).map(|step| step["args"]["action"].to_string()).collect();
    assert!(actions.iter().all(|action| ["\"assemble\"", "\"wrap\""].contains(&action.as_str())), "{actions:?}");

    let mut parts = kernels::Kernels::new();
    for (package, label) in built.lines().zip(labels) {
        assert!(package.ends_with(&format!("-dlacpy-{label}-2.9.0-1.tar.bz2")), "{package}");
        let archs: Vec<_> = sandbox.manifest(package.as_ref()).archs.iter().map(ToString::to_string).collect();
        assert_eq!(archs.join("+"), label);
        parts.extend(kernels::read(&sandbox, platform, &library(package, label)));
    }
    assert!(!whole.is_empty() && parts == whole);
}

on_both_platforms!(each_package_has_one_architecture_from_the_steps_of_the_whole_list);

#[test]
fn one_of_them_is_rebuilt_alone_and_a_name_must_tell_them_apart() {
    let sandbox = Sandbox::shared();
    let build = || sandbox.magma_build(&format!("build --per-arch --toolkit 13.0 {CUDA_LIST} {TINY}"));
    let built = build().ok().stdout;
    assert!(sandbox.magma_build("rebuild").arg(built.lines().nth(1).unwrap()).ok().stdout.starts_with("identical"));
    build().words("--name magma").fails(2, &["every package would be named", "{arch}"]);
}

#[test]
fn install_picks_the_closest_package_of_a_folder_or_a_bucket() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let built = sandbox.magma_build(&format!("build --per-arch --toolkit 13.0 {CUDA_LIST} {TINY}")).ok().stdout;
    let upload = sandbox.magma_build("upload --publish --to s3://magma/release").words(&built);
    s3.environment(upload).ok();
    let relay = s3.relay(|_| Fault::None);
    for place in ["dist", "dist/linux-64", "s3://magma/release"] {
        let install = |gpu: &str| {
            let command = sandbox.magma_build(&format!("install --json --force --prefix magma {place} --arch {gpu}"));
            s3.environment(command).env("AWS_ENDPOINT_URL", &relay.endpoint)
        };
        for (gpu, label) in [("A100", "sm_80"), ("8.9", "sm_86"), ("sm_120", "sm_90+compute_90"), ("80,86", "sm_80")] {
            let installed = install(gpu).ok().json();
            assert!(installed["package"].as_str().unwrap().contains(&format!("-{label}-")), "{gpu}: {installed}");
        }
        install("sm_75").fails(1, &["no package in", "runs on sm_75", "-sm_86-2.9.0-1.tar.bz2 (linux-64: sm_86)"]);
        install("native").fails(2, &["needs a GPU"]);
    }
    let whole_downloads = relay.seen("get /magma/release/magma-").into_iter();
    assert_eq!(whole_downloads.filter(|head| !head.contains("range: ") && !head.contains(".sha256")).count(), 4);

    let first = built.lines().next().unwrap();
    sandbox.magma_build("install --prefix other --arch H100").arg(first).fails(1, &["no code that runs on sm_90"]);
    sandbox.build(&format!("{} --build-number 2", Platform::Cuda.tiny()));
    sandbox.magma_build("install --prefix other dist --arch H100").fails(2, &["several builds", "-2.9.0-2.tar.bz2"]);
    assert!(!sandbox.path("other").exists());
}
