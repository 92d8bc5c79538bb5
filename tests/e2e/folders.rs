//! `--format dir`: the package as a prefix.

use magma_build_tests::{CPU, Platform, Sandbox, TINY};

const FOLDER: &str = "dist/linux-64/magma-cuda130-dlacpy-2.9.0-1";

#[test]
fn a_folder_holds_the_tarballs_library_and_every_command_takes_it() {
    let sandbox = Sandbox::shared();
    let [tarball, folder] = ["zst", "dir"].map(|format| sandbox.build(&format!("{CPU} {TINY} --format {format}")));
    let differences = sandbox.magma_build("diff").arg(&tarball).arg(&folder).fails(1, &[]).stdout;
    assert!(
        differences.contains("option format was zst, and is dir") && !differences.contains("file lib/"),
        "{differences}"
    );
    for command in ["verify", "inspect", "smoke --case dlacpy"] {
        sandbox.magma_build(command).arg(&folder).ok();
    }
    sandbox.shell(r#""$0" verify dist/linux-64/*"#).arg(magma_build_tests::tools::magma_build()).ok();
}

#[test]
fn a_folder_is_replaced_whole_and_never_at_the_cost_of_the_users_files() {
    let sandbox = Sandbox::shared();
    let build =
        |flags: &str| sandbox.magma_build("build --json --format dir").words(&Platform::Cuda.tiny()).words(flags);
    let outcome = |flags: &str| build(flags).ok().json()[0]["outcome"].as_str().unwrap().to_owned();
    let library = || sandbox.sha256(format!("{FOLDER}/lib/libmagma.a"));
    assert_eq!([outcome(""), outcome("")], ["made", "up-to-date"]);
    let first = library();

    // The audit refuses this one, after it has been linked.
    sandbox.patch("leak.patch", "control/xerbla.cpp", |text| {
        format!("{text}\nconst char* magma_leak = \"/home/me/mine.cpp\";\n")
    });
    build("--patch leak.patch").fails(1, &["holds the build path"]);
    assert_eq!(library(), first);

    sandbox.patch("note.patch", "control/xerbla.cpp", |text| format!("{text}\nint magma_note = 1;\n"));
    for (file, change) in [("lib/mine.txt", "echo mine >"), ("include/magma_v2.h", "echo // mine >>")] {
        sandbox.shell(&format!("{change}{FOLDER}/{file}")).ok();
        build("--patch note.patch").fails(1, &[file, "would be lost", "--force"]);
        assert!(sandbox.read(format!("{FOLDER}/{file}")).ends_with("mine\n"));
        assert_eq!(outcome("--force"), "made");
    }
    assert_eq!((outcome("--patch note.patch").as_str(), library() == first), ("made", false));
    std::fs::remove_file(sandbox.path(format!("{FOLDER}/lib/libmagma.a"))).unwrap();

    // What a killed build leaves behind goes too.
    sandbox.write("dist/linux-64/.magma-build-partial-killed/lock", "");
    assert_eq!((outcome("").as_str(), library()), ("made", first));
    assert_eq!(sandbox.shell("ls -A dist/linux-64 | wc -l").ok().stdout, "2\n");

    sandbox.write("dist/linux-64/mine/notes.txt", "mine");
    build("--name mine").fails(1, &["dist/linux-64/mine is there already"]);
}
