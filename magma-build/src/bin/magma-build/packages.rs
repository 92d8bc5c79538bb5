//! Packages as arguments. A pattern such as `dist/linux-64/*` also matches the files that lie beside each.

use std::path::{Path, PathBuf};

use magma_build::{Package, Result};

/// The paths, without any checksum or provenance file whose package is among them.
pub fn without_sidecars(paths: &[PathBuf]) -> Vec<&Path> {
    let is_sidecar = |path: &Path| Package::described_by(path).is_some_and(|package| paths.contains(&package));
    paths.iter().map(PathBuf::as_path).filter(|path| !is_sidecar(path)).collect()
}

pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Package>> {
    without_sidecars(paths).into_iter().map(Package::open).collect()
}

/// Ends the program with a usage error unless there are exactly `N` packages.
pub fn exactly<const N: usize>(paths: &[PathBuf]) -> [&Path; N] {
    without_sidecars(paths).try_into().unwrap_or_else(|given: Vec<&Path>| {
        let (wanted, names) =
            (if N == 1 { "one package" } else { "two packages" }, given.iter().map(|path| path.display()));
        let message =
            format!("this command takes {wanted}, and was given {}: {}\n", given.len(), crate::output::list(names));
        clap::Error::raw(clap::error::ErrorKind::WrongNumberOfValues, message).exit()
    })
}

/// Opens a tarball, a wheel, or a folder that a package is installed in.
pub fn open_anywhere(path: &Path) -> Result<Package> {
    if path.is_dir() { Package::open_prefix(path) } else { Package::open(path) }
}

#[derive(clap::Args)]
pub struct PackageOrPrefix {
    /// The tarball or wheel, or the folder that a package is installed in
    #[arg(value_name = "PACKAGE|PREFIX", required = true)]
    package: Vec<PathBuf>,
}

impl PackageOrPrefix {
    pub fn open(&self) -> Result<Package> {
        let [path] = exactly(&self.package);
        open_anywhere(path)
    }
}

#[derive(clap::Args)]
pub struct OnePackage {
    /// The tarball or wheel
    #[arg(value_name = "PACKAGE", required = true)]
    package: Vec<PathBuf>,
}

impl OnePackage {
    pub fn open(&self) -> Result<Package> {
        let [path] = exactly(&self.package);
        Package::open(path)
    }
}
