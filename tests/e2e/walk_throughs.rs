//! The manual's walk-throughs, run as they are written.

use magma_build_tests::{Cmd, Sandbox, tools};

use crate::sys::{Cargo, prints};

pub fn blocks(page: &str, heading: &str) -> Vec<String> {
    let text = std::fs::read_to_string(tools::repository().join("docs").join(page)).unwrap();
    let section = text.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

pub fn with_program(sandbox: &Sandbox, script: &str) -> Cmd {
    let command = sandbox.shell(&format!("PATH=$programs:$PATH\n{script}"));
    command.env("programs", tools::magma_build().parent().unwrap()).env("checkout", tools::repository())
}

#[test]
fn a_release_for_pytorch() {
    let sandbox = Sandbox::shared();
    let run = with_program(&sandbox, &blocks("walk-throughs.md", "A release for PyTorch").concat()).ok();
    prints(&run, &["runs on sm_86 sm_90", "\nlibcudart.so.13\n", "architecture sm_80 is only in the first"]);
    prints(&run, &["would upload s3://my-bucket/magma/magma-cuda130-dlacpy-2.9.0-1.tar.bz2"]);
    assert_eq!(run.stdout.matches(" passed: ").count(), 2);
}

#[test]
fn solving_a_system_from_rust() {
    let sandbox = Sandbox::shared();
    let script = blocks("walk-throughs.md", "Solving a system").concat();
    let turn = Cargo::take_turn(&sandbox);
    let run = turn.isolate(with_program(&sandbox, &script)).env("CARGO_TARGET_DIR", sandbox.path("target")).ok();
    prints(&run, &["magma_dgesv_gpu", "x = [1.000, 2.000, 3.000], residual = "]);

    let script = blocks("your-project.md", "Rust").concat() + r#"magma-build inspect --json "$prefix" >package.json"#;
    prints(&turn.isolate(with_program(&sandbox, &script)).ok(), &["x = [1.000, 2.000, 3.000], residual = "]);
    let package: serde_json::Value = serde_json::from_str(&sandbox.read("package.json")).unwrap();
    let routines = package["routines"].to_string();
    assert!(routines.contains("magma_dgetrs_expert_gpu_work") && routines.contains("magma_dgemm"), "{routines}");
    assert!(!["potrf", "magma_zgemm", "batched"].iter().any(|unused| routines.contains(unused)), "{routines}");
}
