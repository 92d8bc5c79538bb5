//! `cargo install`, from git or from what `cargo package` makes, and pip give a program that needs no checkout.

use magma_build_tests::{Platform, Sandbox, tools};

use crate::cargo::{copy_checkout, seed_target};
use crate::faults::reference;
use crate::sys::prints;
use crate::walk_throughs::blocks;

#[test]
fn the_program_installs_from_git_and_from_its_crate() {
    let sandbox = Sandbox::shared();
    let target = copy_checkout(&sandbox).join("installed");
    seed_target(&sandbox, &target);
    // A crate's manifest has no profiles, so the workspace's are given again to reuse the dependencies.
    let script = r#"git -C copy init -q; git -C copy add -A; git -C copy -c user.name=test -c user.email=test@localhost commit -qm all
        sed -n '/^\[profile/,$p' copy/Cargo.toml >profiles.toml; same=(--config "$PWD/profiles.toml")
        name=$(basename "$PWD"); git clone -q copy "$name"
        trap 'rm -rf "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$name"-*' EXIT
        # Cargo takes a crate from git or from an archive for unchanged, and would install an earlier run's build.
        rm -rf "$CARGO_TARGET_DIR"/debug/.fingerprint/magma-*
        cargo install --debug --locked --git "file://$PWD/$name" magma-build --root from-git

        # Each crate is compiled below, from what was packed.
        (cd copy; cargo package --locked --no-verify "${same[@]}" -p magma-info -p magma-smoke -p magma-build -p magma-sys) 2>&1 | tee packaging.log
        for crate in "$CARGO_TARGET_DIR"/package/magma-*.crate; do tar -xf "$crate"; done
        rm -rf copy "$name" "$CARGO_TARGET_DIR/package"
        same+=(--config "patch.crates-io.magma-info.path='$(echo "$PWD"/magma-info-*)'")
        same+=(--config "patch.crates-io.magma-smoke.path='$(echo "$PWD"/magma-smoke-*)'")
        cargo install --debug --locked "${same[@]}" --path magma-build-*/ --root from-crate 2>&1 | tee install.log
        same+=(--config "patch.crates-io.magma-build.path='$(echo "$PWD"/magma-build-*)'")
        DOCS_RS=1 cargo build "${same[@]}" --manifest-path magma-sys-*/Cargo.toml 2>&1 | tee sys.log"#;
    // Each copy is compiled once, so incremental state would only cost time.
    sandbox.shell(script).env("CARGO_TARGET_DIR", &target).env("CARGO_INCREMENTAL", "0").ok();
    sandbox.shell("! grep -E '^warning: .* generated [0-9]+ warning' install.log sys.log").ok();
    assert!(!sandbox.read("packaging.log").contains("warning"), "{}", sandbox.read("packaging.log"));
    sandbox.shell("for crate in magma-{info,smoke,build,sys}-*/; do test -s $crate/LICENSE; done; rm -r magma-*/").ok();

    for root in ["from-git", "from-crate"] {
        let build = sandbox.command(sandbox.path(root).join("bin/magma-build")).words(&format!("build --out {root}"));
        assert_eq!(sandbox.sha256(build.words(&Platform::Cuda.tiny()).ok().stdout.trim()), reference());
    }
}

#[test]
fn jax_users_install_the_program_and_their_wheel_with_no_rust() {
    let sandbox = Sandbox::shared();
    let target = copy_checkout(&sandbox).join("wheel");
    seed_target(&sandbox, &target);
    let [make, install] = &blocks("jax.md", "Walk-through")[..] else { panic!("two blocks are expected") };
    let shell = |script: &str| sandbox.shell(script).env("checkout", sandbox.path("copy"));
    // The profile whose dependencies are compiled already.
    let make = shell(make).env("CARGO_TARGET_DIR", target).env("CARGO_INCREMENTAL", "0");
    make.env("MATURIN_PEP517_ARGS", "--profile dev").ok();

    let used = r#"! command -v cargo rustc || exit; [[ $(command -v magma-build) = $PWD/venv/* ]]
        python -c 'import ctypes, os, sys; library = ctypes.CDLL(os.environ["JAX_GPU_MAGMA_PATH"])
print(sum(hasattr(library, "magma_" + name) for name in sys.argv[1:]), "functions")' \
            init finalize {s,d,c,z}{geev,geqp3_gpu} get_{s,d,c,z}geqp3_nb
        magma-build generate cmake | cmp - venv/share/magma-build/MagmaBuild.cmake
        mypy --strict --python-executable venv/bin/python "$checkout/examples/python"
        magma-build verify "$(python -c 'import magma_lib; print(magma_lib.prefix())')""#;
    let path = format!("/usr/bin:/bin:{}", tools::installed("bin").display());
    let run = shell(&format!("{install}{used}")).env("PATH", path).ok();
    prints(
        &run,
        &["200 eigenvalues are within", "14 functions", "Success: no issues", "magma-cpu130-jax-2.9.0-1 passed"],
    );
}
