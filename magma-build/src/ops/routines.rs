//! The names that `--routines` takes, and what each costs.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::compile::tree_index::is_indexed_release;
use crate::compile::{routines, tree_index};
use crate::estimate::cold_build;
use crate::spec::Patch;
use crate::spec::data::ROUTINES;
use crate::spec::index::{INDEX, Index};
use crate::{Builder, Error, Options, Result, Target, source};

/// A routine, or a named set of them. The fields are the keys of `routines --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Routine {
    /// The name, as the option `routines` takes it.
    pub name: String,
    /// Whether it names a set.
    pub is_set: bool,
    /// The symbols that it stands for.
    pub symbols: Vec<String>,
    /// The number of source files in a package that has only this routine.
    pub files: usize,
    /// The estimated processor time of that package's cold build.
    pub cpu_seconds: u64,
}

/// `*` stands for any text and `?` for one letter. A pattern with neither matches anywhere in a name.
fn matcher(pattern: &str) -> Result<regex::bytes::Regex> {
    let body = regex::escape(&pattern.trim().to_lowercase()).replace(r"\*", ".*").replace(r"\?", ".");
    let whole = if pattern.contains(['*', '?']) { format!("(?-u)^{body}$") } else { format!("(?-u){body}") };
    regex::bytes::Regex::new(&whole)
        .map_err(|_| Error::usage("the pattern is too long").with_hint("write it like getrf"))
}

impl Builder {
    /// The sets and the routines whose names or symbols match `pattern`, with the cost of each for the first target of
    /// `options`. Any source but the default release is fetched and patched for this.
    pub fn routines(&self, pattern: &str, options: &Options) -> Result<Vec<Routine>> {
        let (matcher, mut target) = (matcher(pattern)?, self.targets(options)?.swap_remove(0));
        let toolkit = target.toolkit.version.unwrap_or(crate::spec::data::GPUS.cuda.provisioned);
        let table = self.index_of_source(&target)?;
        let own_index = table.as_deref().map(Index::parse);
        let index = own_index.as_ref().unwrap_or(&INDEX);
        let symbols_of = |name: &String| -> Result<Vec<String>> {
            let wanted = routines::resolve_in(index, std::slice::from_ref(name))?;
            let own = &wanted[..wanted.len() - ROUTINES.always.len()];
            Ok(own.iter().flat_map(|routine| routine.symbols.clone()).collect())
        };
        let names: BTreeSet<_> = routines::short_names(index).map(str::to_owned).collect();
        let mut found = Vec::new();
        for name in ROUTINES.sets.keys().chain(&names) {
            let is_set = ROUTINES.sets.contains_key(name);
            let symbols = match symbols_of(name) {
                // Another MAGMA may lack one of a set's routines.
                Err(_) if is_set => continue,
                symbols => symbols?,
            };
            if [name]
                .into_iter()
                .chain(symbols.iter().filter(|_| !is_set))
                .any(|text| matcher.is_match(text.as_bytes()))
            {
                target.recipe.routines = Some(vec![name.clone()]);
                let estimate = cold_build::estimate_with(index, &target, toolkit, &self.cache);
                let (files, cpu_seconds) = (estimate.files, estimate.cpu_seconds);
                found.push(Routine { name: name.clone(), is_set, symbols, files, cpu_seconds });
            }
        }
        if found.is_empty() { Err(routines::unknown_in(index, pattern)) } else { Ok(found) }
    }

    /// Nothing where the stored index describes the target's source.
    fn index_of_source(&self, target: &Target) -> Result<Option<String>> {
        if is_indexed_release(target) && !target.recipe.sparse && target.patches.iter().all(Patch::is_built_in) {
            return Ok(None);
        }
        let context = self.context(std::slice::from_ref(target))?;
        let tree = source::prepare(&source::fetch(target, &context)?, target, &context)?;
        tree_index::table(&tree.root, target, true).map(Some)
    }
}
