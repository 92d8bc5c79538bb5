//! What users see, compared whole with the files in `snapshots/`. After a change that you intend, run these tests with
//! `INSTA_UPDATE=always` and review the files' diff.

use std::collections::BTreeSet;

use magma_build_tests::{Platform, Sandbox, tools, without_gpu};
use serde_json::Value;

/// Each command as a terminal would show it, with its exit status. The sandbox's path is written as `.`.
fn transcript(sandbox: &Sandbox, commands: &[&str]) -> String {
    let shown = |command: &&str| {
        let run = sandbox.magma_build(command).run();
        format!("$ magma-build {command}\n{}{}[exit status {}]\n\n", run.stdout, run.stderr, run.code.unwrap())
    };
    commands.iter().map(shown).collect::<String>().replace(sandbox.path("").to_str().unwrap(), "./")
}

/// A sandbox with `old.tar.zst`, a stored package whose bytes never change.
fn with_stored_package() -> Sandbox {
    let sandbox = Sandbox::empty();
    std::fs::copy(tools::repository().join("tests/fixtures/format-1.tar.zst"), sandbox.path("old.tar.zst")).unwrap();
    sandbox
}

#[test]
fn help() {
    insta::assert_snapshot!(transcript(&Sandbox::empty(), &["--help"]));
}

#[test]
fn planning() {
    let commands = [
        "plan --toolkit 13.0 --arch sm_90 --jobs 2",
        "plan --toolkit 13.0 --arch 8.0;9.0+PTX --routines gemm,dgetrf_gpu --shared --jobs 2",
        "routines getrf_gpu",
    ];
    insta::assert_snapshot!(transcript(&Sandbox::empty(), &commands));
}

#[test]
fn reading_a_package() {
    let commands = [
        "inspect old.tar.zst",
        "verify old.tar.zst --covers 9.0",
        "verify old.tar.zst --covers 7.5",
        "verify old.tar.zst --json",
        "diff old.tar.zst old.tar.zst --json",
        "upload old.tar.zst --to s3://bucket/magma",
    ];
    insta::assert_snapshot!(transcript(&with_stored_package(), &commands));
}

#[test]
fn bad_options() {
    let commands = [
        "build",
        "build sm_90",
        "build --arch sm_91",
        "build --arch sm_70 --toolkit 13.0",
        "build --arch sm_90 --toolkit 13.0 --routines dgetrf_gpuu",
        "build --arch sm_90 --format rar",
        "build --arch sm_90 --shard 5/4",
        "build --arch sm_90 --cxx-flag=-fopenmp",
        "build --arch sm_90 --routines jax --ilp64",
        "build --arch sm_90 --patch missing.patch",
        "build --arch sm_90 --without-patch gemm-k-zer",
        "build --arch sm_90 --toolkit 13.0 --source missing",
        "build --arch cpu --sparse",
        "plan --arch sm_90 --toolkit 13.0 --source https://127.0.0.1:1/magma.tar.gz",
        "plan --arch sm_90 --toolkit 13.0 --offline",
    ];
    insta::assert_snapshot!(transcript(&Sandbox::empty(), &commands));
}

#[test]
fn bad_files() {
    let sandbox = with_stored_package();
    sandbox.write("typo.toml", "[defaults]\narch = \"sm_90\"\nroutine = \"gemm\"\n");
    sandbox.write("page.tar.gz", "<html>Not found</html>");
    let commands = [
        "plan --config typo.toml",
        "verify missing.tar.zst",
        "verify page.tar.gz",
        "install old.tar.zst --prefix old.tar.zst",
        "install old.tar.zst --prefix new --sha256 0123",
        "generate spack old.tar.zst",
    ];
    insta::assert_snapshot!(transcript(&sandbox, &commands));
}

/// Every key in `json`, as a path such as `estimate.files`.
fn keys(json: &Value, path: &str) -> BTreeSet<String> {
    // The keys of these maps are data.
    let is_map = ["files", "requires", "tools"].contains(&path);
    match json {
        Value::Array(items) => items.iter().flat_map(|item| keys(item, path)).chain([path.to_owned()]).collect(),
        Value::Object(fields) if !is_map => fields
            .iter()
            .flat_map(|(key, value)| keys(value, format!("{path}.{key}").trim_start_matches('.')))
            .collect(),
        _ => [path.to_owned()].into(),
    }
}

/// The values depend on the machine, but scripts rely on the keys.
#[test]
fn json_keys() {
    let sandbox = Sandbox::shared();
    let tiny = Platform::Cuda.tiny();
    std::fs::copy(sandbox.build(&tiny), sandbox.path("package")).unwrap();
    let commands = [
        &format!("build {tiny}"),
        "build --arch sm_90 --toolkit 12.1",
        &format!("plan {tiny}"),
        "routines dlacpy",
        "doctor",
        "inspect package",
        "verify package",
        "smoke package",
        "install package --prefix prefix",
        "upload package --to s3://bucket",
        "cache info",
    ];
    let shown = commands.map(|command| {
        let json = without_gpu(sandbox.magma_build(command).arg("--json")).run().json();
        format!("$ magma-build {command} --json\n{}\n", Vec::from_iter(keys(&json, "")).join(" ").trim())
    });
    insta::assert_snapshot!(shown.join("\n"));
}
