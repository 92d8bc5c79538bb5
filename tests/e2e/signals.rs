//! Signals, against the real program: every child stops, and no work is lost.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::{Duration, Instant};

use magma_build_tests::server::{Answer, serve};
use magma_build_tests::{Cmd, Platform, Run, Sandbox, TINY, processes, tools};

use crate::faults::reference;

fn signal(sandbox: &Sandbox, name: &str, child: &Child) {
    sandbox.shell(&format!("kill -{name} {}", child.id())).ok();
}

#[track_caller]
fn within(limit: Duration, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < limit, "still not so after {limit:?}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// The live processes that work in this sandbox's cache, in a container or not.
fn workers(sandbox: &Sandbox) -> Vec<u32> {
    let folders = std::fs::read_dir(sandbox.cache.join("work-v2")).into_iter().flatten().flatten();
    let folders: Vec<_> = folders.map(|folder| folder.file_name()).collect();
    let is_ours = |id: &u32| {
        std::fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|cwd| folders.iter().any(|name| cwd.ends_with(name)))
    };
    processes::all().iter().map(|process| process.id).filter(is_ours).collect()
}

/// Starts a file that takes minutes, signals the build, and sees all of its processes end.
fn stops_every_child(flags: &str, name: &str) {
    let sandbox = Sandbox::cold().prepared();
    let child = sandbox.magma_build(&format!("build {flags} --routines magma_zlarf_fused_reg_tall_batched")).spawn();
    let is_compiling = |id: &u32| {
        std::fs::read_to_string(format!("/proc/{id}/cmdline"))
            .is_ok_and(|line| line.contains("fused_reg_tall") && line.contains("-o\0") && !line.contains("-E\0"))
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
    for name in ["INT", "KILL"] {
        stops_every_child(&format!("--arch gfx942 --container {}", tools::ROCM_IMAGE), name);
    }
}

#[test]
fn a_killed_build_goes_on_where_it_stopped() {
    let (sandbox, flags) = (Sandbox::cold().prepared(), format!("{} --jobs 1", Platform::Cuda.tiny()));
    let mut child = sandbox.magma_build("build").words(&flags).spawn();
    let has_front_end = || {
        let records =
            "find cache -path '*/steps/v2/??/*' ! -name '.*' -exec zstd -dcq {} + | grep -a dlacpy.compute_90.ptx";
        !sandbox.shell(records).run().stdout.is_empty()
    };
    within(Duration::from_secs(300), has_front_end);
    child.kill().unwrap();
    child.wait().unwrap();
    let (package, steps) = sandbox.build_traced(&flags);
    assert!(!steps.contains(&"dlacpy.cu (compute_90)".into()), "{steps:?}");
    assert_eq!(sandbox.sha256(package), reference());
}

/// Starts `command`, and gives the first word of each stage that it announces, as it comes.
fn stages(command: Cmd) -> (Child, impl Iterator<Item = String>) {
    let mut child = command.spawn();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    let words = lines.filter_map(|line| Some(line.strip_prefix("[cuda] ")?.split(' ').next()?.to_owned()));
    // The first line of progress marks the start of the compilers; how many follow depends on the clock.
    let mut has_progress = false;
    let words = words.filter(move |word| !word.contains('%') || !std::mem::replace(&mut has_progress, true));
    (child, std::iter::once("starting".to_owned()).chain(words))
}

/// Each round kills one stage, from the download to `install`. MAGMA_BUILD_TEST_KILLS=50 makes this
/// the long run.
#[test]
fn sigkill_at_seeded_moments_loses_nothing() {
    let kills = std::env::var("MAGMA_BUILD_TEST_KILLS").map_or(3, |count| count.parse().unwrap());
    let url = serve(|_| Answer::File(std::fs::read(tools::source_archive()).unwrap()));
    // The source is downloaded and CMake and Ninja are installed each time; only CUDA is at hand.
    let (cuda, sha256) = (tools::cuda_13(), tools::SOURCE_SHA256);
    let flags = format!("--arch sm_90 {TINY} --toolkit '{}' --source {url}/m.tar.xz --sha256 {sha256}", cuda.display());
    let build =
        |sandbox: &Sandbox| sandbox.magma_build("build").words(&flags).env("PATH", std::env::var("PATH").unwrap());
    let package = "dist/linux-64/magma-cuda130-dlacpy-2.9.0-1.tar.bz2";
    let install = |sandbox: &Sandbox| sandbox.magma_build(&format!("install {package} --prefix prefix"));
    let installed = |sandbox: &Sandbox| sandbox.shell("find prefix -type f | sort | xargs sha256sum").ok().stdout;

    let timed = Sandbox::empty();
    let (child, announced) = stages(build(&timed));
    let mut marks: Vec<_> = announced.map(|stage| (stage, Instant::now())).collect();
    assert_eq!(Run::of(child).code, Some(0));
    marks.push(("installing".into(), Instant::now()));
    install(&timed).ok();
    marks.push(("done".into(), Instant::now()));
    for stage in ["downloading", "0%,", "packing"] {
        assert!(marks.iter().any(|(name, _)| name == stage), "{marks:?}");
    }
    let (expected, count) = (timed.sha256(package), marks.len() - 1);

    for round in 0..kills {
        // Multiples of an irrational number spread evenly, however many there are.
        let stage = ((0.35 + f64::from(round) * 0.618_034) % 1.0 * count as f64) as usize;
        let delay = (marks[stage + 1].1 - marks[stage].1).mul_f64((0.5 + f64::from(round) * 0.414_214) % 1.0);
        let (sandbox, is_install) = (Sandbox::empty(), stage == count - 1);
        if is_install {
            build(&sandbox).ok();
        }
        let (mut child, mut announced) = stages(if is_install { install(&sandbox) } else { build(&sandbox) });
        announced.nth(if is_install { 0 } else { stage }).unwrap();
        std::thread::sleep(delay);
        child.kill().unwrap();
        let moment = format!("round {round}: {delay:.2?} into {} ({})", marks[stage].0, child.wait().unwrap());
        println!("{moment}");

        assert!(!sandbox.path(package).exists() || sandbox.sha256(package) == expected, "{moment}");
        assert!(!sandbox.path("prefix").exists() || installed(&sandbox) == installed(&timed), "{moment}");
        assert!(!build(&sandbox).ok().stderr.contains("damaged"), "{moment}");
        assert_eq!(sandbox.sha256(package), expected, "{moment}");
        install(&sandbox).ok();
        assert_eq!(installed(&sandbox), installed(&timed), "{moment}");
    }
}
