//! Faults, against the real program: work is not lost, and no wrong package gets out.

use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

use magma_build_tests::server::{Answer, serve};
use magma_build_tests::{Platform, Run, Sandbox, TINY, processes, tools};

fn reference() -> String {
    let sandbox = Sandbox::shared();
    sandbox.sha256(sandbox.build(&Platform::Cuda.tiny()))
}

fn signal(sandbox: &Sandbox, name: &str, child: &Child) {
    sandbox.shell(&format!("kill -{name} {}", child.id())).ok();
}

#[track_caller]
fn within(limit: Duration, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < limit, "still not so after {limit:?}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The live processes that work in this sandbox's cache, in a container or not.
fn workers(sandbox: &Sandbox) -> Vec<u32> {
    let folders = std::fs::read_dir(sandbox.cache.join("work")).into_iter().flatten().flatten();
    let folders: Vec<_> = folders.map(|folder| folder.file_name()).collect();
    let is_ours = |id: &u32| {
        std::fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|cwd| folders.iter().any(|name| cwd.ends_with(name)))
    };
    processes::all().iter().map(|process| process.id).filter(is_ours).collect()
}

/// Starts a file that takes minutes, signals the build, and sees all of its processes end.
fn stops_every_child(flags: &str, name: &str) {
    let sandbox = Sandbox::cold();
    let child = sandbox.magma_build(&format!("build {flags} --routines magma_zlarf_fused_reg_tall_batched")).spawn();
    let is_compiling = |id: &u32| {
        std::fs::read_to_string(format!("/proc/{id}/cmdline"))
            .is_ok_and(|line| line.contains("fused_reg_tall") && line.contains("-o\0"))
    };
    within(Duration::from_secs(300), || workers(&sandbox).iter().any(is_compiling));
    let children = workers(&sandbox);
    signal(&sandbox, name, &child);
    within(Duration::from_secs(2), || children.iter().all(|id| processes::find(*id).is_none()));
    assert_eq!(Run::of(child).code, (name != "KILL").then_some(1));
}

#[test]
fn signals_stop_every_child() {
    for name in ["INT", "KILL"] {
        stops_every_child(&Platform::Cuda.flags(), name);
    }
}

#[test]
fn signals_stop_every_child_in_the_rocm_root_and_in_podman() {
    stops_every_child(&Platform::Rocm.flags(), "TERM");
    stops_every_child(&format!("--arch gfx942 --container {}", tools::ROCM_IMAGE), "INT");
}

#[test]
fn a_killed_build_goes_on_where_it_stopped() {
    let (sandbox, flags) = (Sandbox::cold(), format!("{} --jobs 1", Platform::Cuda.tiny()));
    let mut child = sandbox.magma_build("build").words(&flags).spawn();
    let kept = || {
        sandbox
            .shell("find cache -path '*/steps/??/*' ! -name '.*' 2>/dev/null | wc -l")
            .run()
            .stdout
            .trim()
            .parse()
            .unwrap_or(0)
    };
    within(Duration::from_secs(300), || kept() >= 2);
    child.kill().unwrap();
    child.wait().unwrap();
    let (package, steps) = sandbox.build_traced(&flags);
    assert!(!steps.contains(&"dlacpy.cu (compute_80)".into()), "{steps:?}");
    assert_eq!(sandbox.sha256(package), reference());
}

/// MAGMA_BUILD_TEST_KILLS=50 makes this the long run.
#[test]
fn sigkill_at_seeded_moments_loses_nothing() {
    let kills = std::env::var("MAGMA_BUILD_TEST_KILLS").map_or(2, |count| count.parse().unwrap());
    let url = serve(|_| Answer::File(std::fs::read(tools::source_archive()).unwrap()));
    // The source is downloaded and CMake and Ninja are installed each time; only CUDA is at hand.
    let (cuda, sha256) = (tools::cuda_13(), tools::SOURCE_SHA256);
    let flags = format!("--arch sm_90 {TINY} --toolkit '{}' --source {url}/m.tar.xz --sha256 {sha256}", cuda.display());
    let command =
        |sandbox: &Sandbox| sandbox.magma_build("build").words(&flags).env("PATH", std::env::var("PATH").unwrap());
    let (timed, start) = (Sandbox::empty(), Instant::now());
    let package = command(&timed).ok().stdout.trim().to_owned();
    let (whole, expected) = (start.elapsed(), timed.sha256(&package));
    for round in 0..kills {
        let sandbox = Sandbox::empty();
        let mut child = command(&sandbox).spawn();
        // Multiples of the golden ratio spread evenly, however many there are.
        std::thread::sleep(whole.mul_f64((0.3 + f64::from(round) * 0.618_034) % 1.0));
        child.kill().unwrap();
        child.wait().unwrap();
        if sandbox.path(&package).exists() {
            assert_eq!(sandbox.sha256(&package), expected, "round {round}");
        }
        assert!(!command(&sandbox).ok().stderr.contains("damaged"), "round {round}");
        assert_eq!(sandbox.sha256(&package), expected, "round {round}");
    }
}

#[test]
fn damaged_cache_entries_are_noticed_and_made_again() {
    let sandbox = Sandbox::cold();
    std::fs::remove_file(sandbox.cache.join("sources")).unwrap();
    let url = serve(|_| Answer::File(std::fs::read(tools::source_archive()).unwrap()));
    let build = format!("build {} --source {url}/m.tar.xz --sha256 {}", Platform::Cuda.tiny(), tools::SOURCE_SHA256);
    let package = sandbox.magma_build(&build).ok().stdout.trim().to_owned();
    let damage = "for file in cache/steps/*/* cache/sources/* cache/trees/*/magma/control/xerbla.cpp dist/*/*.bz2; do
        printf damage | dd of=$file bs=1 seek=40 conv=notrunc status=none; done";
    sandbox.shell(damage).ok();
    sandbox.magma_build(&build).ok().says(&[
        "source archive is damaged",
        "source tree was changed",
        "dlacpy.o is damaged",
    ]);
    assert_eq!(sandbox.sha256(package), reference());
}

#[test]
fn a_compiler_killed_for_memory_is_tried_again_with_fewer_jobs() {
    let sandbox = Sandbox::shared();
    let build = |name: &str, condition: &str| {
        let launcher = sandbox
            .script(name, &format!(r#"case "$*" in *magma_timer*) {condition} && kill -KILL $$;; esac; exec "$@""#));
        sandbox
            .magma_build(&format!("build {} --routines magma_wtime --jobs 2 --launcher", Platform::Cuda.flags()))
            .arg(launcher)
    };
    build("once", &format!("mkdir {} 2>/dev/null", sandbox.path("killed").display()))
        .ok()
        .says(&["was killed", "1 at a time"]);
    build("always", "true").words("--out other").fails(1, &["control/magma_timer.cpp", "for memory"]);
}

/// The program, with its own view of the file system as `mounts` changes it.
fn confined(sandbox: &Sandbox, mounts: &str) -> magma_build_tests::Cmd {
    let command = sandbox.command("bwrap").words("--dev-bind / /").words(mounts);
    command.arg(tools::magma_build()).arg("build").words(&Platform::Cuda.tiny())
}

#[test]
fn too_little_disk_or_a_read_only_cache_is_said_up_front() {
    let sandbox = Sandbox::cold();
    let cache = sandbox.cache.display();
    let links = ["toolchains", "sources"]
        .map(|area| format!("--symlink {} {cache}/{area}", tools::installed("cache").join(area).display()));
    let run = confined(&sandbox, &format!("--size 30000000 --tmpfs {cache} {}", links.join(" ")))
        .fails(1, &["needs about", "cache prune"]);
    assert!(!run.stderr.contains("compiling"));
    confined(&sandbox, &format!("--ro-bind {cache} {cache}")).fails(1, &["Read-only file system", "MAGMA_BUILD_CACHE"]);
}

#[test]
fn a_tiny_tmpdir_does_no_harm() {
    let sandbox = Sandbox::cold();
    let tiny = sandbox.path("tiny");
    std::fs::create_dir(&tiny).unwrap();
    let package =
        confined(&sandbox, &format!("--size 4096 --tmpfs {}", tiny.display())).env("TMPDIR", tiny).ok().stdout;
    assert_eq!(sandbox.sha256(package.trim()), reference());
}

#[test]
fn jobs_are_capped_by_memory() {
    let sandbox = Sandbox::shared();
    let meminfo = sandbox.write("meminfo", "MemAvailable: 4000000 kB\n");
    let build = confined(&sandbox, &format!("--ro-bind {} /proc/meminfo", meminfo.display()));
    build.words("--jobs 64").ok().says(&["running 3 jobs, not 64"]);
}

#[test]
fn eight_builds_share_a_cache_while_it_is_pruned() {
    let sandbox = Sandbox::warm();
    let start = |index| sandbox.magma_build(&format!("build {} --out {index}", Platform::Cuda.tiny())).spawn();
    let builds: Vec<_> = (0..8).map(start).collect();
    for _ in 0..3 {
        std::thread::sleep(Duration::from_secs(3));
        sandbox.magma_build("cache prune --max-size 0").ok();
    }
    let expected = reference();
    for run in builds.into_iter().map(Run::of) {
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        assert_eq!(sandbox.sha256(Path::new(run.stdout.trim())), expected);
    }
}
