//! The types that depend on the back end or on the integer width.

use core::ffi::c_uint;
use core::marker::{PhantomData, PhantomPinned};

/// MAGMA's integer: 64 bits if MAGMA was built with `MAGMA_ILP64`, and otherwise 32.
#[cfg(not(magma_ilp64))]
pub type magma_int_t = core::ffi::c_int;
/// MAGMA's integer: 64 bits if MAGMA was built with `MAGMA_ILP64`, and otherwise 32.
#[cfg(magma_ilp64)]
pub type magma_int_t = core::ffi::c_longlong;

macro_rules! complex {
    ($name:ident, $real:ty, $cuda_alignment:literal, $make:ident, $($constant:ident = $value:literal),*) => {
        /// A complex number. CUDA aligns it to its size, and HIP to the size of one part.
        #[derive(Debug, Clone, Copy, Default, PartialEq)]
        #[repr(C)]
        #[cfg_attr(not(magma_hip), repr(align($cuda_alignment)))]
        pub struct $name {
            /// The real part.
            pub x: $real,
            /// The imaginary part.
            pub y: $real,
        }

        /// The complex number with these parts.
        pub const fn $make(real: $real, imaginary: $real) -> $name {
            $name { x: real, y: imaginary }
        }

        $(#[doc = concat!(stringify!($value), " as a complex number.")]
        pub const $constant: $name = $make($value, 0.0);)*
    };
}

complex! {
    magmaFloatComplex, f32, 8, MAGMA_C_MAKE,
    MAGMA_C_ZERO = 0.0, MAGMA_C_ONE = 1.0, MAGMA_C_HALF = 0.5, MAGMA_C_NEG_ONE = -1.0, MAGMA_C_NEG_HALF = -0.5
}
complex! {
    magmaDoubleComplex, f64, 16, MAGMA_Z_MAKE,
    MAGMA_Z_ZERO = 0.0, MAGMA_Z_ONE = 1.0, MAGMA_Z_HALF = 0.5, MAGMA_Z_NEG_ONE = -1.0, MAGMA_Z_NEG_HALF = -0.5
}

/// What a [`magma_queue_t`](crate::magma_queue_t) points to.
#[repr(C)]
pub struct magma_queue {
    opaque: [u8; 0],
    marker: PhantomData<(*mut u8, PhantomPinned)>,
}

/// A `cudaEvent_t` or a `hipEvent_t`.
pub type magma_event_t = *mut core::ffi::c_void;

macro_rules! toolkit_types {
    (handles: $($handle:ident),*; enums: $($enum:ident),*) => {
        $(/// The toolkit's handle of this name; cast it to and from that of the toolkit's own bindings.
        pub type $handle = *mut core::ffi::c_void;)*
        $(/// The toolkit's enum of this name.
        pub type $enum = c_uint;)*
    };
}

#[cfg(not(magma_hip))]
toolkit_types! {
    handles: cudaStream_t, cublasHandle_t, cusparseHandle_t;
    enums: cublasOperation_t, cublasFillMode_t, cublasDiagType_t, cublasSideMode_t
}
#[cfg(magma_hip)]
toolkit_types! {
    handles: hipStream_t, hipblasHandle_t, hipsparseHandle_t;
    enums: hipblasOperation_t, hipblasFillMode_t, hipblasDiagType_t, hipblasSideMode_t
}
