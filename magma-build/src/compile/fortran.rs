//! MAGMA's Fortran modules, and the C++ wrappers that they declare.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::sources::{self, Sources};
use super::unit::Unit;
use crate::Result;
use crate::inputs::Role;
use crate::steps::graph::Graph;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::support::text::pattern;
use crate::support::{files, text};
use crate::toolchain::Toolchain;

/// One file includes them all, since a module must be compiled before those that use it.
const SOURCE: &str = "generated/magma_modules.F90";
const INCLUDE: &str = "stage/include";

static WRAPPER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms-u)^#define magma\w+ +FORTRAN_NAME.*?^\}"));
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b(magma(?:blas)?_\w+)\s*\("));

/// Makes the `.mod` files in the package's `include`, and gives the unit whose object has the modules' own code.
pub(super) fn modules(compiler: &str, toolchain: &Toolchain, graph: &mut Graph, folder: &Path) -> Result<Unit> {
    let typed = ["magma", "magmablas"].map(|part| ["s", "d", "c", "z"].map(|letter| format!("{part}_{letter}fortran")));
    let names = words!["magma_param", ..typed.concat(), "magma"];
    files::write(&folder.join(SOURCE), text::join(names.iter().map(|name| format!("#include \"{name}.F90\"\n")), ""))?;
    fs_err::create_dir_all(folder.join(INCLUDE))?;
    let unit = sources::unit(SOURCE, false, false, folder)?;
    let (ilp64, depfile) = (["-fdefault-integer-8", "-DMAGMA_ILP64"], unit.output("d"));
    let compile = words![
        compiler,
        ..["-O2", "-fPIC", "-ffree-line-length-none", "-Dmagma_devptr_t=integer(kind=8)", "-Isrc/control"],
        ..ilp64.into_iter().filter(|_| toolchain.target.recipe.ilp64),
        ..["-J", INCLUDE, "-MD", "-MF", &depfile, "-c", SOURCE, "-o", &unit.object()],
    ];
    // gfortran lists the modules that it has just made among the files that it read.
    let script = Script::of(&compile).then_shell(&format!(r"sed -i 's/[^ ]*\.mod\b//g' {depfile}"));
    let step = Step::new(StepKind::Host, Role::Link, SOURCE, "compile", script).reporting(&depfile);
    let outputs = [unit.object()].into_iter().chain(names.iter().map(|name| format!("{INCLUDE}/{name}.mod")));
    graph.make(&[vec![outputs.fold(step, Step::making)]])?;
    Ok(unit)
}

/// For a subset: copies of the wrappers' files, which call all of MAGMA, with only the wrappers of what is `defined`.
pub(super) fn wrappers(defined: &BTreeSet<String>, sources: &Sources, folder: &Path) -> Result<Vec<Unit>> {
    // A name that no file defines is a macro or an inline function.
    let is_absent = |name: &str| !defined.contains(name) && !sources.likely_definers(name).is_empty();
    let copy = |unit: &Unit| {
        let source = format!("generated/{}", unit.source.rsplit('/').next().unwrap_or_default());
        files::write(&folder.join(&source), without(&fs_err::read(folder.join(&unit.source))?, is_absent))?;
        sources::unit(&source, false, false, folder)
    };
    sources.all().iter().filter(|unit| unit.source.ends_with("f77.cpp")).map(copy).collect()
}

fn without(file: &[u8], is_absent: impl Fn(&str) -> bool) -> Vec<u8> {
    let keep = |wrapper: &Captures| {
        let calls_absent = CALL.captures_iter(&wrapper[0]).any(|call| is_absent(&String::from_utf8_lossy(&call[1])));
        if calls_absent { Vec::new() } else { wrapper[0].to_vec() }
    };
    WRAPPER.replace_all(file, keep).into_owned()
}
