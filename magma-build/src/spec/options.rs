//! One layer of build options, as text, each with the place that it came from.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::setting::Setting;
use crate::Result;
use crate::support::option_names::OptionName;

/// How an option's value is written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shape {
    One,
    Many,
    /// A list in a file, which a second call of the setter replaces.
    List,
    Switch,
}

/// What to build, and how.
///
/// Each option has one method, named like its flag and its key in `magma-build.toml`. Nothing is checked until
/// [`Builder::targets`](crate::Builder::targets) resolves the options. Where an option takes either a word or a path, write
/// `./debian` to mean a file of that name.
///
/// ```
/// let options = magma_build::Options::new().arch("8.0;9.0").routines("gemm").shared(true);
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options {
    pub(super) settings: BTreeMap<&'static str, Setting>,
}

macro_rules! options {
    ($($(#[$doc:meta])* $method:ident($type:ty) = $key:literal, $shape:ident;)*) => {
        pub(super) const KEYS: &[(&str, Shape)] = &[$(($key, Shape::$shape)),*];

        impl Options {
            $($(#[$doc])* pub fn $method(self, value: $type) -> Self {
                self.set($key, Shape::$shape, options!(@text $method value))
            })*
        }
    };
    (@text toolkit $value:ident) => { path_text($value) };
    (@text routines_from $value:ident) => { path_text($value) };
    (@text source $value:ident) => { path_text($value) };
    (@text patch $value:ident) => { path_text($value) };
    (@text blas $value:ident) => { path_text($value) };
    (@text container $value:ident) => { path_text($value) };
    (@text out $value:ident) => { path_text($value) };
    (@text $method:ident $value:ident) => { $value.to_string() };
}

options! {
    /// Adds an [`Arch`](crate::Arch), a list in any spelling that [`Arch::parse_list`](crate::Arch::parse_list) takes, or `native`.
    arch(impl Display) = "arch", Many;
    /// The CUDA or ROCm to use: a version or a directory. Several versions make one target each.
    toolkit(impl AsRef<Path>) = "toolkit", List;
    /// The machine that the package is for: `linux-64` or `linux-aarch64`. The default is this one's.
    platform(&str) = "platform", One;
    /// Adds routines; only those and what they call are built. `all` is the whole library.
    routines(&str) = "routines", Many;
    /// Adds the routines that are called in a source file, a folder of sources, a library, a program or an object file.
    routines_from(impl AsRef<Path>) = "routines-from", Many;
    /// Whether to make `libmagma.a`; the default for CUDA.
    static_library(bool) = "static", Switch;
    /// Whether to make `libmagma.so`; the default for ROCm.
    shared(bool) = "shared", Switch;
    /// MAGMA's version.
    magma_version(&str) = "magma-version", One;
    /// Allows a release, or a pairing with a toolkit, that was never tried.
    allow_untested(bool) = "allow-untested", Switch;
    /// Where MAGMA comes from: `upstream`, `debian`, a path, a URL or `git+URL#REF`.
    source(impl AsRef<Path>) = "source", One;
    /// The checksum that the source archive must have.
    sha256(&str) = "sha256", One;
    /// Adds a patch: a unified diff, or `builtin:NAME`.
    patch(impl AsRef<Path>) = "patch", Many;
    /// Leaves out a built-in patch, by its name.
    without_patch(&str) = "without-patch", Many;
    /// Adds a flag for compiling host-only files.
    cxx_flag(&str) = "cxx-flag", Many;
    /// Adds a flag for nvcc or hipcc.
    device_flag(&str) = "device-flag", Many;
    /// Adds a flag for linking.
    link_flag(&str) = "link-flag", Many;
    /// The BLAS and LAPACK: `openblas`, `mkl`, `mkl-static`, or libraries' paths with `;` between them.
    blas(impl AsRef<Path>) = "blas", List;
    /// Whether integers have 64 bits.
    ilp64(bool) = "ilp64", Switch;
    /// Whether host code uses OpenMP.
    openmp(bool) = "openmp", Switch;
    /// Whether to build `libmagma_sparse` too.
    sparse(bool) = "sparse", Switch;
    /// Whether to build MAGMA's Fortran modules too.
    fortran(bool) = "fortran", Switch;
    /// Whether to leave out the register-tuned kernels of batched QR. MAGMA then uses its other kernels.
    slim(bool) = "slim", Switch;
    /// Whether to make one package for each architecture.
    per_arch(bool) = "per-arch", Switch;
    /// The build number, which ends the package's name.
    build_number(u32) = "build-number", One;
    /// The package's name, with any of `{backend}`, `{toolkit}`, `{arch}`, `{variant}`, `{version}`, `{build}` and
    /// `{target}`.
    name(&str) = "name", One;
    /// The image, or the root directory, to run the tools in; `{toolkit}` in it is the toolkit's version.
    container(impl AsRef<Path>) = "container", One;
    /// The folder for packages.
    out(impl AsRef<Path>) = "out", One;
    /// The kind of package: a [`Format`](crate::Format), or its name as in `magma-build.toml`.
    format(impl Display) = "format", One;
    /// The most jobs to run at once.
    jobs(usize) = "jobs", One;
    /// Forbids downloads.
    offline(bool) = "offline", Switch;
    /// Replaces a package of the same name even if it has architectures, libraries or routines that the new one lacks.
    force(bool) = "force", Switch;
    /// A compiler cache to start the compilers through: `sccache` or `ccache`.
    launcher(&str) = "launcher", One;
    /// `I/N`: compiles the I-th of N shares into the cache, and makes no package.
    shard(&str) = "shard", One;
}

fn path_text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

impl Options {
    /// No option set.
    pub fn new() -> Self {
        Self::default()
    }

    fn set(mut self, key: &'static str, shape: Shape, value: String) -> Self {
        let empty = Setting { values: Vec::new(), origin: OptionName(key).to_string(), base: PathBuf::new() };
        let setting = self.settings.entry(key).or_insert(empty);
        if shape != Shape::Many {
            setting.values.clear();
        }
        setting.values.push(value);
        self
    }

    pub(super) fn get(&self, key: &str) -> Option<&Setting> {
        assert!(KEYS.iter().any(|(known, _)| *known == key), "{key}");
        self.settings.get(key)
    }

    pub(super) fn parse<T>(&self, key: &str, parser: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(|setting| setting.parse(parser)).transpose()
    }

    pub(super) fn switch(&self, key: &str) -> Option<bool> {
        self.get(key).map(|setting| setting.text() == "true")
    }

    /// These options, with `lower` filling in what they leave unset.
    pub(super) fn over(&self, lower: &Self) -> Self {
        let mut settings = lower.settings.clone();
        // A checksum belongs to the source that it was written beside.
        if self.get("source").is_some() {
            settings.remove("sha256");
        }
        settings.extend(self.settings.clone());
        Self { settings }
    }
}
