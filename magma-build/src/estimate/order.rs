//! The order in which steps start.

use std::collections::HashMap;

use super::costs;
use crate::steps::step::Step;

/// How many kernel files may be in progress for each job. This is enough that a job always finds one to work on.
pub(crate) const OPEN_FILES_PER_JOB: usize = 2;

/// Orders the steps by the cost of the longest chain that each one starts, so that no long file is left for last.
pub(crate) fn longest_first(steps: &[&Step]) -> Vec<usize> {
    let mut after: HashMap<&String, f64> = HashMap::new();
    let mut chains = Vec::new();
    for (id, step) in steps.iter().enumerate().rev() {
        let chain = costs::seconds(step)
            + step.outputs.iter().filter_map(|output| after.get(output)).fold(0.0, |a, b| b.max(a));
        for input in &step.inputs {
            after.entry(input).and_modify(|cost| *cost = cost.max(chain)).or_insert(chain);
        }
        chains.push((chain, id));
    }
    chains.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    chains.into_iter().map(|(_, id)| id).collect()
}

/// For each kernel file, the object of an earlier one that it waits for. Left to itself, Ninja
/// would run every file's first step before any second one, and a gigabyte of PTX would pile up.
pub(crate) fn turns<'a>(ranked: &[&'a Step], jobs: usize) -> HashMap<&'a String, &'a String> {
    let assembles = ranked.iter().filter(|step| step.kind.assembles());
    let mut objects: HashMap<_, _> = assembles.map(|step| (&step.file, &step.outputs[0])).collect();
    let files: Vec<_> = ranked.iter().filter_map(|step| objects.remove_entry(&step.file)).collect();
    let later = files.iter().skip(jobs * OPEN_FILES_PER_JOB);
    later.zip(&files).map(|((file, _), (_, earlier_object))| (*file, *earlier_object)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::steps::step::StepKind;
    use crate::support::shell::Script;

    #[test]
    fn long_files_start_first_and_only_a_few_are_open_at_once() {
        let file = |stem: &str| {
            let step =
                |kind| Step::new(kind, crate::inputs::Role::Device, &format!("{stem}.cu"), "", Script::default());
            let (ptx, object) = (format!("{stem}.ptx"), format!("{stem}.o"));
            [step(StepKind::FrontEnd).making(ptx.clone()), step(StepKind::FatBinary(1)).needing([ptx]).making(object)]
        };
        let steps = ["dlacpy", "dgetf2_kernels", "dgemm_batched_core"].map(file).concat();
        let order = longest_first(&Vec::from_iter(&steps));
        assert_eq!(order[..3], [2, 4, 0]);
        let ranked: Vec<_> = order.iter().map(|position| &steps[*position]).collect();
        assert_eq!(turns(&ranked, 1), [(&"dlacpy.cu".into(), &"dgetf2_kernels.o".into())].into());
        assert!(turns(&ranked, 2).is_empty());
    }
}
