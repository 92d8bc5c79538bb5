//! Packing libraries into an audited package, and reading packages back.

mod archive;
mod audit;
mod checksum;
mod consumer_files;
mod contents;
mod diff;
mod folder;
pub(crate) mod foreign;
mod identity;
mod imports;
mod installed;
mod leaks;
mod linkage;
mod manifest;
mod pack;
pub(crate) mod pkg_config;
mod prefix;
pub(crate) mod provenance;
pub(crate) mod recipe;
pub(crate) mod replace;
mod sbom;
mod spack;
mod stage;
pub(crate) mod wheel;

use std::io::Read;
use std::path::{Path, PathBuf};

#[cfg(feature = "s3")]
pub(crate) use checksum::checksum_line;
use checksum::checksum_path;
pub(crate) use checksum::{commit_with_checksum, read_checksum_file, write_checksum_file};
pub(crate) use contents::Contents;
pub use diff::{Difference, DifferenceKind};
pub use manifest::{FileRecord, Library, Manifest};
pub(crate) use pack::{Packed, final_path, fingerprint, pack};
pub(crate) use prefix::Staging;
pub use recipe::Recipe;

use crate::support::option_names::ARCH;
use crate::support::{digest, tarball, text};
use crate::{Arch, Cancel, Error, Result};

/// A package on disk.
///
/// ```no_run
/// let package = magma_build::Package::open("dist/linux-64/magma-cuda130-2.9.0-1.tar.bz2")?;
/// package.verify()?;
/// package.manifest().check_covers(&magma_build::Arch::parse_list("8.6;9.0")?)?;
/// # Ok::<(), magma_build::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Package {
    path: PathBuf,
    manifest: Manifest,
}

impl Package {
    /// Reads the manifest. Nothing that it says is checked until [`verify`](Self::verify).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.exists() {
            return Err(Error::usage(format!("there is no file {}", path.display())).with_hint("give a package's path"));
        }
        Self::with_manifest(path, &Cancel::new())?.ok_or_else(|| {
            Error::audit(format!("{} has no {}", path.display(), Manifest::PATH))
                .with_hint("it was not made by magma-build")
        })
    }

    /// Gives `None` for an intact tarball that has no manifest.
    pub(crate) fn with_manifest(path: &Path, cancel: &Cancel) -> Result<Option<Self>> {
        refuse_other_kinds(path)?;
        let json = archive::read_file(path, Manifest::PATH, cancel)?;
        let manifest = json.map(|json| Manifest::parse(&json)).transpose().map_err(|error| error.at(path.display()))?;
        Ok(manifest.map(|manifest| Self { path: path.to_owned(), manifest }))
    }

    /// The package's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The package's manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The options, source and patches that it was built from.
    pub fn recipe(&self) -> Result<Recipe> {
        if self.is_installed() {
            return Recipe::read(&self.path);
        }
        recipe::parse(&archive::read_file(&self.path, recipe::PATH, &Cancel::new())?.unwrap_or_default())
    }

    /// The package that `path` is the checksum or the provenance of, by its name.
    pub fn described_by(path: &Path) -> Option<PathBuf> {
        use std::os::unix::ffi::OsStrExt;
        let without = |ending: &&str| path.as_os_str().as_bytes().strip_suffix(ending.as_bytes());
        [checksum::ENDING, provenance::ENDING]
            .iter()
            .find_map(without)
            .map(|bytes| std::ffi::OsStr::from_bytes(bytes).into())
    }

    /// The SHA-256 of the tarball.
    pub fn sha256(&self) -> Result<String> {
        Ok(digest::of_file(&self.path)?)
    }

    /// Audits the package, which takes no toolkit: the `.sha256` file beside it if there is one,
    /// each file's hash, each device object's architectures, and that it holds no build path.
    ///
    /// It is unpacked into the system's temporary folder for this.
    pub fn verify(&self) -> Result<()> {
        self.audited_in(tempfile::tempdir()?.path()).map(drop)
    }

    /// Unpacks it into an empty or new folder, and audits it there as [`verify`](Self::verify)
    /// does. After a failure the folder holds files that must not be used.
    pub fn unpack(&self, folder: impl AsRef<Path>) -> Result<()> {
        if std::fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(
                Error::usage(format!("{} is not empty", folder.as_ref().display())).with_hint("name a new folder")
            );
        }
        refuse_other_kinds(&self.path)?;
        self.check_checksum_file()?;
        self.unpack_and_audit(folder.as_ref(), &[], &Cancel::new())
    }

    /// Fails for a wheel. Outside `site-packages`, a wheel's rpaths would not lead to its dependencies.
    pub(crate) fn refuse_wheel(&self) -> Result<()> {
        if !wheel::is_ours(&self.path) {
            return Ok(());
        }
        Err(Error::usage(format!("{} is a wheel, which finds its libraries in other wheels", self.manifest.name))
            .with_hint("install it with pip, or build a tarball"))
    }

    fn check_checksum_file(&self) -> Result<()> {
        match read_checksum_file(&self.path)? {
            Some(expected) if expected != self.sha256()? => {
                let (package, file) = (self.path.display(), checksum_path(&self.path));
                Err(Error::audit(format!("{package} does not have the SHA-256 that {} gives", file.display()))
                    .with_hint("get both files again from their origin"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn unpack_and_audit(&self, folder: &Path, build_paths: &[String], cancel: &Cancel) -> Result<()> {
        let size = self.manifest.files.values().fold(0, |sum, file| file.size.saturating_add(sum));
        crate::support::resources::require_disk(folder, size.min(tarball::MAX_BYTES), "unpacking the package")?;
        fs_err::create_dir_all(folder)?;
        archive::extract(&self.path, &self.manifest, folder, cancel)?;
        audit::audit(folder, &self.manifest, build_paths, audit::Place::Alone)
            .map_err(|error| error.at(&self.manifest.name))
    }
}

/// Refuses a folder, a conda package or another file that people mistake for our tarballs, and says what it is.
pub(crate) fn refuse_other_kinds(path: &Path) -> Result<()> {
    let mut start = [0; 4];
    let is_zip =
        std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"PK\x03\x04";
    let one_of_them = format!("give one tarball, such as dist/linux-64/NAME.tar.bz2; `install` picks one with {ARCH}");
    let (what, hint) = match path.extension().unwrap_or_default() {
        _ if path.join(Manifest::PATH).is_file() => ("an unpacked package", "give the tarball that it came from"),
        _ if path.is_dir() => ("a folder", &*one_of_them),
        _ if Package::described_by(path).is_some() => ("a file about a package", "give the package itself"),
        _ if !is_zip || wheel::is_ours(path) => return Ok(()),
        end if end == "whl" => ("a wheel that is damaged or not magma-build's", "get the file again from its origin"),
        end if end == "conda" => (
            "a conda package",
            "install it with conda or micromamba; `magma-build build` makes a tarball that needs neither",
        ),
        _ => {
            ("a zip archive, such as a conda package or a workflow's artifact", "unzip it, and give the tarball in it")
        }
    };
    Err(Error::audit(format!("{} is {what}, not a tarball", path.display())).with_hint(hint))
}

impl Manifest {
    /// Fails, naming them, if some of `gpus` can run none of the package's code.
    pub fn check_covers(&self, gpus: &[Arch]) -> Result<()> {
        let missing: Vec<_> = gpus.iter().filter(|gpu| !gpu.is_covered_by(&self.archs)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let (missing, held) = (text::join(missing, ","), text::join(&self.archs, ","));
        let held = if self.backend.is_emulated() { "only the CPU emulator's code".into() } else { held };
        Err(Error::audit(format!("{} has no code that runs on {missing}; it holds {held}", self.name))
            .with_hint(format!("build a package with {missing} in {ARCH}")))
    }
}
