//! Builds [MAGMA](https://icl.utk.edu/magma/) for CUDA and ROCm into audited, reproducible tarballs.
//!
//! ```no_run
//! use magma_build::{Builder, Options};
//!
//! let builder = Builder::new()?;
//! for target in builder.targets(&Options::new().arch("sm_90").routines("gemm"))? {
//!     println!("{}", builder.build(&target)?.package().display());
//! }
//! # Ok::<(), magma_build::Error>(())
//! ```
//!
//! The library never prints: listen with [`Builder::on_event`]. [`Package`] reads and audits what
//! was built. Turn the default features off to leave the command line's dependencies out.

// The stages, each of which knows only those before it.
mod spec;

mod source;

mod toolchain;

mod compile;

mod package;

mod publish;

// What drives them.
mod builder;
mod doctor;
mod github_matrix;
mod install;
mod pipeline;
mod plan;
mod publishing;
mod rebuild;
mod smoke;

// What they share.
mod binary;
mod cache;
mod cancel;
mod context;
mod data;
mod digest;
mod error;
mod event;
mod files;
mod http;
mod resources;
mod runner;
mod tarball;
mod text;

pub use builder::Builder;
pub use cache::{Cache, CacheUsage};
pub use cancel::Cancel;
pub use compile::estimate::Estimate;
#[doc(hidden)]
pub use compile::index::symbol_index;
pub use doctor::Finding;
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use install::{Install, Installed};
pub use package::{FileRecord, Library, Manifest, Package};
pub use pipeline::{Built, Outcome};
pub use plan::Plan;
pub use publish::{BuiltImage, Image};
#[cfg(feature = "s3")]
pub use publish::{Remote, UploadOutcome, Uploaded};
pub use rebuild::Comparison;
pub use smoke::{CaseReport, CaseStatus, SmokeGpu, SmokeOptions, SmokeOutcome, SmokeReport, smoke_worker};
pub use spec::{Arch, Backend, Config, Environment, Format, Options, Target};
