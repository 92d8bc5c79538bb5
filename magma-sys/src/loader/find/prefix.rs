//! The folders and files of an installed MAGMA.

use std::path::{Path, PathBuf};
use std::process::Command;

use magma_info::{checksum, linkage, platform};

use super::flags::Flags;
use super::{Result, target_cpu};

pub struct Installation {
    pub root: PathBuf,
    pub include: PathBuf,
    pub lib: PathBuf,
    pub is_static: bool,
    pub flags: Flags,
}

impl Installation {
    /// `is_static` chooses between the libraries in the folder that it is given.
    pub fn in_prefix(root: &Path, is_static: impl FnOnce(&Path) -> Result<bool>) -> Result<Self> {
        let include = root.join("include");
        if !include.join("magma_v2.h").is_file() {
            return Err(
                "there is no include/magma_v2.h in it; give the folder that holds MAGMA's include/ and lib/".into()
            );
        }
        let has_magma = |folder: &PathBuf| ["libmagma.so", "libmagma.a"].iter().any(|name| folder.join(name).is_file());
        let lib = library_folders(root).into_iter().find(has_magma).unwrap_or_else(|| root.join("lib"));
        let is_static = is_static(&lib)?;
        let flags = Flags::from_file(&lib.join("pkgconfig/magma.pc"), is_static);
        Ok(Self { root: root.to_owned(), include, lib, is_static, flags })
    }

    /// The library that is used.
    pub fn library(&self) -> PathBuf {
        self.lib.join(if self.is_static { "libmagma.a" } else { "libmagma.so" })
    }
}

/// The `.sha256` file that magma-build writes beside a package.
pub fn checksum_file(package: &Path) -> PathBuf {
    let mut path = package.as_os_str().to_owned();
    path.push(".sha256");
    path.into()
}

fn check_checksum(package: &Path) -> Result<()> {
    let file = checksum_file(package);
    if !file.exists() {
        return Ok(());
    }
    let text = std::fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?;
    let expected = checksum::find_in(&text, &package.file_name().unwrap_or_default().to_string_lossy());
    let found = std::fs::File::open(package).and_then(checksum::sha256).map_err(|error| error.to_string())?;
    if expected == Some(found) {
        return Ok(());
    }
    Err(format!("it does not have the SHA-256 that {} gives; get both files again from their origin", file.display()))
}

pub fn unpack(package: &Path, folder: &Path) -> Result<()> {
    check_checksum(package)?;
    // magma-build unpacks with crates. Here they would make every dependent compile three decompressors, one of them in C.
    let tar = Command::new("tar").args(["--no-same-owner", "-xf"]).arg(package).arg("-C").arg(folder).output();
    let tar = tar.map_err(|error| format!("cannot run tar ({error}); install it, or give an unpacked package"))?;
    if !tar.status.success() {
        let complaint = String::from_utf8_lossy(&tar.stderr);
        return Err(format!(
            "tar cannot unpack it: {}\nCheck it with `magma-build verify`, and that bzip2, gzip or zstd is installed.",
            complaint.trim().lines().next().unwrap_or_default()
        ));
    }
    Ok(())
}

/// The folders in which a prefix may keep its libraries.
pub fn library_folders(prefix: &Path) -> [PathBuf; 3] {
    let multiarch = format!("lib/{}-linux-gnu", target_cpu());
    ["lib", "lib64", &multiarch].map(|name| prefix.join(name))
}

/// The name of the platform that the program is for, or of its processor if magma-build makes no packages for it.
pub fn target_platform() -> String {
    let cpu = target_cpu();
    platform::find(|platform| platform.cpu == cpu).map_or(cpu, |platform| platform.name.to_owned())
}

/// Refuses a library for another processor. The linker would only say that it skips an incompatible file, and the loader
/// that there is no such file.
pub fn check_platform(library: &Path) -> Result<()> {
    let target = target_platform();
    match linkage::platform_of(library).map(|platform| platform.name) {
        Some(platform) if platform != target => Err(format!(
            "this MAGMA is for {platform}, and the program is for {target}; use one built with --platform {target}"
        )),
        _ => Ok(()),
    }
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}
