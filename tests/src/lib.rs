//! What the end-to-end tests share: a sandbox to run the real program in, and the real tools.

pub mod kernels;
mod platform;
pub mod processes;
mod run;
pub mod s3;
mod sandbox;
pub mod server;
mod stand_in;
pub mod tools;

pub use platform::Platform;
pub use run::{Cmd, Run};
pub use sandbox::Sandbox;
pub use stand_in::without_gpu;

/// The least that has a kernel: one small kernel file, and the host files of every subset.
pub const TINY: &str = "--routines dlacpy";

/// The manual's Rust examples compile.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../README.md"), include_str!("../../docs/smoke.md"), include_str!("../../docs/magma-sys.md"))]
struct Manual;
