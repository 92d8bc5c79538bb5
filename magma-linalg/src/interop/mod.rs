//! Other crates' matrices and memory, each behind the feature of its name.

#[cfg(all(feature = "cudarc", not(magma_hip)))]
mod cudarc;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
