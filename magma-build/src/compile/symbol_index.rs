//! Making `data/symbols.tsv` from a real library.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::prototypes::INNER;
use crate::Result;
use crate::platform::binary;
use crate::spec::index::{EXTERNAL, stem};
use crate::support::text;

/// The text of `data/symbols.tsv` for a whole `libmagma.a`.
pub fn symbol_index(archive: &Path) -> Result<String> {
    let mut files: BTreeMap<String, binary::Symbols> = BTreeMap::new();
    binary::objects(archive, |object| {
        // The index describes MAGMA's files as they are compiled, before any routine is wrapped.
        let public = |name: String| name.strip_prefix(INNER).map_or_else(|| name.clone(), str::to_owned);
        let symbols = files.entry(stem(&object.member).to_owned()).or_default();
        symbols.defined.extend(object.symbols.defined.into_iter().map(public));
        symbols.undefined.extend(object.symbols.undefined.into_iter().map(public));
    })?;
    let called: BTreeSet<_> = files.values().flat_map(|symbols| &symbols.undefined).collect();
    let definers: BTreeMap<_, _> =
        files.iter().rev().flat_map(|(file, s)| s.defined.iter().map(move |name| (name, file))).collect();
    let mut table =
        String::from("# Made by the `tables` example. Columns: file, symbols that it defines, files that it calls.\n");
    for (file, symbols) in &files {
        let of_use = symbols
            .defined
            .iter()
            .filter(|name| (name.starts_with("magma") || called.contains(name)) && definers[name] == file);
        let calls: BTreeSet<_> = symbols.undefined.iter().filter_map(|name| definers.get(name)).collect();
        table += &format!("{file}\t{}\t{}\n", text::join(of_use, " "), text::join(calls, " "));
    }
    let external = called.iter().filter(|name| !definers.contains_key(**name));
    Ok(table + &format!("{EXTERNAL}\t{}\n", text::join(external, " ")))
}
