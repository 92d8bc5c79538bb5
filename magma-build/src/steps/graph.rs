//! Making files: from the cache where a record fits, and otherwise by running their steps.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::bucket::{Bucket, Mirror};
use super::depfile;
use super::ninja::{Ninja, Verdict};
use super::record::Record;
use super::records::Records;
use super::step::{Step, StepKind, display};
use crate::inputs::assembler::{self, Directive};
use crate::inputs::{Observer, Reads, Report, Role};
use crate::support::cache::Store;
use crate::support::context::Context;
use crate::support::digest::OWN_CODE;
use crate::support::option_names::LAUNCHER;
use crate::support::shell::words;
use crate::support::{digest, files};
use crate::toolchain::Toolchain;
use crate::{Error, Result};

/// Precompiling a header takes about as long as reading its text this many times.
const PRECOMPILED_FROM_STEPS: usize = 3;

/// What it took to make a file.
#[derive(Debug, Clone)]
pub(crate) struct Made {
    /// The files that its steps read.
    pub files: BTreeSet<String>,
    /// The digest of those files.
    pub digest: String,
}

/// What all the steps of a build read and said, from the cache too.
#[derive(Debug, Default)]
pub(crate) struct Journal {
    pub reads: BTreeMap<Role, Reads>,
    pub warnings: Vec<String>,
}

pub(crate) struct Graph<'a, 'o> {
    toolchain: &'a Toolchain<'a>,
    ninja: &'a Ninja<'a>,
    observer: &'a mut Observer<'o>,
    records: Records<'a>,
    folder: &'a Path,
    context: &'a Context,
    /// The run that made each output, or would.
    runs: HashMap<String, Arc<Record>>,
    /// The outputs that are in the build folder, or whose steps are about to run.
    at_hand: BTreeSet<String>,
    precompiled_headers: BTreeSet<String>,
    journal: Journal,
    /// Whether steps may run. If they may not, only cached outputs are available.
    pub runs_steps: bool,
}

impl<'a, 'o> Graph<'a, 'o> {
    pub fn new(
        toolchain: &'a Toolchain<'a>,
        ninja: &'a Ninja<'a>,
        observer: &'a mut Observer<'o>,
        store: &'a Store,
        context: &'a Context,
    ) -> Self {
        let records = Records::new(store, toolchain, observer);
        let (runs, at_hand, precompiled_headers, journal) = Default::default();
        Self {
            toolchain,
            ninja,
            observer,
            records,
            folder: ninja.folder(),
            context,
            runs,
            at_hand,
            precompiled_headers,
            journal,
            runs_steps: true,
        }
    }

    /// Also takes steps from `bucket`, and stores them there if it may.
    pub fn share(&mut self, bucket: &'a dyn Bucket) {
        self.records.mirror = Some(Mirror::new(bucket, self.folder.join("bucket")));
    }

    /// Makes the outputs of each chain's last step. In a chain, each step comes after those that it needs, and
    /// an intermediate file is deleted once it has been used. A chain that ends in a failed check gives `None`.
    pub fn make(&mut self, chains: &[Vec<Step>]) -> Result<Vec<Option<Made>>> {
        self.look_up(chains)?;
        self.fetch(chains)?;
        let (mut pending, mut intermediates) = (Vec::new(), HashMap::new());
        for chain in chains {
            self.context.cancel.check()?;
            let Some((last, earlier)) = chain.split_last() else { continue };
            last.outputs.iter().try_for_each(|output| self.require(output, chain, &mut pending))?;
            let own = earlier.iter().filter(|step| step.kind != StepKind::Header).flat_map(|step| &step.outputs);
            intermediates.insert(&last.outputs[0], own.collect::<Vec<_>>());
        }
        self.drop_little_used_headers(&mut pending);
        if !self.runs_steps {
            pending.drain(..).flat_map(|step| step.outputs).for_each(|output| drop(self.runs.remove(&output)));
        }
        let ninja = self.ninja;
        ninja.run(&pending, |step, output, started| {
            if let doubt @ Verdict::InDoubt(_) = self.keep(step, output, started)? {
                return Ok(doubt);
            }
            for file in intermediates.get(&step.outputs[0]).into_iter().flatten() {
                // Those that the last step did not need were never restored.
                let _ = std::fs::remove_file(self.folder.join(file));
            }
            Ok(Verdict::Kept)
        })?;
        Ok(chains.iter().map(|chain| self.made(chain)).collect())
    }

    fn drop_little_used_headers(&mut self, pending: &mut Vec<Step>) {
        let headers = pending.iter().filter(|step| step.kind == StepKind::Header).map(|step| &step.outputs[0]);
        let users = |header: &String| pending.iter().filter(|step| step.inputs.contains(header)).count();
        let dropped: Vec<_> = headers.filter(|header| users(header) < PRECOMPILED_FROM_STEPS).cloned().collect();
        self.precompiled_headers.retain(|header| !dropped.contains(header));
        pending.retain(|step| !dropped.contains(&step.outputs[0]));
    }

    pub fn writes_debug_info(&self, role: Role) -> bool {
        self.observer.writes_debug_info(role)
    }

    /// Whether each of these steps, which need no other's output, has a record.
    pub fn are_cached(&mut self, steps: &[Step]) -> Result<Vec<bool>> {
        self.look_up(&[steps.to_vec()])?;
        Ok(steps.iter().map(|step| self.runs.contains_key(&step.outputs[0])).collect())
    }

    /// The share of the chains' estimated time that has a record.
    #[cfg(feature = "s3")]
    pub fn share_cached(&mut self, chains: &[Vec<Step>]) -> Result<f64> {
        self.look_up(chains)?;
        let steps = || chains.iter().flatten().filter(|step| step.kind != StepKind::Header);
        let add = |sum: f64, step| sum + self.ninja.schedule().seconds(step);
        Ok(steps().filter(|step| self.runs.contains_key(&step.outputs[0])).fold(0.0, add) / steps().fold(0.0, add))
    }

    /// Nothing until the digests of the step's inputs are known.
    fn key(&mut self, step: &Step) -> Result<Option<String>> {
        let inputs = step.inputs.iter().filter(|input| !input.ends_with(".gch") && !input.ends_with(".pch"));
        let digests: Option<Vec<_>> = inputs.map(|input| self.runs.get(input)?.outputs.get(input)).collect();
        digests.map(|digests| self.records.key(step, &digests, self.observer)).transpose()
    }

    fn sha256(&self, output: &str) -> Option<&String> {
        self.runs.get(output)?.outputs.get(output)
    }

    /// Finds the steps' records in waves, since a step's key needs the records of those before it.
    fn look_up(&mut self, chains: &[Vec<Step>]) -> Result<()> {
        let mut waiting: Vec<_> = chains.iter().flatten().filter(|step| step.kind != StepKind::Header).collect();
        // An earlier round may have made the same files another way.
        for output in waiting.iter().flat_map(|step| &step.outputs) {
            self.runs.remove(output);
            self.at_hand.remove(output);
        }
        waiting.retain(|step| step.kind != StepKind::Link);
        loop {
            let (mut wave, mut keys) = (Vec::new(), Vec::new());
            for step in std::mem::take(&mut waiting) {
                self.context.cancel.check()?;
                match self.key(step)? {
                    Some(key) => {
                        keys.push((key, step.role));
                        wave.push(step);
                    }
                    None => waiting.push(step),
                }
            }
            if wave.is_empty() {
                return Ok(());
            }
            for (step, record) in wave.into_iter().zip(self.records.find(&keys, self.observer)?) {
                record.into_iter().for_each(|record| self.note(step, record));
            }
        }
    }

    /// Fetches each chain's last outputs together, and the inputs of a step only where it has to run.
    fn fetch(&self, chains: &[Vec<Step>]) -> Result<()> {
        let last = |chain: &'_ Vec<Step>| chain.last().map(|step| step.outputs.clone()).unwrap_or_default();
        let mut wanted: Vec<_> = chains.iter().map(last).collect();
        while wanted.iter().any(|files| !files.is_empty()) {
            self.records.fetch(wanted.iter().flatten().filter_map(|file| self.sha256(file)))?;
            for (files, chain) in wanted.iter_mut().zip(chains) {
                files.retain(|file| !self.sha256(file).is_some_and(|sha256| self.records.has(sha256)));
                let to_run = chain.iter().filter(|step| step.outputs.iter().any(|output| files.contains(output)));
                *files = to_run.flat_map(|step| step.inputs.clone()).collect();
            }
        }
        Ok(())
    }

    /// Restores `file`, or schedules the step that makes it and requires what that needs.
    fn require(&mut self, file: &String, chain: &[Step], pending: &mut Vec<Step>) -> Result<()> {
        let Some(step) = chain.iter().find(|step| step.outputs.contains(file)) else { return Ok(()) };
        let is_there = match step.kind {
            StepKind::Header => !self.precompiled_headers.insert(file.clone()),
            _ => !self.at_hand.insert(file.clone()) || self.restore(file)?,
        };
        if !is_there {
            files::create_parent(&self.folder.join(file))?;
            self.at_hand.extend(step.outputs.iter().cloned());
            step.inputs.iter().try_for_each(|input| self.require(input, chain, pending))?;
            pending.push(step.clone());
        }
        Ok(())
    }

    fn restore(&self, file: &str) -> Result<bool> {
        let Some(sha256) = self.sha256(file) else { return Ok(false) };
        let warn = || self.context.events.warn(format!("the cached {file} is damaged; compiling it again"));
        self.records.restore(sha256, &self.folder.join(file), warn)
    }

    /// Puts a finished step in the cache at once, so that a killed build loses none.
    fn keep(&mut self, step: &Step, printed: &str, started: SystemTime) -> Result<Verdict> {
        let reported = match step.depfile.as_ref().map(|depfile| take(&self.folder.join(depfile))).transpose() {
            Ok(list) if step.kind == StepKind::Link => depfile::of_linker(&list.unwrap_or_default()),
            Ok(rules) => depfile::of_compiler(&rules.unwrap_or_default()),
            Err(_) if matches!(step.kind, StepKind::Evidence | StepKind::Tester) => return Ok(Verdict::Kept),
            Err(error) => return Err(error.into()),
        };
        let is_made_here = |file: &String| {
            step.inputs.contains(file) || ["obj/", "stage/", "tmp/"].iter().any(|folder| file.starts_with(folder))
        };
        let mut reported: Vec<_> = reported.into_iter().filter(|file| !is_made_here(file)).collect();
        reported.extend(step.read_before.iter().cloned());
        let directives = self.assembler_directives(step, &reported)?;
        let reads = match self.observer.reads(step.role, &step.file, &reported, &directives, started)? {
            Report::Steady(reads) => reads,
            Report::InDoubt(file) => return Ok(Verdict::InDoubt(file)),
        };
        step.finish.iter().try_for_each(|finish| finish(step, self.folder))?;
        let observed = self.observer.observe(step.role, &reads)?.digest();
        let own_code = step.has_outputs_of_ours().then(|| OWN_CODE.to_owned());
        let warnings = printed.trim().to_owned();
        let mut record = Record { reads, observed, outputs: BTreeMap::new(), warnings, own_code };
        // Precompiled headers and libraries are large, and quick to make.
        if !matches!(step.kind, StepKind::Header | StepKind::Link) {
            record.outputs = self.records.save_outputs(step, self.folder)?;
            // Our own code decided that the two steps are equivalent, so the record is valid only for this program.
            let vouched = |other| (other, Record { own_code: Some(OWN_CODE.to_owned()), ..record.clone() });
            for (step, record) in [(step, record.clone())].into_iter().chain(step.equivalent.as_deref().map(vouched)) {
                let keys = Vec::from_iter(self.key(step)?);
                self.records.add(&keys, &record)?;
            }
        }
        // A precompiled header needs no record, because the steps that use it record the files that it was made from.
        if step.kind != StepKind::Header {
            self.note(step, record);
        }
        Ok(Verdict::Kept)
    }

    /// The `.incbin` and `.include` directives that a finished step gave its assembler. `read` is what it reported.
    fn assembler_directives(&mut self, step: &Step, read: &[String]) -> Result<Vec<Directive>> {
        let Some(preprocess) = &step.preprocess else { return Ok(Vec::new()) };
        if !self.may_direct_assembler(step.role, read)? {
            return Ok(Vec::new());
        }
        let (toolchain, file) = (self.toolchain, display(&step.file));
        let command = toolchain.tool_in(self.folder, &words!["sh", "-c", preprocess]);
        let text = toolchain.runner.require(&command, &format!("preprocessing {file}"))?;
        let directives = assembler::in_preprocessed(text.as_bytes());
        if let (Some(launcher), Some(directive)) = (&toolchain.target.launcher, directives.first()) {
            let name = &directive.name;
            return Err(Error::usage(format!(
                "{file} makes the assembler read {name}, and {launcher} would miss a change to that"
            ))
            .with_hint(format!("leave {LAUNCHER} out; magma-build's own cache notices such a change")));
        }
        Ok(directives)
    }

    pub fn may_direct_assembler<'f>(
        &mut self,
        role: Role,
        files: impl IntoIterator<Item = &'f String>,
    ) -> Result<bool> {
        self.observer.may_direct_assembler(role, files)
    }

    fn note(&mut self, step: &Step, record: Record) {
        let reads = self.journal.reads.entry(step.role).or_default();
        for (all, these) in [(&mut reads.files, &record.reads.files), (&mut reads.names, &record.reads.names)] {
            all.extend(these.difference(all).cloned().collect::<Vec<_>>());
        }
        // Each architecture's step prints the same warnings, so they are shown once.
        let warning = format!("{}:\n{}", display(&step.file), record.warnings);
        if !record.warnings.is_empty() && !self.journal.warnings.contains(&warning) {
            self.context.events.warn(&warning);
            self.journal.warnings.push(warning);
        }
        let record = Arc::new(record);
        self.runs.extend(step.outputs.iter().map(|output| (output.clone(), record.clone())));
    }

    fn made(&self, chain: &[Step]) -> Option<Made> {
        let steps = chain.iter().filter(|step| step.kind != StepKind::Header);
        let records: Vec<_> = steps.map(|step| self.runs.get(&step.outputs[0])).collect::<Option<_>>()?;
        Some(Made {
            files: records.iter().flat_map(|record| &record.reads.files).cloned().collect(),
            digest: digest::of_fields(records.iter().map(|record| &record.observed)),
        })
    }

    /// They are the largest files of a build, and linking needs room.
    pub fn remove_precompiled_headers(&mut self) -> Result<()> {
        let mut headers = std::mem::take(&mut self.precompiled_headers).into_iter();
        Ok(headers.try_for_each(|header| fs_err::remove_file(self.folder.join(header)))?)
    }

    pub fn into_journal(self) -> Journal {
        self.journal
    }
}

/// Reads a file and deletes it, so that it cannot pass for a later run's.
fn take(path: &Path) -> std::io::Result<String> {
    let text = fs_err::read_to_string(path)?;
    fs_err::remove_file(path)?;
    Ok(text)
}
