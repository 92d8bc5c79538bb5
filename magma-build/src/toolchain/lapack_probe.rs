//! A small program that checks that LAPACK links, and asks it how wide its integers are.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Toolchain, lapack_width};
use crate::spec::Blas;
use crate::support::context::Context;
use crate::support::files;
use crate::support::option_names::{BLAS, ILP64};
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
        let symbol = self.lapack.renamed("ilaver_").unwrap_or_else(|| "ilaver_".into());
        let openmp = recipe.openmp.then_some("-fopenmp");
        let link = words![
            self.cxx(),
            format!("-Dilaver_={symbol}"),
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
        let trace = "-Wl,--trace-symbol=".to_owned() + &symbol;
        let mut output = self.run_in(folder, &words![..link, ..paths, ..unseen, trace])?;
        if !output.status.success() && self.lapack.affixes.is_none() {
            self.lapack.affixes = self.own_affixes(folder)?;
            if self.lapack.affixes.is_some() {
                return self.check_lapack(folder, context);
            }
        }
        let mut width = None;
        if output.status.success() {
            let library = lapack_width::defining_file(&format!("{}{}", output.stdout, output.stderr), &symbol);
            // The program must load the library that was linked, whatever else LD_LIBRARY_PATH holds.
            let its_folder = library.as_deref().and_then(|file| file.rsplit_once('/')).map_or(".", |parts| parts.0);
            let run = r#"LD_LIBRARY_PATH=$0${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec env ./lapack"#;
            output = self.run_in(folder, &words!["sh", "-c", run, its_folder])?;
            width = output.stdout.trim().parse().ok();
            if self.target.is_cross() && width.is_none() {
                width = Some(self.width_without_running(library.as_deref(), &symbol, folder)?);
            }
        }
        context.cancel.check()?;
        let (name, wanted) = (&recipe.blas, recipe.integer_bits());
        match width {
            Some(found) if found == wanted => Ok(()),
            Some(found) => Err(Error::toolchain(format!(
                "{name} has {found}-bit integers, and MAGMA would have {wanted}-bit ones"
            ))
            .with_hint(format!(
                "{} {ILP64}, or name another library with {BLAS}",
                if recipe.ilp64 { "drop" } else { "pass" }
            ))),
            None => {
                let package = if recipe.ilp64 { "libopenblas64-dev" } else { "libopenblas-dev" };
                let error =
                    Error::toolchain(format!("cannot use {name} {}: {}", self.runner.place(), output.complaint()))
                        .with_hint(format!(
                            "install {package}, or pass {BLAS} mkl or {BLAS} with a LAPACK library's path"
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

    /// OpenBLAS can be built with a prefix and a suffix on every symbol, as in `scipy_ilaver_` and `ilaver_64_`.
    fn own_affixes(&self, folder: &Path) -> Result<Option<(String, String)>> {
        let list = r#"for file; do "$0" --defined-only -D "$file"; "$0" --defined-only "$file"; done 2>/dev/null | grep ilaver_"#;
        let listing = self.run_in(folder, &words!["sh", "-c", list, self.binutil("nm"), ..self.lapack.file_links()])?;
        let symbols = listing.stdout.lines().filter_map(|line| line.split([' ', '@']).nth(2));
        let affixes: BTreeSet<_> =
            symbols.filter(|name| name.ends_with('_')).filter_map(|name| name.split_once("ilaver_")).collect();
        // LAPACKE_ilaver with the suffix _64_ would look the same.
        let mut usable = affixes.into_iter().filter(|(prefix, _)| !prefix.contains(char::is_uppercase));
        Ok(usable.next().filter(|affixes| *affixes != ("", "")).map(|(prefix, suffix)| (prefix.into(), suffix.into())))
    }

    /// For a library of another platform: the width that its machine code shows, or else that its name states.
    fn width_without_running(&self, library: Option<&str>, symbol: &str, folder: &Path) -> Result<u32> {
        let recipe = &self.target.recipe;
        let disassemble =
            |file: &str| words![self.binutil("objdump"), "--no-show-raw-insn", format!("--disassemble={symbol}"), file];
        let listing = library.map(|file| self.run_in(folder, &disassemble(file))).transpose()?;
        let stated = match self.target.blas {
            // These are looked for under a name that depends on the width.
            Blas::Open | Blas::OpenWheel => Some(recipe.integer_bits()),
            _ => library.and_then(lapack_width::stated_by_name),
        };
        listing.and_then(|listing| lapack_width::of_machine_code(&listing.stdout)).or(stated).ok_or_else(|| {
            Error::toolchain(format!(
                "{} is for {}, so it cannot run here, and neither its code nor its name shows how wide its integers are",
                recipe.blas, recipe.platform
            ))
            .with_hint(
                format!("state the width by giving {BLAS} a link to it whose name holds `lp64` (32 bits) or `ilp64` (64 bits)"),
            )
        })
    }
}
