//! Finding a MAGMA that is already built.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::flags::Flags;
use crate::{Result, fresh_folder, switch, target_cpu, variable};

pub struct Installation {
    pub root: PathBuf,
    pub include: PathBuf,
    pub lib: PathBuf,
    pub is_static: bool,
    pub flags: Flags,
}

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
    let flags = Flags::from_pkg_config(config(is_static).map_err(not_found)?, folder("toolkit")?);
    Ok(watched(Installation { root, include, lib, is_static, flags }))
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
    let folder = fresh_folder("package")?;
    // The system's tar spares every dependent the build of three decompressors.
    let tar = Command::new("tar").args(["--no-same-owner", "-xf"]).arg(path).arg("-C").arg(&folder).output();
    let tar = tar.map_err(|error| format!("cannot run tar ({error}); install it, or give an unpacked package"))?;
    if !tar.status.success() {
        let complaint = String::from_utf8_lossy(&tar.stderr);
        return Err(format!(
            "tar cannot unpack it: {}\nCheck it with `magma-build verify`, and that bzip2, gzip or zstd is installed.",
            complaint.trim().lines().next().unwrap_or_default()
        ));
    }
    in_prefix(&folder)
}

/// Makes Cargo run this script and link again when MAGMA is changed in place.
fn watched(magma: Installation) -> Installation {
    let is_magmas = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains("magma"));
    for folder in [&magma.include, &magma.lib, &magma.lib.join("pkgconfig")] {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let (own, others): (Vec<_>, Vec<_>) = entries.partition(is_magmas);
        // Only a whole folder shows a new file, but Cargo reads all of it on every build, and /usr/lib is large.
        let is_small = others.len() < 20 && folder.is_dir();
        for path in if is_small { vec![folder.clone()] } else { own } {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    magma
}

/// The folders in which a prefix may keep its libraries.
pub fn library_folders(prefix: &Path) -> [PathBuf; 3] {
    let multiarch = format!("lib/{}-linux-gnu", target_cpu());
    ["lib", "lib64", &multiarch].map(|name| prefix.join(name))
}

pub fn in_prefix(root: &Path) -> Result<Installation> {
    let include = root.join("include");
    if !include.join("magma_v2.h").is_file() {
        return Err("there is no include/magma_v2.h in it; give the folder that holds MAGMA's include/ and lib/".into());
    }
    let has_magma = |folder: &PathBuf| ["libmagma.so", "libmagma.a"].iter().any(|name| folder.join(name).is_file());
    let lib = library_folders(root).into_iter().find(has_magma).unwrap_or_else(|| root.join("lib"));
    let is_static = choose_linkage(&lib)?;
    let flags = Flags::from_file(&lib.join("pkgconfig/magma.pc"), is_static);
    Ok(Installation { root: root.to_owned(), include, lib, is_static, flags })
}

/// magma-build's name of each platform, its processor, and that processor's number in ELF.
const PLATFORMS: [(&str, &str, u8); 2] = [("linux-64", "x86_64", 62), ("linux-aarch64", "aarch64", 183)];

/// The platform of a shared library, or of an archive's first object.
pub fn platform_of(library: &Path) -> Option<&'static str> {
    let mut start = Vec::new();
    // An archive starts with its symbols' names.
    std::fs::File::open(library).ok()?.take(1 << 24).read_to_end(&mut start).ok()?;
    let header = start.windows(20).find(|bytes| bytes.starts_with(b"\x7fELF\x02\x01\x01"))?;
    PLATFORMS.iter().find(|(.., machine)| header[18] == *machine).map(|(name, ..)| *name)
}

/// The platform that Cargo builds for, or its processor if MAGMA has no packages for it.
pub fn target_platform() -> String {
    PLATFORMS.iter().find(|(_, cpu, _)| *cpu == target_cpu()).map_or_else(target_cpu, |(name, ..)| (*name).to_owned())
}

/// The linker would only say that it skips an incompatible file.
pub fn check_platform(magma: &Installation) -> Result<()> {
    let (library, target) =
        (magma.lib.join(if magma.is_static { "libmagma.a" } else { "libmagma.so" }), target_platform());
    match platform_of(&library) {
        Some(platform) if platform != target => Err(format!(
            "this MAGMA is for {platform}, and Cargo builds for {target}; use one built with --platform {target}"
        )),
        _ => Ok(()),
    }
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
