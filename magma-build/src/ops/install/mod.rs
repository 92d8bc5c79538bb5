//! Installing a package from a path or a URL.

mod choose;
mod machine;
mod modulefile;
mod upgrade;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::package::{self, Staging, foreign};
use crate::publish::download;
use crate::support::option_names::{ARCH, SHA256};
use crate::support::{digest, files, http};
use crate::{Arch, Builder, Error, Manifest, Package, Result};

/// What [`Builder::install`] is to install, and where.
///
/// ```no_run
/// use magma_build::{Builder, Install};
///
/// Builder::new()?.install(&Install::new("dist/linux-64/magma-cuda130-2.9.0-1.tar.bz2", "/opt/magma"))?;
/// # Ok::<(), magma_build::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Install {
    package: PathBuf,
    prefix: PathBuf,
    arch: Option<String>,
    sha256: Option<String>,
    instance_role: bool,
    modulefile: Option<PathBuf>,
    force: bool,
}

impl Install {
    /// `package` is a path, or an `https://`, `http://` or, with the feature `s3`, `s3://` URL.
    pub fn new(package: impl AsRef<Path>, prefix: impl AsRef<Path>) -> Self {
        let (package, prefix) = (package.as_ref().to_owned(), prefix.as_ref().to_owned());
        Self { package, prefix, arch: None, sha256: None, instance_role: false, modulefile: None, force: false }
    }

    /// The GPUs that the package must run on, as [`Options::arch`](crate::Options::arch) takes them.
    ///
    /// The package may then be given as a folder or as `s3://BUCKET/PREFIX`, and the one that fits best is installed.
    pub fn arch(self, list: &str) -> Self {
        Self { arch: Some(list.to_owned()), ..self }
    }

    /// The checksum that the tarball must have, instead of the one in the `.sha256` file beside it.
    pub fn sha256(self, hex: &str) -> Self {
        Self { sha256: Some(hex.to_owned()), ..self }
    }

    /// Whether to ask EC2's metadata service for credentials where the environment has none.
    pub fn instance_role(self, instance_role: bool) -> Self {
        Self { instance_role, ..self }
    }

    /// Writes a modulefile for Lmod too. Its name must end in `.lua`.
    pub fn modulefile(self, file: impl AsRef<Path>) -> Self {
        Self { modulefile: Some(file.as_ref().to_owned()), ..self }
    }

    /// Whether to go on where [`Builder::install`] would refuse in order to protect the prefix. Files that are in the
    /// way are then overwritten, another MAGMA's libraries are deleted, and this machine's glibc may be too old.
    /// The checksum and the audit are never skipped.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    fn url(&self) -> Option<&str> {
        self.package.to_str().filter(|text| text.contains("://") && !self.package.exists())
    }

    fn public_name(&self) -> String {
        self.url().map_or_else(|| self.package.display().to_string(), http::public_url)
    }
}

// This is not derived, because the URL may hold a secret.
impl std::fmt::Debug for Install {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let package = self.public_name();
        f.debug_struct("Install").field("package", &package).field("prefix", &self.prefix).finish_non_exhaustive()
    }
}

/// A finished install. The fields are the keys of `install --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Installed {
    /// The tarball's path, or its URL without secrets.
    pub package: String,
    /// The tarball's SHA-256.
    pub sha256: String,
    /// Where it was installed.
    #[serde(serialize_with = "crate::support::text::lossy_path")]
    pub prefix: PathBuf,
    /// How many files it has.
    pub files: usize,
    /// What could not be checked, and why, a line each.
    pub unchecked: Vec<String>,
}

impl Builder {
    /// Checks a package's checksum, audits it, and only then puts its files into the prefix, all
    /// or none. Files of a package installed there before are replaced, and other files stay.
    ///
    /// Unless [`Install::force`] is set, it fails with [`Conflict`](crate::ErrorKind::Conflict) where it would overwrite
    /// a file that was edited or that no package put there, leave another MAGMA's library beside the new one, or replace
    /// a package by one of another kind. It also refuses a package that needs a newer glibc than this machine has.
    ///
    /// A MAGMA tarball without a manifest, such as PyTorch's, is installed too, and
    /// [`Installed::unchecked`] says what that leaves unknown. A download always needs a checksum.
    pub fn install(&self, install: &Install) -> Result<Installed> {
        let Some(list) = &install.arch else { return self.install_one(install, &[]) };
        let gpus = self.gpus(list)?;
        let candidates = match install.url() {
            #[cfg(feature = "s3")]
            Some(url) if url.starts_with("s3://") && !choose::is_tarball(url) => {
                let remote = crate::Remote::new(url)?.instance_role(install.instance_role);
                crate::publish::listing::packages(&remote, choose::is_tarball, &self.cancel, &self.events)?
            }
            None if install.package.is_dir() => choose::in_folder(&install.package, &self.cancel)?,
            _ => return self.install_one(install, &gpus),
        };
        let package = choose::best(candidates, &gpus, &install.public_name())?;
        self.events.status(format!("chose {}", package.display()));
        self.install_one(&Install { package, ..install.clone() }, &gpus)
    }

    fn install_one(&self, install: &Install, gpus: &[Arch]) -> Result<Installed> {
        let (name, cancel) = (install.public_name(), &self.cancel);
        let given = install.sha256.as_deref().map(digest::parse).transpose()?;
        install.modulefile.as_deref().map(modulefile::check_name).transpose()?;
        install.modulefile.as_deref().filter(|_| !install.force).map(modulefile::check_replaceable).transpose()?;
        if install.url().is_none() && !install.package.is_file() {
            package::refuse_other_kinds(&install.package)?;
            return Err(Error::new(crate::ErrorKind::Io, format!("there is no file {name}"))
                .with_hint("give a package's path, or its https:// or s3:// URL"));
        }
        let staging = Staging::begin(&install.prefix, cancel)?;
        let (file, beside) = match install.url() {
            Some(url) => {
                let (file, site) =
                    (staging.download(), download::Site::of(url, install.instance_role, cancel, &self.events)?);
                // An upload writes the checksum last, so the tarball is complete once the checksum exists.
                let beside = if given.is_none() { site.checksum()? } else { None };
                site.download(&file)?;
                (file, beside)
            }
            None if given.is_some() => (install.package.clone(), None),
            None => (install.package.clone(), package::read_checksum_file(&install.package)?),
        };
        let named = |error: Error| if install.url().is_some() { error.at(&name) } else { error };

        let (sha256, expected) = (digest::of_file(&file)?, given.or(beside));
        let mut unchecked = Vec::new();
        match &expected {
            Some(expected) if *expected != sha256 => {
                return Err(Error::audit(format!("{name} has the SHA-256 {sha256}, not {expected}"))
                    .with_hint("get the file again from its origin; if it is being replaced there, try again later"));
            }
            Some(_) => {}
            None => unchecked.push(format!("the checksum: there is no .sha256 file beside it, and no {SHA256}")),
        }
        let package = Package::with_manifest(&file, cancel).map_err(named)?;
        package.as_ref().map(Package::refuse_wheel).transpose()?;
        let manifest = package.as_ref().map(Package::manifest);
        manifest.map(Manifest::check_runs_here).transpose()?;
        match manifest {
            Some(manifest) => manifest.check_covers(gpus)?,
            None if gpus.is_empty() => {}
            None => {
                return Err(Error::audit(format!("{name} has no manifest, so its architectures are not known"))
                    .with_hint(format!("leave {ARCH} out to install it all the same")));
            }
        }
        let ask_for_checksum = |problem: String, otherwise: &str| {
            Err(Error::audit(problem).with_hint(format!(
                "{otherwise}if you trust this file, pass {SHA256} {sha256}, which is its checksum; nothing was installed"
            )))
        };
        match (&expected, install.url(), manifest) {
            (None, Some(_), Some(_)) => {
                let problem = format!("{name} has no .sha256 file beside it: its upload did not finish");
                return ask_for_checksum(problem, "upload it again; or, ");
            }
            (None, Some(_), None) => {
                let problem =
                    format!("{name} has no .sha256 file beside it and no manifest, so nothing can be checked");
                return ask_for_checksum(problem, "");
            }
            _ => {}
        }
        manifest.map(|manifest| machine::check_glibc(manifest, install.force, self)).transpose()?;
        let may_replace = |installed: &Manifest| match manifest {
            Some(new) if !install.force => upgrade::check(installed, new, cancel),
            _ => Ok(()),
        };
        staging.installed().iter().try_for_each(may_replace)?;
        match &package {
            Some(package) => package.unpack_and_audit(&staging.new_files(), &[], cancel).map_err(named)?,
            None => {
                foreign::unpack(&file, &staging.new_files(), cancel).map_err(named)?;
                foreign::check_is_magma(&staging.new_files()).map_err(|error| error.at(&name))?;
                if let (None, Some(entry)) = (&expected, foreign::unusual_entry(&staging.new_files())?) {
                    let problem = format!("{name} has no checksum, and holds `{}` beside MAGMA", entry.display());
                    return ask_for_checksum(problem, "");
                }
                unchecked.push(
                    "its files' hashes, architectures, build paths and run-time libraries: it has no manifest".into(),
                );
            }
        }
        let toolkit = manifest.map(|manifest| machine::find_toolkit(manifest, self)).transpose()?.flatten();
        if let Some(toolkit) = &toolkit {
            package::pkg_config::configure(&staging.new_files(), toolkit)?;
            // The user is told, because the cache may be deleted and the prefix's other users may be unable to read it.
            if toolkit.is_cached {
                let root = toolkit.root.display();
                self.events.status(format!(
                    "magma.pc names the only toolkit here, {root}, which is in your cache; install again once there is another"
                ));
            }
        }
        // The modulefile is written first, so that the prefix is unchanged if that fails.
        let module = install.modulefile.as_deref().map(|file| {
            let text = modulefile::text(&std::path::absolute(&install.prefix)?, manifest, toolkit.as_ref());
            file.parent().into_iter().for_each(files::remove_abandoned);
            let mut partial = files::Partial::new(file)?;
            std::io::Write::write_all(partial.writer(), text.as_bytes())?;
            Ok::<_, Error>(partial)
        });
        let module = module.transpose()?;
        cancel.check()?;
        let files = staging.commit(install.force, &may_replace, cancel)?;
        module.map(files::Partial::commit).transpose()?;
        Ok(Installed { package: name, sha256, prefix: install.prefix.clone(), files, unchecked })
    }
}
