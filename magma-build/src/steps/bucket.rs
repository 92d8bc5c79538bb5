//! Steps that other machines ran. A bucket holds the same entries as the store, under the same keys.

use std::collections::HashSet;
use std::path::PathBuf;

use super::record::Record;
use crate::Result;
use crate::support::cache::Store;
use crate::support::digest;

pub(crate) trait Bucket {
    /// Copies the entries that it has. A bucket that cannot be reached has none.
    fn fetch(&self, keys: &[&String], into: &Store) -> Result<()>;

    fn is_writable(&self) -> bool;

    /// Stores the entries in the background, in this order.
    fn send(&self, entries: Vec<(String, PathBuf)>);
}

/// The bucket's records. They are kept apart from the store's, so that one never replaces the other's.
pub(super) struct Mirror<'a> {
    pub bucket: &'a dyn Bucket,
    copies: Store,
    asked: HashSet<String>,
}

impl<'a> Mirror<'a> {
    pub fn new(bucket: &'a dyn Bucket, folder: PathBuf) -> Self {
        Self { bucket, copies: Store::at(folder), asked: HashSet::new() }
    }

    /// Fetches the records under these keys, each once.
    pub fn ask<'k>(&mut self, keys: impl IntoIterator<Item = &'k String>) -> Result<()> {
        let new: Vec<_> = keys.into_iter().filter(|key| self.asked.insert((*key).clone())).collect();
        self.bucket.fetch(&new, &self.copies)
    }

    pub fn records(&self, key: &str) -> Vec<Record> {
        let mut records = self.copies.load::<Vec<Record>>(key).unwrap_or_default();
        // An output's digest becomes the name of a file.
        records.retain(|record| record.outputs.values().all(|sha256| digest::is_hex(sha256, 64)));
        records
    }

    /// Sends the outputs first, so that a record never names what is not there yet.
    pub fn share(&self, keys: &[String], record: &Record, store: &Store) -> Result<()> {
        let outputs = record.outputs.values().filter(|sha256| store.has(sha256));
        let mut entries: Vec<_> = outputs.map(|sha256| (sha256.clone(), store.entry(sha256))).collect();
        for key in keys {
            self.copies.keep(key, &record.ahead_of(&self.records(key)))?;
            entries.push((key.clone(), self.copies.entry(key)));
        }
        self.bucket.send(entries);
        Ok(())
    }
}
