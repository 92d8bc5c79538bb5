//! The BLAS and LAPACK that was named, and the width of its integers. None is found by accident.

use std::path::{Path, PathBuf};

use super::wheels;
use crate::spec::data::WHEELS;
use crate::spec::{Blas, Target};
use crate::support::context::Context;
use crate::support::runner::Runner;
use crate::support::shell::words;
use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Lapack {
    /// As `-l` takes them.
    pub libraries: Vec<String>,
    include: Option<PathBuf>,
    lib: Option<PathBuf>,
    /// The name of the one file that the user chose, in `lib`.
    file: Option<String>,
    /// Why it cannot be linked here. A static library can be built all the same.
    pub missing: Option<Error>,
}

impl Lapack {
    pub(super) fn find(target: &Target, runner: &Runner, context: &Context) -> Result<Self> {
        let recipe = &target.recipe;
        Ok(match &target.blas {
            Blas::Open => {
                Self { libraries: words![if recipe.ilp64 { "openblas64" } else { "openblas" }], ..Self::default() }
            }
            Blas::Mkl { root } => {
                let root = match root {
                    Some(root) => root.clone(),
                    None => runner.inside(&wheels::install(&WHEELS.mkl, context)?),
                };
                let lib = runner.first_existing([root.join("lib/intel64"), root.join("lib")])?.ok_or_else(|| {
                    Error::toolchain(format!("MKLROOT: {} has no lib folder", root.display()))
                        .with_hint("set MKLROOT to MKL's top folder, or unset it to have MKL installed")
                })?;
                let interface = if recipe.ilp64 { "mkl_gf_ilp64" } else { "mkl_gf_lp64" };
                let threading = if recipe.openmp { "mkl_gnu_thread" } else { "mkl_sequential" };
                let libraries = words![interface, threading, "mkl_core"];
                Self { libraries, include: Some(root.join("include")), lib: Some(lib), ..Self::default() }
            }
            Blas::Library(path) => {
                let file = &recipe.blas;
                let short =
                    file.strip_prefix("lib").and_then(|name| name.strip_suffix(".so").or(name.strip_suffix(".a")));
                let libraries = vec![short.map_or(format!(":{file}"), str::to_owned)];
                Self { libraries, lib: path.parent().map(Path::to_owned), file: Some(file.clone()), ..Self::default() }
            }
        })
    }

    pub(super) fn links(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let folders = [("blas-include", &self.include), ("blas-lib", &self.lib)].into_iter();
        let file = self.file.iter().zip(&self.lib).map(|(file, lib)| (file.clone(), lib.join(file)));
        folders.filter_map(|(name, folder)| Some((name.to_owned(), folder.clone()?))).chain(file)
    }

    pub(super) fn compile_flags(&self) -> Vec<String> {
        words![..self.include.iter().flat_map(|_| ["-DMAGMA_WITH_MKL", "-Iblas-include"])]
    }

    /// MKL's parts call each other without saying so, so none may be dropped as unneeded.
    pub fn link_flags(&self) -> Vec<String> {
        // A bare `-l` would prefer a shared library that lies beside a named archive.
        let libraries = self
            .libraries
            .iter()
            .map(|name| self.file.as_ref().map_or(format!("-l{name}"), |file| format!("-l:{file}")));
        words![
            ..self.lib.iter().map(|_| "-Lblas-lib"),
            "-Wl,--push-state,--no-as-needed",
            ..libraries,
            "-Wl,--pop-state"
        ]
    }
}
