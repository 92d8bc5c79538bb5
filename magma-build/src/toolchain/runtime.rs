//! Finding the libraries that a package loads, on a machine that may have no compiler for it.

use std::path::{Path, PathBuf};

use super::toolkit::LIB_FOLDERS;
use super::{vendor, wheels};
use crate::spec::data::WHEELS;
use crate::support::cache::Cache;
use crate::support::context::Context;
use crate::{Backend, Result};

/// The folder under `root` that holds the runtime of a toolkit's major version.
pub(crate) fn runtime_in(backend: Backend, major: u32, root: &Path) -> Option<PathBuf> {
    let runtime = format!("lib{}.so.{major}", vendor(backend).facts().runtime);
    LIB_FOLDERS.iter().map(|folder| root.join(folder)).find(|folder| folder.join(&runtime).is_file())
}

/// Like [`runtime_in`], for `first` and then each place where a build would look. Downloads nothing.
pub(crate) fn find_runtime(
    backend: Backend,
    major: u32,
    first: Option<PathBuf>,
    context: &Context,
) -> Result<Option<PathBuf>> {
    let roots = first.into_iter().chain(vendor(backend).likely_roots(&context.host())?);
    let roots =
        roots.chain([vendor(backend).facts().usual_root.into()]).chain(wheels::installed(&WHEELS.cuda, &context.cache));
    Ok(roots.into_iter().find_map(|root| runtime_in(backend, major, &root)))
}

/// The library folder of the MKL in `root`, or else of the one in the cache.
pub(crate) fn mkl_folder(root: Option<&str>, cache: &Cache) -> Option<PathBuf> {
    let root = root.map(PathBuf::from).or_else(|| wheels::installed(&WHEELS.mkl, cache))?;
    [root.join("lib/intel64"), root.join("lib")].into_iter().find(|folder| folder.is_dir())
}
