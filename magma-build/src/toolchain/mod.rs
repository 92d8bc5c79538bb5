//! Finding or installing the tools, and checking them with a short test compile.

mod blas;
mod build_tools;
pub(crate) mod cpu;
mod cuda;
mod flags;
pub(crate) mod gpus;
pub(crate) mod hip;
mod host;
mod host_only;
mod lapack_probe;
mod lapack_width;
mod layout;
mod probe;
mod runtime;
mod support_files;
mod toolkit;
mod tools;
mod vendor;
mod wheels;

pub(crate) use blas::{link_name, openblas_wheel_folder};
pub(crate) use build_tools::BuildTools;
pub(crate) use host::HostCompiler;
pub(crate) use runtime::{Provider, Runtime, mkl_folder};
pub(crate) use support_files::PLACEHOLDER;
pub(crate) use toolkit::{check_can_serve, locate, vendor};
pub(crate) use tools::{BUILD_FOLDER, Toolchain, is_system_path};
pub(crate) use vendor::{Installation, ToolQuery};
