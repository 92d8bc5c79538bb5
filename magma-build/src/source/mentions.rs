//! The names that a source on this machine mentions, read without unpacking it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::fetch;
use crate::support::cache::Cache;
use crate::support::tarball::{self, Content};
use crate::support::{files, text};
use crate::{Cancel, ErrorKind, Result, Target};

static NAME: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?-u)\bmagma\w+"));

/// Each word that starts with `magma` in the files that the target compiles, and in its patches. Nothing if the source
/// would have to be downloaded.
pub(crate) fn names(target: &Target, cache: &Cache, cancel: &Cancel) -> Result<Option<HashSet<String>>> {
    let Some(source) = fetch::at_hand(target, cache) else { return Ok(None) };
    let mut names = HashSet::new();
    let mut add = |text: &[u8]| {
        names.extend(NAME.find_iter(text).map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned()));
    };
    let is_compiled = |path: &Path| {
        let is_left_out = |folder: &str| folder == "testing" || !target.recipe.sparse && folder.starts_with("sparse");
        path.extension().is_some_and(|end| end == "cpp" || end == "cu")
            && !path.iter().rev().skip(1).take(2).any(|folder| is_left_out(&folder.to_string_lossy()))
    };
    target.patches.iter().for_each(|patch| add(patch.text.as_bytes()));
    if source.is_dir() {
        for file in files::list(&source)?.iter().filter(|file| is_compiled(file)) {
            add(&fs_err::read(source.join(file))?);
        }
    } else {
        tarball::read(&source, ErrorKind::Source, cancel, |entry| {
            if let (Content::File { data, .. }, true) = (entry.content, is_compiled(&entry.path)) {
                let mut text = Vec::new();
                data.read_to_end(&mut text)?;
                add(&text);
            }
            Ok(true)
        })?;
    }
    Ok(Some(names))
}
