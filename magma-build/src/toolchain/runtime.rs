//! Finding the libraries that a package loads, on a machine that may have no compiler for it.

use std::path::{Path, PathBuf};

use super::{toolkit, vendor, wheels};
use crate::platform::Platform;
use crate::spec::data::WHEELS;
use crate::spec::{Backend, Version};
use crate::support::cache::Cache;
use crate::support::runner::Runner;

/// What a package needs of a toolkit when it runs.
pub(crate) struct Runtime {
    backend: Backend,
    version: Version,
    /// The soname of the toolkit's runtime library.
    pub file: String,
}

/// A toolkit that has it.
pub(crate) struct Provider {
    pub root: PathBuf,
    /// The runtime's folder, and then any others with the toolkit's libraries.
    pub folders: Vec<PathBuf>,
    /// Whether it is one that magma-build installed for itself.
    pub is_cached: bool,
}

impl Runtime {
    /// `loaded` are the package's sonames. The runtime's number need not be the toolkit's: ROCm 10 keeps 7.
    pub fn new(backend: Backend, version: Version, loaded: &[String]) -> Self {
        let stem = format!("lib{}.so.", vendor(backend).facts().toolkit.libraries[0]);
        let file = loaded.iter().find(|name| name.starts_with(&stem)).cloned();
        Self { backend, version, file: file.unwrap_or_else(|| format!("{stem}{}", version.major)) }
    }

    pub fn within(&self, folder: &Path) -> Option<Provider> {
        let (toolkit, series) = (vendor(self.backend).facts().toolkit, self.version.series().to_string());
        let has_runtime = |folder: &Path| folder.join(&self.file).is_file();
        let found = toolkit.runtime_in(folder, &series, Platform::host().row().cpu, has_runtime)?;
        Some(Provider { root: found.root, folders: found.folders, is_cached: false })
    }

    /// Like [`within`](Self::within), for `first` and then each place where a build would look. Downloads nothing.
    pub fn find(&self, first: Option<PathBuf>, runner: &Runner, cache: &Cache) -> Option<Provider> {
        let vendor = vendor(self.backend);
        let own = toolkit::wheels_of(self.backend, self.version, Platform::host());
        let sets = own.into_iter().chain(WHEELS[&Platform::host()].cuda.values().rev());
        let mut cached = sets.filter_map(|set| wheels::installed(set, cache));
        // That search takes a shell, which a machine that only runs MAGMA may lack.
        let roots = first.into_iter().chain(vendor.likely_roots(runner).unwrap_or_default());
        let installed = roots.chain([vendor.facts().toolkit.usual_root.into()]).find_map(|root| self.within(&root));
        installed.or_else(|| cached.find_map(|root| Some(Provider { is_cached: true, ..self.within(&root)? })))
    }
}

/// The library folder of the MKL in `root`, or else of the one in the cache.
pub(crate) fn mkl_folder(root: Option<&str>, cache: &Cache) -> Option<PathBuf> {
    let cached = || wheels::installed(WHEELS[&Platform::host()].mkl.as_ref()?, cache);
    let root = root.map(PathBuf::from).or_else(cached)?;
    [root.join("lib/intel64"), root.join("lib")].into_iter().find(|folder| folder.is_dir())
}
