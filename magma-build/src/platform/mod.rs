//! The machines that packages are for, and their binary formats.

pub(crate) mod binary;
mod table;

pub(crate) use table::Platform;
