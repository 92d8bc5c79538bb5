//! Which steps have to run: each has a key made from all of its inputs, and what the cache holds
//! under that key is restored instead.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::scan::Scanner;
use super::unit::Unit;
use crate::platform::binary;
use crate::steps::step::{Step, StepKind};
use crate::support::cache::Store;
use crate::support::context::Context;
use crate::support::error::DISK_FULL_HINT;
use crate::support::{digest, files};
use crate::toolchain::Toolchain;
use crate::{Error, ErrorKind, Result};

pub(super) struct Graph<'a> {
    toolchain: &'a Toolchain<'a>,
    store: &'a Store,
    folder: &'a Path,
    context: &'a Context,
    scanner: Scanner,
    /// The digest of the user's own headers.
    external_headers: &'a str,
    /// Precompiled headers that an earlier round made.
    headers: BTreeSet<String>,
}

/// The steps that the cache could not supply.
#[derive(Default)]
pub(super) struct Pending {
    steps: Vec<Step>,
    /// The key of each output.
    keys: HashMap<String, String>,
    /// For each object, the files that are of no more use once it is made.
    spent_by: HashMap<String, Vec<String>>,
}

impl Pending {
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }
}

impl<'a> Graph<'a> {
    pub fn new(
        toolchain: &'a Toolchain<'a>,
        external_headers: &'a str,
        store: &'a Store,
        folder: &'a Path,
        context: &'a Context,
    ) -> Self {
        let scanner = Scanner::new(folder, toolchain.include_folders(true));
        Self { toolchain, store, folder, context, scanner, external_headers, headers: BTreeSet::new() }
    }

    pub fn plan(&mut self, units: &[Unit]) -> Result<Pending> {
        let mut pending = Pending::default();
        for unit in units {
            self.context.cancel.check()?;
            let scan = self.scanner.scan(&unit.source)?;
            let steps = super::backend::steps(self.toolchain, &Unit { traits: scan.traits, ..unit.clone() });
            for step in &steps {
                self.add_keys(step, unit, &scan.digest, &mut pending.keys)?;
            }
            files::create_parent(&self.folder.join(unit.object()))?;
            let own = steps.iter().filter(|step| step.kind != StepKind::Header).flat_map(|step| step.outputs.clone());
            pending.spent_by.insert(unit.object(), own.filter(|file| *file != unit.object()).collect());
            self.require(&unit.object(), &steps, &mut BTreeSet::new(), &mut pending)?;
        }
        Ok(pending)
    }

    /// Steps come after those that they need, so their inputs have keys by now.
    fn add_keys(
        &mut self,
        step: &Step,
        unit: &Unit,
        unit_digest: &str,
        keys: &mut HashMap<String, String>,
    ) -> Result<()> {
        if step.kind == StepKind::Header && keys.contains_key(&step.outputs[0]) {
            return Ok(());
        }
        let source = match step.kind {
            StepKind::Header => self.scanner.scan(&step.file)?.digest,
            _ if step.reads_source => unit_digest.to_owned(),
            _ => String::new(),
        };
        let script = self.toolchain.without_locations(&step.script);
        let tools = if unit.is_kernel { &self.toolchain.kernel_fingerprint } else { &self.toolchain.fingerprint };
        let inputs = step.inputs.iter().map(|input| keys[input].as_str());
        let key = digest::of_fields([tools, self.external_headers, &script, &source].into_iter().chain(inputs));
        keys.extend(step.outputs.iter().map(|output| (output.clone(), digest::of_fields([&key, output]))));
        step.equivalent.iter().try_for_each(|equivalent| self.add_keys(equivalent, unit, unit_digest, keys))
    }

    /// Restores `file`, or schedules the step that makes it and requires what that needs.
    fn require(
        &mut self,
        file: &str,
        steps: &[Step],
        settled: &mut BTreeSet<String>,
        pending: &mut Pending,
    ) -> Result<()> {
        let Some(step) = steps.iter().find(|step| step.outputs.iter().any(|output| output == file)) else {
            return Ok(());
        };
        let is_there = match step.kind {
            StepKind::Header => !self.headers.insert(file.to_owned()),
            _ => !settled.insert(file.to_owned()) || self.restore(file, pending)?,
        };
        if !is_there {
            settled.extend(step.outputs.iter().cloned());
            step.inputs.iter().try_for_each(|input| self.require(input, steps, settled, pending))?;
            pending.steps.push(step.clone());
        }
        Ok(())
    }

    fn restore(&self, file: &str, pending: &Pending) -> Result<bool> {
        let warn = || self.context.events.warn(format!("the cached {file} is damaged; compiling it again"));
        self.store.restore(&pending.keys[file], &self.folder.join(file), warn)
    }

    /// They are the largest files of a build, and linking needs room.
    pub fn remove_headers(&mut self) -> Result<()> {
        let mut headers = std::mem::take(&mut self.headers).into_iter();
        Ok(headers.try_for_each(|header| fs_err::remove_file(self.folder.join(header)))?)
    }

    /// Puts a finished step's outputs in the cache at once, so that a killed build loses none.
    pub fn keep(&self, pending: &Pending, step: &Step) -> Result<()> {
        // On a full disk ptxas writes what fits, and succeeds.
        if step.kind == StepKind::MachineCode && !binary::is_whole(&self.folder.join(&step.outputs[0]))? {
            let message = format!("ptxas could not write all of {}", step.outputs[0]);
            return Err(Error::new(ErrorKind::Resources, message).with_hint(DISK_FULL_HINT));
        }
        for output in step.outputs.iter().filter(|_| step.kind != StepKind::Header) {
            self.store.save(&pending.keys[output], &self.folder.join(output))?;
            for spent in pending.spent_by.get(output).into_iter().flatten() {
                // Those that the object did not need were never restored.
                let _ = std::fs::remove_file(self.folder.join(spent));
            }
        }
        Ok(())
    }
}
