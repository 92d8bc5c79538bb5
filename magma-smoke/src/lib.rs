//! Smoke tests for MAGMA's GPU kernels: the cases, the loader and the CPU reference.
//!
//! `magma-build smoke` and magma-sys's `cargo test` both run them from here. Everything happens in
//! the calling process, so a crash in MAGMA takes the caller with it.
//!
//! ```no_run
//! use magma_smoke::{Abi, Library};
//!
//! // SAFETY: the file is a MAGMA for CUDA with 32-bit integers.
//! let magma = unsafe { Library::open("lib/libmagma.so".as_ref(), Abi::cuda()) }?;
//! println!("{}", magma.gpu()?.name);
//! for case in magma_smoke::cases().iter().filter(|case| magma.has(case)) {
//!     println!("{case}: {:?}", magma.run(case)?.fault);
//! }
//! # Ok::<(), magma_smoke::Error>(())
//! ```

mod case;
mod check;
mod copy;
mod device;
mod factor;
mod gpu;
mod inputs;
mod library;
mod list;
mod long_solve;
mod matrix;
mod number;
mod padded;
mod product;
mod qr;
mod solve;
mod spectrum;
mod trial;

use std::fmt;

pub use case::Case;
pub use check::Measurement;
pub use gpu::{Gpu, gpu_is_required};
pub use library::{Abi, Library, symbols};
pub use list::cases;

/// Why cases cannot be run. A wrong answer is not an `Error`, and is reported in [`Measurement::fault`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The library does not load, or lacks a function.
    Load(String),
    /// There is no driver, or it shows no GPU.
    NoGpu(String),
    /// The driver is older than the toolkit needs.
    DriverTooOld(String),
    /// The GPU's runtime reported a failure, after which it cannot be trusted.
    Runtime(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Load(text) | Self::NoGpu(text) | Self::DriverTooOld(text) | Self::Runtime(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;
