//! The BLAS and LAPACK that was named, and the width of its integers. None is found by accident.

use std::path::{Path, PathBuf};

use super::{Toolchain, wheels, words};
use crate::context::Context;
use crate::data::WHEELS;
use crate::runner::Runner;
use crate::spec::{Blas, Target};
use crate::{Error, Result, files};

#[derive(Debug, Default)]
pub(crate) struct Lapack {
    /// As `-l` takes them.
    pub libraries: Vec<String>,
    include: Option<PathBuf>,
    lib: Option<PathBuf>,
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
                Self { libraries, include: Some(root.join("include")), lib: Some(lib), missing: None }
            }
            Blas::Library(path) => {
                let file = &recipe.blas;
                let short =
                    file.strip_prefix("lib").and_then(|name| name.strip_suffix(".so").or(name.strip_suffix(".a")));
                let libraries = vec![short.map_or(format!(":{file}"), str::to_owned)];
                Self { libraries, lib: path.parent().map(Path::to_owned), ..Self::default() }
            }
        })
    }

    pub(super) fn links(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let include = self.include.iter().map(|folder| ("blas-include", folder));
        include.chain(self.lib.iter().map(|folder| ("blas-lib", folder)))
    }

    pub(super) fn compile_flags(&self) -> Vec<String> {
        words![..self.include.iter().flat_map(|_| ["-DMAGMA_WITH_MKL", "-Iblas-include"])]
    }

    /// MKL's parts call each other without saying so, so none may be dropped as unneeded.
    pub fn link_flags(&self) -> Vec<String> {
        let libraries = self.libraries.iter().map(|name| format!("-l{name}"));
        words![
            ..self.lib.iter().map(|_| "-Lblas-lib"),
            "-Wl,--push-state,--no-as-needed",
            ..libraries,
            "-Wl,--pop-state"
        ]
    }
}

impl Toolchain<'_> {
    /// Asks the library itself how wide its integers are. Where nothing will be linked with it and
    /// nobody named it, it is not looked for.
    pub(super) fn check_lapack(&mut self, folder: &Path, context: &Context) -> Result<()> {
        let recipe = &self.target.recipe;
        let was_named = self.target.blas != Blas::Open;
        if !recipe.shared && !was_named {
            return Ok(());
        }
        files::write(&folder.join("lapack.cpp"), include_str!("../../templates/probe/lapack.cpp"))?;
        let openmp = recipe.openmp.then_some("-fopenmp");
        let link = words![
            self.cxx(),
            "lapack.cpp",
            "-o",
            "lapack",
            ..openmp,
            ..self.lapack.link_flags(),
            ..&recipe.link_flags
        ];
        let mut output = self.run_in(folder, &words![..link, "-Wl,-rpath,$ORIGIN/blas-lib"])?;
        if output.status.success() {
            output = self.run_in(folder, &words!["./lapack"])?;
        }
        context.cancel.check()?;
        let (name, wanted) = (&recipe.blas, recipe.integer_bits());
        match output.stdout.trim().parse::<u32>() {
            Ok(found) if found == wanted => Ok(()),
            Ok(found) => Err(Error::toolchain(format!(
                "{name} has {found}-bit integers, and MAGMA would have {wanted}-bit ones"
            ))
            .with_hint(format!(
                "{} --ilp64, or name another library with --blas",
                if recipe.ilp64 { "drop" } else { "pass" }
            ))),
            Err(_) => {
                let package = if recipe.ilp64 { "libopenblas64-dev" } else { "libopenblas-dev" };
                let error =
                    Error::toolchain(format!("cannot use {name} {}: {}", self.runner.place(), output.complaint()))
                        .with_hint(format!(
                            "install {package}, or pass --blas mkl or --blas with a LAPACK library's path"
                        ));
                // A few routines need no LAPACK, which only their objects can show.
                if was_named || recipe.routines.is_none() {
                    return Err(error);
                }
                self.lapack.missing = Some(error);
                Ok(())
            }
        }
    }
}
