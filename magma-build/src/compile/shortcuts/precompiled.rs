//! The precompiled header.
//!
//! The compiler reads it before the file, and then meets the file's own `#include` lines. That changes nothing if
//! the file begins with those very lines, they find the same headers, and a second copy of them adds nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::source_text::finds_the_same;
use crate::Result;
use crate::compile::backend;
use crate::compile::pass::Pass;
use crate::compile::prelude::{Prelude, SECOND_COPY};
use crate::compile::unit::Unit;
use crate::steps::graph::{Graph, Made};
use crate::steps::step::{Step, StepKind};
use crate::support::shell::Script;
use crate::toolchain::Toolchain;

/// Stands in for the macros whose values differ in a precompiled header.
const POSITION_DEPENDENT: &str = "magma_build_position_dependent";

/// For each prelude and pass, the files that the prelude reads, or `None` if it must not be precompiled.
#[derive(Default)]
pub(super) struct Precompiled(BTreeMap<(Prelude, String), Option<Made>>);

impl Precompiled {
    pub fn choose(
        &mut self,
        units: Vec<(&mut Unit, Prelude)>,
        toolchain: &Toolchain,
        folder: &Path,
        graph: &mut Graph,
    ) -> Result<()> {
        // Compiler caches miss on precompiled headers, which differ from run to run. Debug information would name the
        // prelude, so the bytes would tell which way a file was compiled.
        let roles = units.iter().flat_map(|(unit, _)| backend::passes(toolchain, unit)).map(|pass| pass.role());
        let roles: BTreeSet<_> = roles.collect();
        if toolchain.target.launcher.is_some() || roles.into_iter().any(|role| graph.writes_debug_info(role)) {
            return Ok(());
        }
        let mut unproven = BTreeMap::new();
        for (unit, prelude) in &units {
            for pass in
                backend::passes(toolchain, unit).iter().filter(|pass| !self.0.contains_key(&(*prelude, pass.id())))
            {
                unproven.entry((*prelude, pass.id())).or_insert_with(|| vec![check(*prelude, pass)]);
            }
        }
        let (names, checks): (Vec<_>, Vec<_>) = unproven.into_iter().unzip();
        for ((name, made), check) in names.into_iter().zip(graph.make(&checks)?).zip(&checks) {
            let holds = std::fs::read(folder.join(&check[0].outputs[0])).is_ok_and(|verdict| verdict == b"same");
            // A step that reads the precompiled header does not list its files, so such text would go unnoticed.
            let hides_inputs = graph.may_direct_assembler(check[0].role, made.iter().flat_map(|made| &made.files))?;
            self.0.insert(name, made.filter(|_| holds && !hides_inputs));
        }
        for (unit, prelude) in units {
            for pass in backend::passes(toolchain, unit) {
                let proven = self.0[&(prelude, pass.id())].as_ref();
                if let Some(made) = proven.filter(|made| finds_the_same(&unit.source, prelude, &made.files, folder)) {
                    unit.shortcuts.precompiled.insert(pass.id(), (prelude, made.digest.clone()));
                }
            }
        }
        Ok(())
    }
}

fn check(prelude: Prelude, pass: &Pass) -> Step {
    let output = format!("{}.{}.twice", prelude.base(), pass.id().replace('+', "x"));
    let depfile = format!("{output}.d");
    let [base, level] = ["__BASE_FILE__", "__INCLUDE_LEVEL__"].map(|name| format!("-D{name}={POSITION_DEPENDENT}"));
    let command = pass.preprocess(&prelude.twice(), &["-P", "-dD", "-w", &base, &level], &output, &depfile);
    let step =
        Step::new(StepKind::Evidence, pass.role(), &prelude.twice(), "check", Script::attempt(&[command], &depfile));
    step.reporting(&depfile).making(output).finishing(judge)
}

/// Replaces the preprocessed text by the verdict.
fn judge(step: &Step, folder: &Path) -> Result<()> {
    let path = folder.join(&step.outputs[0]);
    let text = String::from_utf8_lossy(&fs_err::read(&path)?).into_owned();
    let is_use = |line: &&str| line.contains(POSITION_DEPENDENT) && !line.starts_with("#define __");
    let holds = text.trim_end().ends_with(SECOND_COPY) && !text.lines().any(|line| is_use(&line));
    Ok(fs_err::write(path, if holds { "same" } else { "different" })?)
}
