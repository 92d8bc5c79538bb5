//! Whether a package can do without the built-in patches that could not be applied.

use magma_info::Fix;

use super::{routines, tree_index};
use crate::source::{Omitted, Tree};
use crate::spec::index::Index;
use crate::support::event::Events;
use crate::support::option_names::{FORTRAN, WITHOUT_PATCH};
use crate::{Error, ErrorKind, Result, Target};

/// Refuses a target that would hold a routine without a fix that it needs.
///
/// This goes by an index of the tree's text, so that it can come before compiling. The audit checks the real library again.
pub(crate) fn check(tree: &Tree, target: &Target, events: &Events) -> Result<()> {
    let lacks_a_fix = tree.omitted.iter().any(|omitted| omitted.patch.fix().is_some());
    let table = if lacks_a_fix { tree_index::table(&tree.root, target, true)? } else { String::new() };
    let index = Index::parse(&table);
    let (mut problems, mut flags) = (Vec::new(), Vec::new());
    for Omitted { patch, rival } in &tree.omitted {
        let name = patch.name.trim_end_matches(".patch");
        let cause = match rival {
            Some(rival) => format!("changes the same lines as {rival}"),
            None => "does not fit this source".to_owned(),
        };
        if patch.fixes_fortran() {
            problems.push(format!("the built-in fix {name} {cause}, and {FORTRAN} needs it. {}", patch.reason()));
            flags.push(format!("{WITHOUT_PATCH} {name}"));
            continue;
        }
        let Some(fix) = patch.fix() else {
            // This patch only makes MAGMA compile, so if it was needed, the compiler will report an error.
            events.status(format!("the built-in patch {name} {cause}, so it is left out"));
            continue;
        };
        if let Some(routine) = affected_routine(&index, fix, target.recipe.routines.as_deref()) {
            let reason = patch.reason();
            problems.push(format!("the built-in fix {name} {cause}, and {routine} needs it. {reason}"));
            flags.push(format!("{WITHOUT_PATCH} {name}"));
        }
    }
    if problems.is_empty() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Patch, problems.join("\n")).with_hint(format!(
        "keep your change off the lines that the fix touches, or write it on top of the fix; to build without the fix, \
         pass {}",
        flags.join(" ")
    )))
}

/// One of the fix's routines that a package with `names` would hold. One that the user named is preferred.
fn affected_routine<'t>(index: &Index<'t>, fix: &Fix, names: Option<&[String]>) -> Option<&'t str> {
    let affected = index.symbols().filter(|symbol| fix.affects(symbol));
    let Some(names) = names else { return affected.min() };
    let named = routines::indexed_symbols(index, names);
    let files = index.reach(named.iter().filter_map(|symbol| index.definer(symbol)));
    let held = affected.filter(|symbol| index.definer(symbol).is_some_and(|file| files.contains(file)));
    held.min_by_key(|symbol| (!named.contains(*symbol), *symbol))
}

#[cfg(test)]
mod tests {
    use magma_info::FIXES;

    use super::*;
    use crate::spec::index::INDEX;

    #[test]
    fn every_routine_in_the_table_exists() {
        let is_of_2_10 = |name: &str| ["mqr_batched", "m2r_"].iter().any(|part| name.contains(part));
        for name in FIXES.iter().flat_map(|fix| fix.routines).filter(|name| !is_of_2_10(name)) {
            let exists = |letter| INDEX.definer(&name.replace('?', letter)).is_some();
            assert!(["s", "d", "c", "z"].into_iter().any(exists), "{name}");
        }
    }

    #[test]
    fn a_fix_is_needed_by_its_routines_and_by_their_callers_only() {
        let fix = FIXES.iter().find(|fix| fix.name == "gemm-k-zero").unwrap();
        let affected = |name: &str| affected_routine(&INDEX, fix, Some(&[name.to_owned()]));
        assert_eq!(affected("dgemm"), Some("magmablas_dgemm"));
        assert!(affected("zgetrf_batched").is_some_and(|routine| routine.contains("zgemm_batched")));
        assert_eq!([affected("magma_dgemm"), affected("dlacpy"), affected("not_in_the_index")], [None; 3]);
        assert!(affected_routine(&INDEX, fix, None).is_some());
    }
}
