//! The other macros and inline functions: queues, allocation and conversions.

use core::ffi::{c_char, c_int, c_void};

use crate::*;

macro_rules! with_place {
    ($($(#[$attribute:meta])* fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $internal:ident;)*) => {$(
        $(#[$attribute])*
        #[inline]
        pub unsafe fn $name($($argument: $type),*) $(-> $result)? {
            call_internal!($internal($($argument),*) as $name)
        }
    )*};
}

with_place! {
    /// Makes a queue on a device.
    fn magma_queue_create(device: magma_device_t, queue_ptr: *mut magma_queue_t) = magma_queue_create_internal;
    /// Makes a queue from CUDA's handles; any that is null is created.
    #[cfg(not(magma_hip))]
    fn magma_queue_create_from_cuda(
        device: magma_device_t, stream: cudaStream_t, cublas: cublasHandle_t, cusparse: cusparseHandle_t,
        queue_ptr: *mut magma_queue_t
    ) = magma_queue_create_from_cuda_internal;
    /// Makes a queue from HIP's handles; any that is null is created.
    #[cfg(magma_hip)]
    fn magma_queue_create_from_hip(
        device: magma_device_t, stream: hipStream_t, hipblas: hipblasHandle_t, hipsparse: hipsparseHandle_t,
        queue_ptr: *mut magma_queue_t
    ) = magma_queue_create_from_hip_internal;
    /// Destroys a queue.
    fn magma_queue_destroy(queue: magma_queue_t) = magma_queue_destroy_internal;
    /// Waits for a queue's work.
    fn magma_queue_sync(queue: magma_queue_t) = magma_queue_sync_internal;
    /// Frees memory from [`magma_malloc`].
    fn magma_free(ptr: magma_ptr) -> magma_int_t = magma_free_internal;
    /// Frees memory from [`magma_malloc_pinned`].
    fn magma_free_pinned(ptr: *mut c_void) -> magma_int_t = magma_free_pinned_internal;
}

macro_rules! allocators {
    ($untyped:ident: $($name:ident($type:ty)),*) => {$(
        #[doc = concat!("[`", stringify!($untyped), "`] for `n` elements of `", stringify!($type), "`.")]
        #[inline]
        pub unsafe fn $name(ptr_ptr: *mut *mut $type, n: usize) -> magma_int_t {
            // SAFETY: the contract is the same. A size that overflows fails to allocate.
            unsafe { $untyped(ptr_ptr.cast(), n.saturating_mul(size_of::<$type>())) }
        }
    )*};
}

allocators! { magma_malloc:
    magma_smalloc(f32), magma_dmalloc(f64),
    magma_cmalloc(magmaFloatComplex), magma_zmalloc(magmaDoubleComplex),
    magma_imalloc(magma_int_t), magma_index_malloc(magma_index_t),
    magma_uindex_malloc(magma_uindex_t)
}
allocators! { magma_malloc_cpu:
    magma_smalloc_cpu(f32), magma_dmalloc_cpu(f64),
    magma_cmalloc_cpu(magmaFloatComplex), magma_zmalloc_cpu(magmaDoubleComplex),
    magma_imalloc_cpu(magma_int_t), magma_index_malloc_cpu(magma_index_t),
    magma_uindex_malloc_cpu(magma_uindex_t)
}
allocators! { magma_malloc_pinned:
    magma_smalloc_pinned(f32), magma_dmalloc_pinned(f64),
    magma_cmalloc_pinned(magmaFloatComplex), magma_zmalloc_pinned(magmaDoubleComplex),
    magma_imalloc_pinned(magma_int_t), magma_index_malloc_pinned(magma_index_t)
}

macro_rules! letters {
    ($($name:ident($type:ty) = $word:ident),*) => {$(
        #[doc = concat!("The first letter of [`", stringify!($word), "`], as LAPACKE takes it.")]
        #[inline]
        pub unsafe fn $name(magma_const: $type) -> c_char {
            // SAFETY: for a constant of the right kind, MAGMA returns a static string.
            unsafe { *$word(magma_const) }
        }
    )*};
}

letters! {
    lapacke_const(c_int) = lapack_const_str,
    lapacke_bool_const(magma_bool_t) = lapack_bool_const,
    lapacke_order_const(magma_order_t) = lapack_order_const,
    lapacke_trans_const(magma_trans_t) = lapack_trans_const,
    lapacke_uplo_const(magma_uplo_t) = lapack_uplo_const,
    lapacke_diag_const(magma_diag_t) = lapack_diag_const,
    lapacke_side_const(magma_side_t) = lapack_side_const,
    lapacke_norm_const(magma_norm_t) = lapack_norm_const,
    lapacke_dist_const(magma_dist_t) = lapack_dist_const,
    lapacke_sym_const(magma_sym_t) = lapack_sym_const,
    lapacke_pack_const(magma_pack_t) = lapack_pack_const,
    lapacke_vec_const(magma_vec_t) = lapack_vec_const,
    lapacke_range_const(magma_range_t) = lapack_range_const,
    lapacke_vect_const(magma_vect_t) = lapack_vect_const,
    lapacke_direct_const(magma_direct_t) = lapack_direct_const,
    lapacke_storev_const(magma_storev_t) = lapack_storev_const
}

/// `x / y` rounded up, for `x >= 0` and `y > 0`.
pub const fn magma_ceildiv(x: magma_int_t, y: magma_int_t) -> magma_int_t {
    (x + y - 1) / y
}

/// `x` rounded up to a multiple of `y`, for `x >= 0` and `y > 0`.
pub const fn magma_roundup(x: magma_int_t, y: magma_int_t) -> magma_int_t {
    magma_ceildiv(x, y) * y
}
