//! The licences of the static libraries that the linker copied into a shared library.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::inputs::Role;
use crate::steps::graph::Graph;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::toolchain::Toolchain;
use crate::{Error, Result};

/// Parts of the compilers and of glibc, whose licences waive their terms for programs that are linked with them.
const RUNTIMES: [&str; 12] = [
    "libgcc",
    "libstdc++",
    "libsupc++",
    "libgomp",
    "libgfortran",
    "libatomic",
    "libclang_rt",
    "libssp",
    "libc_nonshared",
    "libpthread",
    "libdl.",
    "librt.",
];

/// For a copy of OpenBLAS that has left its licence behind.
const OPENBLAS: &str = include_str!("../../licenses/OpenBLAS-COPYRIGHT");

/// The text of each licence, by the archive's file name. `read` is what the linker read.
pub(super) fn of_archives(
    read: &BTreeSet<String>,
    toolchain: &Toolchain,
    graph: &mut Graph,
    folder: &Path,
) -> Result<BTreeMap<String, Vec<u8>>> {
    let name = |path: &'_ String| path.rsplit('/').next().unwrap_or(path).to_owned();
    let is_copied =
        |path: &&String| path.ends_with(".a") && !RUNTIMES.iter().any(|start| name(path).starts_with(start));
    let archives: BTreeMap<_, _> = read.iter().filter(is_copied).map(|path| (name(path), path)).collect();
    // A step, so that it looks where the linker ran, and the licence is among the package's inputs.
    let find = |(number, (name, path)): (usize, (&String, &&String))| {
        let (output, depfile) = (format!("obj/license-{number}"), format!("obj/license-{number}.d"));
        let path = toolchain.lapack.in_its_folder(path).unwrap_or_else(|| (*path).clone());
        let script = Script::of(&words!["sh", "cmake/find-license.sh", path, output, depfile]);
        vec![Step::new(StepKind::Link, Role::Link, name, "licence", script).reporting(&depfile).making(output)]
    };
    let steps: Vec<_> = archives.iter().enumerate().map(find).collect();
    graph.make(&steps)?;
    let license = |(name, step): (String, &Vec<Step>)| match fs_err::read(folder.join(&step[0].outputs[0]))? {
        text if !text.is_empty() => Ok((name, text)),
        _ if name.starts_with("libopenblas") => Ok((name, OPENBLAS.into())),
        _ => Err(Error::audit(format!("{name} is linked into the shared library, and its licence was not found"))
            .with_hint(format!(
                "put the licence in a file called LICENSE beside {name}, or link a shared library instead"
            ))),
    };
    archives.into_keys().zip(&steps).map(license).collect()
}
