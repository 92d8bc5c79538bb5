//! The audit of a library's own build record, against the manifest and against the table of fixes.

use std::path::Path;

use magma_info::{BuildInfo, SYMBOL};
use serde_json::{Value, json};

use super::Manifest;
use crate::platform::binary::Symbols;
use crate::support::option_names::WITHOUT_PATCH;

/// The problems of `libmagma.a` or `libmagma.so`, whose symbols are given.
pub(super) fn problems(root: &Path, library: &str, symbols: &Symbols, manifest: &Manifest) -> Vec<String> {
    let info = match BuildInfo::embedded_in(root.join(library)) {
        Ok(Some(info)) if symbols.defined.contains(SYMBOL) => info,
        // Before release 0.2.0 a library had no record.
        Ok(None) if manifest.fixes.is_none() => return Vec::new(),
        Ok(_) => return vec![format!("{library} does not export {SYMBOL}")],
        Err(error) => return vec![format!("{library} has a build record that cannot be read: {error}")],
    };
    // The record's keys are the manifest's, but for the fixes that could not be applied.
    let (stated, recorded) = (json!(manifest), info.to_string().parse::<Value>().unwrap_or_default());
    let recorded = recorded.as_object().into_iter().flatten().filter(|(key, _)| *key != "unapplied_fixes");
    let differing = recorded.filter(|(key, value)| stated[key] != **value);
    let mut problems: Vec<_> = differing
        .map(|(key, value)| format!("{library} says that its {key} is {value}, and the manifest says {}", stated[key]))
        .collect();
    for fix in magma_info::FIXES.iter().filter(|fix| info.unapplied_fixes.iter().any(|name| name == fix.name)) {
        problems.extend(symbols.defined.iter().find(|symbol| fix.affects(symbol)).map(|routine| {
            let name = fix.name;
            format!("{library} has {routine} without the fix {name}, which only {WITHOUT_PATCH} {name} allows")
        }));
    }
    problems
}
