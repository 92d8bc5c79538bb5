//! A target: everything that one package is made from.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Arch, Backend, Fixes, Patch, Source, Version};
use crate::platform::Platform;

/// One package to build, with every option resolved. [`Builder::targets`](crate::Builder::targets) makes them.
#[derive(Debug, Clone)]
pub struct Target {
    pub(crate) name: String,
    /// Whether a table of the configuration file describes it, and not flags alone.
    pub(crate) is_named: bool,
    pub(crate) recipe: Recipe,
    pub(crate) toolkit: Toolkit,
    pub(crate) source: Source,
    pub(crate) sha256: Option<String>,
    pub(crate) allow_untested: bool,
    pub(crate) patches: Vec<Patch>,
    /// What a package that is being rebuilt recorded. Its recipe holds only the patches that were applied.
    pub(crate) recorded_fixes: Option<Fixes>,
    pub(crate) local_inputs: Vec<PathBuf>,
    /// Names in the files of `routines-from` that are no routines of the default release. Another source may have them.
    pub(crate) unindexed_names: Vec<String>,
    /// If `per-arch` made it, the name of the target that was split.
    pub(crate) split_from: Option<String>,
    pub(crate) blas: Blas,
    pub(crate) cxx: Option<String>,
    pub(crate) fortran_compiler: Option<String>,
    pub(crate) container: Option<String>,
    pub(crate) launcher: Option<String>,
    pub(crate) shard: Option<Shard>,
    pub(crate) name_template: String,
    pub(crate) out: PathBuf,
    pub(crate) format: Format,
    pub(crate) jobs: Option<usize>,
    pub(crate) offline: bool,
    pub(crate) force: bool,
}

/// The choices that decide a package's bytes and hold on any machine. Packages store this, so a
/// field that is added needs a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub backend: Backend,
    pub archs: Vec<Arch>,
    /// With `per-arch`, a longer list that holds `archs`. The package is made from the compiled steps of that list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compiled_with: Vec<Arch>,
    #[serde(default, skip_serializing_if = "Platform::is_default")]
    pub platform: Platform,
    pub magma_version: Version,
    /// `None` is the whole library.
    pub routines: Option<Vec<String>>,
    #[serde(rename = "static")]
    pub static_library: bool,
    pub shared: bool,
    pub ilp64: bool,
    pub openmp: bool,
    pub sparse: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fortran: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub slim: bool,
    /// `openblas`, `scipy-openblas`, `mkl`, `mkl-static`, or the file names of the user's libraries with `;` between them.
    pub blas: String,
    pub cxx_flags: Vec<String>,
    pub device_flags: Vec<String>,
    pub link_flags: Vec<String>,
    /// The built-in patches that the user left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without_patches: Vec<String>,
    /// Whether MAGMA's copies follow their templates. Releases before 0.2.0 applied each patch only to the files that it names,
    /// and their packages are rebuilt that way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub generates_copies: bool,
    pub build_number: u32,
    /// The time that the archive's entries carry.
    pub epoch: u64,
}

impl Recipe {
    pub fn integer_bits(&self) -> u32 {
        if self.ilp64 { 64 } else { 32 }
    }
}

/// What is known of the toolkit before looking for it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Toolkit {
    /// The series that it must be of.
    pub version: Option<Version>,
    /// The folder to look in first, and the option or variable that named it. If no version is given, no other folder
    /// is tried.
    pub folder: Option<(PathBuf, String)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Blas {
    /// OpenBLAS.
    Open,
    /// The OpenBLAS that is a wheel, for one of ours to depend on.
    OpenWheel,
    Mkl {
        root: Option<PathBuf>,
    },
    /// Linked into the shared library.
    StaticMkl,
    Libraries(Vec<PathBuf>),
}

/// Share `index` of `count`, counted from 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

/// The form that a package has on disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// `.tar.bz2`, which PyTorch's scripts expect.
    Bz2,
    /// `.tar.gz`
    Gz,
    /// `.tar.zst`
    Zst,
    /// `.whl`, a Python wheel that holds the shared library.
    Whl,
    /// A folder with `include/`, `lib/` and `info/`, ready to be used as a prefix.
    Dir,
}

impl std::fmt::Display for Format {
    /// Writes the name that the option `format` takes, such as `zst`.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Format {
    pub(crate) const ARCHIVES: [Self; 4] = [Self::Bz2, Self::Gz, Self::Zst, Self::Whl];

    /// The end of a package's file name, such as `.tar.bz2`. A folder's is empty.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Bz2 => ".tar.bz2",
            Self::Gz => ".tar.gz",
            Self::Zst => ".tar.zst",
            Self::Whl => ".whl",
            Self::Dir => "",
        }
    }
}

impl Target {
    /// Its name in the configuration file; `cuda` or `rocm` for one that flags alone describe.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The back end that its architectures need.
    pub fn backend(&self) -> Backend {
        self.recipe.backend
    }

    /// Its architectures, sorted.
    pub fn archs(&self) -> &[Arch] {
        &self.recipe.archs
    }

    /// The architectures that decide how its kernels are compiled.
    pub(crate) fn compiled_archs(&self) -> &[Arch] {
        if self.recipe.compiled_with.is_empty() { self.archs() } else { &self.recipe.compiled_with }
    }

    /// The platform that it is for: `linux-64` or `linux-aarch64`.
    pub fn platform(&self) -> &'static str {
        self.recipe.platform.row().name
    }

    pub(crate) fn is_cross(&self) -> bool {
        self.recipe.platform != Platform::host()
    }

    /// The folder given as `out`.
    pub fn out(&self) -> &Path {
        &self.out
    }

    /// The user's patches, the source, and the files of `routines-from` that mention MAGMA. A build script should watch them.
    pub fn local_inputs(&self) -> &[PathBuf] {
        &self.local_inputs
    }
}
