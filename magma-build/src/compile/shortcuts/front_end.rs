//! One front-end run for several CUDA architectures.
//!
//! A file is preprocessed for the family's first architecture and for the other. They share if its own code is the
//! same for both, and uses nothing from the toolkit's headers that is not.

use std::path::Path;

use super::declarations::{self, Declaration};
use super::difference::affected_names;
use crate::Result;
use crate::compile::cuda::{self, Side};
use crate::compile::unit::Unit;
use crate::spec::CudaArch;
use crate::steps::graph::Graph;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::toolchain::Toolchain;

/// Each check leaves megabytes of text until this process has read them, so only so many run at a time.
const CHECKS_PER_ROUND: usize = 96;

const SAME: &str = "same";
const SAME_WITH_LAUNCH_BOUNDS: &str = "same, with launch bounds";

/// What `ptxas` or the front end reads by the architecture, after the preprocessor has run.
pub(super) const SPECIAL_WORDS: [&str; 3] = ["launch_bounds", "maxnreg", "__nvvm_reflect"];

/// The first architecture of a family, and another.
pub(super) type Pair = (CudaArch, CudaArch);

pub(super) fn pairs(toolchain: &Toolchain) -> Vec<Pair> {
    // We do not know what other flags do to the front end, or whether its PTX would still suit another architecture.
    let is_known = cuda::has_only_preprocessor_flags(toolchain);
    if is_known { cuda::may_share(toolchain.target.compiled_archs(), false) } else { Vec::new() }
}

/// Checks the pairs that a unit does not share yet.
pub(super) fn choose(mut units: Vec<&mut Unit>, toolchain: &Toolchain, folder: &Path, graph: &mut Graph) -> Result<()> {
    let (pairs, bounded) = (pairs(toolchain), cuda::may_share(toolchain.target.compiled_archs(), true));
    let questions = (0..units.len()).flat_map(|unit| pairs.iter().map(move |pair| (unit, *pair)));
    let is_open = |(unit, pair): &(usize, Pair)| !units[*unit].shortcuts.shared_front_end.contains(&pair.1);
    let questions: Vec<_> = questions.filter(is_open).collect();
    for round in questions.chunks(CHECKS_PER_ROUND) {
        let checks: Vec<_> = round.iter().map(|(unit, pair)| vec![check(units[*unit], *pair, toolchain)]).collect();
        for (((unit, pair), made), check) in round.iter().zip(graph.make(&checks)?).zip(&checks) {
            let verdict = made.and_then(|_| std::fs::read_to_string(folder.join(&check[0].outputs[0])).ok());
            if verdict
                .is_some_and(|verdict| verdict == SAME || verdict == SAME_WITH_LAUNCH_BOUNDS && bounded.contains(pair))
            {
                units[*unit].shortcuts.shared_front_end.insert(pair.1);
            }
        }
    }
    Ok(())
}

fn other_text(output: &str) -> String {
    format!("{output}.first")
}

fn check(unit: &Unit, (first, arch): Pair, toolchain: &Toolchain) -> Step {
    let output = unit.output(&format!("{arch}.ii"));
    let depfile = format!("{output}.d");
    let preprocess = |arch: CudaArch, text: &str, depfile: &str| {
        Side::device(arch).preprocess(
            toolchain,
            &unit.source,
            unit.is_sparse,
            &unit.shortcuts.lean_flags,
            text,
            depfile,
        )
    };
    let first_depfile = other_text(&depfile);
    let commands = [
        preprocess(first, &other_text(&output), &first_depfile),
        preprocess(arch, &output, &depfile),
        words!["sh", "-c", r#"cat "$1" >>"$2" && rm "$1""#, "sh", first_depfile, depfile],
    ];
    let step = unit.step(StepKind::Evidence, format!("check {arch}"), Script::attempt(&commands, &depfile));
    step.reporting(&depfile).making(output).finishing(judge)
}

/// Replaces the preprocessed texts by the verdict.
fn judge(step: &Step, folder: &Path) -> Result<()> {
    let (path, other) = (folder.join(&step.outputs[0]), folder.join(other_text(&step.outputs[0])));
    let both = declarations::parse(&fs_err::read(&other)?).zip(declarations::parse(&fs_err::read(&path)?));
    fs_err::remove_file(other)?;
    Ok(fs_err::write(path, both.map_or("different", |(first, second)| verdict(&first, &second)))?)
}

fn verdict(first: &[Declaration], second: &[Declaration]) -> &'static str {
    let own =
        |all: &'_ [Declaration]| all.iter().filter(|one| one.is_own).map(|one| one.text.clone()).collect::<Vec<_>>();
    let code = own(first);
    let has = |words: &[&str]| code.iter().any(|text| words.iter().any(|word| text.contains(word)));
    // `__nvvm_reflect` asks for the architecture after the preprocessor has run.
    if code != own(second) || has(&["__nvvm_reflect"]) || affected_names(first, second).is_none() {
        "different"
    } else if has(&["launch_bounds", "maxnreg"]) {
        SAME_WITH_LAUNCH_BOUNDS
    } else {
        SAME
    }
}
