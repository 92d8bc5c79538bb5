//! The BLAS and LAPACK that the user named. No other library is ever searched for.

use std::path::{Path, PathBuf};

use super::wheels;
use crate::platform::Platform;
use crate::spec::data::{WHEELS, WheelSet};
use crate::spec::{Blas, Target, python};
use crate::support::context::Context;
use crate::support::option_names::{BLAS, CONTAINER};
use crate::support::runner::Runner;
use crate::support::shell::words;
use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Lapack {
    /// As `-l` takes them.
    pub libraries: Vec<String>,
    include: Option<PathBuf>,
    /// Each has a link in the build folder.
    folders: Vec<PathBuf>,
    /// The very files to link, if they were chosen.
    files: Vec<PathBuf>,
    /// What it puts before and after each Fortran name, if it has names of its own.
    pub(super) affixes: Option<(String, String)>,
    /// Why it cannot be linked here. A static library can be built all the same.
    pub missing: Option<Error>,
}

/// A library's file name as `-l` takes it.
pub(crate) fn link_name(file: &str) -> String {
    let short = file.strip_prefix("lib").and_then(|name| name.strip_suffix(".so").or(name.strip_suffix(".a")));
    short.map_or(format!(":{file}"), str::to_owned)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn folder_link(position: usize) -> String {
    if position == 0 { "blas-lib".into() } else { format!("blas-lib-{position}") }
}

/// The folder of the OpenBLAS that wheels depend on, which is installed if it is missing.
pub(crate) fn openblas_wheel_folder(platform: Platform, integer_bits: u32, context: &Context) -> Result<PathBuf> {
    let sets = &WHEELS[&platform];
    Ok(wheels::install(if integer_bits == 64 { &sets.openblas64 } else { &sets.openblas32 }, context)?.join("lib"))
}

fn mkl_lib(root: &Path, runner: &Runner) -> Result<PathBuf> {
    runner.first_existing([root.join("lib/intel64"), root.join("lib")])?.ok_or_else(|| {
        Error::toolchain(format!("MKLROOT: {} has no lib folder", root.display()))
            .with_hint("set MKLROOT to MKL's top folder, or unset it to have MKL installed")
    })
}

impl Lapack {
    /// Refuses a path that leads nowhere. The linker would pass over it, and take a library of that name elsewhere.
    pub(super) fn check_is_there(target: &Target, runner: &Runner) -> Result<()> {
        match &target.blas {
            Blas::Mkl { root: Some(root) } => mkl_lib(root, runner).map(drop),
            Blas::Libraries(paths) => paths.iter().try_for_each(|path| {
                runner.first_existing([path.clone()])?.map(drop).ok_or_else(|| {
                    Error::toolchain(format!("{BLAS}: there is no {} {}", path.display(), runner.place()))
                        .with_hint(format!("check the path; with {CONTAINER} it must be a path inside the container"))
                })
            }),
            _ => Ok(()),
        }
    }

    /// What this library calls a routine, if that is not its Fortran name.
    pub fn renamed(&self, fortran_name: &str) -> Option<String> {
        self.affixes.as_ref().map(|(prefix, suffix)| format!("{prefix}{fortran_name}{suffix}"))
    }

    pub(super) fn find(target: &Target, runner: &Runner, context: &Context) -> Result<Self> {
        let recipe = &target.recipe;
        let install = |set: &Option<WheelSet>| {
            Ok::<_, Error>(
                runner.inside(&wheels::install(set.as_ref().expect("the rules refuse MKL elsewhere"), context)?),
            )
        };
        let interface = if recipe.ilp64 { "mkl_gf_ilp64" } else { "mkl_gf_lp64" };
        let of_mkl = words![interface, if recipe.openmp { "mkl_gnu_thread" } else { "mkl_sequential" }, "mkl_core"];
        Ok(match &target.blas {
            Blas::Open => {
                Self { libraries: words![if recipe.ilp64 { "openblas64" } else { "openblas" }], ..Self::default() }
            }
            Blas::OpenWheel => {
                let bits = recipe.integer_bits();
                let folders = vec![runner.inside(&openblas_wheel_folder(recipe.platform, bits, context)?)];
                let libraries = words![python::openblas_library(bits)];
                Self { libraries, folders, affixes: Some(python::openblas_affixes(bits)), ..Self::default() }
            }
            Blas::Mkl { root } => {
                let root = root.clone().map_or_else(|| install(&WHEELS[&recipe.platform].mkl), Ok)?;
                let lib = mkl_lib(&root, runner)?;
                Self { libraries: of_mkl, include: Some(root.join("include")), folders: vec![lib], ..Self::default() }
            }
            Blas::StaticMkl => {
                let root = install(&WHEELS[&recipe.platform].mkl_static)?;
                let files = of_mkl.iter().map(|name| root.join(format!("lib/lib{name}.a"))).collect();
                // It is inside the shared library, so consumers link none of it.
                Self { include: Some(root.join("include")), folders: vec![root.join("lib")], files, ..Self::default() }
            }
            Blas::Libraries(paths) => Self {
                libraries: paths.iter().map(|path| link_name(&file_name(path))).collect(),
                folders: paths.iter().filter_map(|path| path.parent().map(Path::to_owned)).collect(),
                files: paths.clone(),
                ..Self::default()
            },
        })
    }

    /// The build folder's links to the files that were chosen.
    pub(super) fn file_links(&self) -> impl Iterator<Item = String> {
        self.files.iter().map(|path| format!("./{}", file_name(path)))
    }

    pub(super) fn links(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let include = self.include.iter().map(|folder| ("blas-include".to_owned(), folder.clone()));
        let folders = self.folders.iter().enumerate().map(|(position, folder)| (folder_link(position), folder.clone()));
        include.chain(folders).chain(self.files.iter().map(|path| (file_name(path), path.clone())))
    }

    /// The build folder's links to the folders of the libraries.
    pub(super) fn folder_links(&self) -> impl Iterator<Item = String> {
        (0..self.folders.len()).map(folder_link)
    }

    /// The path of a chosen file through its folder's link, since its own link has nothing beside it.
    pub fn in_its_folder(&self, name: &str) -> Option<String> {
        let path = self.files.iter().find(|path| path.ends_with(name))?;
        Some(format!(
            "{}/{name}",
            folder_link(self.folders.iter().position(|folder| Some(&**folder) == path.parent())?)
        ))
    }

    pub(super) fn compile_flags(&self) -> Vec<String> {
        words![..self.include.iter().flat_map(|_| ["-DMAGMA_WITH_MKL", "-Iblas-include"])]
    }

    /// MKL's libraries call each other without declaring it, so the linker must not drop any of them as unneeded.
    pub fn link_flags(&self) -> Vec<String> {
        // A bare `-l` would prefer a shared library that lies beside a named archive.
        let chosen = self.files.iter().map(|path| format!("-l:{}", file_name(path)));
        let searched = self.libraries.iter().filter(|_| self.files.is_empty()).map(|name| format!("-l{name}"));
        // A program's own MKL must not take the place of parts of the copy inside.
        let hidden = self.files.iter().filter(|_| self.libraries.is_empty());
        words![
            ..self.folder_links().map(|link| format!("-L{link}")),
            ..hidden.map(|path| format!("-Wl,--exclude-libs={}", file_name(path))),
            "-Wl,--push-state,--no-as-needed,--start-group",
            ..chosen,
            ..searched,
            "-Wl,--end-group,--pop-state",
            ..self.libraries.is_empty().then_some("-ldl")
        ]
    }
}
