//! The files that a set of routines needs, found by following undefined symbols in real objects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::cpu;
use super::routines::{self, Wanted};
use super::sources::Sources;
use super::unit::Unit;
use crate::Result;
use crate::platform::binary::Symbols;
use crate::spec::index::{self, INDEX};

/// `definers`, and the units that the index says they call.
fn guess<'a>(definers: impl Iterator<Item = &'a Unit>, sources: &'a Sources) -> BTreeMap<&'a str, &'a Unit> {
    let stems = INDEX.reach(definers.map(|unit| index::stem(&unit.source)));
    stems.into_iter().flat_map(|stem| sources.with_stem(stem)).map(|unit| (unit.source.as_str(), unit)).collect()
}

pub(super) fn predict(wanted: &[Wanted], sources: &Sources) -> Vec<Unit> {
    let definers =
        wanted.iter().flat_map(|routine| &routine.symbols).flat_map(|symbol| sources.likely_definers(symbol));
    // Every subset calls the emulator's runtime, where there is one.
    let runtime = sources.all().iter().filter(|unit| unit.source == cpu::RUNTIME_SOURCE);
    guess(definers, sources).into_values().chain(runtime).cloned().collect()
}

/// The objects compiled so far, by source.
#[derive(Default)]
pub(super) struct Closure {
    objects: BTreeMap<String, (Unit, Symbols)>,
}

impl Closure {
    pub fn read(&mut self, units: &[Unit], folder: &Path) -> Result<()> {
        for unit in units {
            self.objects.insert(unit.source.clone(), (unit.clone(), Symbols::of_file(&folder.join(unit.object()))?));
        }
        Ok(())
    }

    /// `units` must have been passed to `read` already.
    pub fn defined_in(&self, units: &[Unit]) -> BTreeSet<String> {
        units.iter().flat_map(|unit| self.objects[&unit.source].1.defined.iter().cloned()).collect()
    }

    /// The source files that the wanted symbols need, and the symbols that no compiled file defines.
    fn follow<'a>(&'a self, wanted: &'a [Wanted]) -> (BTreeSet<&'a String>, BTreeSet<&'a String>) {
        let definitions =
            self.objects.iter().rev().flat_map(|(source, (_, s))| s.defined.iter().map(move |name| (name, source)));
        let definers: BTreeMap<_, _> = definitions.collect();
        let (mut reached, mut undefined) = (BTreeSet::new(), BTreeSet::new());
        let mut queue: Vec<_> = wanted.iter().flat_map(|routine| &routine.symbols).collect();
        while let Some(symbol) = queue.pop() {
            match definers.get(symbol) {
                Some(source) if reached.insert(*source) => queue.extend(&self.objects[*source].1.undefined),
                Some(_) => {}
                None => drop(undefined.insert(symbol)),
            }
        }
        (reached, undefined)
    }

    /// The units that are not compiled yet and may define what is still undefined.
    pub fn missing(&self, wanted: &[Wanted], sources: &Sources) -> Vec<Unit> {
        let is_new = |unit: &&Unit| !self.objects.contains_key(&unit.source);
        let candidates = |symbol: &String| {
            let likely: Vec<_> = sources.likely_definers(symbol).into_iter().filter(is_new).collect();
            // A patch may have moved the symbol out of the file that the index names.
            if likely.is_empty() { sources.definers_by_text(symbol) } else { likely }
        };
        let definers = self.follow(wanted).1.into_iter().flat_map(candidates).filter(is_new);
        guess(definers, sources).into_values().filter(is_new).cloned().collect()
    }

    /// Exactly the units that are needed, sorted; wrong guesses are left out.
    pub fn needed(&self, wanted: &[Wanted]) -> Result<Vec<Unit>> {
        let (reached, undefined) = self.follow(wanted);
        match wanted.iter().find(|routine| routine.symbols.iter().all(|symbol| undefined.contains(symbol))) {
            Some(routine) => Err(routines::unknown(&routine.name).at("as it is configured")),
            None => Ok(reached.into_iter().map(|source| self.objects[source].0.clone()).collect()),
        }
    }
}
