//! Stage 1: flags, environment and configuration become targets. No process is started here.

mod arch;
mod arch_list;
mod config;
mod environment;
mod name;
mod options;
mod patch;
#[cfg(test)]
pub(crate) mod properties;
mod resolve;
pub(crate) mod rules;
mod source;
mod target;
mod values;
mod version;

pub use arch::{Arch, Backend};
pub(crate) use arch::{CudaArch, Gpu};
pub use config::Config;
pub use environment::Environment;
pub use options::Options;
pub(crate) use patch::Patch;
pub(crate) use resolve::resolve;
pub(crate) use source::Source;
pub(crate) use target::{Blas, Recipe, Shard, Toolkit};
pub use target::{Format, Target};
pub(crate) use version::Version;
