//! Steps in the cache, under keys of two levels.
//!
//! The first level is known before a step runs. It leads to records of what earlier runs read, and a record whose
//! files are all still the same gives the outputs.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::step::Step;
use crate::Result;
use crate::inputs::{Observer, Reads, Role};
use crate::support::cache::Store;
use crate::support::digest;
use crate::toolchain::Toolchain;

/// So many states of a step's headers stay cached at once.
const RECORDS_PER_KEY: usize = 16;

/// One run of a step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub reads: Reads,
    /// The digest of what stood in those places.
    pub observed: String,
    /// Each output's SHA-256, under which the store has it.
    pub outputs: BTreeMap<String, String>,
    /// What the tools printed.
    pub warnings: String,
}

pub(super) struct Records<'a> {
    store: &'a Store,
    toolchain: &'a Toolchain<'a>,
    tools: BTreeMap<Role, String>,
}

impl<'a> Records<'a> {
    pub fn new(store: &'a Store, toolchain: &'a Toolchain<'a>, observer: &Observer) -> Self {
        let launcher = observer.tools(Role::Launcher);
        let tools = |role| (role, digest::of_fields([env!("CARGO_PKG_VERSION"), &observer.tools(role), &launcher]));
        Self { store, toolchain, tools: [Role::Host, Role::Device, Role::Link].map(tools).into() }
    }

    /// The first level. `inputs` are the digests of the other steps' outputs that it reads.
    pub fn key(&self, step: &Step, inputs: &[&String], observer: &mut Observer) -> Result<String> {
        let main = step.depfile.as_ref().map(|_| observer.sha256(&step.file)).transpose()?.unwrap_or_default();
        let script = self.toolchain.without_locations(&step.script);
        Ok(digest::of_fields(
            [&self.tools[&step.role], &script, &main, &step.evidence].into_iter().chain(inputs.iter().copied()),
        ))
    }

    pub fn find(&self, key: &str, role: Role, observer: &mut Observer) -> Result<Option<Record>> {
        for record in self.store.load::<Vec<Record>>(key).unwrap_or_default() {
            if observer.observe(role, &record.reads)?.digest() == record.observed {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Saves the outputs first, so that a record never names what is not there yet.
    pub fn save_outputs(&self, step: &Step, folder: &Path) -> Result<BTreeMap<String, String>> {
        let save = |output: &String| {
            let sha256 = digest::of_file(&folder.join(output))?;
            self.store.save(&sha256, &folder.join(output))?;
            Ok((output.clone(), sha256))
        };
        step.outputs.iter().map(save).collect()
    }

    pub fn add(&self, key: &str, record: &Record) -> Result<()> {
        let earlier = self.store.load::<Vec<Record>>(key).unwrap_or_default();
        let others = earlier.iter().filter(|other| other.observed != record.observed);
        self.store.keep(key, &[record].into_iter().chain(others).take(RECORDS_PER_KEY).collect::<Vec<_>>())
    }

    pub fn restore(&self, sha256: &str, file: &Path, on_damage: impl FnOnce()) -> Result<bool> {
        self.store.restore(sha256, file, on_damage)
    }
}
