//! `--slim`: small host files that take the place of the register-tuned kernels of batched QR.
//!
//! Each defines the same function as the kernel file that it replaces, and hands the call to MAGMA's kernel that works in
//! shared memory. Where that one cannot take the size, it returns what the tuned one would, and its callers fall back.

use std::path::Path;

use crate::Result;
use crate::spec::index::stem;
use crate::support::{files, text};

/// The start of the files' names without the precision, the start of their functions' names, and the macro that
/// picks a definition in the template. The last two rows are MAGMA 2.10's names for the second.
const FAMILIES: [(&str, &str, &str); 4] = [
    ("geqr2_batched_fused_reg", "geqr2_fused", "PANEL"),
    ("larf_batched_fused_reg", "larf_fused", "UPDATE"),
    ("unm2r_batched_reg", "unm2r", "MULTIPLY"),
    ("orm2r_batched_reg", "orm2r", "MULTIPLY"),
];
const TYPES: [(&str, &str); 4] =
    [("s", "float"), ("d", "double"), ("c", "magmaFloatComplex"), ("z", "magmaDoubleComplex")];

/// The source that stands in for the kernel file with this stem.
fn stand_in(stem: &str) -> Option<String> {
    let (precision, rest) = stem.split_at_checked(1)?;
    let (_, element) = TYPES.into_iter().find(|(letter, _)| *letter == precision)?;
    let (file, function, kind) = FAMILIES.into_iter().find(|(file, ..)| rest.starts_with(file))?;
    let size = Some(&rest[file.len()..]).filter(|size| ["", "_medium", "_tall"].contains(size))?;
    let values = [("KIND", kind), ("P", precision), ("FAMILY", function), ("SIZE", size), ("ELEMENT", element)];
    Some(text::fill(include_str!("../../templates/slim.cpp"), &values))
}

pub(crate) fn replaces(stem: &str) -> bool {
    stand_in(stem).is_some()
}

/// Writes the source that stands in for the file `source` into `folder`, if there is one, and gives its path there.
pub(super) fn write_stand_in(source: &str, folder: &Path) -> Result<Option<String>> {
    let Some(text) = stand_in(stem(source)) else { return Ok(None) };
    let path = format!("generated/{}.cpp", stem(source));
    files::write(&folder.join(&path), text)?;
    Ok(Some(path))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_24_files_of_the_default_release_are_replaced() {
        let replaced: Vec<_> = crate::spec::index::INDEX.files().filter(|file| super::replaces(file)).collect();
        assert_eq!(replaced.len(), 24);
        assert!(replaced.iter().all(|file| file.contains("_fused_reg")));
    }
}
