//! Builds [MAGMA](https://icl.utk.edu/magma/) for CUDA and ROCm into audited, reproducible packages.
//!
//! A [`Builder`] does every job that needs the cache or starts a tool. It never prints; [`Builder::on_event`] reports its
//! progress. Turn the default features off to leave out the command line's dependencies.
//!
//! # Building
//!
//! [`Options`] say what to build. They resolve to one [`Target`] for each package.
//!
//! ```no_run
//! use magma_build::{Builder, Format, Options};
//!
//! let builder = Builder::new()?;
//! let targets = builder.targets(&Options::new().arch("sm_90").routines("gemm").format(Format::Zst))?;
//! for built in builder.build_all(&targets)?.into_result()? {
//!     println!("{}", built.package().display());
//! }
//! # Ok::<(), magma_build::Error>(())
//! ```
//!
//! # Auditing a package
//!
//! ```no_run
//! use magma_build::{Arch, Package};
//!
//! let package = Package::open("magma.tar.zst")?;
//! package.verify()?;
//! package.manifest().check_covers(&Arch::parse_list("8.6;9.0")?)?;
//! println!("built from {} with {} patches", package.recipe()?.source(), package.recipe()?.patches().len());
//! # Ok::<(), magma_build::Error>(())
//! ```
//!
//! # Installing
//!
//! ```no_run
//! use magma_build::{Builder, Install};
//!
//! let installed = Builder::new()?.install(&Install::new("dist/linux-64", "/opt/magma").arch("native"))?;
//! println!("installed {}", installed.package);
//! # Ok::<(), magma_build::Error>(())
//! ```
//!
//! # Testing
//!
//! The package is loaded in a second process, which is your own program started again. So call [`smoke_worker`] first.
//!
//! ```no_run
//! use magma_build::{Builder, Package, SmokeOptions, TestOptions};
//!
//! fn main() -> magma_build::Result<std::process::ExitCode> {
//!     if let Some(status) = magma_build::smoke_worker() {
//!         return Ok(status);
//!     }
//!     let (builder, package) = (Builder::new()?, Package::open("magma.tar.zst")?);
//!     println!("{}", builder.smoke(&package, &SmokeOptions::new())?.summary);
//!     println!("{}", builder.test(&package, &TestOptions::new().case("dgemm"))?.summary);
//!     Ok(std::process::ExitCode::SUCCESS)
//! }
//! ```
//!
//! # Publishing
//!
//! This needs the feature `s3`. Without `publish(true)` it is a dry run.
//!
//! ```no_run
//! # #[cfg(feature = "s3")] {
//! use magma_build::{Builder, Package, Remote};
//!
//! let bucket = Remote::new("s3://my-bucket/magma")?.publish(true);
//! for uploaded in Builder::new()?.upload(&[Package::open("magma.tar.zst")?], &bucket)? {
//!     println!("{}", uploaded.url);
//! }
//! # }
//! # Ok::<(), magma_build::Error>(())
//! ```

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

pub use estimate::cold_build::Estimate;
pub use magma_info::BuildInfo;
pub use ops::builder::Builder;
pub use ops::built::{Builds, Built, Outcome};
pub use ops::doctor::Finding;
pub use ops::install::{Install, Installed};
pub use ops::plan::{GenericOffer, Plan};
pub use ops::rebuild::Comparison;
pub use ops::routines::Routine;
pub use ops::smoke::{CaseReport, CaseStatus, SmokeGpu, SmokeOptions, SmokeOutcome, SmokeReport, smoke_worker};
pub use ops::test::{TestCase, TestOptions, TestReport, TestStatus};
pub use package::{Difference, DifferenceKind, FileRecord, Library, Manifest, Package, Recipe};
pub use publish::{BuiltImage, Image};
#[cfg(feature = "s3")]
pub use publish::{Remote, UploadOutcome, Uploaded};
pub use spec::{Arch, Backend, Config, Environment, Format, Options, Target};
pub use support::cache::{Cache, CacheUsage};
pub use support::cancel::Cancel;
pub use support::error::{Error, ErrorKind, Result};
pub use support::event::Event;
pub use support::option_names::spell_options_with;

/// What makes the tables in `data/`. It is no part of the public API.
#[cfg(feature = "maintenance")]
#[doc(hidden)]
pub mod maintenance {
    pub use crate::compile::symbol_index::symbol_index;
    pub use crate::source::generate::{generate_copies, released_copies};
}
