//! Steps in the cache, under keys of two levels.
//!
//! The first level is known before a step runs. It leads to records of what earlier runs read, and a record whose
//! files are all still the same gives the outputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::bucket::Mirror;
use super::record::Record;
use super::step::Step;
use crate::Result;
use crate::inputs::{Observer, Role};
use crate::support::cache::Store;
use crate::support::digest;
use crate::toolchain::Toolchain;

pub(super) struct Records<'a> {
    store: &'a Store,
    pub mirror: Option<Mirror<'a>>,
    toolchain: &'a Toolchain<'a>,
    tools: BTreeMap<Role, String>,
}

impl<'a> Records<'a> {
    pub fn new(store: &'a Store, toolchain: &'a Toolchain<'a>, observer: &Observer) -> Self {
        let launcher = observer.tools(Role::Launcher);
        let tools = |role| (role, digest::of_fields([env!("CARGO_PKG_VERSION"), &observer.tools(role), &launcher]));
        Self { store, mirror: None, toolchain, tools: [Role::Host, Role::Device, Role::Link].map(tools).into() }
    }

    /// The first level. `inputs` are the digests of the other steps' outputs that it reads.
    pub fn key(&self, step: &Step, inputs: &[&String], observer: &mut Observer) -> Result<String> {
        let main = step.depfile.as_ref().map(|_| observer.sha256(&step.file)).transpose()?.unwrap_or_default();
        let script = self.toolchain.without_locations(&step.script);
        Ok(digest::of_fields(
            [&self.tools[&step.role], &script, &main, &step.evidence].into_iter().chain(inputs.iter().copied()),
        ))
    }

    /// The record that fits each key, from the store or else from the bucket.
    pub fn find(&mut self, keys: &[(String, Role)], observer: &mut Observer) -> Result<Vec<Option<Record>>> {
        let stored = |(key, role): &(String, Role)| fitting(self.store.load(key).unwrap_or_default(), *role, observer);
        let mut found = keys.iter().map(stored).collect::<Result<Vec<_>>>()?;
        let Some(mirror) = &mut self.mirror else { return Ok(found) };
        // A publisher also gives the bucket what only its own cache has.
        let is_writable = mirror.bucket.is_writable();
        let mut open: Vec<_> = keys.iter().zip(&mut found).filter(|(_, own)| is_writable || own.is_none()).collect();
        mirror.ask(open.iter().map(|((key, _), _)| key))?;
        for ((key, role), own) in &mut open {
            match (&own, fitting(mirror.records(key), *role, observer)?) {
                (Some(record), None) => mirror.share(std::slice::from_ref(key), record, self.store)?,
                (None, Some(record)) => add(self.store, key, own.insert(record))?,
                _ => {}
            }
        }
        Ok(found)
    }

    /// Brings the outputs that only the bucket has into the store.
    pub fn fetch<'o>(&self, outputs: impl Iterator<Item = &'o String>) -> Result<()> {
        let Some(mirror) = &self.mirror else { return Ok(()) };
        let lacking: BTreeSet<_> = outputs.filter(|sha256| !self.has(sha256)).collect();
        mirror.bucket.fetch(&Vec::from_iter(lacking), self.store)
    }

    pub fn has(&self, sha256: &str) -> bool {
        self.store.has(sha256)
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

    pub fn add(&self, keys: &[String], record: &Record) -> Result<()> {
        keys.iter().try_for_each(|key| add(self.store, key, record))?;
        let mut writable = self.mirror.iter().filter(|mirror| mirror.bucket.is_writable());
        writable.try_for_each(|mirror| mirror.share(keys, record, self.store))
    }

    /// Writes an output to `file`, or returns false if it is missing or damaged.
    pub fn restore(&self, sha256: &str, file: &Path, on_damage: impl Fn()) -> Result<bool> {
        if !self.store.restore(sha256, file, &on_damage)? {
            return Ok(false);
        }
        // The content is compared with the record too, because anyone who can write an entry can also write its
        // checksum.
        let is_sound = digest::of_file(file)? == sha256;
        if !is_sound {
            on_damage();
            fs_err::remove_file(file)?;
        }
        Ok(is_sound)
    }
}

fn add(store: &Store, key: &str, record: &Record) -> Result<()> {
    store.keep(key, &record.ahead_of(&store.load::<Vec<Record>>(key).unwrap_or_default()))
}

/// The first record whose files are all still the same.
fn fitting(records: Vec<Record>, role: Role, observer: &mut Observer) -> Result<Option<Record>> {
    for record in records.into_iter().filter(|record| record.own_code.as_deref().is_none_or(|c| c == digest::OWN_CODE))
    {
        if observer.observe(role, &record.reads)?.digest() == record.observed {
            return Ok(Some(record));
        }
    }
    Ok(None)
}
