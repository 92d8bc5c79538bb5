//! The audit of what a package's libraries offer, and of what they hold that is not MAGMA's.

use super::Manifest;
use crate::compile::{is_lapack, routines};
use crate::platform::binary::Symbols;

const EMULATOR_SYMBOL: &str = "magma_cpu_launch_count";

/// The problems of one kind of library, static or shared. `symbols` are those of the dense and the sparse one.
pub(super) fn problems(symbols: &Symbols, is_shared: bool, manifest: &Manifest) -> Vec<String> {
    let library = if is_shared { "lib/libmagma.so" } else { "lib/libmagma.a" };
    let lacks = |name: &&String| routines::symbols(name, &|symbol| symbols.defined.contains(symbol)).is_none();
    let missing = routines::expand(manifest.routines.as_deref().unwrap_or_default()).filter(lacks);
    let mut problems: Vec<_> = missing.map(|name| format!("{library} does not export {name}")).collect();
    let is_emulated = symbols.defined.contains(EMULATOR_SYMBOL);
    if is_emulated != manifest.backend.is_emulated() {
        let has = if is_emulated { "holds" } else { "lacks" };
        problems.push(format!("{library} {has} the CPU emulator, and the manifest's back end is {}", manifest.backend));
    }
    let imports = symbols.undefined.difference(&symbols.defined).filter(|_| is_emulated);
    let starts = ["cuda", "__cuda", "cublas", "cusparse", "hip", "__hip"];
    let of_vendor = imports.filter(|name| starts.iter().any(|start| name.starts_with(start)));
    problems.extend(of_vendor.map(|name| format!("{library} calls {name}, which the emulator does not define")));
    // Release 0.1.0, which has no declared inputs, shipped no licence but MAGMA's.
    let holds_lapack = is_shared && manifest.needs_lapack && !symbols.undefined.iter().any(|name| is_lapack(name));
    if holds_lapack && manifest.embedded.is_empty() && manifest.declared_inputs.is_some() {
        problems.push(format!("{library} holds a copy of {}, and no licence for it", manifest.blas));
    }
    problems
}

pub(super) fn missing_licenses(manifest: &Manifest) -> impl Iterator<Item = String> {
    let lacks = |(_, path): &(&String, &String)| manifest.files.get(*path).is_none_or(|file| file.size == 0);
    manifest
        .embedded
        .iter()
        .filter(lacks)
        .map(|(archive, path)| format!("{path}, the licence of {archive}, is missing"))
}
