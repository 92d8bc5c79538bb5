//! One run of HIP's optimiser for several processors.
//!
//! They share if they are of one family, the front end gives the same IR for them, and on trial kernels this
//! compiler's shared run gives the bytes of its plain one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::llvm_ir::Fingerprint;
use crate::Result;
use crate::compile::hip;
use crate::compile::hip_back_end::BackEnd;
use crate::compile::unit::{SharedIr, Shortcuts, Unit};
use crate::spec::Arch;
use crate::steps::graph::Graph;
use crate::steps::schedule::Schedule;
use crate::steps::step::{Step, StepKind};
use crate::support::files;
use crate::support::shell::{Script, words};
use crate::toolchain::Toolchain;

/// Each check leaves megabytes of IR until this process has read them, so only so many run at a time.
const GROUPS_PER_ROUND: usize = 48;

const TRIAL: &str = "prelude/optimiser.hip";

/// What the front end made of a file for one architecture.
#[derive(Serialize, Deserialize)]
struct Verdict {
    ir: Fingerprint,
    warnings: String,
}

pub(super) struct Optimiser<'a> {
    toolchain: &'a Toolchain<'a>,
    folder: &'a Path,
    schedule: &'a dyn Schedule,
    /// Those that passed the trial, once it has run.
    back_ends: Option<BTreeMap<Arch, BackEnd>>,
}

impl<'a> Optimiser<'a> {
    pub fn new(toolchain: &'a Toolchain<'a>, folder: &'a Path, schedule: &'a dyn Schedule) -> Self {
        Self { toolchain, folder, schedule, back_ends: None }
    }

    pub fn choose(&mut self, units: &mut [Unit], graph: &mut Graph) -> Result<()> {
        let mut groups = self.left_to_compile(units, graph)?;
        if groups.is_empty() {
            return Ok(());
        }
        let back_ends = self.back_ends.take().map_or_else(|| self.tried_back_ends(graph), Ok)?;
        groups.iter_mut().for_each(|(_, archs)| archs.retain(|arch| back_ends.contains_key(*arch)));
        groups.retain(|(_, archs)| archs.len() > 1);
        for round in groups.chunks(GROUPS_PER_ROUND) {
            let questions = round.iter().flat_map(|(unit, archs)| archs.iter().map(|arch| (&units[*unit], *arch)));
            let checks: Vec<_> = questions.map(|(unit, arch)| self.check(unit, arch)).collect();
            let mut answers = graph.make(&checks)?.into_iter().zip(&checks).map(|(made, check)| {
                let verdict = std::fs::read(self.folder.join(&check.last()?.outputs[0])).ok()?;
                Some((made?.files, serde_json::from_slice::<Verdict>(&verdict).ok()?))
            });
            for (unit, archs) in round {
                let known: Vec<_> = archs.iter().filter_map(|arch| Some((*arch, answers.next()??))).collect();
                for (arch, (files, verdict)) in &known {
                    let mut equals = known.iter().filter(|(_, (_, other))| other.ir.digest == verdict.ir.digest);
                    let (Some((first, (_, of_first))), Some(_)) = (equals.next(), equals.next()) else { continue };
                    let shared = SharedIr {
                        first: (*first).clone(),
                        edits: of_first.ir.edits_to(&verdict.ir),
                        back_end: back_ends[*arch].clone(),
                        files: files.clone(),
                        warnings: verdict.warnings.clone(),
                    };
                    units[*unit].shortcuts.shared_ir.insert((*arch).clone(), shared);
                }
            }
        }
        self.back_ends = Some(back_ends);
        Ok(())
    }

    /// Each long file's position, with two or more architectures of a family whose code is not cached.
    fn left_to_compile(&self, units: &[Unit], graph: &mut Graph) -> Result<Vec<(usize, Vec<&'a Arch>)>> {
        let families =
            if self.may_share() { hip::families(self.toolchain.target.compiled_archs()) } else { Vec::new() };
        let (mut groups, mut plain) = (Vec::new(), Vec::new());
        for (position, unit) in units.iter().enumerate().filter(|(_, unit)| unit.is_kernel) {
            for family in &families {
                let steps: Vec<_> = family.iter().map(|arch| hip::plain(self.toolchain, unit, arch)).collect();
                if steps.iter().all(|step| self.schedule.seconds(step) >= hip::SHARED_FROM_SECONDS) {
                    groups.push((position, family.clone()));
                    plain.extend(steps);
                }
            }
        }
        let mut cached = graph.are_cached(&plain)?.into_iter();
        groups.iter_mut().for_each(|(_, archs)| archs.retain(|_| cached.next() == Some(false)));
        groups.retain(|(_, archs)| archs.len() > 1);
        Ok(groups)
    }

    /// Other flags may change what the optimiser asks of a processor. A compiler cache wants whole runs.
    fn may_share(&self) -> bool {
        let known = ["-D", "-U", "-I", "-W", "-std=", "--gpu-max-threads-per-block="];
        let is_known = |flag: &String| known.iter().any(|start| flag.starts_with(start));
        self.toolchain.target.launcher.is_none() && self.toolchain.target.recipe.device_flags.iter().all(is_known)
    }

    /// The back ends of each family's first architecture, and of those others that pass the trial with it.
    fn tried_back_ends(&self, graph: &mut Graph) -> Result<BTreeMap<Arch, BackEnd>> {
        files::write(&self.folder.join(TRIAL), include_str!("../../../templates/probe/optimiser.hip"))?;
        let (source, base, shortcuts) = (TRIAL.to_owned(), "obj/prelude/optimiser".into(), Shortcuts::default());
        let unit = Unit { source, base, is_kernel: true, is_sparse: false, shortcuts };
        let families = hip::families(self.toolchain.target.compiled_archs());
        let runs: Vec<_> = families.concat().into_iter().map(|arch| (arch.clone(), self.run(&unit, arch))).collect();
        let mut back_ends = BackEnd::ask(&runs, self.toolchain, self.folder)?;

        let pairs = families.iter().flat_map(|family| family[1..].iter().map(|arch| (family[0], *arch)));
        let trial = |(first, arch)| Some((arch, vec![self.trial(&unit, first, arch, back_ends.get(arch)?)]));
        let (archs, trials): (Vec<_>, Vec<_>) = pairs.filter_map(trial).unzip();
        let mut failed = BTreeSet::new();
        for ((arch, made), trial) in archs.into_iter().zip(graph.make(&trials)?).zip(&trials) {
            let verdict = made.and_then(|_| std::fs::read(self.folder.join(&trial[0].outputs[0])).ok());
            failed.extend(verdict.is_none_or(|verdict| verdict != b"same").then_some(arch));
        }
        back_ends.retain(|arch, _| !failed.contains(arch));
        Ok(back_ends)
    }

    /// A plain run's command, without its output.
    fn run(&self, unit: &Unit, arch: &Arch) -> Vec<String> {
        let pass = hip::device(self.toolchain, unit, arch);
        words![pass.driver, ..pass.flags, ..pass.own_flags, "-c", unit.source]
    }

    fn trial(&self, unit: &Unit, first: &Arch, arch: &Arch, back_end: &BackEnd) -> Step {
        let output = unit.output(&hip::file_part(arch));
        let (ir, depfile) = (format!("{output}.ll"), format!("{output}.d"));
        let report = hip::device(self.toolchain, unit, arch).report_to(&depfile);
        // HIP's headers would take longer than the kernels.
        let mut commands = vec![
            words![..self.run(unit, arch), "-nogpuinc", ..report, "-o", output],
            words![..self.run(unit, first), "-nogpuinc", ..hip::TO_OPTIMISED_IR, "-o", ir],
        ];
        let without_target = words![r#"s/ "target-cpu"="[^"]*"//"#, r#"s/ "target-features"="[^"]*"//"#];
        commands.extend(back_end.commands(&ir, &without_target, &beside(&output)));
        commands.push(words!["rm", ir]);
        let step = unit.step(StepKind::Evidence, format!("check {arch}"), Script::attempt(&commands, &depfile));
        step.reporting(&depfile).making(output).finishing(judge_trial)
    }

    /// The steps that run the front end alone.
    fn check(&self, unit: &Unit, arch: &Arch) -> Vec<Step> {
        let output = unit.output(&format!("{}.verdict", hip::file_part(arch)));
        let flags = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Wno-unused-command-line-argument"];
        let pass = hip::device(self.toolchain, unit, arch).with(&flags, output.clone());
        let (header, step) = pass.step(self.toolchain, unit);
        let (log, depfile) = (Script::quote(&[beside(&output)]), Script::quote(step.depfile.as_slice()));
        let script = format!("{} >{log} 2>&1 || rm -f {depfile}\n", step.script.trim_end());
        let step = Step { kind: StepKind::Evidence, action: format!("check {arch}"), script, ..step };
        header.into_iter().chain([step.finishing(judge)]).collect()
    }
}

/// The path of a second output that a check writes for the code that judges it.
fn beside(output: &str) -> String {
    format!("{output}.more")
}

/// Reads a check's output and the file beside it, and deletes the latter.
fn take_both(step: &Step, folder: &Path) -> Result<(Vec<u8>, Vec<u8>)> {
    let other = folder.join(beside(&step.outputs[0]));
    let both = (fs_err::read(folder.join(&step.outputs[0]))?, fs_err::read(&other)?);
    fs_err::remove_file(other)?;
    Ok(both)
}

/// Replaces the code objects by the verdict.
fn judge_trial(step: &Step, folder: &Path) -> Result<()> {
    let (plain, shared) = take_both(step, folder)?;
    Ok(fs_err::write(folder.join(&step.outputs[0]), if plain == shared { "same" } else { "different" })?)
}

/// Replaces the IR by the verdict.
fn judge(step: &Step, folder: &Path) -> Result<()> {
    let (ir, log) = take_both(step, folder)?;
    let verdict = Verdict { ir: Fingerprint::of(&ir), warnings: String::from_utf8_lossy(&log).into_owned() };
    Ok(fs_err::write(folder.join(&step.outputs[0]), serde_json::to_vec(&verdict).map_err(std::io::Error::from)?)?)
}
