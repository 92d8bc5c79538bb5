//! A modulefile for Lmod.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::support::option_names::{FORCE, MODULEFILE};
use crate::support::text;
use crate::toolchain::Provider;
use crate::{Error, ErrorKind, Manifest, Result};

const TEMPLATE: &str = include_str!("../../../templates/modulefile.lua");

pub(super) fn check_name(file: &Path) -> Result<()> {
    if file.extension().is_some_and(|end| end == "lua") && !file.is_dir() {
        return Ok(());
    }
    Err(Error::usage(format!("Lmod reads {} as Lua only if it is a file whose name ends in .lua", file.display()))
        .with_hint(format!("give {MODULEFILE} a path like MODULES/magma/2.9.0.lua")))
}

/// Refuses to overwrite a file with a line that `install` does not write.
pub(super) fn check_replaceable(file: &Path) -> Result<()> {
    const FILLED_IN: [&str; 3] = ["whatis(\"MAGMA", "local prefix = \"", "append_path(\"LD_LIBRARY_PATH\", \""];
    let is_ours = |line: &str| {
        TEMPLATE.lines().any(|known| known == line) || FILLED_IN.iter().any(|start| line.starts_with(start))
    };
    if file.symlink_metadata().is_err()
        || file.is_file() && std::fs::read_to_string(file).is_ok_and(|text| text.lines().all(is_ours))
    {
        return Ok(());
    }
    let message = format!("{} was written or edited by somebody else, and would be overwritten", file.display());
    Err(Error::new(ErrorKind::Conflict, message)
        .with_hint(format!("give {MODULEFILE} another path, or pass {FORCE} to overwrite it; nothing was installed")))
}

/// `prefix` is absolute. A tarball of another maker's has no manifest.
pub(super) fn text(prefix: &Path, manifest: Option<&Manifest>, toolkit: Option<&Provider>) -> String {
    let path = |path: &Path| literal(path.as_os_str().as_bytes());
    let description = manifest.map_or("MAGMA".into(), |manifest| {
        let (toolkit, archs) = (manifest.backend.toolkit(), text::join(&manifest.archs, " "));
        format!("MAGMA {} for {toolkit} {} ({archs})", manifest.magma_version, manifest.toolkit_version)
    });
    // A toolkit's own module takes precedence, and the system's folders are searched anyway.
    let folders = toolkit.iter().flat_map(|toolkit| &toolkit.folders).filter(|folder| !folder.starts_with("/usr/lib"));
    let toolkit = text::join(folders.map(|folder| format!("append_path(\"LD_LIBRARY_PATH\", {})\n", path(folder))), "");
    let values = [("DESCRIPTION", literal(description.as_bytes())), ("PREFIX", path(prefix)), ("TOOLKIT", toolkit)];
    let values = values.each_ref().map(|(name, value)| (*name, value.as_str()));
    text::fill(TEMPLATE, &values)
}

/// A Lua string.
fn literal(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}
