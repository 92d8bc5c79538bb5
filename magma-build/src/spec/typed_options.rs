//! Setters of [`Options`] that take values instead of text.

use std::path::Path;

use super::{Arch, Format, Options};

/// A path that cannot be taken for a word such as `debian` or a version such as `13.0`.
fn as_path(path: impl AsRef<Path>) -> String {
    Path::new(".").join(path).to_string_lossy().into_owned()
}

/// The same options, from values that need no spelling.
///
/// ```
/// use magma_build::{Arch, Format, Options};
///
/// let options = Options::new().archs(Arch::parse_list("8.0;9.0")?).compression(Format::Zst).toolkit_version(13, 0);
/// # Ok::<(), magma_build::Error>(())
/// ```
impl Options {
    /// Adds architectures, as [`arch`](Self::arch) does.
    pub fn archs(self, archs: impl IntoIterator<Item = Arch>) -> Self {
        archs.into_iter().fold(self, |options, arch| options.arch(&arch.to_string()))
    }

    /// Sets [`toolkit`](Self::toolkit) to a version.
    pub fn toolkit_version(self, major: u32, minor: u32) -> Self {
        self.toolkit(&format!("{major}.{minor}"))
    }

    /// Sets [`toolkit`](Self::toolkit) to a folder.
    pub fn toolkit_dir(self, folder: impl AsRef<Path>) -> Self {
        self.toolkit(&as_path(folder))
    }

    /// Sets [`source`](Self::source) to an archive or a folder.
    pub fn source_path(self, path: impl AsRef<Path>) -> Self {
        self.source(&as_path(path))
    }

    /// Sets [`blas`](Self::blas) to a library.
    pub fn blas_library(self, path: impl AsRef<Path>) -> Self {
        self.blas(&as_path(path))
    }

    /// Sets [`container`](Self::container) to a root directory.
    pub fn container_dir(self, folder: impl AsRef<Path>) -> Self {
        self.container(&as_path(folder))
    }

    /// Adds a file to [`routines_from`](Self::routines_from).
    pub fn routines_from_path(self, path: impl AsRef<Path>) -> Self {
        self.routines_from(&as_path(path))
    }

    /// Sets [`format`](Self::format).
    pub fn compression(self, format: Format) -> Self {
        self.format(if format == Format::Dir { "dir" } else { format.extension() })
    }

    /// Sets [`shard`](Self::shard) to share `index` of `count`, counted from 1.
    pub fn shard_of(self, index: usize, count: usize) -> Self {
        self.shard(&format!("{index}/{count}"))
    }
}
