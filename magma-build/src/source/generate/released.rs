//! The copies as MAGMA's default release has them, which show whether somebody edited a template or its copy.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::precisions;
use crate::support::digest;

/// The release that `data/copies.txt` describes.
pub(super) const VERSION: &str = "2.9.0";

static RELEASED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let rows = include_str!("../../../data/copies.txt").lines().filter(|row| !row.starts_with('#'));
    rows.flat_map(str::split_whitespace).collect()
});

fn short_digest(path: &str, text: &[u8]) -> String {
    digest::of_fields([path.as_bytes(), &precisions::without_date(text)])[..10].to_owned()
}

pub(super) fn has(path: &str, text: &[u8]) -> bool {
    RELEASED.contains(short_digest(path, text).as_str())
}

/// The text of `data/copies.txt` for an unpacked release whose files all have Unix line ends.
#[cfg(feature = "maintenance")]
pub fn released_copies(root: &std::path::Path) -> crate::Result<String> {
    use super::{hip, lists};

    let mut digests = Vec::new();
    for path in crate::support::files::list(root)? {
        let (name, text) = (path.to_string_lossy(), fs_err::read(root.join(&path))?);
        if precisions::is_stamped(&text) || hip::is_for_hip(&name) || lists::LISTS.iter().any(|(list, _)| *list == name)
        {
            digests.push(short_digest(&name, &text));
        }
    }
    let rows: String = digests.chunks(11).map(|row| row.join(" ") + "\n").collect();
    Ok(format!(
        "# Made by the `tables` example. A digest of the path and text of each generated file in MAGMA {VERSION}.\n{rows}"
    ))
}
