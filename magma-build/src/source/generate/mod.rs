//! MAGMA's generated files: the other precisions, the HIP folders and the source lists.
//!
//! A *template* is a file that others are made from, and those are its *copies*. `magmablas/zlaset.cu` is the template of
//! `slaset.cu`, `dlaset.cu`, `claset.cu` and `magmablas_hip/zlaset.hip.cpp`, and that last one has three copies of its own.

mod complete;
mod follow;
mod hip;
mod lists;
mod memo;
mod merge;
mod precisions;
mod python;
mod released;
mod rules;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

pub(super) use follow::Changes;
#[cfg(feature = "maintenance")]
pub use released::released_copies;

use crate::Result;
use crate::spec::Version;
use crate::support::{digest, files};
use hip::Hip;
use lists::{LISTS, List, Variables};
use precisions::Precisions;

/// Gives the text of a file, if the tree has it.
type Read<'a> = &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync);

/// The names that change in a tree's copies: by its own tables where it has them, and otherwise by ours.
struct Tables {
    precisions: Precisions,
    hip: Hip,
    digest: String,
    are_ours: bool,
}

/// What the `Makefile.src` files name.
struct Named {
    variables: Vec<Variables>,
    files: BTreeSet<String>,
}

impl Named {
    fn read(read: Read) -> Result<Self> {
        let variables: Vec<_> =
            LISTS.iter().map(|(_, folders)| Variables::read(folders, read)).collect::<Result<_>>()?;
        let files = variables.iter().flat_map(Variables::files).cloned().collect();
        Ok(Self { variables, files })
    }

    /// Each source list, after its path.
    fn lists(&self, tables: &Tables, read: Read) -> Vec<(&'static str, List)> {
        let copies = |path: &String| {
            let copies = tables.precisions.of(path, &read(path)?).ok()?;
            Some((path.clone(), copies.into_iter().map(|copy| copy.path).collect()))
        };
        let copies: BTreeMap<_, _> = self.files.par_iter().filter_map(copies).collect();
        LISTS.iter().zip(&self.variables).map(|((name, _), variables)| (*name, variables.list(name, &copies))).collect()
    }
}

/// Keeps the copies in one tree up to date with their templates.
pub(super) struct Generator<'a> {
    root: &'a Path,
    version: Version,
    /// Without this, a HIP copy that cannot follow its template is left as it is, since nothing will compile it.
    needs_hip: bool,
    tables: Mutex<Vec<Arc<Tables>>>,
    /// What the `Makefile.src` files named when they were last read, after a digest of them.
    named: Mutex<Option<(String, Arc<Named>)>>,
}

impl<'a> Generator<'a> {
    pub fn new(root: &'a Path, version: Version, needs_hip: bool) -> Self {
        Self { root, version, needs_hip, tables: Mutex::default(), named: Mutex::default() }
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        // A `Makefile.src` can name any path.
        let is_inside = !path.starts_with('/') && path.split('/').all(|part| part != "..");
        is_inside.then(|| std::fs::read(self.root.join(path)).ok())?
    }

    fn files(&self) -> Result<Vec<String>> {
        Ok(files::list(self.root)?.iter().filter_map(|path| Some(path.to_str()?.to_owned())).collect())
    }

    fn is_needed(&self, path: &str) -> bool {
        self.needs_hip || !hip::is_for_hip(path)
    }

    fn named(&self, read: Read) -> Result<Arc<Named>> {
        let makefiles = LISTS.iter().flat_map(|(_, folders)| lists::makefiles(folders));
        let digest = digest::of_fields(makefiles.map(|path| read(&path).unwrap_or_default()));
        let mut last = self.named.lock().expect("no holder panics");
        if let Some((_, named)) = last.as_ref().filter(|(known, _)| *known == digest) {
            return Ok(named.clone());
        }
        Ok(last.insert((digest, Arc::new(Named::read(read)?))).1.clone())
    }

    /// A patch may change a tree's own tables, so they are read each time. They are compiled once.
    fn tables(&self, read: Read) -> Result<Arc<Tables>> {
        let text = |path| read(path).map(|text| String::from_utf8_lossy(&text).into_owned());
        let (own_precisions, own_hip) = (text(precisions::OWN_TABLES), text(hip::OWN_TABLE));
        let digest = digest::of_fields([
            digest::OWN_CODE,
            &self.version.to_string(),
            own_precisions.as_deref().unwrap_or(precisions::OUR_TABLES),
            own_hip.as_deref().unwrap_or(hip::OUR_TABLE),
        ]);
        let mut known = self.tables.lock().expect("no holder panics");
        if let Some(tables) = known.iter().find(|tables| tables.digest == digest) {
            return Ok(tables.clone());
        }
        let tables = Arc::new(Tables {
            precisions: own_precisions.as_deref().map_or_else(|| Ok(Precisions::ours()), Precisions::own)?,
            hip: own_hip.as_deref().and_then(Hip::own).unwrap_or_else(|| Hip::ours(self.version)),
            digest,
            are_ours: own_precisions.is_none(),
        });
        known.push(tables.clone());
        Ok(tables)
    }
}

/// Makes the copies that the tree at `root` lacks, for the tests and the benchmark. Returns how many of them
/// were not in the cache.
#[cfg(feature = "maintenance")]
pub fn generate_copies(root: &Path, cache: &crate::Cache) -> Result<usize> {
    let version = super::unpack::version(root).ok_or_else(|| super::unpack::not_magma(root.display()))?;
    Generator::new(root, version, true).complete(cache, &crate::Cancel::new()).map(|done| done.made)
}
