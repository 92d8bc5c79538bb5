//! Applying a target's patches in order, and finding the built-in ones that cannot be applied with the rest.
//!
//! Whether a package can do without those depends on its routines, which `compile::fixes` decides.

use std::cell::RefCell;
use std::path::Path;

use super::generate::Changes;
use super::patch;
use crate::spec::Patch;
use crate::{Error, ErrorKind, Result};

/// The patches that were left out, as positions in the list of patches.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(super) struct LeftOut {
    /// Automatic patches that do not fit a user's own source, or another release.
    pub unfit: Vec<usize>,
    /// Built-in patches that conflict with a user's patch, each paired with that patch.
    pub displaced: Vec<(usize, usize)>,
    /// Those of either kind whose changes the tree has all the same, from the source or from a user's patch.
    pub redundant: Vec<usize>,
}

/// `unpack` puts a new copy of the source in `root`, and `follow` carries a patch's changes to the generated files. Only
/// patches that `may_not_fit` are left out for not fitting.
pub(super) fn apply(
    patches: &[Patch],
    may_not_fit: impl Fn(&Patch) -> bool,
    root: &Path,
    unpack: impl Fn() -> Result<()>,
    follow: impl Fn(&Patch, &Changes) -> Result<Changes>,
) -> Result<LeftOut> {
    // The files that each patch changed when it was last applied, with the copies that followed.
    let changed = RefCell::new(vec![Vec::new(); patches.len()]);
    // Gives the automatic patches that did not fit, or the first other one that did not.
    let attempt = |displaced: &[(usize, usize)]| -> Result<std::result::Result<Vec<usize>, (usize, Error)>> {
        unpack()?;
        let mut unfit = Vec::new();
        for (place, patch) in patches.iter().enumerate().filter(|(place, _)| displaced.iter().all(|d| d.0 != *place)) {
            match patch::apply(patch, root, |written| follow(patch, written)) {
                Err(error) if error.kind() != ErrorKind::Patch => return Err(error),
                Err(_) if may_not_fit(patch) => unfit.push(place),
                Err(error) => return Ok(Err((place, error))),
                Ok(files) => changed.borrow_mut()[place] = files,
            }
        }
        Ok(Ok(unfit))
    };
    let mut displaced = Vec::new();
    let mut outcome = attempt(&displaced)?;
    loop {
        let (failed, error) = match outcome {
            Ok(unfit) => {
                let left_out = unfit.iter().chain(displaced.iter().map(|(place, _)| place)).copied();
                let redundant = left_out.filter(|place| patch::is_applied(&patches[*place], root)).collect();
                return Ok(LeftOut { unfit, displaced, redundant });
            }
            Err(failure) => failure,
        };
        let is_rival = |place: &usize| {
            let (ours, theirs) = (&patches[*place], &patches[failed]);
            ours.automatic
                && !theirs.automatic
                && changed.borrow()[*place].iter().any(|file| theirs.text.contains(file))
        };
        let rivals: Vec<_> = (0..failed).filter(is_rival).collect();
        let without =
            |rivals: &[usize]| [displaced.clone(), rivals.iter().map(|rival| (*rival, failed)).collect()].concat();
        let gets_further =
            |outcome: &std::result::Result<_, (usize, Error)>| outcome.as_ref().err().is_none_or(|e| e.0 > failed);
        if rivals.is_empty() || !gets_further(&attempt(&without(&rivals))?) {
            return Err(error);
        }
        // Each built-in patch that was suspected of the conflict is put back if the user's patch still applies with it.
        let mut needed = rivals.clone();
        for rival in rivals {
            let fewer: Vec<_> = needed.iter().copied().filter(|other| *other != rival).collect();
            if !fewer.is_empty() && gets_further(&attempt(&without(&fewer))?) {
                needed = fewer;
            }
        }
        displaced = without(&needed);
        outcome = attempt(&displaced)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(line: usize, from: &str, to: &str, automatic: bool) -> Patch {
        let text = format!("--- a/f\n+++ b/f\n@@ -{line} +{line} @@\n-{from}\n+{to}\n");
        Patch { name: to.into(), text, automatic }
    }

    fn applied(patches: &[Patch]) -> Result<(String, Vec<(usize, usize)>)> {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("f");
        let unpack = || Ok(std::fs::write(&file, "a\nb\nc\n")?);
        let left_out = apply(patches, |_| false, root.path(), unpack, |_, _| Ok(Changes::new()))?;
        Ok((std::fs::read_to_string(file).unwrap().replace('\n', " "), left_out.displaced))
    }

    #[test]
    fn only_the_built_in_patches_in_the_way_of_a_users_are_left_out() {
        let ours = [patch(1, "a", "A", true), patch(2, "b", "B", true), patch(3, "c", "C", true)];
        let with = |theirs: &[Patch]| applied(&[&ours, theirs].concat());
        assert_eq!(with(&[patch(2, "B", "x", false)]).unwrap(), ("A x C ".into(), vec![]));
        assert_eq!(with(&[patch(2, "b", "x", false)]).unwrap(), ("A x C ".into(), vec![(1, 3)]));
        let two = [patch(3, "c", "y", false), patch(1, "a", "x", false)];
        assert_eq!(with(&two).unwrap(), ("x B y ".into(), vec![(2, 3), (0, 4)]));
        assert!(with(&[patch(2, "z", "x", false)]).unwrap_err().to_string().starts_with("x: line"));
    }
}
