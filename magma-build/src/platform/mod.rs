//! The machines that packages are for, and their binary formats.

pub(crate) mod binary;
