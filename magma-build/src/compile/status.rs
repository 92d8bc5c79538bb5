//! Makes a routine report a launch that was refused in it, or a call that failed in it.
//!
//! Each routine's code gets another name, and a wrapper with the public name joins it in the same object, so a
//! static link takes no more than before. MAGMA's own calls go past the wrapper. The routine that the user called
//! therefore decides how a failure is reported, and no inner routine can drop it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use super::calls::{WATCHED, Watch};
use super::pass::Pass;
use super::prototypes::{self, INNER, Prototype};
use super::sources;
use super::unit::Unit;
use crate::Result;
use crate::inputs::Role;
use crate::platform::binary::Symbols;
use crate::steps::graph::Graph;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::support::{files, text};
use crate::toolchain::Toolchain;

const HEADERS: &str = "generated/magma_build_prototypes.cpp";

/// Gives the units to link in place of `units`, whose objects have been made.
pub(super) fn wrap(units: &[Unit], toolchain: &Toolchain, graph: &mut Graph, folder: &Path) -> Result<Vec<Unit>> {
    let symbols = units.par_iter().map(|unit| Symbols::of_file(&folder.join(unit.object())));
    let symbols = symbols.collect::<std::io::Result<Vec<_>>>()?;
    let watches: Vec<_> = units.par_iter().zip(&symbols).map(|(unit, symbols)| watches(unit, symbols)).collect();
    let failing = may_fail(units, &symbols, &watches);
    if failing.is_empty() {
        return Ok(units.to_vec());
    }
    let mut routines = prototypes(toolchain, graph, folder)?;
    routines.retain(|name, _| failing.contains(name));

    let (mut linked, mut chains, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
    for ((unit, symbols), watches) in units.iter().zip(&symbols).zip(&watches) {
        let own: Vec<_> = symbols.defined.iter().filter_map(|name| routines.get_key_value(name)).collect();
        let called = symbols.undefined.iter().filter(|name| !watches.contains_key(name));
        let called = called.filter(|name| routines.get(*name).is_some_and(|routine| !hands_on(unit, routine)));
        let code = own.iter().map(|(name, routine)| format!("{name}={}{name}", routine.code_prefix()));
        let inner = code.chain(called.map(|name| format!("{name}={INNER}{name}")));
        let renamed: Vec<_> = inner.chain(watches.keys().map(|name| format!("{name}={WATCHED}{name}"))).collect();
        if renamed.is_empty() {
            linked.push(unit.clone());
            continue;
        }
        let wrappers = own.iter().map(|(name, routine)| routine.wrapper(name));
        let wrappers = text::join(wrappers.chain(watches.iter().map(|(name, watch)| watch.definition(name))), "");
        // The archive's member keeps its name.
        let wrapped = Unit { base: unit.base.replacen("obj/", "obj/wrapped/", 1), ..unit.clone() };
        chains.push(steps(unit, &wrapped, &wrappers, &renamed, toolchain, folder)?);
        replaced.push(folder.join(unit.object()));
        linked.push(wrapped);
    }
    graph.make(&chains)?;
    replaced.iter().try_for_each(fs_err::remove_file)?;
    Ok(linked)
}

type Watches<'a> = BTreeMap<&'a String, Watch>;

fn watches<'a>(unit: &Unit, symbols: &'a Symbols) -> Watches<'a> {
    symbols.undefined.iter().filter_map(|name| Some((name, Watch::of(unit, name)?))).collect()
}

/// Whether `unit` only gives the program another interface to `routine`, and so should call its wrapper.
fn hands_on(unit: &Unit, routine: &Prototype) -> bool {
    // Fortran's subroutines hand on `info`, and drop a returned status.
    let is_dropped = routine.returns_status && routine.info.is_none();
    unit.source.ends_with("_v1.cpp") || unit.source.ends_with("f77.cpp") && !is_dropped
}

/// The symbols of the objects that have kernels or make a watched call, and of those that lead to one of them.
fn may_fail<'a>(units: &[Unit], symbols: &'a [Symbols], watches: &[Watches]) -> BTreeSet<&'a String> {
    let (mut failing, mut others) = (BTreeSet::new(), (0..units.len()).collect::<Vec<_>>());
    loop {
        let leads_there = |&unit: &usize| {
            let is_source = units[unit].is_kernel || !watches[unit].is_empty();
            is_source || symbols[unit].undefined.iter().any(|name| failing.contains(name))
        };
        let found: Vec<_>;
        (found, others) = others.into_iter().partition(leads_there);
        if found.is_empty() {
            return failing;
        }
        failing.extend(found.into_iter().flat_map(|unit| &symbols[unit].defined));
    }
}

/// The headers are preprocessed, since their parameter lists have `#if` in them.
fn prototypes(toolchain: &Toolchain, graph: &mut Graph, folder: &Path) -> Result<BTreeMap<String, Prototype>> {
    files::write(&folder.join(HEADERS), "#include \"magma_v2.h\"\n#include \"magmablas_h.h\"\n")?;
    let unit = sources::unit(HEADERS, false, false, folder)?;
    let (output, depfile) = (unit.output("ii"), unit.output("d"));
    let script = Script::of(&Pass::host_only(toolchain, &unit).preprocess(HEADERS, &["-P", "-w"], &output, &depfile));
    graph.make(&[vec![unit.step(StepKind::Wrap, "list", script).reporting(&depfile).making(output.clone())]])?;
    Ok(prototypes::parse(&fs_err::read(folder.join(output))?))
}

fn steps(
    unit: &Unit,
    wrapped: &Unit,
    wrappers: &str,
    renamed: &[String],
    toolchain: &Toolchain,
    folder: &Path,
) -> Result<Vec<Step>> {
    let rename = |output: &str| {
        let flags = renamed.iter().map(|pair| format!("--redefine-sym={pair}"));
        Script::of(&words![toolchain.binutil("objcopy"), ..flags, unit.object(), output])
    };
    let last = |script| {
        let step = Step::new(StepKind::Wrap, Role::Link, &unit.source, "wrap", script);
        step.needing([unit.object()]).making(wrapped.object())
    };
    if wrappers.is_empty() {
        return Ok(vec![last(rename(&wrapped.object()))]);
    }
    let source = format!("generated/{}.status.cpp", unit.base.trim_start_matches("obj/").trim_start_matches('/'));
    let integer = if toolchain.target.recipe.ilp64 { "long long" } else { "int" };
    let template = include_str!("../../templates/status.cpp");
    files::write(&folder.join(&source), text::fill(template, &[("INTEGER", integer), ("WRAPPERS", wrappers)]))?;

    let (front, inner, depfile) = (wrapped.output("status.o"), wrapped.output("inner.o"), wrapped.output("status.d"));
    let host = Pass::host_only(toolchain, unit);
    let compile =
        words![host.driver, ..&host.flags, "-w", "-g0", ..host.report_to(&depfile), "-c", source, "-o", front];
    let compile = Step::new(StepKind::Wrap, Role::Host, &source, "wrap", Script::of(&compile));
    let join = words![host.driver, "-r", "-nostdlib", inner, front, "-o", wrapped.object()];
    let join = last(rename(&inner).then(&join).then(&["rm", &inner]));
    Ok(vec![compile.reporting(&depfile).making(front.clone()), join.needing([front])])
}
