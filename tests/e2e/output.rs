//! A result that cannot be written is a failure, and one with any path in it can be.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use magma_build_tests::{Sandbox, tools};

#[test]
fn a_full_standard_output_is_an_error_and_a_closed_pipe_is_not() {
    let sandbox = Sandbox::empty();
    let shell = |script: &str| sandbox.shell(&format!(r#""$program" {script}"#)).env("program", tools::magma_build());
    for command in ["plan --arch sm_90 --toolkit 13.0 --json", "cache info", "generate man", "--help"] {
        shell(&format!("{command} >/dev/full")).fails(1, &["standard output", "No space left"]);
    }
    shell("generate markdown | true").ok();
}

#[test]
fn a_path_that_is_not_utf_8_is_reported() {
    let (sandbox, name) = (Sandbox::empty(), OsStr::from_bytes(b"caf\xe9"));
    std::fs::copy(tools::repository().join("tests/fixtures/format-1.tar.zst"), sandbox.path(name)).unwrap();
    assert_eq!(sandbox.magma_build("verify --json").arg(name).ok().json()["package"], "caf\u{fffd}");
    let install = sandbox.magma_build("install --json").arg(name).arg("--prefix").arg(OsStr::from_bytes(b"\xff"));
    assert_eq!(install.ok().json()["prefix"], "\u{fffd}");
    sandbox.magma_build("plan --arch sm_90 --toolkit 13.0 --out").arg(name).fails(2, &["--out", "not UTF-8"]);
}
