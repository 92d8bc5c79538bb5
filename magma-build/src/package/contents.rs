//! What a package is made of.

use crate::compile::Libraries;
use crate::inputs::Inputs;
use crate::source::Tree;
use crate::toolchain::Toolchain;

/// What the earlier stages gave.
pub(crate) struct Contents<'a> {
    pub tree: &'a Tree,
    pub toolchain: &'a Toolchain<'a>,
    pub libraries: &'a Libraries,
    pub inputs: &'a Inputs,
}

/// Where the licence of a static library that is linked in goes.
pub(super) fn license_path(archive: &str) -> String {
    format!("info/licenses/{}/LICENSE", archive.trim_end_matches(".a"))
}
