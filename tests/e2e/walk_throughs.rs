//! The manual's walk-throughs, run as they are written.

use magma_build_tests::{Cmd, Sandbox, tools};

use crate::cargo::{copy_checkout, seed_target};
use crate::sys::{Cargo, prints};

fn blocks(page: &str, heading: &str) -> Vec<String> {
    let text = std::fs::read_to_string(tools::repository().join("docs").join(page)).unwrap();
    let section = text.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

fn with_program(sandbox: &Sandbox, script: &str) -> Cmd {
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
}

#[test]
fn jax_users_install_the_program_and_their_wheel_with_no_rust() {
    let sandbox = Sandbox::shared();
    let target = copy_checkout(&sandbox).join("wheel");
    seed_target(&sandbox, &target);
    let [make, install] = &blocks("jax.md", "Walk-through")[..] else { panic!("two blocks are expected") };
    let shell = |script: &str| sandbox.shell(script).env("checkout", sandbox.path("copy"));
    // The profile whose dependencies are compiled already.
    shell(make).env("CARGO_TARGET_DIR", target).env("MATURIN_PEP517_ARGS", "--profile dev").ok();

    let used = r#"! command -v cargo rustc || exit; [[ $(command -v magma-build) = $PWD/venv/* ]]
        python -c 'import ctypes, os, sys; library = ctypes.CDLL(os.environ["JAX_GPU_MAGMA_PATH"])
print(sum(hasattr(library, "magma_" + name) for name in sys.argv[1:]), "functions")' \
            init finalize {s,d,c,z}{geev,geqp3_gpu} get_{s,d,c,z}geqp3_nb
        mypy --strict --python-executable venv/bin/python "$checkout/examples/python"
        magma-build verify "$(python -c 'import magma_lib; print(magma_lib.prefix())')""#;
    let path = format!("/usr/bin:/bin:{}", tools::installed("bin").display());
    let run = shell(&format!("{install}{used}")).env("PATH", path).ok();
    prints(
        &run,
        &["200 eigenvalues are within", "14 functions", "Success: no issues", "magma-cpu130-jax-2.9.0-1 passed"],
    );
}
