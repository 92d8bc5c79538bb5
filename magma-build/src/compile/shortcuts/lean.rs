//! Headers that a CUDA kernel file can do without. Reading them takes nvcc longer than a small file's own code.
//!
//! The file's prelude is preprocessed with them and without. What differs gives the names whose meaning depends on
//! them, and a file that has none of those names compiles the same either way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::declarations;
use super::difference::affected_names;
use super::source_text::{SourceText, SourceTexts, finds_the_same};
use crate::Result;
use crate::compile::cuda;
use crate::compile::prelude::Prelude;
use crate::compile::unit::Unit;
use crate::inputs::Role;
use crate::spec::data::GPUS;
use crate::spec::index::stem;
use crate::steps::graph::Graph;
use crate::steps::step::{Step, StepKind};
use crate::support::digest;
use crate::support::shell::{Script, words};
use crate::toolchain::Toolchain;

/// The first line of a check's output if leaving the headers out may be harmless. The names follow.
const USABLE: &str = "unless a file has:";

const CANDIDATES: usize = 4;

/// A prelude, and the flags that leave headers out of it.
type Variant = (Prelude, Vec<String>);

struct Proof {
    /// What the prelude reads, with the headers and without.
    files: BTreeSet<String>,
    /// Sorted.
    affected: Vec<String>,
}

#[derive(Default)]
pub(super) struct Lean {
    proofs: BTreeMap<Variant, Option<Proof>>,
    /// The preludes that were preprocessed with all their headers.
    preprocessed: BTreeMap<Prelude, BTreeSet<String>>,
    chosen: BTreeMap<String, Variant>,
}

/// The flags to try for a file, those that leave out most first.
fn candidates(source: &str) -> [Option<Vec<String>>; CANDIDATES] {
    let define = |guard: &String| format!("-D{guard}");
    let toolkit: Vec<_> = GPUS.cuda.unused_headers.iter().map(define).collect();
    let libraries = words!["-Ilean", "-DMAGMA_LAPACK_H", ..&toolkit];
    // A file's name starts with its precision, and a complex one calls real routines too.
    let others = [('s', "DCZ"), ('d', "SCZ"), ('c', "DZ"), ('z', "SC")]
        .into_iter()
        .find(|(own, _)| stem(source).starts_with(*own));
    let guards = |p: char| {
        [
            format!("MAGMA_{p}_H"),
            format!("MAGMA_{p}BATCHED_H"),
            format!("MAGMA_{p}VBATCHED_H"),
            format!("MAGMABLAS_{p}_H"),
        ]
    };
    let with_precisions = |flags: &[String]| {
        others.map(|(_, others)| words![..flags, ..others.chars().flat_map(guards).map(|guard| define(&guard))])
    };
    [with_precisions(&libraries), Some(libraries), with_precisions(&toolkit), Some(toolkit)]
}

impl Lean {
    pub fn choose(
        &mut self,
        mut units: Vec<(&mut Unit, Prelude)>,
        toolchain: &Toolchain,
        texts: &mut SourceTexts,
        graph: &mut Graph,
    ) -> Result<()> {
        for rank in 0..CANDIDATES {
            let variant = |unit: &Unit, prelude: Prelude| Some((prelude, candidates(&unit.source)[rank].clone()?));
            let unproven = units.iter().filter_map(|(unit, prelude)| variant(unit, *prelude));
            let unproven: BTreeSet<_> = unproven.filter(|variant| !self.proofs.contains_key(variant)).collect();
            self.prove(unproven, toolchain, texts.folder, graph)?;
            for (unit, prelude) in &mut units {
                let Some(variant) = variant(unit, *prelude) else { continue };
                let Some(proof) = &self.proofs[&variant] else { continue };
                let guessed = texts.guess_includes(&unit.source, &proof.files)?;
                if finds_the_same(&unit.source, *prelude, &proof.files, texts.folder)
                    && proof.covers(&guessed, texts)?
                {
                    unit.shortcuts.lean_flags.clone_from(&variant.1);
                    self.chosen.insert(unit.source.clone(), variant);
                }
            }
            units.retain(|(unit, _)| unit.shortcuts.lean_flags.is_empty());
        }
        Ok(())
    }

    /// If the unit has a proof: its prelude, and the files that the prelude reads.
    pub fn prelude_of(&self, unit: &Unit) -> Option<(Prelude, &BTreeSet<String>)> {
        let variant = self.chosen.get(&unit.source)?;
        Some((variant.0, &self.proofs[variant].as_ref()?.files))
    }

    /// `read` is what the compiler says that it read for `unit`.
    pub fn holds(&self, unit: &Unit, read: &BTreeSet<String>, texts: &mut SourceTexts) -> Result<bool> {
        let proof = self.chosen.get(&unit.source).and_then(|variant| self.proofs[variant].as_ref());
        proof.map_or(Ok(true), |proof| proof.covers(read, texts))
    }

    fn prove(
        &mut self,
        variants: BTreeSet<Variant>,
        toolchain: &Toolchain,
        folder: &Path,
        graph: &mut Graph,
    ) -> Result<()> {
        if variants.is_empty() {
            return Ok(());
        }
        let sides = cuda::sides(toolchain);
        let whole: BTreeSet<_> =
            variants.iter().map(|(prelude, _)| *prelude).filter(|p| !self.preprocessed.contains_key(p)).collect();
        let all = whole.iter().map(|prelude| (*prelude, Vec::new())).chain(variants).collect::<Vec<_>>();
        let chains: Vec<_> = all
            .iter()
            .flat_map(|variant| sides.iter().map(move |side| vec![preprocess(variant, side, toolchain)]))
            .collect();
        let made = graph.make(&chains)?;
        for ((variant, made), chains) in all.into_iter().zip(made.chunks(sides.len())).zip(chains.chunks(sides.len())) {
            let mut files: BTreeSet<_> = made.iter().flatten().flat_map(|made| made.files.clone()).collect();
            if variant.1.is_empty() {
                self.preprocessed.insert(variant.0, files);
                continue;
            }
            files.extend(self.preprocessed[&variant.0].iter().cloned());
            let names = |(chain, made): (&Vec<Step>, &Option<_>)| {
                made.as_ref().and(read_verdict(&folder.join(&chain[0].outputs[0])))
            };
            let lists: Option<Vec<_>> = chains.iter().zip(made).map(names).collect();
            // A file that names a guard could test it, or include a header of its own with that guard.
            let guards = variant.1.iter().filter_map(|flag| flag.strip_prefix("-D")).map(str::to_owned);
            self.proofs.insert(
                variant.clone(),
                lists.map(|lists| Proof::new(files, lists.into_iter().flatten().chain(guards))),
            );
        }
        Ok(())
    }
}

/// The file that holds a prelude as it is preprocessed for one side, with all its headers.
pub(super) fn preprocessed(prelude: Prelude, side: &cuda::Side) -> String {
    format!("{}.{}.ii", prelude.base(), side.name)
}

/// With no flags, the output is the preprocessed prelude. With flags, it is the verdict on them.
fn preprocess((prelude, flags): &Variant, side: &cuda::Side, toolchain: &Toolchain) -> Step {
    let whole = preprocessed(*prelude, side);
    let output = if flags.is_empty() { whole.clone() } else { format!("{whole}.{}", &digest::of_fields(flags)[..8]) };
    let depfile = format!("{output}.d");
    let command =
        side.preprocess(toolchain, &prelude.file(), false, &words![..flags, "-Xcompiler=-dD"], &output, &depfile);
    let commands = (!flags.is_empty()).then(|| words!["test", "-s", whole]).into_iter().chain([command]);
    let script = Script::attempt(&commands.collect::<Vec<_>>(), &depfile);
    let step = Step::new(StepKind::Evidence, Role::Device, &prelude.file(), "check", script)
        .reporting(&depfile)
        .making(output);
    if flags.is_empty() { step } else { step.needing([whole]).finishing(judge) }
}

/// Replaces the preprocessed text by the verdict.
fn judge(step: &Step, folder: &Path) -> Result<()> {
    let [whole, lean] = [&step.inputs[0], &step.outputs[0]].map(|file| fs_err::read(folder.join(file)));
    let both = declarations::parse(&whole?).zip(declarations::parse(&lean?));
    let names = both.as_ref().and_then(|(whole, lean)| affected_names(whole, lean));
    Ok(write_verdict(&folder.join(&step.outputs[0]), names)?)
}

/// If `names` is `None`, no file can take the shortcut.
pub(super) fn write_verdict(file: &Path, names: Option<BTreeSet<String>>) -> std::io::Result<()> {
    let verdict = names.map(|names| crate::support::text::join([USABLE.to_owned()].into_iter().chain(names), "\n"));
    fs_err::write(file, verdict.unwrap_or_default())
}

pub(super) fn read_verdict(file: &Path) -> Option<Vec<String>> {
    Some(std::fs::read_to_string(file).ok()?.strip_prefix(USABLE)?.lines().skip(1).map(str::to_owned).collect())
}

impl Proof {
    fn new(files: BTreeSet<String>, affected: impl IntoIterator<Item = String>) -> Self {
        Self { files, affected: BTreeSet::from_iter(affected).into_iter().collect() }
    }

    /// Whether a file that reads `files` means the same without the headers.
    fn covers(&self, files: &BTreeSet<String>, texts: &mut SourceTexts) -> Result<bool> {
        lacks_names(files, &self.files, &self.affected, texts)
    }
}

/// Whether those of `files` that are not the prelude's have none of the sorted `names`.
pub(super) fn lacks_names(
    files: &BTreeSet<String>,
    of_prelude: &BTreeSet<String>,
    names: &[String],
    texts: &mut SourceTexts,
) -> Result<bool> {
    let own: Vec<_> = files.difference(of_prelude).collect();
    // Any other header may have such a name, or lie where its text cannot be read.
    if !own.iter().all(|file| file.starts_with("src/")) {
        return Ok(false);
    }
    let own = own.into_iter().map(|file| texts.get(file)).collect::<Result<Vec<_>>>()?;
    Ok(!can_name(&own.iter().map(AsRef::as_ref).collect::<Vec<_>>(), names))
}

/// Whether `texts` spell one of the sorted `names`, or could paste one together.
fn can_name(texts: &[&SourceText], names: &[String]) -> bool {
    let words: FxHashSet<&str> = texts.iter().flat_map(|text| &text.words).map(String::as_str).collect();
    let pastes_tokens = texts.iter().any(|text| text.pastes_tokens);
    words.iter().any(|word| {
        let later = &names[names.partition_point(|name| name.as_str() < *word)..];
        let mut rests = later.iter().map_while(|name| name.strip_prefix(word));
        rests.any(|rest| matches!(rest, "" | "::") || pastes_tokens && is_made_of(rest, &words))
    })
}

fn is_made_of(name: &str, words: &FxHashSet<&str>) -> bool {
    let mut ends = vec![0];
    for end in (1..=name.len()).filter(|end| name.is_char_boundary(*end)) {
        if ends.iter().any(|start| words.contains(&name[*start..end])) {
            ends.push(end);
        }
    }
    ends.last() == Some(&name.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_wherever_the_compiler_could_meet_it() {
        let names = ["CUBLAS_VERSION", "magma_zfoo"].map(String::from);
        let names_one = |text: &str| can_name(&[&SourceText::parse(text.as_bytes())], &names);
        for text in ["#ifdef CUBLAS_\\\nVERSION", "f(\"/*\"); magma_zfoo(); // */", "#define N(p) magma_##p##foo\nN(z)"]
        {
            assert!(names_one(text), "{text}");
        }
        for text in ["// magma_zfoo", "magma_zfoo2();", "#define N(p) magma_##p##foo\nN(d)"] {
            assert!(!names_one(text), "{text}");
        }
    }
}
