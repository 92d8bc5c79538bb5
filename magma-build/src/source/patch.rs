//! Applying a unified diff exactly, or not at all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use crate::spec::Patch;
use crate::support::{files, tarball};
use crate::{Error, ErrorKind, Result};

const HINT: &str = "a patch is a unified diff of this MAGMA version, as `git diff` writes it at the top of the \
    source; its context must match exactly, after the built-in patches";

/// A hunk may have moved, but every line of its context must be as the patch says.
pub(super) fn apply(patch: &Patch, root: &Path) -> Result<()> {
    let refuse = |cause: String| Error::new(ErrorKind::Patch, format!("{}: {cause}", patch.name)).with_hint(HINT);
    let is_git = patch.text.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    // Nothing is written until every hunk has applied. `None` is a deleted file.
    let mut changes: BTreeMap<PathBuf, Option<Vec<u8>>> = BTreeMap::new();
    for file_patch in PatchSet::parse_bytes(patch.text.as_bytes(), options) {
        let file_patch = file_patch.map_err(|error| refuse(error.to_string()))?;
        let locate = |name: &[u8]| locate(&String::from_utf8_lossy(name), root).map_err(refuse);
        let (from, to, keeps_original) = match file_patch.operation() {
            FileOperation::Create(name) => (None, Some(locate(name)?), true),
            FileOperation::Delete(name) => (Some(locate(name)?), None, false),
            FileOperation::Modify { modified, .. } => (Some(locate(modified)?), Some(locate(modified)?), true),
            FileOperation::Rename { from, to } => (Some(locate(from)?), Some(locate(to)?), false),
            FileOperation::Copy { from, to } => (Some(locate(from)?), Some(locate(to)?), true),
        };
        let read = |file: &PathBuf| changes.get(file).cloned().unwrap_or_else(|| std::fs::read(root.join(file)).ok());
        let name = to.as_ref().or(from.as_ref()).map(|file| file.display().to_string()).unwrap_or_default();
        let hunks =
            file_patch.patch().as_text().ok_or_else(|| refuse(format!("{name}: binary changes are not supported")))?;
        // `diff -N` shows a new file as a change to an empty one.
        let from_nothing =
            hunks.hunks().iter().all(|hunk| hunk.old_range().is_empty() && hunk.old_range().start() == 0);
        let before = match (from.as_ref().map(read), to.as_ref().and_then(read)) {
            (Some(Some(content)), _) => content,
            (Some(None), _) if !from_nothing => return Err(refuse(format!("{name} is not in the source"))),
            (None, Some(_)) => return Err(refuse(format!("{name} is in the source already"))),
            _ => Vec::new(),
        };
        let after = diffy::apply_bytes(&before, hunks).map_err(|error| refuse(format!("{name}: {error}")))?;
        changes.extend(from.filter(|_| !keeps_original).map(|file| (file, None)));
        changes.extend(to.map(|file| (file, Some(after))));
    }
    if changes.is_empty() {
        return Err(refuse("it changes no file".into()));
    }
    for (file, content) in changes {
        match content {
            Some(content) => files::write(&root.join(file), content)?,
            None => fs_err::remove_file(root.join(file))?,
        }
    }
    Ok(())
}

/// The path within the tree: without its first part, such as `a/`, unless that is one of MAGMA's.
fn locate(name: &str, root: &Path) -> Result<PathBuf, String> {
    let path = tarball::confined(Path::new(name)).ok_or_else(|| format!("{name} lies outside the source"))?;
    let mut parts = path.components();
    let starts_in_tree = parts.next().is_some_and(|first| root.join(first).exists());
    Ok(if starts_in_tree || parts.as_path() == "" { path } else { parts.as_path().to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(text: &str) -> (Result<()>, String) {
        let root = tempfile::tempdir().unwrap();
        files::write(&root.path().join("src/f.cpp"), "one\ntwo\nthree\n").unwrap();
        let outcome = apply(&Patch { name: "p.patch".into(), text: text.into(), automatic: false }, root.path());
        let contents = files::list(root.path())
            .unwrap()
            .into_iter()
            .map(|f| std::fs::read_to_string(root.path().join(f)).unwrap());
        (outcome, contents.collect())
    }

    const HUNK: &str = "@@ -1,2 +1,2 @@\n one\n-two\n+2\n";

    #[test]
    fn paths_work_with_and_without_a_prefix() {
        for prefix in ["", "./", "b/", "magma-2.9.0/"] {
            let (outcome, content) = applied(&format!("Why.\n\n--- {prefix}src/f.cpp\n+++ {prefix}src/f.cpp\n{HUNK}"));
            outcome.unwrap();
            assert_eq!(content, "one\n2\nthree\n");
        }
    }

    #[test]
    fn files_can_be_added() {
        let (outcome, content) = applied("--- /dev/null\n+++ b/src/g.cpp\n@@ -0,0 +1 @@\n+new\n");
        outcome.unwrap();
        assert_eq!(content, "one\ntwo\nthree\nnew\n");
    }

    #[test]
    fn a_failure_names_file_and_hunk_and_changes_nothing() {
        let (outcome, content) = applied(&format!("--- a/src/f.cpp\n+++ b/src/f.cpp\n{HUNK}@@ -3 +3 @@\n-drei\n+3\n"));
        assert_eq!(outcome.unwrap_err().to_string(), "p.patch: src/f.cpp: error applying hunk #2");
        assert_eq!(content, "one\ntwo\nthree\n");
    }

    #[test]
    fn what_is_no_patch_of_this_tree_is_refused() {
        for text in
            ["just words\n".to_owned(), format!("--- a/x\n+++ b/../x\n{HUNK}"), format!("--- a/x\n+++ b/x\n{HUNK}")]
        {
            assert_eq!(applied(&text).0.unwrap_err().kind(), ErrorKind::Patch, "{text}");
        }
    }
}
