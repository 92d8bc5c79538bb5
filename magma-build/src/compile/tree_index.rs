//! An index of a source that the stored one does not describe, guessed from its text.
//!
//! It lets `plan` and `routines` answer for any tree without compiling. What the stored index knows of a file is kept,
//! since that was read from real objects.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::sources::{DEFINITION, no_list};
use crate::spec::data::MAGMA;
use crate::spec::index::{self, INDEX};
use crate::spec::rules;
use crate::support::text::{self, pattern};
use crate::toolchain::vendor;
use crate::{Result, Target};

/// A comment, which is skipped, or one of MAGMA's names.
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)//.*|/\*(?s:.*?)\*/|\bmagma\w+"));
static SECTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)(?:set\s*\(|list\s*\(\s*APPEND)\s*lib(magma|sparse)_all\s([^)]*)\)"));
/// In a definition, these say that no other file can call it.
static LOCAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b(?:static|inline|template|__global__|__device__)\b"));

/// Whether the stored index was made from the target's release.
pub(crate) fn is_indexed_release(target: &Target) -> bool {
    rules::is_pinned_release(target) && target.recipe.magma_version == MAGMA.default
}

/// Whether the stored index has every routine that the target can have.
pub(crate) fn is_stored(target: &Target) -> bool {
    is_indexed_release(target) && !target.recipe.sparse && target.patches.iter().all(|patch| patch.automatic)
}

/// The files that the target's libraries are made of, as the source list names them.
fn listed(root: &Path, target: &Target) -> Result<Vec<String>> {
    let name = vendor(target.backend()).facts().source_list;
    let list = std::fs::read(root.join(name)).map_err(|error| no_list(name).caused_by(error))?;
    let sections = SECTION.captures_iter(&list).filter(|section| section[1] == *b"magma" || target.recipe.sparse);
    let text = text::join(sections.map(|section| String::from_utf8_lossy(&section[2]).into_owned()), "\n");
    let words = text.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split_whitespace());
    let is_source = |file: &&str| (file.ends_with(".cpp") || file.ends_with(".cu")) && root.join(file).is_file();
    Ok(words.filter(is_source).map(str::to_owned).collect())
}

/// What one file's text suggests.
#[derive(Default)]
struct Names {
    mentioned: HashSet<String>,
    defined: BTreeSet<String>,
}

fn names(text: &[u8]) -> Names {
    let owned = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    let all: HashSet<_> = NAME.find_iter(text).map(|name| name.as_bytes()).filter(|name| name[0] != b'/').collect();
    let exported = |found: regex::bytes::Match| {
        let head = found.as_bytes().split(|byte| *byte == b'(').next()?.trim_ascii_end();
        let name = head.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next()?;
        // The return type, with such words, is often on the line before.
        let before = text[..found.start()].rsplitn(3, |byte| *byte == b'\n').nth(1).unwrap_or_default();
        let is_local = LOCAL.is_match(head) || LOCAL.is_match(before) && !before.contains(&b';');
        (all.contains(name) && !is_local).then(|| owned(name))
    };
    Names {
        defined: DEFINITION.find_iter(text).filter_map(exported).collect(),
        mentioned: all.into_iter().map(owned).collect(),
    }
}

/// The text of an index, in the form of `data/symbols.tsv`. Without `with_symbols` it only lists the files.
pub(crate) fn table(root: &Path, target: &Target, with_symbols: bool) -> Result<String> {
    let read = |file: &String| -> Result<_> {
        let names = if with_symbols { names(&fs_err::read(root.join(file))?) } else { Names::default() };
        Ok((index::stem(file).to_owned(), names))
    };
    let mut files: BTreeMap<String, Names> = BTreeMap::new();
    for (stem, names) in listed(root, target)?.par_iter().map(read).collect::<Result<Vec<_>>>()? {
        let file = files.entry(stem).or_default();
        file.mentioned.extend(names.mentioned);
        file.defined.extend(names.defined);
    }
    // The files that a build writes itself.
    files.extend(INDEX.files().filter(|file| is_ours(file)).map(|file| (file.to_owned(), Names::default())));
    let mut definers: BTreeMap<&str, &str> = BTreeMap::new();
    for (stem, names) in &files {
        definers.extend(names.defined.iter().map(|name| (name.as_str(), stem.as_str())));
    }
    for symbol in INDEX.symbols() {
        // The stored index is right for as long as its file still has the name.
        let stays = |file: &&str| {
            files
                .get(*file)
                .is_some_and(|names| names.mentioned.contains(symbol) || is_made_by_macro(symbol) || is_ours(file))
        };
        definers.extend(INDEX.definer(symbol).filter(stays).map(|file| (symbol, file)));
    }
    let mut symbols: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    definers.iter().for_each(|(symbol, file)| symbols.entry(file).or_default().push(symbol));

    let row = |(stem, names): (&String, &Names)| {
        let known = INDEX.calls(stem);
        // The headers turn a name such as magma_queue_create into one that ends in `_internal`.
        let called = names.mentioned.iter().flat_map(|name| [name.clone(), format!("{name}_internal")]);
        let is_news = |name: &String| known.is_none() || INDEX.definer(name) != definers.get(name.as_str()).copied();
        let guessed = called.filter(is_news).filter_map(|name| definers.get(name.as_str()).copied());
        let known = known.unwrap_or_default().split_whitespace().filter(|file| files.contains_key(*file));
        let calls: BTreeSet<_> = guessed.chain(known).collect();
        let symbols = symbols.get(stem.as_str()).map(|symbols| symbols.join(" ")).unwrap_or_default();
        format!("{stem}\t{symbols}\t{}\n", text::join(calls, " "))
    };
    Ok(files.iter().map(row).collect())
}

fn is_ours(file: &str) -> bool {
    file.starts_with("magma_build_")
}

/// The wrappers for Fortran are named by a macro, which adds the underscore.
fn is_made_by_macro(symbol: &str) -> bool {
    symbol.ends_with('_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_other_files_can_call_counts_as_defined() {
        let text = b"static void\nmagma_local() {}\n__global__ void magma_kernel() {}\n/*\nmagma_old() {}\n*/\n\
            extern \"C\" void\nmagma_new( int n )\n{\n    magma_called( n ); // magma_comment\n}\n";
        let names = names(text);
        assert_eq!(Vec::from_iter(names.defined), ["magma_new"]);
        assert!(names.mentioned.contains("magma_called") && !names.mentioned.contains("magma_comment"));
    }
}
