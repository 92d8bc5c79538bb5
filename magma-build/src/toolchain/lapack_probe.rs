//! A small program that proves LAPACK, and asks it how wide its integers are.

use std::path::Path;

use super::Toolchain;
use crate::spec::Blas;
use crate::support::context::Context;
use crate::support::files;
use crate::support::shell::words;
use crate::{Error, Result};

impl Toolchain<'_> {
    /// Where nothing will be linked with it and nobody named it, it is not looked for.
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
            ..self.lapack.renamed("ilaver_").map(|name| format!("-Dilaver_={name}")),
            "lapack.cpp",
            "-o",
            "lapack",
            ..openmp,
            ..self.lapack.link_flags(),
            ..&recipe.link_flags
        ];
        // An old-style path, which also serves for what those libraries load.
        let paths = self.lapack.folder_links().map(|link| format!("-Wl,--disable-new-dtags,-rpath,$ORIGIN/{link}"));
        let unseen = self.target.is_cross().then_some("-Wl,--allow-shlib-undefined");
        let mut output = self.run_in(folder, &words![..link, ..paths, ..unseen])?;
        if output.status.success() {
            output = self.run_in(folder, &words!["./lapack"])?;
            if self.target.is_cross() && !output.status.success() {
                context.events.warn(format!(
                    "{} is for {}, so it cannot be asked here whether its integers have {} bits",
                    recipe.blas,
                    recipe.platform,
                    recipe.integer_bits()
                ));
                return context.cancel.check();
            }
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
