//! All that a package depends on: what was asked for, the tools, and the files that they say they read.

mod contents;
mod observer;
mod package;
mod snapshot;
mod survey;

pub(crate) use observer::{Observer, Reads};
pub(crate) use package::{External, Inputs};
pub(crate) use survey::Role;
