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

static WRAPPER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms-u)^#define (magma\w+) +FORTRAN_NAME.*?^\}"));
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b(magma(?:blas)?_\w+)\s*\("));

/// What differs between the precisions of `magma2`'s template: the letter, the type, and the name of its size.
const PRECISIONS: [(&str, &str, &str); 4] = [
    ("s", "real(c_float)", "sizeof_real"),
    ("d", "real(c_double)", "sizeof_double"),
    ("c", "complex(c_float_complex)", "sizeof_complex"),
    ("z", "complex(c_double_complex)", "sizeof_complex16"),
];

/// The names of `magma2`'s modules, each after those that it uses. MAGMA's own builds leave them out, so no release has
/// their other precisions.
fn second_interface(folder: &Path) -> Result<Vec<String>> {
    let template = fs_err::read_to_string(folder.join("src/fortran/magma2_zfortran.F90"))?;
    let (mut names, (_, complex, complex_size)) = (words!["magma2_common"], PRECISIONS[3]);
    for (letter, element, size) in PRECISIONS {
        let text = template.replace(complex, element).replace(complex_size, size);
        let text = text.replace("magma_z", &format!("magma_{letter}")).replace("magma2_z", &format!("magma2_{letter}"));
        names.push(format!("magma2_{letter}fortran"));
        files::write(&folder.join(format!("generated/magma2_{letter}fortran.F90")), text)?;
    }
    Ok(words![..names, "magma2"])
}

/// The unit with `magma2`'s pointer arithmetic, which is a C file.
pub(super) fn offsets(folder: &Path) -> Result<Unit> {
    const SOURCE: &str = "generated/magma_offsets.cpp";
    // The file asks for the old interface's header, and uses nothing of it.
    let text = "#include \"magma_v2.h\"\n#define MAGMA_H\nextern \"C\" {\n#include \"../fortran/offset.c\"\n}\n";
    files::write(&folder.join(SOURCE), text)?;
    sources::unit(SOURCE, false, false, folder)
}

/// Makes the `.mod` files in the package's `include`, and gives the unit whose object has the modules' own code.
pub(super) fn modules(compiler: &str, toolchain: &Toolchain, graph: &mut Graph, folder: &Path) -> Result<Unit> {
    let typed = ["magma", "magmablas"].map(|part| ["s", "d", "c", "z"].map(|letter| format!("{part}_{letter}fortran")));
    let names = words!["magma_param", ..typed.concat(), "magma", ..second_interface(folder)?];
    files::write(&folder.join(SOURCE), text::join(names.iter().map(|name| format!("#include \"{name}.F90\"\n")), ""))?;
    fs_err::create_dir_all(folder.join(INCLUDE))?;
    let unit = sources::unit(SOURCE, false, false, folder)?;
    // magma2 declares every magma_int_t as c_int. An enumeration that it passes as a wider integer arrives the same.
    let (ilp64, depfile) = (["-fdefault-integer-8", "-DMAGMA_ILP64", "-Dc_int=c_int64_t"], unit.output("d"));
    let compile = words![
        compiler,
        ..[
            "-O2",
            "-fPIC",
            "-ffree-line-length-none",
            "-Dmagma_devptr_t=integer(kind=8)",
            "-Isrc/control",
            "-Isrc/fortran"
        ],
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

/// For a subset: copies of the wrappers' files, which call all of MAGMA, with only the wrappers of what is `defined`
/// and those that were `asked` for.
pub(super) fn wrappers(
    defined: &BTreeSet<String>,
    asked: &[String],
    sources: &Sources,
    folder: &Path,
) -> Result<Vec<Unit>> {
    // A name that no file defines is a macro or an inline function. Those that end in `_const` only turn a letter into an
    // enumeration, and are added for the wrappers that are kept.
    let is_absent =
        |name: &str| !defined.contains(name) && !name.ends_with("_const") && !sources.likely_definers(name).is_empty();
    let copy = |unit: &Unit| {
        let source = format!("generated/{}", unit.source.rsplit('/').next().unwrap_or_default());
        files::write(&folder.join(&source), without(&fs_err::read(folder.join(&unit.source))?, asked, is_absent))?;
        sources::unit(&source, false, false, folder)
    };
    sources.all().iter().filter(|unit| unit.source.ends_with("f77.cpp")).map(copy).collect()
}

fn without(file: &[u8], asked: &[String], is_absent: impl Fn(&str) -> bool) -> Vec<u8> {
    let keep = |wrapper: &Captures| {
        let calls_absent = CALL.captures_iter(&wrapper[0]).any(|call| is_absent(&String::from_utf8_lossy(&call[1])));
        let is_asked =
            asked.iter().any(|name| name.strip_suffix('_').is_some_and(|name| *name.as_bytes() == wrapper[1]));
        if calls_absent && !is_asked { Vec::new() } else { wrapper[0].to_vec() }
    };
    WRAPPER.replace_all(file, keep).into_owned()
}
