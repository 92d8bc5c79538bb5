//! Images that hold MAGMA where PyTorch looks for it.

mod checkout;
mod containerfile;
mod load;
mod make;
mod python;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::spec::Version;
use crate::support::option_names::{ADD, GIT};
use crate::toolchain::vendor;
use crate::{Error, Manifest, Package, Result};
use checkout::Checkout;
pub(crate) use make::ImageMaker;

/// What [`Builder::image`](crate::Builder::image) is to make.
///
/// ```no_run
/// use magma_build::{Builder, Image, Package};
///
/// let package = Package::open("dist/linux-64/magma-rocm64-2.9.0-1.tar.bz2")?;
/// Builder::new()?.image(&Image::new("rocm/dev-ubuntu-24.04:6.4-complete").package(package).tag("magma:rocm6.4"))?;
/// # Ok::<(), magma_build::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Image {
    base: String,
    packages: Vec<Package>,
    tags: Vec<String>,
    additions: Vec<(PathBuf, String)>,
    labels: Vec<(String, String)>,
    python: python::Python,
    checkout: Option<Checkout>,
    offline: bool,
}

impl Image {
    /// An image on top of `base`, which has the toolkit's libraries and a shell.
    pub fn new(base: &str) -> Self {
        let (packages, tags, additions, labels, python) = Default::default();
        Self { base: base.to_owned(), packages, tags, additions, labels, python, checkout: None, offline: false }
    }

    /// Adds a package, in `/usr/local/cuda-X.Y/magma` or `/opt/rocm/magma`.
    pub fn package(mut self, package: Package) -> Self {
        self.packages.push(package);
        self
    }

    /// Adds a name for the image. In it `{date}` is today's, as YYYYMMDD in UTC, and `{commit}` the first seven digits of
    /// the [checkout](Self::checkout)'s.
    pub fn tag(mut self, name: &str) -> Self {
        self.tags.push(name.to_owned());
        self
    }

    /// Adds any tarball, unpacked into `folder` of the image.
    pub fn tarball(mut self, tarball: impl AsRef<Path>, folder: &str) -> Self {
        self.additions.push((tarball.as_ref().to_owned(), folder.to_owned()));
        self
    }

    /// Adds a label, or overrides one.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.labels.push((key.to_owned(), value.to_owned()));
        self
    }

    /// Adds a Python package, such as `torch` or `numpy>=2`, to the virtual environment `/opt/venv`.
    pub fn pip(mut self, requirement: &str) -> Self {
        self.python.requirements.push(requirement.trim().to_owned());
        self
    }

    /// The index that pip takes them from, in place of its own.
    pub fn pip_index(mut self, url: &str) -> Self {
        self.python.index = Some(url.to_owned());
        self
    }

    /// Whether pip may take pre-releases, as nightly builds are.
    pub fn pip_prereleases(mut self, prereleases: bool) -> Self {
        self.python.prereleases = prereleases;
        self
    }

    /// Adds a Python module that must import before the image gets its tags.
    pub fn import(mut self, module: &str) -> Self {
        self.python.modules.push(module.trim().to_owned());
        self
    }

    /// Puts a git checkout in `folder` of the image. `repository` is a URL, or one with `#` and a branch, tag or commit.
    pub fn checkout(self, repository: &str, folder: &str) -> Self {
        Self { checkout: Some(Checkout::new(repository, folder)), ..self }
    }

    fn filled_tags(&self, date: &str, commit: &str) -> Vec<String> {
        self.tags.iter().map(|tag| tag.replace("{date}", date).replace("{commit}", commit)).collect()
    }

    /// Whether to fail, instead of pulling the base, where this machine lacks it.
    pub fn offline(self, offline: bool) -> Self {
        Self { offline, ..self }
    }

    /// Refuses all that is bound to fail, and gives each package's folder in the image.
    fn check(&self) -> Result<Vec<String>> {
        if self.packages.is_empty() || self.tags.is_empty() {
            return Err(Error::usage("an image needs a package and a tag").with_hint("give at least one of each"));
        }
        if self.checkout.is_none() && self.tags.iter().any(|tag| tag.contains("{commit}")) {
            return Err(
                Error::usage("a tag has {commit}, and there is no checkout").with_hint(format!("name one with {GIT}"))
            );
        }
        self.python.check()?;
        self.checkout.iter().try_for_each(Checkout::check)?;
        self.filled_tags("0", "0")
            .iter()
            .chain([&self.base])
            .try_for_each(|name| containerfile::check_image_name(name))?;
        self.labels.iter().try_for_each(|(key, value)| containerfile::check_label(key, value))?;
        for (tarball, folder) in &self.additions {
            containerfile::check_folder(folder)?;
            if !tarball.is_file() {
                return Err(Error::usage(format!("there is no file {}", tarball.display()))
                    .with_hint(format!("give {ADD} a tarball's path, a colon and a folder of the image")));
            }
        }
        let mut homes = Vec::new();
        for package in &self.packages {
            package.refuse_wheel()?;
            let home = home(package.manifest())?;
            if homes.contains(&home) {
                return Err(Error::usage(format!("two of the packages would go to {home}"))
                    .with_hint("make an image for each of them"));
            }
            homes.push(home);
        }
        Ok(homes)
    }
}

/// An image that passed its check. The fields are the keys of `image --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BuiltImage {
    /// The engine's name for its content.
    pub id: String,
    /// Its names.
    pub tags: Vec<String>,
    /// `podman` or `docker`.
    pub engine: String,
    /// Each package's folder in it.
    pub homes: Vec<String>,
    /// The checkout's commit, if it has one.
    pub commit: Option<String>,
}

fn home(manifest: &Manifest) -> Result<String> {
    let toolkit: Version = manifest.toolkit_version.parse()?;
    let home = vendor(manifest.backend).facts().pytorch_home.ok_or_else(|| {
        Error::usage(format!(
            "{} is for the CPU emulator, and an image would make PyTorch use it as a GPU package",
            manifest.name
        ))
        .with_hint(format!("give a GPU package; {ADD} puts any tarball in a folder of your choice"))
    })?;
    Ok(home.replace("{toolkit}", &toolkit.to_string()))
}
