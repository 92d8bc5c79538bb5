//! The cache: what it deletes, and what it shares.

use magma_build_tests::{Platform, Run, Sandbox};

use crate::faults::reference;

#[test]
fn the_cache_is_measured_and_pruned() {
    let sandbox = Sandbox::warm();
    sandbox.build(&Platform::Cuda.tiny());
    let bytes = |area: &str| sandbox.magma_build("cache info --json").ok().json()["bytes"][area].as_u64().unwrap();
    let sources = bytes("sources");
    assert!(bytes("trees") > 1_000_000 && bytes("steps") > 0);
    // A build keeps the cache under its limit.
    sandbox
        .magma_build("build --build-number 2")
        .words(&Platform::Cuda.tiny())
        .env("MAGMA_BUILD_CACHE_LIMIT", "1MB")
        .ok();
    assert!(bytes("trees") + bytes("steps") + bytes("logs") <= 1_000_000);
    sandbox.magma_build("cache prune --max-size 0").ok();
    assert_eq!([bytes("trees"), bytes("steps"), bytes("sources")], [0, 0, sources]);
}

#[test]
fn in_a_users_folder_it_keeps_to_a_subfolder_and_deletes_nothing() {
    let sandbox = Sandbox::cold();
    sandbox.shell("mv cache downloads; mkdir cache; mv downloads cache/magma-build-cache").ok();
    let mine = ["work/thesis.tex", "work/backups/a", "steps/dance/b", "trees/oak/c", "logs/run-202601010000.log"];
    mine.iter().for_each(|name| drop(sandbox.write(&format!("cache/{name}"), "mine")));
    let build = sandbox.magma_build("build --offline --routines magma_wtime").words(&Platform::Cuda.flags());
    build.env("MAGMA_BUILD_CACHE_LIMIT", "0").ok();
    sandbox.magma_build("cache prune --max-size 0").ok();
    assert_eq!(mine.map(|name| sandbox.read(format!("cache/{name}"))), ["mine"; 5]);
    assert!(
        sandbox.read("cache/magma-build-cache/CACHEDIR.TAG").starts_with("Signature: 8a477f597d28d172789f06886806bc55")
    );
    assert!(!sandbox.path("cache/CACHEDIR.TAG").exists());
}

#[test]
fn several_builds_share_a_cache_while_it_is_pruned() {
    let sandbox = Sandbox::warm();
    // Other names make them other packages, so that none waits for another.
    let start =
        |number| sandbox.magma_build(&format!("build {} --build-number {number}", Platform::Cuda.tiny())).spawn();
    let mut builds: Vec<_> = (1..=3).map(start).collect();
    let mut prunings_under_a_build = 0;
    while builds.iter_mut().any(|build| build.try_wait().unwrap().is_none()) {
        let is_compiling = !sandbox.shell("ls -d cache/work-v2/*/obj").run().stdout.is_empty();
        let freed = sandbox.magma_build("cache prune --max-size 0 --json").ok().json()["freed"].as_u64().unwrap();
        prunings_under_a_build += usize::from(is_compiling && freed > 0);
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
    assert!(prunings_under_a_build > 0);
    let runs: Vec<_> = builds.into_iter().map(Run::of).collect();
    assert!(runs.iter().all(|run| run.code == Some(0)), "{runs:#?}");
    // The build record holds the build number, and all else must be the same.
    let code = r#"tar -xOf "$0" lib/libmagma.a >copy.a; ar dD copy.a magma_build_info.o; sha256sum copy.a"#;
    let library = |run: &Run| sandbox.shell(code).arg(run.stdout.trim()).ok().stdout;
    assert!(runs.iter().all(|run| library(run) == library(&runs[0])));
    assert_eq!(sandbox.sha256(runs[0].stdout.trim()), reference());
}
