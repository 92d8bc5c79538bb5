//! A quicker way to learn that a CUDA kernel file is the same for two architectures of a family.
//!
//! The file's prelude has been preprocessed for both. What differs gives the names whose meaning depends on the
//! architecture, `__CUDA_ARCH__` among them. A file that has none of those names needs no check of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::declarations;
use super::difference::affected_names;
use super::front_end::{self, Pair, SPECIAL_WORDS};
use super::lean::{self, Lean};
use super::source_text::SourceTexts;
use crate::Result;
use crate::compile::cuda::Side;
use crate::compile::prelude::Prelude;
use crate::compile::unit::Unit;
use crate::inputs::Role;
use crate::steps::graph::Graph;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::Script;
use crate::toolchain::Toolchain;

type Question = (Prelude, Pair);

#[derive(Default)]
pub(super) struct SamePrelude {
    /// The names that differ, sorted; or nothing if the difference may reach any file.
    names: BTreeMap<Question, Option<Vec<String>>>,
    /// By source file, the answers that it relies on.
    chosen: BTreeMap<String, Vec<Question>>,
}

impl SamePrelude {
    /// This applies only to the units for which `lean` has a proof, since their preludes have been preprocessed
    /// already.
    pub fn choose(
        &mut self,
        units: &mut [&mut Unit],
        lean: &Lean,
        toolchain: &Toolchain,
        texts: &mut SourceTexts,
        graph: &mut Graph,
    ) -> Result<()> {
        let pairs = front_end::pairs(toolchain);
        let preludes: BTreeSet<_> = units.iter().filter_map(|unit| Some(lean.prelude_of(unit)?.0)).collect();
        let questions = preludes.iter().flat_map(|prelude| pairs.iter().map(|pair| (*prelude, *pair)));
        let questions: Vec<_> = questions.filter(|question| !self.names.contains_key(question)).collect();
        let checks: Vec<_> = questions.iter().map(|question| vec![check(*question)]).collect();
        for ((question, made), check) in questions.into_iter().zip(graph.make(&checks)?).zip(&checks) {
            self.names
                .insert(question, made.and_then(|_| lean::read_verdict(&texts.folder.join(&check[0].outputs[0]))));
        }
        for unit in units {
            let Some((prelude, files)) = lean.prelude_of(unit).filter(|_| !pairs.is_empty()) else { continue };
            let guessed = texts.guess_includes(&unit.source, files)?;
            for pair in &pairs {
                let Some(names) = &self.names[&(prelude, *pair)] else { continue };
                if lean::lacks_names(&guessed, files, names, texts)? {
                    unit.shortcuts.shared_front_end.insert(pair.1);
                    self.chosen.entry(unit.source.clone()).or_default().push((prelude, *pair));
                }
            }
        }
        Ok(())
    }

    /// `read` is what the compiler says that it read for `unit`.
    pub fn holds(&self, unit: &Unit, read: &BTreeSet<String>, lean: &Lean, texts: &mut SourceTexts) -> Result<bool> {
        let (Some(questions), Some((_, files))) = (self.chosen.get(&unit.source), lean.prelude_of(unit)) else {
            return Ok(true);
        };
        let mut lists = questions.iter().flat_map(|question| &self.names[question]);
        lists.try_fold(true, |holds, names| Ok(holds && lean::lacks_names(read, files, names, texts)?))
    }
}

fn check((prelude, (first, arch)): Question) -> Step {
    let inputs = [first, arch].map(|arch| lean::preprocessed(prelude, &Side::device(arch)));
    let output = format!("{}.{first}.{arch}", prelude.base());
    let step = Step::new(StepKind::Evidence, Role::Device, &prelude.file(), "check", Script::of(&["touch", &output]));
    step.needing(inputs).making(output).finishing(judge)
}

fn judge(step: &Step, folder: &Path) -> Result<()> {
    let [first, second] = [0, 1].map(|place| fs_err::read(folder.join(&step.inputs[place])));
    Ok(lean::write_verdict(&folder.join(&step.outputs[0]), differing_names(&first?, second?))?)
}

fn differing_names(first: &[u8], mut second: Vec<u8>) -> Option<BTreeSet<String>> {
    // These words act after the preprocessor. As differences, they lead to every macro that stands for one of them.
    second.extend(SPECIAL_WORDS.iter().flat_map(|word| format!("\n#define {word}\n#define __{word}__\n").into_bytes()));
    let (first, second) = (declarations::parse(first)?, declarations::parse(&second)?);
    let mut own_code = first.iter().filter(|one| one.is_own && !one.is_macro());
    if own_code.any(|one| SPECIAL_WORDS.iter().any(|word| one.text.contains(word))) {
        return None;
    }
    let mut names = affected_names(&first, &second)?;
    names.append(&mut affected_names(&second, &first)?);
    Some(names)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_macro_that_hides_the_architecture_or_launch_bounds_differs_too() {
        let names = |rest: &str| {
            let text = |arch: u32| format!("#define __CUDA_ARCH__ {arch}\n# 1 \"src/a.h\"\n{rest}\n").into_bytes();
            super::differing_names(&text(800), text(860))
        };
        let found =
            names("#define NEW (__CUDA_ARCH__ > 800)\n#define BOUND __launch_bounds__(64)\n#define PLAIN 1").unwrap();
        assert!(["NEW", "BOUND", "__CUDA_ARCH__"].iter().all(|name| found.contains(*name)) && !found.contains("PLAIN"));
        assert_eq!(names("template <int> __attribute__((launch_bounds(64))) void kernel() {}"), None);
    }
}
