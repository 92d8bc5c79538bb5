//! Steps shared through a real S3 server, between jobs that each have a cache of their own.

use std::time::{Duration, Instant};

use magma_build_tests::s3::{Fault, S3Server};
use magma_build_tests::{Platform, Run, Sandbox, TINY};

use crate::remote::{build, fresh_job, outcome, package};
use crate::upload::without_keys;

/// The files of MAGMA that the last build ran a step for.
fn compiled(job: &Sandbox) -> Vec<String> {
    let file = |event: &serde_json::Value| Some(event["name"].as_str()?.split(' ').next()?.to_owned());
    let mut files: Vec<_> =
        job.trace().iter().filter(|event| event["args"]["action"] != "wrap").filter_map(file).collect();
    files.retain(|file| [".cu", ".cpp"].iter().any(|end| file.ends_with(end)));
    // The build record, the check of launches and the wrappers belong to the link, and no shard compiles them.
    let of_link = ["info", "errors", "prototypes"].map(|name| format!("generated/magma_build_{name}.cpp"));
    files.retain(|file| !of_link.contains(file));
    files.sort();
    files.dedup();
    files
}

fn share_there(job: &Sandbox, s3: &S3Server, flags: &str) -> f64 {
    let plan =
        job.magma_build(&format!("plan --toolkit 13.0 {TINY} --arch sm_90 --remote s3://magma/ci --json {flags}"));
    s3.environment(plan).ok().json()[0]["share_in_remote"].as_f64().unwrap()
}

/// A bucket with the tiny package's steps, which the shared cache gave it, and that package's SHA-256.
fn filled_bucket() -> (S3Server, String) {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let expected = sandbox.sha256(sandbox.build(&Platform::Cuda.tiny()));
    build(&sandbox, &s3, "--arch sm_90 --publish --shard 1/1").ok();
    assert_eq!((compiled(&sandbox), s3.keys()), (vec![], vec![]));
    (s3, expected)
}

#[test]
fn a_new_runner_compiles_only_what_a_patch_changes_and_a_fork_only_reads() {
    let ((s3, expected), job) = (filled_bucket(), fresh_job());
    let steps = s3.steps();
    job.patch("note.patch", "magmablas/dlacpy.cu", |text| format!("{text}\nint magma_dnote = 1;\n"));
    assert_eq!(share_there(&job, &s3, ""), 1.0);
    let patched = share_there(&job, &s3, "--patch note.patch");
    assert!(0.0 < patched && patched < 1.0, "{patched}");

    s3.make_public();
    assert_eq!(outcome(&without_keys(build(&job, &s3, "--arch sm_90")).ok()), "made");
    assert_eq!((compiled(&job), job.sha256(package())), (vec![], expected));
    let fork = fresh_job();
    without_keys(build(&fork, &s3, "--arch sm_90 --patch").arg(job.path("note.patch"))).ok();
    assert_eq!(compiled(&fork), ["magmablas/dlacpy.cu"]);
    assert_eq!(s3.steps(), steps);

    let down = s3.environment(job.magma_build(&format!("plan {} --remote s3://magma/ci", Platform::Cuda.tiny())));
    down.env("AWS_ENDPOINT_URL", "http://127.0.0.1:1").env("AWS_MAX_ATTEMPTS", "1").fails(1, &["s3://magma/ci/steps/"]);
}

#[test]
fn damaged_forged_and_missing_steps_are_compiled_and_replaced() {
    let ((s3, expected), job) = (filled_bucket(), fresh_job());
    let is_object = |key: &&String| {
        job.write("entry", s3.get(key));
        job.shell("zstd -dc entry >plain; head -c 68 plain | tail -c 3").ok().stdout == "ELF"
    };
    let steps = s3.steps();
    let objects: Vec<_> = steps.iter().filter(is_object).collect();
    assert!(objects.len() >= 3, "{objects:?}");
    s3.put(objects[0], &s3.get(objects[0])[..100]);
    // A sound entry under the right key, with other content.
    job.shell(r#"printf '%sforged' "$0" | zstd -qf -o entry"#).arg(objects[1].rsplit('/').next().unwrap()).ok();
    s3.put(objects[1], std::fs::read(job.path("entry")).unwrap());
    s3.curl("DELETE", &format!("/{}", objects[2])).ok();

    let run = build(&job, &s3, "--arch sm_90 --publish").ok();
    assert_eq!(run.stderr.matches("is damaged; compiling it again").count(), 2, "{}", run.stderr);
    assert_eq!((compiled(&job).len(), job.sha256(package())), (3, expected));
    let next = fresh_job();
    build(&next, &s3, "--arch sm_90 --build-number 2").ok();
    assert_eq!(compiled(&next), [""; 0]);
}

#[test]
fn shards_meet_in_the_bucket_and_a_killed_one_loses_no_finished_step() {
    let (alone, s3) = (Sandbox::shared(), S3Server::start());
    let expected = alone.sha256(alone.build(&Platform::Cuda.tiny()));
    let (killed, last) = (fresh_job(), fresh_job());
    assert_eq!(share_there(&last, &s3, ""), 0.0);

    let mut child = build(&killed, &s3, "--arch sm_90 --publish --shard 1/2 -j1").spawn();
    let started = Instant::now();
    while s3.steps().len() < 2 {
        assert!(started.elapsed() < Duration::from_secs(300) && child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().unwrap();
    assert_eq!(Run::of(child).code, None, "its steps were stored only when it ended");

    let shards = ["1/2", "2/2"].map(|shard| {
        let job = fresh_job();
        assert_eq!(outcome(&build(&job, &s3, &format!("--arch sm_90 --publish --shard {shard}")).ok()), "shard");
        compiled(&job)
    });
    assert!(!shards[1].is_empty() && shards[0].iter().all(|file| !shards[1].contains(file)), "{shards:?}");
    assert_eq!(s3.keys(), [""; 0]);
    build(&last, &s3, "--arch sm_90").ok();
    assert_eq!((compiled(&last), last.sha256(package())), (vec![], expected));
}

#[test]
fn a_bucket_that_refuses_steps_fails_a_shard_and_only_slows_a_build() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let relay = s3.relay(|head| if head.contains("/steps/") { Fault::Busy } else { Fault::None });
    let through_relay =
        |flags: &str| build(&sandbox, &s3, flags).env("AWS_ENDPOINT_URL", &relay.endpoint).env("AWS_MAX_ATTEMPTS", "1");
    through_relay("--arch sm_90 --publish --shard 1/1").fails(1, &["not every step is stored", "503"]);
    let run = through_relay("--arch sm_90 --publish --acl public-read").ok().says(&["not every step is stored"]);
    assert_eq!((outcome(&run).as_str(), run.stderr.matches("no more steps will be downloaded").count()), ("made", 1));
    assert!(relay.seen("put /magma/ci/steps/").last().unwrap().contains("x-amz-acl: public-read"));
    assert!(s3.steps().is_empty() && s3.keys().len() == 3);
}
