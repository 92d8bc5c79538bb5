#![doc = include_str!("../README.md")]
#![warn(clippy::undocumented_unsafe_blocks)]

/// Implements `Debug` for a factorisation, as its name around its `factors`.
macro_rules! debug_factors {
    ($name:ident) => {
        impl<T: Scalar, S: Storage> std::fmt::Debug for $name<T, S> {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.factors).finish()
            }
        }
    };
}

mod batch;
mod buffer;
mod dense;
mod error;
mod ffi;
mod host;
mod interop;
mod magma;
mod matrix;
mod options;
mod queue;
mod scalar;
mod storage;
mod transfer;
mod workspace;

pub use num_complex::{Complex32, Complex64};

pub use batch::{Batch, BatchCholesky, BatchLu, BatchMut, BatchQr, BatchRef};
pub use dense::{Cholesky, Eigen, Lu, Qr, SelfAdjointEigen, Svd};
pub use error::{Error, Result};
pub use ffi::runtime::Backend;
pub use host::{AsHost, AsHostMut, HostMatrix};
pub use magma::Magma;
pub use matrix::{Matrix, MatrixMut, MatrixRef};
pub use options::{Diagonal, Norm, Op, Side, Triangle, Vectors};
pub use queue::Queue;
pub use scalar::Scalar;
pub use storage::{Borrowed, BorrowedMut, Owned, Storage, StorageMut};

#[cfg(doctest)]
#[doc = include_str!("../tests/lifetimes.md")]
struct Lifetimes;
