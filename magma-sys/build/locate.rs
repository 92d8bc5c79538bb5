//! Finding a MAGMA that is already built.

use std::path::{Path, PathBuf};

use crate::find::flags::Flags;
use crate::find::prefix::{Installation, checksum_file, unpack};
use crate::{Result, fresh_folder, switch, variable};

const REMEDIES: &str = "\
Do one of these:
  - set MAGMA_DIR to a MAGMA prefix, or to a tarball from `magma-build build`
  - add the folder that holds magma.pc to PKG_CONFIG_PATH
  - turn on magma-sys's feature `vendored`, set MAGMA_ARCH and MAGMA_ROUTINES, and leave MAGMA_NO_VENDOR unset";

pub fn find() -> Result<Installation> {
    for name in ["MAGMA_DIR", "MAGMA_HOME"] {
        if let Some(value) = variable(name) {
            return named(Path::new(&value)).map_err(|error| format!("{name}={value}: {error}"));
        }
    }
    let config = |is_static| pkg_config::Config::new().cargo_metadata(false).statik(is_static).probe("magma");
    let not_found = |error: pkg_config::Error| {
        let tried = "MAGMA was not found. Tried:\n  - MAGMA_DIR: not set\n  - MAGMA_HOME: not set";
        format!("{tried}\n  - pkg-config magma: {}\n{REMEDIES}", summary(&error))
    };
    config(false).map_err(not_found)?;
    let folder = |name| pkg_config::get_variable("magma", name).map(|path| unescaped(&path)).map_err(not_found);
    let (root, include, lib) = (folder("prefix")?, folder("includedir")?, folder("libdir")?);
    let is_static = choose_linkage(&lib).map_err(|error| format!("pkg-config's magma: {error}"))?;
    let flags = flags_of(config(is_static).map_err(not_found)?, folder("toolkit")?);
    Ok(watched(Installation { root, include, lib, is_static, flags }))
}

fn flags_of(found: pkg_config::Library, toolkit: PathBuf) -> Flags {
    let toolkit = Some(toolkit).filter(|path| path.is_absolute());
    let mut flags = Flags {
        defines: found.defines.into_keys().collect(),
        folders: found.link_paths,
        libraries: found.libs,
        toolkit,
    };
    found.link_files.iter().for_each(|file| flags.add_file(file));
    flags
}

/// A path without the backslashes that pkg-config puts before spaces, or the `..` of a relocatable file.
fn unescaped(path: &str) -> PathBuf {
    let path = PathBuf::from(path.replace("\\ ", " "));
    path.canonicalize().unwrap_or(path)
}

fn summary(error: &pkg_config::Error) -> String {
    let first_line = |text: &str| text.lines().find(|line| !line.trim().is_empty()).unwrap_or("failed").to_owned();
    match error {
        pkg_config::Error::Command { cause, .. } => format!("cannot run pkg-config ({cause})"),
        pkg_config::Error::ProbeFailure { output, .. } | pkg_config::Error::Failure { output, .. } => {
            first_line(&String::from_utf8_lossy(&output.stderr))
        }
        other => first_line(&other.to_string()),
    }
}

fn named(path: &Path) -> Result<Installation> {
    if path.is_relative() {
        return Err("the path must be absolute, since Cargo runs this script in magma-sys's own folder".into());
    }
    if path.is_dir() {
        return in_prefix(path).map(watched);
    }
    if !path.exists() {
        return Err("no such file or folder; give a MAGMA prefix, or a tarball from `magma-build build`".into());
    }
    println!("cargo::rerun-if-changed={}", path.display());
    if checksum_file(path).exists() {
        println!("cargo::rerun-if-changed={}", checksum_file(path).display());
    }
    let folder = fresh_folder("package")?;
    unpack(path, &folder)?;
    in_prefix(&folder)
}

/// Makes Cargo run this script and link again when MAGMA is changed in place.
fn watched(magma: Installation) -> Installation {
    let is_magmas = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains("magma"));
    for folder in [&magma.include, &magma.lib, &magma.lib.join("pkgconfig")] {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let (own, others): (Vec<_>, Vec<_>) = entries.partition(is_magmas);
        // Cargo notices a new file only if it watches the whole folder. It then reads that folder on every build, which
        // is too slow for /usr/lib.
        let is_small = others.len() < 20 && folder.is_dir();
        for path in if is_small { vec![folder.clone()] } else { own } {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    magma
}

pub fn in_prefix(root: &Path) -> Result<Installation> {
    Installation::in_prefix(root, choose_linkage)
}

/// Whether to link statically.
fn choose_linkage(lib: &Path) -> Result<bool> {
    let (archive, shared) = (lib.join("libmagma.a").is_file(), lib.join("libmagma.so").is_file());
    let lacks =
        |value, file| format!("MAGMA_STATIC={value}, but there is no {file}; unset it, or use a MAGMA that has one");
    match switch("MAGMA_STATIC")? {
        _ if !archive && !shared => Err(format!("there is no libmagma.so or libmagma.a in {}", lib.display())),
        Some(true) if !archive => Err(lacks(1, "libmagma.a")),
        Some(false) if !shared => Err(lacks(0, "libmagma.so")),
        wish => Ok(wish.unwrap_or(!shared)),
    }
}
