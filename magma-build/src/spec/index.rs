//! Which file of MAGMA defines each symbol, and which files it calls.
//!
//! This is only a hint. It lets a subset's files compile side by side, and `plan` answer without
//! the source; the real objects have the last word.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

pub(crate) static INDEX: LazyLock<Index<'static>> =
    LazyLock::new(|| Index::parse(include_str!("../../data/symbols.tsv")));

/// A file's name up to its first dot, which its CUDA and HIP copies and its object all share.
pub(crate) fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}

/// Stands for a file in the row of the symbols that MAGMA takes from other libraries.
pub(crate) const EXTERNAL: &str = "(outside)";

pub(crate) struct Index<'t> {
    external: BTreeSet<&'t str>,
    definers: HashMap<&'t str, &'t str>,
    calls: BTreeMap<&'t str, &'t str>,
}

impl<'t> Index<'t> {
    pub fn parse(table: &'t str) -> Self {
        let mut index = Self { external: BTreeSet::new(), definers: HashMap::new(), calls: BTreeMap::new() };
        for row in table.lines().filter(|row| !row.starts_with('#')) {
            let mut columns = row.split('\t');
            let mut next = || columns.next().unwrap_or_default();
            let (file, symbols, calls) = (next(), next(), next());
            if file == EXTERNAL {
                index.external.extend(symbols.split_whitespace());
                continue;
            }
            index.definers.extend(symbols.split_whitespace().map(|symbol| (symbol, file)));
            index.calls.insert(file, calls);
        }
        index
    }

    pub fn definer(&self, symbol: &str) -> Option<&'t str> {
        self.definers.get(symbol).copied()
    }

    /// Whether a symbol is known to be the system's, LAPACK's or a toolkit's, or in a file that every library gets.
    pub fn is_external(&self, symbol: &str) -> bool {
        self.external.contains(symbol) || ["__", "hip", "magma_build_"].iter().any(|start| symbol.starts_with(start))
    }

    pub fn symbols(&self) -> impl Iterator<Item = &'t str> {
        self.definers.keys().copied()
    }

    pub fn files(&self) -> impl Iterator<Item = &'t str> {
        self.calls.keys().copied()
    }

    /// The files that one calls, with spaces between them. Nothing if the index lacks it.
    pub fn calls(&self, file: &str) -> Option<&'t str> {
        self.calls.get(file).copied()
    }

    /// `files` and all that they call, directly or not.
    pub fn reach<'a>(&self, files: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str>
    where
        't: 'a,
    {
        let mut reached = BTreeSet::new();
        let mut queue: Vec<_> = files.into_iter().collect();
        while let Some(file) = queue.pop() {
            if reached.insert(file) {
                queue.extend(self.calls.get(file).copied().unwrap_or_default().split_whitespace());
            }
        }
        reached
    }
}
