//! The macros that copy vectors and matrices: `set` to the GPU, `get` from it, `copy` within it.

use core::ffi::c_void;

use crate::*;

macro_rules! vectors {
    (bytes: $($name:ident = $internal:ident),*) => {$(
        /// Copies `n` elements of `elemSize` bytes. Only the `_async` forms return before it is done.
        #[inline]
        pub unsafe fn $name(
            n: magma_int_t, elemSize: magma_int_t,
            source: *const c_void, incx: magma_int_t, destination: *mut c_void, incy: magma_int_t,
            queue: magma_queue_t,
        ) {
            call_internal!($internal(n, elemSize, source, incx, destination, incy, queue) as $name)
        }
    )*};
    ($type:ty: $($name:ident),*) => {
        vectors!(@typed $type: [$($name)*] [
            magma_setvector magma_getvector magma_copyvector
            magma_setvector_async magma_getvector_async magma_copyvector_async
        ]);
    };
    (@typed $type:ty: [$($name:ident)*] [$($untyped:ident)*]) => {$(
        #[doc = concat!("[`", stringify!($untyped), "`] for `", stringify!($type), "`.")]
        #[inline]
        pub unsafe fn $name(
            n: magma_int_t,
            source: *const $type, incx: magma_int_t, destination: *mut $type, incy: magma_int_t,
            queue: magma_queue_t,
        ) {
            // SAFETY: the contract is the same.
            unsafe { $untyped(n, size_of::<$type>() as _, source.cast(), incx, destination.cast(), incy, queue) }
        }
    )*};
}

macro_rules! matrices {
    (bytes: $($name:ident = $internal:ident),*) => {$(
        /// Copies `m` by `n` elements of `elemSize` bytes. Only the `_async` forms return before it is done.
        #[inline]
        pub unsafe fn $name(
            m: magma_int_t, n: magma_int_t, elemSize: magma_int_t,
            source: *const c_void, lda: magma_int_t, destination: *mut c_void, ldb: magma_int_t,
            queue: magma_queue_t,
        ) {
            call_internal!($internal(m, n, elemSize, source, lda, destination, ldb, queue) as $name)
        }
    )*};
    ($type:ty: $($name:ident),*) => {
        matrices!(@typed $type: [$($name)*] [
            magma_setmatrix magma_getmatrix magma_copymatrix
            magma_setmatrix_async magma_getmatrix_async magma_copymatrix_async
        ]);
    };
    (@typed $type:ty: [$($name:ident)*] [$($untyped:ident)*]) => {$(
        #[doc = concat!("[`", stringify!($untyped), "`] for `", stringify!($type), "`.")]
        #[inline]
        pub unsafe fn $name(
            m: magma_int_t, n: magma_int_t,
            source: *const $type, lda: magma_int_t, destination: *mut $type, ldb: magma_int_t,
            queue: magma_queue_t,
        ) {
            // SAFETY: the contract is the same.
            unsafe { $untyped(m, n, size_of::<$type>() as _, source.cast(), lda, destination.cast(), ldb, queue) }
        }
    )*};
}

vectors! { bytes:
    magma_setvector = magma_setvector_internal,
    magma_getvector = magma_getvector_internal,
    magma_copyvector = magma_copyvector_internal,
    magma_setvector_async = magma_setvector_async_internal,
    magma_getvector_async = magma_getvector_async_internal,
    magma_copyvector_async = magma_copyvector_async_internal
}
vectors! { f32:
    magma_ssetvector, magma_sgetvector, magma_scopyvector,
    magma_ssetvector_async, magma_sgetvector_async, magma_scopyvector_async
}
vectors! { f64:
    magma_dsetvector, magma_dgetvector, magma_dcopyvector,
    magma_dsetvector_async, magma_dgetvector_async, magma_dcopyvector_async
}
vectors! { magmaFloatComplex:
    magma_csetvector, magma_cgetvector, magma_ccopyvector,
    magma_csetvector_async, magma_cgetvector_async, magma_ccopyvector_async
}
vectors! { magmaDoubleComplex:
    magma_zsetvector, magma_zgetvector, magma_zcopyvector,
    magma_zsetvector_async, magma_zgetvector_async, magma_zcopyvector_async
}
vectors! { magma_int_t:
    magma_isetvector, magma_igetvector, magma_icopyvector,
    magma_isetvector_async, magma_igetvector_async, magma_icopyvector_async
}
vectors! { magma_index_t:
    magma_index_setvector, magma_index_getvector, magma_index_copyvector,
    magma_index_setvector_async, magma_index_getvector_async, magma_index_copyvector_async
}
vectors! { magma_uindex_t:
    magma_uindex_setvector, magma_uindex_getvector, magma_uindex_copyvector,
    magma_uindex_setvector_async, magma_uindex_getvector_async, magma_uindex_copyvector_async
}

matrices! { bytes:
    magma_setmatrix = magma_setmatrix_internal,
    magma_getmatrix = magma_getmatrix_internal,
    magma_copymatrix = magma_copymatrix_internal,
    magma_setmatrix_async = magma_setmatrix_async_internal,
    magma_getmatrix_async = magma_getmatrix_async_internal,
    magma_copymatrix_async = magma_copymatrix_async_internal
}
matrices! { f32:
    magma_ssetmatrix, magma_sgetmatrix, magma_scopymatrix,
    magma_ssetmatrix_async, magma_sgetmatrix_async, magma_scopymatrix_async
}
matrices! { f64:
    magma_dsetmatrix, magma_dgetmatrix, magma_dcopymatrix,
    magma_dsetmatrix_async, magma_dgetmatrix_async, magma_dcopymatrix_async
}
matrices! { magmaFloatComplex:
    magma_csetmatrix, magma_cgetmatrix, magma_ccopymatrix,
    magma_csetmatrix_async, magma_cgetmatrix_async, magma_ccopymatrix_async
}
matrices! { magmaDoubleComplex:
    magma_zsetmatrix, magma_zgetmatrix, magma_zcopymatrix,
    magma_zsetmatrix_async, magma_zgetmatrix_async, magma_zcopymatrix_async
}
matrices! { magma_int_t:
    magma_isetmatrix, magma_igetmatrix, magma_icopymatrix,
    magma_isetmatrix_async, magma_igetmatrix_async, magma_icopymatrix_async
}
matrices! { magma_index_t:
    magma_index_setmatrix, magma_index_getmatrix, magma_index_copymatrix,
    magma_index_setmatrix_async, magma_index_getmatrix_async, magma_index_copymatrix_async
}
