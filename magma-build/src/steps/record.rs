//! What one run of a step read and made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::inputs::Reads;

/// The most records that are kept for one step. Each is for another state of the step's headers.
const RECORDS_PER_KEY: usize = 16;

/// One run of a step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub reads: Reads,
    /// The digest of those files' content at the time.
    pub observed: String,
    /// Each output's SHA-256, under which the store has it.
    pub outputs: BTreeMap<String, String>,
    /// What the tools printed.
    pub warnings: String,
    /// The digest of our own code, if that code wrote an output. Another build of magma-build cannot use such a record.
    pub own_code: Option<String>,
}

impl Record {
    /// The records to keep under a key that had `earlier`.
    pub fn ahead_of<'a>(&'a self, earlier: &'a [Record]) -> Vec<&'a Record> {
        let others =
            earlier.iter().filter(|other| (&other.observed, &other.own_code) != (&self.observed, &self.own_code));
        [self].into_iter().chain(others).take(RECORDS_PER_KEY).collect()
    }
}
