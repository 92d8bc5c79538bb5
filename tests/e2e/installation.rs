//! `cargo install`, from git and from what `cargo package` makes, gives a program that needs no checkout.

use magma_build_tests::{Platform, Sandbox};

use crate::cargo::{copy_checkout, seed_target};
use crate::faults::reference;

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
        cargo install --debug --locked --git "file://$PWD/$name" magma-build --root from-git

        (cd copy; DOCS_RS=1 cargo package --locked "${same[@]}" -p magma-smoke -p magma-build -p magma-sys) 2>&1 | tee packaging.log
        for crate in "$CARGO_TARGET_DIR"/package/magma-*.crate; do tar -xf "$crate"; done
        rm -rf copy "$name" "$CARGO_TARGET_DIR/package"
        same+=(--config "patch.crates-io.magma-smoke.path='$(echo "$PWD"/magma-smoke-*)'")
        cargo install --debug --locked "${same[@]}" --path magma-build-*/ --root from-crate"#;
    sandbox.shell(script).env("CARGO_TARGET_DIR", &target).ok();
    assert!(!sandbox.read("packaging.log").contains("warning"), "{}", sandbox.read("packaging.log"));
    sandbox.shell("for crate in magma-{smoke,build,sys}-*/; do test -s $crate/LICENSE; done; rm -r magma-*/").ok();

    for root in ["from-git", "from-crate"] {
        let build = sandbox.command(sandbox.path(root).join("bin/magma-build")).words(&format!("build --out {root}"));
        assert_eq!(sandbox.sha256(build.words(&Platform::Cuda.tiny()).ok().stdout.trim()), reference());
    }
}
