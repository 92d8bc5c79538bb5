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
