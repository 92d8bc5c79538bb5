//! Flags, environment and configuration become targets. No process is started here.

mod arch;
mod arch_list;
mod backend;
mod config;
pub(crate) mod data;
pub(crate) mod emulated;
mod environment;
pub(crate) mod generic;
pub(crate) mod imports;
pub(crate) mod index;
mod name;
mod options;
mod patch;
mod per_arch;
mod plain;
#[cfg(test)]
pub(crate) mod properties;
pub(crate) mod python;
mod resolve;
pub(crate) mod rules;
mod setting;
mod source;
mod target;
mod values;
mod version;

pub use arch::Arch;
pub(crate) use arch::CudaArch;
pub(crate) use arch_list::parse as parse_archs;
pub use backend::Backend;
pub use config::Config;
pub use environment::Environment;
pub(crate) use name::arch_label;
pub use options::Options;
pub(crate) use patch::{Fixes, Patch, is_unneeded};
pub(crate) use plain::is_plain;
pub(crate) use resolve::resolve;
pub(crate) use source::{Identified, Source, Unidentified};
pub(crate) use target::{Blas, Recipe, Shard, Toolkit};
pub use target::{Format, Target};
pub(crate) use version::Version;
