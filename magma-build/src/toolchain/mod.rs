//! The tools are found or installed, and proven by a short compile.

mod blas;
mod build_tools;
pub(crate) mod cpu;
mod cuda;
mod flags;
pub(crate) mod gpus;
pub(crate) mod hip;
mod host;
mod probe;
mod runtime;
mod support_files;
mod toolkit;
mod tools;
mod vendor;
mod wheels;

pub(crate) use build_tools::BuildTools;
pub(crate) use host::HostCompiler;
pub(crate) use runtime::{find_runtime, mkl_folder, runtime_in};
pub(crate) use support_files::PLACEHOLDER;
pub(crate) use toolkit::{locate, vendor};
pub(crate) use tools::{BUILD_FOLDER, Toolchain};
pub(crate) use vendor::{Installation, ToolQuery};
