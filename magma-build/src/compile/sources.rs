//! The files that MAGMA's own lists name, and guesses at which of them defines a symbol.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use regex::bytes::Regex;

use super::unit::{Shortcuts, Unit};
use super::{cpu, slim};
use crate::spec::index::{self, INDEX};
use crate::steps::ninja::Ninja;
use crate::steps::step::display;
use crate::support::files;
use crate::support::option_names::SOURCE;
use crate::support::text::pattern;
use crate::toolchain::Toolchain;
use crate::{Error, ErrorKind, Result};

const ARCH_LIST_SOURCE: &str = "generated/magma_build_archs.cpp";

/// A name, a parameter list and a brace, at a line's start or after a return type there.
pub(super) static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m-u)^(?:[\w"][\w"*&:<>, \t]*[ \t*&:])?(\w+)\s*\([^;{}]*\{"#));

pub(super) struct Sources {
    folder: PathBuf,
    /// Sorted by path.
    units: Vec<Unit>,
    by_stem: HashMap<String, Vec<usize>>,
    by_definition: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Sources {
    pub fn list(toolchain: &Toolchain, ninja: &Ninja) -> Result<Self> {
        let (facts, folder) = (toolchain.vendor.facts(), ninja.folder());
        if !folder.join("src").join(facts.source_list).is_file() {
            return Err(no_list(facts.source_list));
        }
        let mut units = Vec::new();
        for line in ninja.list_sources(facts.source_list)?.lines() {
            let (is_sparse, file) =
                line.split_once(' ').map(|(library, file)| (library == "libsparse", file)).unwrap_or_default();
            if !is_sparse || toolchain.target.recipe.sparse {
                let unit = unit(&format!("src/{file}"), file.ends_with(facts.kernel_extension), is_sparse, folder)?;
                let stand_in =
                    if toolchain.target.recipe.slim { slim::write_stand_in(&unit.source, folder)? } else { None };
                units.push(stand_in.map_or(Ok(unit), |source| self::unit(&source, false, false, folder))?);
            }
        }
        if let Some(text) = toolchain.arch_list_source() {
            files::write(&folder.join(ARCH_LIST_SOURCE), text)?;
            units.push(unit(ARCH_LIST_SOURCE, false, false, folder)?);
        }
        if toolchain.target.backend().is_emulated() {
            units.push(unit(cpu::RUNTIME_SOURCE, false, false, folder)?);
        }
        units.sort_by(|a, b| a.source.cmp(&b.source));
        units.dedup_by(|a, b| a.source == b.source);
        keep_outputs_apart(&mut units);
        let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
        for (position, unit) in units.iter().enumerate() {
            by_stem.entry(index::stem(&unit.source).to_owned()).or_default().push(position);
        }
        Ok(Self { folder: folder.to_owned(), units, by_stem, by_definition: OnceLock::new() })
    }

    pub fn all(&self) -> &[Unit] {
        &self.units
    }

    pub fn with_stem(&self, stem: &str) -> impl Iterator<Item = &Unit> {
        self.by_stem.get(stem).into_iter().flatten().map(|position| &self.units[*position])
    }

    /// What the index says, or else what the text suggests.
    pub fn likely_definers(&self, symbol: &str) -> Vec<&Unit> {
        let indexed: Vec<_> = INDEX.definer(symbol).into_iter().flat_map(|stem| self.with_stem(stem)).collect();
        if indexed.is_empty() { self.definers_by_text(symbol) } else { indexed }
    }

    /// The files whose text has what looks like the symbol's definition.
    pub fn definers_by_text(&self, symbol: &str) -> Vec<&Unit> {
        if INDEX.is_external(symbol) || identifiers(symbol).is_empty() {
            return Vec::new();
        }
        let found = self.by_definition.get_or_init(|| self.find_definitions());
        identifiers(symbol)
            .iter()
            .filter_map(|name| found.get(*name))
            .flatten()
            .map(|position| &self.units[*position])
            .collect()
    }

    fn find_definitions(&self) -> HashMap<String, Vec<usize>> {
        let names_in = |unit: &Unit| {
            let text = std::fs::read(self.folder.join(&unit.source)).unwrap_or_default();
            DEFINITION
                .captures_iter(&text)
                .map(|found| String::from_utf8_lossy(&found[1]).into_owned())
                .collect::<Vec<_>>()
        };
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for (position, names) in self.units.par_iter().map(names_in).collect::<Vec<_>>().into_iter().enumerate() {
            names.into_iter().for_each(|name| found.entry(name).or_default().push(position));
        }
        found
    }
}

/// Files such as `foo.a.cpp`, `foo.b.cpp` and `foo.cu` in one folder keep their whole names in their objects' names.
fn keep_outputs_apart(units: &mut [Unit]) {
    let mut counts: HashMap<_, usize> = HashMap::new();
    units.iter().for_each(|unit| *counts.entry(unit.base.clone()).or_default() += 1);
    for unit in units.iter_mut().filter(|unit| counts[&unit.base] > 1) {
        unit.base = format!("obj/{}", unit.source);
    }
}

pub(super) fn no_list(name: &str) -> Error {
    Error::new(ErrorKind::Source, format!("the source has no {name}, and no Makefile.src to generate it from"))
        .with_hint(format!("give {SOURCE} the whole of MAGMA's tree"))
}

pub(super) fn unit(source: &str, is_kernel: bool, is_sparse: bool, folder: &Path) -> Result<Unit> {
    let is_plain = source.chars().all(|c| c.is_ascii_alphanumeric() || "_-+./".contains(c)) && !source.contains("..");
    if !is_plain || !folder.join(source).is_file() {
        let problem = if is_plain { "is not in the source" } else { "has a name that the tools cannot take" };
        return Err(Error::new(
            ErrorKind::Source,
            format!("MAGMA's source list names {}, which {problem}", display(source)),
        )
        .with_hint("correct the folder's Makefile.src; or delete CMake.src.cuda and CMake.src.hip, which are then generated again"));
    }
    let within = display(source).rsplit_once('/').map_or("", |(folder, _)| folder);
    let base = format!("obj/{within}/{}", index::stem(source));
    Ok(Unit { source: source.to_owned(), base, is_kernel, is_sparse, shortcuts: Shortcuts::default() })
}

/// The names in a symbol: itself, or those that lead a mangled C++ one. The standard library's
/// symbols start with a substitution, and so have none.
fn identifiers(symbol: &str) -> Vec<&str> {
    let Some(mangled) = symbol.strip_prefix("_Z") else { return vec![symbol] };
    let mut rest = mangled.trim_start_matches(['N', 'K']);
    let mut names = Vec::new();
    while let Some(digits) = rest.find(|c: char| !c.is_ascii_digit())
        && let Some((name, after)) =
            rest[..digits].parse().ok().and_then(|length| rest[digits..].split_at_checked(length))
    {
        names.push(name);
        rest = after;
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_told_from_calls_and_declarations() {
        let text = b"extern \"C\" void\nmagma_a(\n  int n )\n{\n    magma_b( n );\n    if (n) {}\n}\nvoid magma_c( int );\nconst char* pool::magma_d() {}\n";
        let names: Vec<_> = DEFINITION.captures_iter(text).map(|found| found[1].to_vec()).collect();
        assert_eq!(names, [b"magma_a", b"magma_d"]);
    }

    #[test]
    fn names_are_read_from_mangled_symbols() {
        assert_eq!(identifiers("magma_a"), ["magma_a"]);
        assert_eq!(identifiers("_ZN4pool7magma_dEv"), ["pool", "magma_d"]);
        assert!(identifiers("_ZNSt6vectorIiE5clearEv").is_empty());
    }
}
