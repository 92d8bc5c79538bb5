//! Bindings to [MAGMA](https://icl.utk.edu/magma/), dense linear algebra for CUDA and HIP GPUs.
//!
//! This is all of `magma_v2.h` under its C names, so MAGMA's own manual applies. Its macros and inline
//! functions, such as [`magma_queue_create`] and [`magma_dsetmatrix`], are functions here.
//!
//! The build script takes MAGMA from `MAGMA_DIR` or `MAGMA_HOME` (a prefix, or a tarball from
//! magma-build), or else from pkg-config. The feature `vendored` builds it instead. The back end
//! and the width of [`magma_int_t`] follow from the MAGMA found. With the feature `dynamic-loading`,
//! the build needs no MAGMA, and the module `loader` finds one when the program runs.
//!
//! ```
//! let (mut major, mut minor, mut micro) = (0, 0, 0);
//! unsafe { magma_sys::magma_version(&mut major, &mut minor, &mut micro) };
//! assert_eq!(major, magma_sys::MAGMA_VERSION_MAJOR);
//! ```
//!
//! # Safety
//!
//! Every `unsafe` function has the contract of the C function or macro of the same name.

#![cfg_attr(not(magma_loaded), no_std)]
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
#![allow(clippy::missing_safety_doc, clippy::too_many_arguments)]

#[macro_use]
mod optional;

mod build_info;
mod copy;
mod error_handler;
mod inline;
#[cfg(magma_loaded)]
pub mod loader;
#[cfg(magma_loaded)]
mod non_finite;
mod types;

#[allow(missing_docs)]
mod generated {
    use core::ffi::{CStr, c_char, c_int, c_short, c_uint, c_void};

    use crate::types::*;

    include!("generated/items.rs");
    #[cfg(any(magma_changed, magma_loaded))]
    include!(concat!(env!("OUT_DIR"), "/bindings/functions.rs"));
    #[cfg(not(any(magma_changed, magma_loaded)))]
    include!("generated/common.rs");
    #[cfg(not(any(magma_hip, magma_changed, magma_loaded)))]
    include!("generated/cuda.rs");
    #[cfg(all(magma_hip, not(any(magma_changed, magma_loaded))))]
    include!("generated/hip.rs");
}

pub use build_info::magma_build_info;
pub use copy::*;
pub use error_handler::*;
pub use generated::*;
pub use inline::*;
#[cfg(magma_loaded)]
pub use non_finite::*;
pub use types::*;

/// `"cuda"` or `"hip"`: the back end of the MAGMA that is linked, or with `dynamic-loading`, of the bindings.
pub const BACKEND: &str = if cfg!(magma_hip) { "hip" } else { "cuda" };

/// MKL's interface library calls its threading and core libraries without saying so, and rustc
/// drops a library that nothing refers to.
#[cfg(magma_mkl)]
#[used]
static KEEP_MKL: [unsafe extern "C" fn(); 2] = {
    unsafe extern "C" {
        fn mkl_serv_get_max_threads();
        fn mkl_serv_get_version();
    }
    [mkl_serv_get_max_threads, mkl_serv_get_version]
};

/// Calls the `_internal` function behind one of MAGMA's macros, passing the source location for its error messages.
macro_rules! call_internal {
    ($function:ident($($argument:expr),*) as $name:ident) => {
        // SAFETY: the caller keeps the macro's contract, and both strings end in a NUL.
        unsafe {
            let (name, file) = (concat!(stringify!($name), "\0"), concat!(file!(), "\0"));
            $function($($argument,)* name.as_ptr().cast(), file.as_ptr().cast(), line!() as _)
        }
    };
}
use call_internal;
