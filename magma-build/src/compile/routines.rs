//! From the names that `--routines` takes to symbols.

use std::collections::BTreeSet;

use super::launches::SET_HANDLER;
use crate::spec::data::ROUTINES;
use crate::spec::index::{INDEX, Index};
use crate::support::text;
use crate::{Error, Result};

const PREFIXES: [&str; 2] = ["magma_", "magmablas_"];
const PRECISIONS: [&str; 4] = ["s", "d", "c", "z"];

/// A routine as the user named it, and the symbols that the name stands for.
pub(crate) struct Wanted {
    pub name: String,
    pub symbols: Vec<String>,
}

/// The named routines, with each set's members in its place, and those that every subset has.
pub(crate) fn expand(names: &[String]) -> impl Iterator<Item = &String> {
    let members =
        names.iter().flat_map(|name| ROUTINES.sets.get(name).map_or(std::slice::from_ref(name), Vec::as_slice));
    // Every library has the build record and the error handler, which are in none of MAGMA's files.
    members.filter(|name| ![magma_info::SYMBOL, SET_HANDLER].contains(&name.as_str())).chain(&ROUTINES.always)
}

pub(crate) fn resolve(names: &[String], exists: &dyn Fn(&str) -> bool) -> Result<Vec<Wanted>> {
    let wanted =
        |name: &String| Ok(Wanted { name: name.clone(), symbols: symbols(name, exists).ok_or_else(|| unknown(name))? });
    expand(names).map(wanted).collect()
}

/// What the stored index alone makes of the names.
pub(crate) fn resolve_by_index(names: &[String]) -> Result<Vec<Wanted>> {
    resolve_in(&INDEX, names)
}

pub(crate) fn resolve_in(index: &Index, names: &[String]) -> Result<Vec<Wanted>> {
    let wanted = |name: &String| {
        let symbols = symbols(name, &|symbol| index.definer(symbol).is_some());
        Ok(Wanted { name: name.clone(), symbols: symbols.ok_or_else(|| unknown_in(index, name))? })
    };
    expand(names).map(wanted).collect()
}

/// The symbols that the names stand for in the index. A name that the index lacks stands for itself.
pub(crate) fn indexed_symbols(index: &Index, names: &[String]) -> BTreeSet<String> {
    let of_name =
        |name: &String| symbols(name, &|symbol| index.definer(symbol).is_some()).unwrap_or(vec![name.clone()]);
    expand(names).flat_map(of_name).collect()
}

/// The C function that one of MAGMA's wrappers for Fortran calls, such as `magma_dgesv` for `magmaf_dgesv_`.
pub(crate) fn wrapped_by(name: &str) -> Option<String> {
    let (prefix, routine) = name.strip_suffix('_')?.split_once("f_")?;
    ["magma", "magmablas"].contains(&prefix).then(|| format!("{prefix}_{routine}"))
}

/// The symbols for a name. It is tried as a full symbol, then as a routine in one precision, and then in all
/// precisions.
pub(crate) fn symbols(name: &str, exists: &dyn Fn(&str) -> bool) -> Option<Vec<String>> {
    // A wrapper's own file calls all of MAGMA, so a subset gets the routine, and then a copy of the wrapper alone.
    if let Some(routine) = wrapped_by(name) {
        return exists(name).then(|| symbols(&routine, exists).unwrap_or_else(|| vec!["magma_init".into()]));
    }
    let prefixed = |name: &str| PREFIXES.map(|prefix| format!("{prefix}{name}"));
    let readings: [Vec<String>; 4] = [
        name.starts_with("magma").then(|| name.to_owned()).into_iter().collect(),
        prefixed(name).into(),
        PRECISIONS.iter().flat_map(|precision| prefixed(&format!("{precision}{name}"))).collect(),
        // What the headers' macros, such as magma_queue_create, call.
        vec![format!("{name}_internal")],
    ];
    let existing = |reading: Vec<String>| reading.into_iter().filter(|symbol| exists(symbol)).collect::<Vec<_>>();
    readings.into_iter().map(existing).find(|symbols| !symbols.is_empty())
}

/// The index's symbols without their prefixes.
pub(crate) fn short_names<'t>(index: &Index<'t>) -> impl Iterator<Item = &'t str> {
    index.symbols().filter_map(|symbol| PREFIXES.iter().find_map(|prefix| symbol.strip_prefix(prefix)))
}

pub(crate) fn unknown(name: &str) -> Error {
    unknown_in(&INDEX, name)
}

pub(crate) fn unknown_in(index: &Index, name: &str) -> Error {
    let in_all_precisions =
        |family: &&str| PREFIXES.iter().any(|prefix| index.definer(&format!("{prefix}d{family}")).is_some());
    let families = short_names(index).filter_map(|name| name.strip_prefix('s')).filter(in_all_precisions);
    let hint = match name.starts_with("magma") {
        true => text::did_you_mean(name, index.symbols()),
        false => {
            text::did_you_mean(name, short_names(index).chain(families).chain(ROUTINES.sets.keys().map(String::as_str)))
        }
    };
    Error::usage(format!("MAGMA has no routine `{name}`")).with_hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(name: &str) -> Result<String> {
        Ok(resolve_by_index(&[name.to_owned()])?[0].symbols.join(" "))
    }

    #[test]
    fn a_name_stands_for_one_symbol_one_precision_or_all() {
        assert_eq!(first("magmablas_dgemm").unwrap(), "magmablas_dgemm");
        assert_eq!(first("dgemm").unwrap(), "magma_dgemm magmablas_dgemm");
        assert_eq!(first("gemm").unwrap().split(' ').count(), 8);
        assert_eq!(first("sytrf_gpu").unwrap(), "magma_ssytrf_gpu magma_dsytrf_gpu");
    }

    #[test]
    fn every_named_set_resolves() {
        for (name, set) in &ROUTINES.sets {
            assert_eq!(resolve_by_index(std::slice::from_ref(name)).unwrap().len(), set.len() + ROUTINES.always.len());
        }
    }

    #[test]
    fn an_unknown_name_gets_the_nearest() {
        assert!(first("dgetrf_gup").unwrap_err().hint().unwrap().contains("`dgetrf_gpu`"));
        assert!(first("gmem").unwrap_err().hint().unwrap().contains("`gemm`"));
    }
}
