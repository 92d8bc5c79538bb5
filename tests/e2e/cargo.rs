//! `cargo build` in magma-build/.

use std::path::{Path, PathBuf};

use magma_build_tests::{Sandbox, tools};

use crate::sys::Cargo;

/// Copies the checkout to `copy`, which keeps the checkout clean, and gives this run's target folder.
pub fn copy_checkout(sandbox: &Sandbox) -> PathBuf {
    let copy = r#"mkdir copy; git -C "$repository" ls-files -z | (cd "$repository"; xargs -0 cp -P --parents -t "$OLDPWD/copy")
        # It is compiled again for each copy, and runs in none.
        sed -i '/^magma-smoke = { opt-level/d' copy/Cargo.toml"#;
    sandbox.shell(copy).env("repository", tools::repository()).ok();
    tools::target_folder().parent().unwrap().to_owned()
}

/// Starts a target folder with this run's compiled dependencies, which saves compiling them again.
pub fn seed_target(sandbox: &Sandbox, folder: &Path) {
    let seed = r#"[ ! -d "$folder/debug" ] || exit 0
        for part in .fingerprint build deps; do
            mkdir -p "$folder/debug/$part"
            find "$target/$part" -mindepth 1 -maxdepth 1 ! -name '*magma*' ! -name 'e2e*' -exec cp -at "$folder/debug/$part" {} +
        done"#;
    let _turn = Cargo::take_turn(sandbox);
    sandbox.shell(seed).env("target", tools::target_folder()).env("folder", folder).ok();
}

#[test]
fn cargo_build_makes_the_packages_in_that_folder_only_and_once() {
    let sandbox = Sandbox::shared();
    let target = copy_checkout(&sandbox);
    for folder in ["outer", "outer/packager"] {
        seed_target(&sandbox, &target.join(folder));
    }
    let cargo = |folder: &str, command: &str| {
        let run = sandbox.shell(&format!("cd {folder}; setsid -w cargo {command} --offline --verbose"));
        let run = run.env("CARGO_INCREMENTAL", "1");
        run.env("CARGO_TARGET_DIR", target.join("outer")).env("DESIRED_CUDA", "13.0").ok().stderr
    };
    let package = sandbox.path("copy/magma-build/dist/linux-64/magma-cuda130-gemm-2.9.0-1.tar.bz2");
    cargo("copy", "build");
    assert!(!package.exists());

    // The inner Cargo compiles the same files again.
    let share = r#"rm -rf "$0"/packager/debug/incremental; cp -a "$0"/debug/incremental "$0"/packager/debug"#;
    sandbox.shell(share).arg(target.join("outer")).ok();
    assert!(cargo("copy/magma-build", "build").contains(&format!("MAGMA is in {}", package.display())));
    sandbox.magma_build("verify").arg(&package).ok();
    let again = cargo("copy/magma-build", "build");
    assert!(again.contains("Fresh magma-build") && !again.contains("Running"), "{again}");

    std::fs::remove_file(&package).unwrap();
    cargo("copy/magma-build", "run --bin magma-build --offline -- generate man >/dev/null #");
    assert!(!package.exists());
    cargo("copy/magma-build", "build");
    assert!(package.exists());
}
