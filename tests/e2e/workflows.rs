//! The job matrix, the workflows by actionlint, and their scripts by running them.

use std::collections::BTreeMap;

use magma_build_tests::s3::S3Server;
use magma_build_tests::server::{Answer, serve};
use magma_build_tests::{Cmd, Platform, Sandbox, tools};
use serde_json::{Value, json};

use crate::images::Images;

/// A script of .github/, with the variables that GitHub gives a step.
pub fn step(sandbox: &Sandbox, script: &str) -> Cmd {
    sandbox
        .shell(r#": > output; : > summary; PATH=$programs:$PATH exec "$0" "$@""#)
        .arg(tools::repository().join(".github").join(script))
        .env("programs", tools::magma_build().parent().unwrap())
        .env("GITHUB_OUTPUT", sandbox.path("output"))
        .env("GITHUB_STEP_SUMMARY", sandbox.path("summary"))
        .env("CONFIG", "magma-build.toml")
}

pub fn outputs(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let pair = |line: &str| line.split_once('=').map(|(name, value)| (name.into(), value.into())).unwrap();
    sandbox.read("output").lines().map(pair).collect()
}

const TWO_TARGETS: &str = "
[targets.green]
toolkit = 12.9
arch = '8.0;9.0'
container = 'localhost/builder:cuda{toolkit}'
[targets.red]
toolkit = 6.4
arch = 'gfx942'
container = 'localhost/builder:rocm{toolkit}'
";

#[test]
fn the_matrix_has_a_job_a_target_and_a_toolkit_bump_is_one_line() {
    let sandbox = Sandbox::empty();
    sandbox.write("magma-build.toml", TWO_TARGETS.replace("12.9", "13.0"));
    let run = sandbox.magma_build("plan --github-matrix").env("PATH", "").env("DESIRED_CUDA", "12.6").ok();
    assert_eq!(run.stdout.lines().count(), 1);
    let green = json!({
        "target": "green", "package": "magma-cuda130-2.9.0-1.tar.bz2", "backend": "cuda", "toolkit_version": "13.0",
        "magma_version": "2.9.0", "archs": "sm_80,sm_90", "container": "localhost/builder:cuda13.0",
        "platform": "linux-64",
    });
    assert_eq!((&run.json()["include"][0], &run.json()["include"][1]["backend"]), (&green, &json!("hip")));

    sandbox.write("mixed.toml", "[targets.both]\narch = 'sm_90 gfx942'");
    sandbox.magma_build("plan --github-matrix --config mixed.toml").fails(2, &["one back end"]);

    // The workflows name no toolkit's version, so the configuration is the only place.
    let example = tools::repository().join("examples/pytorch/magma-build.toml");
    let jobs = sandbox.magma_build("plan --github-matrix --config").arg(example).ok().json()["include"].take();
    for job in jobs.as_array().unwrap() {
        let grep = sandbox.command("grep").arg("-rwF").arg(job["toolkit_version"].as_str().unwrap());
        grep.arg(tools::repository().join(".github")).fails(1, &[]);
    }
}

#[test]
fn actionlint_passes_the_workflows_and_knows_the_action() {
    let sandbox = Sandbox::empty();
    // The workflow that others call has this repository checked out in a folder.
    sandbox.shell(r#"git init -q; cp -r "$0/.github" .; ln -s . .magma-build"#).arg(tools::repository()).ok();
    sandbox.command("actionlint").ok();
    // An expression in a script's text would let a value become code.
    let in_scripts = r#"/^ *(- )?run:/ { depth = match($0, /run:/); print; next }
        depth && match($0, /[^ ]/) > depth { print; next } { depth = 0 }"#;
    let scripts =
        sandbox.shell(r#"awk "$0" .github/workflows/*.yml .github/actions/*/action.yml"#).arg(in_scripts).ok();
    assert!(scripts.stdout.contains(" push ") && !scripts.stdout.contains("${{"), "{}", scripts.stdout);

    sandbox.shell("sed -i 's/^  remote:/  bucket:/' .github/actions/magma-build/action.yml").ok();
    assert!(sandbox.command("actionlint").fails(1, &[]).stdout.contains(r#"input "remote" is not defined"#));
}

#[test]
fn the_plan_steps_choose_runners_and_the_nightly_target() {
    let sandbox = Sandbox::empty();
    sandbox.write("magma-build.toml", TWO_TARGETS);
    let plan = |runners: &str| step(&sandbox, "scripts/plan.sh").env("GPU_RUNNERS", runners);
    plan("").ok();
    assert_eq!(outputs(&sandbox)["smoke"], "[]");
    assert_eq!(outputs(&sandbox)["matrix"], sandbox.magma_build("plan --github-matrix").ok().stdout.trim());
    plan(r#"{"hip": "<mi300>"}"#).ok();
    let smoke: Vec<Value> = serde_json::from_str(&outputs(&sandbox)["smoke"]).unwrap();
    assert_eq!((smoke.len(), &smoke[0]["target"], &smoke[0]["runner"]), (1, &json!("red"), &json!("<mi300>")));
    assert!(sandbox.read("summary").contains("<td>gfx942</td><td>&lt;mi300&gt;</td>"), "{}", sandbox.read("summary"));
    plan("").env("PUBLISH", "true").fails(2, &["set the input remote"]);
    plan(r#"{"gren": "h100"}"#).fails(5, &["gren"]);

    for (count, jobs) in [("", 0), ("1", 0), (" 3 ", 6), ("128", 256)] {
        plan("").env("SHARDS", count).ok();
        assert_eq!(serde_json::from_str::<Vec<Value>>(&outputs(&sandbox)["shards"]).unwrap().len(), jobs, "{count}");
    }
    assert!(outputs(&sandbox)["shards"].contains(r#""shard":128,"shards":128"#));
    for count in ["0", "129", "2.5", "$(touch run)"] {
        plan("").env("SHARDS", count).fails(5, &["from 1 to 128"]);
    }

    let choose = |toolkit: &str| step(&sandbox, "scripts/nightly-target.sh").env("TOOLKIT", toolkit);
    choose("").ok();
    assert_eq!(sandbox.read("output"), "target=green\nbase=localhost/builder:cuda12.9\n");
    choose("6.4").ok();
    assert_eq!(outputs(&sandbox)["target"], "red");
    choose("$(touch run)\ntarget=x").fails(5, &["there are 12.9, 6.4"]);
    assert!(outputs(&sandbox).is_empty() && !sandbox.path("run").exists());
}

#[test]
fn the_actions_build_step_publishes_takes_and_reports() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    sandbox.write("magma-build.toml", "[targets.tiny]\ntoolkit = 13.0\narch = 'sm_90'\nroutines = 'dlacpy'");
    let build = |target: &str, remote: &str, publish: &str| {
        let step = step(&sandbox, "actions/magma-build/build.sh");
        s3.environment(step).env("TARGET", target).env("REMOTE", remote).env("PUBLISH", publish)
    };
    build("tiny", "s3://magma", "false").ok();
    assert_eq!(s3.keys(), [""; 0]);
    let shard = |publish| build("tiny", "s3://magma", publish).env("SHARD", "1").env("SHARDS", "2");
    shard("false").fails(2, &["would be lost"]);
    shard("true").ok();
    assert!(sandbox.read("summary").contains("tiny: shard 1 of 2"), "{}", sandbox.read("summary"));
    assert!(s3.keys().is_empty() && !s3.steps().is_empty());
    build("tiny", "s3://magma", "true").ok();
    std::fs::remove_dir_all(sandbox.path("dist")).unwrap();
    build("tiny", "s3://magma", "false").ok();
    assert_eq!(outputs(&sandbox)["outcome"], "downloaded");
    let summary = sandbox.read("summary");
    assert!(summary.contains(&sandbox.sha256(&outputs(&sandbox)["package"])) && summary.contains("sm_90"), "{summary}");

    build("tiny", "s3://no-bucket/<b>", "false").fails(1, &["NoSuchBucket"]);
    assert!(sandbox.read("summary").contains("s3://no-bucket/&lt;b&gt;/"), "{}", sandbox.read("summary"));
    build("--help; <b>", "", "false").fails(2, &["there is no target `--help; <b>`"]);
    assert_eq!(sandbox.read("summary"), "<h3>--help; &lt;b&gt; failed</h3>\n");
}

#[test]
fn a_build_that_runs_out_of_time_ends_its_step_so_that_the_cache_is_saved() {
    let sandbox = Sandbox::cold();
    sandbox.write("magma-build.toml", "[targets.all]\ntoolkit = 13.0\narch = 'sm_90'");
    let build = step(&sandbox, "actions/magma-build/build.sh").env("TARGET", "all").env("TIMEOUT_MINUTES", "0.02");
    build.fails(124, &["stopped after 0.02 minutes"]);
    assert!(sandbox.read("summary").contains("all failed"));
    // GitHub ends an action whose own step has timed out, with the saving still to do.
    sandbox
        .command("grep")
        .words("-rE")
        .arg("^ {4,8}timeout-minutes")
        .arg(tools::repository().join(".github"))
        .fails(1, &[]);
}

#[test]
fn the_publish_jobs_steps_find_the_evidence_and_upload_a_tarball_or_a_wheel() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    for format in ["zst", "whl"] {
        let package = sandbox.build(&format!("{} --format {format} --out {format}", Platform::Cuda.tiny()));
        let job =
            |script| step(&sandbox, script).env("DIST", package.parent().unwrap()).env("RUNNER_TEMP", sandbox.path(""));
        let statement = format!("{}.intoto.json", package.display());
        job("scripts/evidence.sh").ok();
        assert_eq!(outputs(&sandbox)["subjects"], format!("{},{statement}", package.display()));
        assert!(sandbox.read(&outputs(&sandbox)["sbom"]).contains("CycloneDX") && outputs(&sandbox)["built"] == "true");

        s3.environment(job("scripts/publish.sh")).env("REMOTE", "s3://magma").ok();
        assert!(s3.keys().iter().any(|key| package.ends_with(key)) && sandbox.read("summary").contains("uploaded"));

        sandbox.write(&statement, sandbox.read(&statement).replace(&sandbox.sha256(&package), &"0".repeat(64)));
        job("scripts/evidence.sh").fails(1, &["is about other bytes"]);
        std::fs::remove_file(sandbox.path(&statement)).unwrap();
        job("scripts/evidence.sh").ok();
        assert_eq!(outputs(&sandbox)["built"], "false");
    }
}

#[test]
fn the_action_takes_a_released_program_only_if_it_is_sound_and_of_this_source() {
    let sandbox = Sandbox::empty();
    let source = step(&sandbox, "actions/magma-build/install.sh").arg("source").ok().stdout;
    let (program, name) =
        (std::fs::read(tools::magma_build()).unwrap(), format!("magma-build-{}", std::env::consts::ARCH));
    let checksum = format!("{}  {name}\n", sandbox.sha256(tools::magma_build()));
    let release = format!("/magma/releases/download/v{}/{name}", env!("CARGO_PKG_VERSION"));
    let server = serve(move |path| match path.split_once(&release) {
        Some(("/stale", ".source")) => Answer::File(b"0\n".to_vec()),
        Some(("/damaged", "")) => Answer::File(program[..100].to_vec()),
        None | Some(("/none", _)) => Answer::NotFound,
        Some((_, ".source")) => Answer::File(source.clone().into()),
        Some((_, ".sha256")) => Answer::File(checksum.clone().into()),
        Some(_) => Answer::File(program.clone()),
    });
    let install = |owner: &str| {
        let step = step(&sandbox, "actions/magma-build/install.sh").env("PATH", "/usr/bin:/bin");
        let step = step.env("RUNNER_TEMP", sandbox.path(owner)).env("GITHUB_PATH", sandbox.path("path"));
        step.env("GITHUB_SERVER_URL", &server).env("REPOSITORY", format!("{owner}/magma"))
    };
    for owner in ["stale", "damaged", "none"] {
        install(owner).fails(127, &["the program is compiled", "cargo: command not found"]);
    }
    install("team").ok();
    sandbox.command(format!("{}/magma-build", sandbox.read("path").trim())).arg("--version").ok();
}

#[test]
#[ignore = "long: compiles the program's release build"]
fn the_released_program_needs_only_an_old_glibc() {
    let sandbox = Sandbox::empty();
    step(&sandbox, "scripts/program.sh").env("CPU", "x86_64").env("OUT", "out").ok();
    let script = r#"cd out; sha256sum --check *.sha256; ls *manylinux_2_17_x86_64*.whl *.source; ./magma-build-x86_64 --version
        readelf -V magma-build-x86_64 | grep -o 'GLIBC_2[.0-9]*' | sort -V | tail -1"#;
    assert!(sandbox.shell(script).ok().stdout.ends_with("\nGLIBC_2.17\n"));
}

#[test]
fn podman_gets_the_nightly_images_two_tags() {
    let sandbox = Sandbox::shared();
    let images = Images::on_cuda_base(&sandbox);
    let today = || sandbox.command("date").words("-u +%Y%m%d-0123abc").ok().stdout.trim().to_owned();
    let (package, before) = (sandbox.build(&Platform::Cuda.tiny()), today());
    images
        .environment(step(&sandbox, "scripts/nightly-image.sh"))
        .env("PACKAGE", package)
        .env("BASE", format!("{}:base", images.name))
        .env("IMAGE", &images.name)
        .env("GITHUB_SHA", "0123abcdef")
        .env("GITHUB_SERVER_URL", "https://forge.example")
        .env("GITHUB_REPOSITORY", "team/magma")
        .ok();
    let tags = images.tags();
    assert!([before, today()].iter().any(|dated| tags == [dated, "base", "latest"]), "{tags:?}");
    assert_eq!(outputs(&sandbox)["dated"], format!("{}:{}", images.name, tags[0]));
    assert_eq!(
        images.config("latest")["Labels"]["org.opencontainers.image.source"],
        "https://forge.example/team/magma"
    );
}
