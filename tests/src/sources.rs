//! Trees of MAGMA's source, made from Debian's archive.

use std::path::PathBuf;

use crate::{Sandbox, tools};

/// Unpacks the release as the folder `name`. `tar_flags` may choose some of its files.
pub fn release(sandbox: &Sandbox, name: &str, tar_flags: &str) -> PathBuf {
    let script = format!(r#"mkdir {name}; tar -xf "$0" -C {name} --strip-components=1 {tar_flags}"#);
    sandbox.shell(&script).arg(tools::source_archive()).ok();
    sandbox.path(name)
}

/// Deletes all that MAGMA's generators made, which leaves what its git repository holds.
pub fn delete_copies(sandbox: &Sandbox, folder: &str) {
    let script = "cd $0; rm -rf *_hip CMake.src.* Makefile.gen.*; grep -rlZ '@generated from' . | xargs -0 rm";
    sandbox.shell(script).arg(folder).ok();
}

/// A tree with only a few of MAGMA's files cannot take these fixes of `dlacpy` and `dlaset`, which change many others too.
pub const TRIMMED: &str = "--without-patch grid-many-columns,grid-last-part,wide-offsets";

/// The flags that leave out every fix, so that the kernels are those of the release's own files.
pub fn without_fixes() -> String {
    let is_needed = |name: &str| ["c-headers", "cuda-13-clock-rate", "rocm-7"].contains(&name);
    let patches = std::fs::read_dir(tools::repository().join("patches")).unwrap();
    let names = patches.map(|entry| entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    names.filter(|name| !is_needed(name)).map(|name| format!(" --without-patch {name}")).collect()
}
