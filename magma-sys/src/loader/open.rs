//! From a prefix, a package or the system's folders to an open library.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::os::unix::{self, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};

use super::find::abi::Abi;
use super::find::dependencies::Dependencies;
use super::find::prefix::{Installation, check_platform, library_folders, unpack};
use super::find::toolkit;
use super::{Library, Result, variable};

/// Distributions put `libmagma.so` in their development package, so a machine may have only the versioned name.
const NAMES: [&str; 2] = ["libmagma.so", "libmagma.so.2"];

unsafe extern "C" {
    /// `info` is a `Dl_info`, which starts with the file's name.
    fn dladdr(address: *const c_void, info: &mut [*const c_char; 4]) -> c_int;
}

pub fn system() -> Result<Library> {
    let mut complaints = Vec::new();
    for name in NAMES {
        match dlopen(name.as_ref(), RTLD_NOW) {
            Ok(handle) => {
                let file = file_of(&handle);
                return Ok(Library::new(handle, file.as_deref()));
            }
            Err(complaint) => complaints.push(complaint),
        }
    }
    Err(format!(
        "MAGMA was not found. Tried:\n  - MAGMA_DIR and MAGMA_HOME: not set\n  - {}\n\
         Set MAGMA_DIR to a MAGMA prefix, or to a tarball from `magma-build build --shared`.",
        complaints.join("\n  - ")
    ))
}

fn file_of(library: &unix::Library) -> Option<PathBuf> {
    let mut info = [std::ptr::null(); 4];
    // SAFETY: any symbol can be taken for an address. On success, the name lasts as long as the library.
    let file = unsafe {
        let address = *library.get::<*const c_void>("magma_version").ok()?;
        (dladdr(address, &mut info) != 0).then(|| CStr::from_ptr(info[0]))?
    };
    Some(OsStr::from_bytes(file.to_bytes()).into())
}

pub fn named(path: &Path) -> Result<Library> {
    let hint = "give a MAGMA prefix, or a tarball from `magma-build build --shared`";
    let path = path.canonicalize().map_err(|error| format!("{error}; {hint}"))?;
    if path.is_dir() {
        return in_prefix(&path);
    }
    let scratch = scratch_folder()?;
    unpack(&path, scratch.path())?;
    in_prefix(scratch.path())
}

fn in_prefix(root: &Path) -> Result<Library> {
    let mut files = library_folders(root).into_iter().flat_map(|folder| NAMES.map(|name| folder.join(name)));
    let shared = files.find(|file| file.is_file());
    let described = Installation::in_prefix(root, |_| Ok(shared.is_none())).and_then(|magma| {
        let abi = Abi::of(&magma)?;
        Ok((Dependencies::of(&magma, &abi, &toolkit::find(&magma, &abi))?, magma.lib.join("libmagma.a")))
    });
    let (handle, file) = match (shared, described) {
        (Some(file), described) => {
            check_platform(&file)?;
            // A prefix that is only for running programs has no headers to describe it.
            let folders = described.map_or_else(|_| library_folders(root).into(), |(needs, _)| needs.folders);
            (with_dependencies(&file, &folders, &[])?, file)
        }
        (None, Ok((needs, archive))) if archive.is_file() => {
            check_platform(&archive)?;
            let scratch = scratch_folder()?;
            let file = scratch.path().join(NAMES[0]);
            link(&archive, &needs, &file)?;
            (with_dependencies(&file, &needs.folders, &[])?, archive)
        }
        (None, Ok(_)) => return Err("there is no libmagma.so or libmagma.a in it; build one with magma-build".into()),
        (None, Err(error)) => return Err(error),
    };
    Ok(Library::new(handle, Some(&file)))
}

/// magma-build makes static CUDA packages by default, and they are position-independent.
fn link(archive: &Path, needs: &Dependencies, file: &Path) -> Result<()> {
    let compiler = variable("CXX").unwrap_or("c++".into());
    let mut command = Command::new(&compiler);
    command.args(["-shared", "-o"]).arg(file).arg("-Wl,--whole-archive").arg(archive).arg("-Wl,--no-whole-archive");
    command.args(needs.folders.iter().flat_map(|folder| ["-L".as_ref(), folder.as_os_str()]));
    let complaint = match command.args(needs.libraries.iter().map(|name| format!("-l{name}"))).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!("this MAGMA is static, and {compiler} cannot link it ({complaint}); use one built with --shared"))
}

/// Opens `file`, and any of its dependencies that only `folders` hold.
///
/// The system's search path is fixed once a program has started, but the loader accepts a dependency that is already
/// loaded. So the dependencies that it cannot find are loaded first. `waiting` lists the libraries that led to this one.
fn with_dependencies(file: &Path, folders: &[PathBuf], waiting: &[&Path]) -> Result<ManuallyDrop<unix::Library>> {
    // MKL's libraries call each other without declaring it, so a dependency is bound only when it is called.
    let mode = if waiting.is_empty() { RTLD_NOW } else { RTLD_LAZY };
    if let Ok(handle) = dlopen(file, mode) {
        return Ok(handle);
    }
    let (needs, waiting) = (magma_info::linkage::needs(file).unwrap_or_default(), [waiting, &[file]].concat());
    for name in &needs.libraries {
        let within = |folders: &[PathBuf]| folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        let needed = match within(&needs.folders) {
            Some(by_rpath) => by_rpath,
            None => match dlopen(name.as_ref(), RTLD_LAZY) {
                Ok(_) => continue,
                Err(complaint) => within(folders).ok_or_else(|| {
                    format!(
                        "{complaint}; set CUDA_HOME or ROCM_PATH to the toolkit that this MAGMA was built with, or add \
                         that library's folder to LD_LIBRARY_PATH"
                    )
                })?,
            },
        };
        if !waiting.contains(&needed.as_path()) {
            with_dependencies(&needed, folders, &waiting)?;
        }
    }
    dlopen(file, mode).map_err(|complaint| format!("{complaint}; check the package with `magma-build smoke`"))
}

fn dlopen(file: &Path, mode: c_int) -> Result<ManuallyDrop<unix::Library>> {
    // SAFETY: whoever starts the program vouches for its libraries, as with LD_LIBRARY_PATH.
    let opened = unsafe { unix::Library::open(Some(file), mode | RTLD_LOCAL) };
    opened
        .map(ManuallyDrop::new)
        .map_err(|error| std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
}

/// A library that was loaded from this folder stays mapped after the folder is deleted.
fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::TempDir::with_prefix("magma-sys-")
        .map_err(|error| format!("cannot make a temporary folder ({error}); set TMPDIR, or install a --shared MAGMA"))
}
