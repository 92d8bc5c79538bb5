//! `cargo build` in magma-build/, and the generated documents.

use magma_build_tests::{Sandbox, tools};

#[test]
fn cargo_build_makes_the_packages_in_that_folder_only_and_once() {
    let sandbox = Sandbox::shared();
    // A copy keeps the checkout clean. Its two target folders start with this run's compiled
    // dependencies, which saves compiling them twice more.
    let copy = r#"mkdir copy; git -C "$repository" ls-files -z | (cd "$repository"; xargs -0 cp -P --parents -t "$OLDPWD/copy")
        if [ ! -d "$target/outer" ]; then
            for folder in outer outer/packager; do
                mkdir -p "$target/$folder/debug"
                for part in .fingerprint build deps; do
                    mkdir "$target/$folder/debug/$part"
                    find "$target/debug/$part" -mindepth 1 -maxdepth 1 ! -name '*magma*' ! -name 'e2e*' \
                        -exec cp -at "$target/$folder/debug/$part" {} +
                done
            done
        fi"#;
    let target = tools::target_folder().parent().unwrap().to_owned();
    sandbox.shell(copy).env("repository", tools::repository()).env("target", &target).ok();
    let cargo = |folder: &str, command: &str| {
        let run = sandbox.shell(&format!("cd {folder}; setsid -w cargo {command} --offline --verbose"));
        run.env("CARGO_TARGET_DIR", target.join("outer")).env("DESIRED_CUDA", "13.0").ok().stderr
    };
    let package = sandbox.path("copy/magma-build/dist/linux-64/magma-cuda130-gemm-2.9.0-1.tar.bz2");
    cargo("copy", "build");
    assert!(!package.exists());

    assert!(cargo("copy/magma-build", "build").contains(&format!("MAGMA is in {}", package.display())));
    sandbox.magma_build("verify").arg(&package).ok();
    let again = cargo("copy/magma-build", "build");
    assert!(again.contains("Fresh magma-build") && !again.contains("Running"), "{again}");

    std::fs::remove_file(&package).unwrap();
    cargo("copy/magma-build", "run --bin magma-build --offline -- generate man >/dev/null #");
    assert!(!package.exists());
}

#[test]
fn the_command_reference_is_current() {
    let sandbox = Sandbox::empty();
    let generated = sandbox.magma_build("generate markdown").ok().stdout;
    let page = tools::repository().join("docs/commands.md");
    assert!(sandbox.read(page) == generated, "run: cargo run -- generate markdown > docs/commands.md");
}

#[test]
fn completions_and_the_man_page_come_from_the_commands() {
    let sandbox = Sandbox::empty();
    sandbox.write("completions", sandbox.magma_build("generate bash").ok().stdout);
    let complete = ". completions; COMP_WORDS=(magma-build build --spa); COMP_CWORD=2; $(complete -p magma-build | awk '{print $(NF-1)}') magma-build --spa build || true; echo $COMPREPLY";
    assert_eq!(sandbox.command("bash").arg("-c").arg(complete).ok().stdout, "--sparse\n");
    assert!(sandbox.magma_build("generate man").ok().stdout.contains(r"\-\-routines"));
}
