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

// A folder uses only those above it. The empty lines keep rustfmt from sorting them.
mod support;

mod platform;

mod spec;

mod source;

mod toolchain;

mod inputs;

mod steps;

mod compile;

mod estimate;

mod package;

mod publish;

mod ops;

#[doc(hidden)]
pub use compile::symbol_index::symbol_index;
pub use estimate::cold_build::Estimate;
pub use magma_info::BuildInfo;
pub use ops::builder::Builder;
pub use ops::built::{Built, Outcome};
pub use ops::doctor::Finding;
pub use ops::install::{Install, Installed};
pub use ops::plan::{GenericOffer, Plan};
pub use ops::rebuild::Comparison;
pub use ops::routines::Routine;
pub use ops::smoke::{CaseReport, CaseStatus, SmokeGpu, SmokeOptions, SmokeOutcome, SmokeReport, smoke_worker};
pub use ops::test::{TestCase, TestOptions, TestReport, TestStatus};
pub use package::{Difference, DifferenceKind, FileRecord, Library, Manifest, Package};
pub use publish::{BuiltImage, Image};
#[cfg(feature = "s3")]
pub use publish::{Remote, UploadOutcome, Uploaded};
#[doc(hidden)]
pub use source::generate::{generate_copies, released_copies};
pub use spec::{Arch, Backend, Config, Environment, Format, Options, Target};
pub use support::cache::{Cache, CacheUsage};
pub use support::cancel::Cancel;
pub use support::error::{Error, ErrorKind, Result};
pub use support::event::Event;
