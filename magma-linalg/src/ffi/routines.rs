//! MAGMA's routines in each precision. They are constants, so a linked program refers only to those that it calls.

#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each is the body of an `unsafe fn`, with its routine's contract"
)]

use std::ffi::c_void;

use magma_info::Trigger;
use magma_sys::*;
use num_complex::{Complex32, Complex64};

use super::integer::Int;
use super::library;
use crate::{Error, Result};

pub struct Routine<F> {
    symbol: &'static str,
    /// As `--routines` takes it.
    pub name: &'static str,
    function: F,
}

impl<F> Routine<F> {
    pub fn get(self) -> Result<F> {
        if library::has_symbol(self.symbol) { Ok(self.function) } else { Err(Error::MissingRoutine(self.name)) }
    }

    /// Refuses a call with this kind of input, if the library lacks a fix that the routine needs for it.
    pub fn require_fixes(self, trigger: Trigger) -> Result<()> {
        let needed = || magma_info::fixes_for(self.symbol).filter(|fix| fix.trigger == trigger);
        debug_assert!(needed().next().is_some(), "no fix of {} is for {trigger:?}", self.symbol);
        needed().find(|fix| !library::has_fix(fix.name)).map_or(Ok(()), |fix| Err(Error::MissingPatch(fix.name)))
    }
}

/// How MAGMA stores a number.
pub trait Layout: Sized {
    /// The same bytes as `Self`, but a complex one is aligned to its whole size.
    type Raw: Copy + Default + Send + Sync;
    type RawReal: Copy + Default + Into<f64>;
    const IS_COMPLEX: bool;

    fn raw(self) -> Self::Raw;
    fn from_raw(raw: Self::Raw) -> Self;
    fn conjugate(self) -> Self;
    /// The nearest real number of this precision.
    fn raw_real(value: f64) -> Self::RawReal;
    fn from_real(value: f64) -> Self;
    fn has_finite_magnitude(self) -> bool;
}

macro_rules! layouts {
    ($($real:ty, $complex:ty, $raw:ident;)*) => {$(
        impl Layout for $real {
            type Raw = $real;
            type RawReal = $real;
            const IS_COMPLEX: bool = false;

            fn raw(self) -> $real {
                self
            }

            fn from_raw(raw: $real) -> Self {
                raw
            }

            fn conjugate(self) -> Self {
                self
            }

            fn raw_real(value: f64) -> $real {
                value as $real
            }

            fn from_real(value: f64) -> Self {
                value as $real
            }

            fn has_finite_magnitude(self) -> bool {
                self.is_finite()
            }
        }

        impl Layout for $complex {
            type Raw = $raw;
            type RawReal = $real;
            const IS_COMPLEX: bool = true;

            fn raw(self) -> $raw {
                $raw { x: self.re, y: self.im }
            }

            fn from_raw(raw: $raw) -> Self {
                Self::new(raw.x, raw.y)
            }

            fn conjugate(self) -> Self {
                self.conj()
            }

            fn raw_real(value: f64) -> $real {
                value as $real
            }

            fn from_real(value: f64) -> Self {
                Self::from(value as $real)
            }

            fn has_finite_magnitude(self) -> bool {
                self.norm().is_finite()
            }
        }
    )*};
}

layouts! {
    f32, Complex32, magmaFloatComplex;
    f64, Complex64, magmaDoubleComplex;
}

/// A row gives a routine's family in `--routines`, its type, and its function in each precision. A function that has
/// another name there gives it after `as`. One with other parameters names a macro after `via` that adapts it.
macro_rules! routines {
    ($($constant:ident $family:literal: $type:ty = $s:tt $d:tt $c:tt $z:tt;)*) => {
        pub trait Routines: Layout {
            $(const $constant: Routine<$type>;)*
        }
        impl Routines for f32 {
            $(const $constant: Routine<$type> = routine!(concat!("s", $family), $s);)*
        }
        impl Routines for f64 {
            $(const $constant: Routine<$type> = routine!(concat!("d", $family), $d);)*
        }
        impl Routines for Complex32 {
            $(const $constant: Routine<$type> = routine!(concat!("c", $family), $c);)*
        }
        impl Routines for Complex64 {
            $(const $constant: Routine<$type> = routine!(concat!("z", $family), $z);)*
        }
    };
}

macro_rules! routine {
    ($usual:expr, ($symbol:ident as $name:literal $($rest:tt)*)) => { routine!($name, ($symbol $($rest)*)) };
    ($name:expr, ($symbol:ident via $adapter:ident)) => {
        Routine { symbol: stringify!($symbol), name: $name, function: $adapter!($symbol) }
    };
    ($name:expr, ($symbol:ident)) => { routine!($name, $symbol) };
    ($name:expr, $symbol:ident) => { Routine { symbol: stringify!($symbol), name: $name, function: $symbol } };
}

/// The host's workspaces of an eigensolver or the SVD. Only complex routines use `reals`.
pub struct Work<T: Layout> {
    pub scalars: (*mut T::Raw, Int),
    pub reals: (*mut T::RawReal, Int),
    pub integers: (*mut Int, Int),
}

/// A matrix and its leading dimension.
pub type Operand<T> = (*mut <T as Layout>::Raw, Int);

macro_rules! syevd {
    ($f:ident) => {
        |job, uplo, n, a, values, copy, Work { scalars: s, integers: i, .. }, info| unsafe {
            $f(job, uplo, n, a.0, a.1, values, copy, n, s.0, s.1, i.0, i.1, info)
        }
    };
}

macro_rules! heevd {
    ($f:ident) => {
        |job, uplo, n, a, values, copy, Work { scalars: s, reals: r, integers: i }, info| unsafe {
            $f(job, uplo, n, a.0, a.1, values, copy, n, s.0, s.1, r.0, r.1, i.0, i.1, info)
        }
    };
}

/// The eigenvalues' n real parts come first, and then their imaginary parts.
macro_rules! real_geev {
    ($f:ident) => {
        |job, n, a, values, v, Work { scalars: s, .. }, info| unsafe {
            $f(MagmaNoVec, job, n, a, n, values, values.add(n as usize), v.0, 1, v.0, v.1, s.0, s.1, info)
        }
    };
}

macro_rules! complex_geev {
    ($f:ident) => {
        |job, n, a, values, v, Work { scalars: s, reals: r, .. }, info| unsafe {
            $f(MagmaNoVec, job, n, a, n, values, v.0, 1, v.0, v.1, s.0, s.1, r.0, info)
        }
    };
}

macro_rules! real_gesdd {
    ($f:ident) => {
        |job, m, n, a, values, u, vt, Work { scalars: s, integers: i, .. }, info| unsafe {
            $f(job, m, n, a, m, values, u.0, u.1, vt.0, vt.1, s.0, s.1, i.0, info)
        }
    };
}

macro_rules! complex_gesdd {
    ($f:ident) => {
        |job, m, n, a, values, u, vt, Work { scalars: s, reals: r, integers: i }, info| unsafe {
            $f(job, m, n, a, m, values, u.0, u.1, vt.0, vt.1, s.0, s.1, r.0, i.0, info)
        }
    };
}

type In<T> = *const <T as Layout>::Raw;
type Out<T> = *mut <T as Layout>::Raw;
/// An array on the device, with a pointer to each matrix of a batch.
type Each<T> = *mut Out<T>;
type Reals<T> = *mut <T as Layout>::RawReal;
type Ints = *mut Int;
type Bytes = *mut c_void;
/// Any of MAGMA's enums.
type Choice = magma_trans_t;
type Queue = magma_queue_t;
/// `syrk` or `herk`, whose two factors have the type `F`.
pub type RankUpdate<T, F> = unsafe extern "C" fn(Choice, Choice, Int, Int, F, In<T>, Int, F, Out<T>, Int, Queue);

routines! {
    GEMM "gemm": unsafe extern "C" fn(
        Choice, Choice, Int, Int, Int, Self::Raw, In<Self>, Int, In<Self>, Int, Self::Raw, Out<Self>, Int, Queue
    )
        = magma_sgemm magma_dgemm magma_cgemm magma_zgemm;
    TRSM "trsm": unsafe extern "C" fn(
        Choice, Choice, Choice, Choice, Int, Int, Self::Raw, In<Self>, Int, Out<Self>, Int, Queue
    )
        = magma_strsm magma_dtrsm magma_ctrsm magma_ztrsm;
    GEMV "gemv": unsafe extern "C" fn(
        Choice, Int, Int, Self::Raw, In<Self>, Int, In<Self>, Int, Self::Raw, Out<Self>, Int, Queue
    )
        = magma_sgemv magma_dgemv magma_cgemv magma_zgemv;
    SYRK "syrk": RankUpdate<Self, Self::Raw>
        = magma_ssyrk magma_dsyrk magma_csyrk magma_zsyrk;
    HERK "herk": RankUpdate<Self, Self::RawReal>
        = (magma_ssyrk as "ssyrk") (magma_dsyrk as "dsyrk") magma_cherk magma_zherk;
    AXPY "axpy": unsafe extern "C" fn(Int, Self::Raw, In<Self>, Int, Out<Self>, Int, Queue)
        = magma_saxpy magma_daxpy magma_caxpy magma_zaxpy;
    SCAL "scal": unsafe extern "C" fn(Int, Self::Raw, Out<Self>, Int, Queue)
        = magma_sscal magma_dscal magma_cscal magma_zscal;
    DOT "dotc": unsafe extern "C" fn(Int, In<Self>, Int, In<Self>, Int, Queue) -> Self::Raw
        = (magma_sdot as "sdot") (magma_ddot as "ddot") magma_cdotc magma_zdotc;
    NRM2 "nrm2": unsafe extern "C" fn(Int, In<Self>, Int, Queue) -> Self::RawReal
        = magma_snrm2 magma_dnrm2 (magma_scnrm2 as "scnrm2") (magma_dznrm2 as "dznrm2");
    LANGE "lange": unsafe extern "C" fn(Choice, Int, Int, In<Self>, Int, Reals<Self>, Int, Queue) -> Self::RawReal
        = magmablas_slange magmablas_dlange magmablas_clange magmablas_zlange;
    LACPY "lacpy": unsafe extern "C" fn(Choice, Int, Int, In<Self>, Int, Out<Self>, Int, Queue)
        = magmablas_slacpy magmablas_dlacpy magmablas_clacpy magmablas_zlacpy;
    ADJOINT "transpose_conj": unsafe extern "C" fn(Int, Int, In<Self>, Int, Out<Self>, Int, Queue)
        = (magmablas_stranspose as "stranspose") (magmablas_dtranspose as "dtranspose")
          magmablas_ctranspose_conj magmablas_ztranspose_conj;
    GETRF_NB "getrf_gpu": unsafe extern "C" fn(Int, Int) -> Int
        = magma_get_sgetrf_nb magma_get_dgetrf_nb magma_get_cgetrf_nb magma_get_zgetrf_nb;
    GETRF "getrf_gpu": unsafe extern "C" fn(
        Int, Int, Out<Self>, Int, Ints, Ints, Choice, Int, Int, Bytes, Ints, Bytes, Ints, *mut magma_event_t, *mut Queue
    ) -> Int
        = magma_sgetrf_expert_gpu_work magma_dgetrf_expert_gpu_work
          magma_cgetrf_expert_gpu_work magma_zgetrf_expert_gpu_work;
    GETRS "getrs_gpu": unsafe extern "C" fn(
        Choice, Int, Int, Out<Self>, Int, Ints, Out<Self>, Int, Ints, Choice, Bytes, Ints, Bytes, Ints, Queue
    ) -> Int
        = magma_sgetrs_expert_gpu_work magma_dgetrs_expert_gpu_work
          magma_cgetrs_expert_gpu_work magma_zgetrs_expert_gpu_work;
    GETRI "getri_gpu": unsafe extern "C" fn(
        Int, Out<Self>, Int, Ints, Ints, Choice, Bytes, Ints, Bytes, Ints, *mut Queue
    ) -> Int
        = magma_sgetri_expert_gpu_work magma_dgetri_expert_gpu_work
          magma_cgetri_expert_gpu_work magma_zgetri_expert_gpu_work;
    POTRF_NB "potrf_gpu": unsafe extern "C" fn(Int) -> Int
        = magma_get_spotrf_nb magma_get_dpotrf_nb magma_get_cpotrf_nb magma_get_zpotrf_nb;
    POTRF "potrf_gpu": unsafe extern "C" fn(
        Choice, Int, Out<Self>, Int, Ints, Choice, Int, Int, Bytes, Ints, Bytes, Ints, *mut magma_event_t, *mut Queue
    ) -> Int
        = magma_spotrf_expert_gpu_work magma_dpotrf_expert_gpu_work
          magma_cpotrf_expert_gpu_work magma_zpotrf_expert_gpu_work;
    POTRS "potrs_gpu": unsafe extern "C" fn(
        Choice, Int, Int, Out<Self>, Int, Out<Self>, Int, Ints, Bytes, Ints, Bytes, Ints, Queue
    ) -> Int
        = magma_spotrs_expert_gpu_work magma_dpotrs_expert_gpu_work
          magma_cpotrs_expert_gpu_work magma_zpotrs_expert_gpu_work;
    GEQRF_NB "geqrf2_gpu": unsafe extern "C" fn(Int, Int) -> Int
        = magma_get_sgeqrf_nb magma_get_dgeqrf_nb magma_get_cgeqrf_nb magma_get_zgeqrf_nb;
    GEQRF "geqrf2_gpu": unsafe extern "C" fn(Int, Int, Out<Self>, Int, Out<Self>, Ints) -> Int
        = magma_sgeqrf2_gpu magma_dgeqrf2_gpu magma_cgeqrf2_gpu magma_zgeqrf2_gpu;
    LANHE "heevd_gpu": unsafe extern "C" fn(
        Choice, Choice, Int, In<Self>, Int, Reals<Self>, Int, Queue
    ) -> Self::RawReal
        = (magmablas_slansy as "ssyevd_gpu") (magmablas_dlansy as "dsyevd_gpu") magmablas_clanhe magmablas_zlanhe;
    HEEVD "heevd_gpu": unsafe fn(Choice, Choice, Int, Operand<Self>, Reals<Self>, Out<Self>, Work<Self>, Ints) -> Int
        = (magma_ssyevd_gpu as "ssyevd_gpu" via syevd) (magma_dsyevd_gpu as "dsyevd_gpu" via syevd)
          (magma_cheevd_gpu via heevd) (magma_zheevd_gpu via heevd);
    GEEV "geev": unsafe fn(Choice, Int, Out<Self>, Out<Self>, Operand<Self>, Work<Self>, Ints) -> Int
        = (magma_sgeev via real_geev) (magma_dgeev via real_geev)
          (magma_cgeev via complex_geev) (magma_zgeev via complex_geev);
    GESDD "gesdd": unsafe fn(
        Choice, Int, Int, Out<Self>, Reals<Self>, Operand<Self>, Operand<Self>, Work<Self>, Ints
    ) -> Int
        = (magma_sgesdd via real_gesdd) (magma_dgesdd via real_gesdd)
          (magma_cgesdd via complex_gesdd) (magma_zgesdd via complex_gesdd);
    GEMM_BATCHED "gemm_batched": unsafe extern "C" fn(
        Choice, Choice, Int, Int, Int, Self::Raw, *const In<Self>, Int, *const In<Self>, Int, Self::Raw, Each<Self>,
        Int, Int, Queue
    )
        = magma_sgemm_batched magma_dgemm_batched magma_cgemm_batched magma_zgemm_batched;
    TRSM_BATCHED "trsm_batched": unsafe extern "C" fn(
        Choice, Choice, Choice, Choice, Int, Int, Self::Raw, Each<Self>, Int, Each<Self>, Int, Int, Queue
    )
        = magmablas_strsm_batched magmablas_dtrsm_batched magmablas_ctrsm_batched magmablas_ztrsm_batched;
    GETRF_BATCHED "getrf_batched": unsafe extern "C" fn(Int, Int, Each<Self>, Int, *mut Ints, Ints, Int, Queue) -> Int
        = magma_sgetrf_batched magma_dgetrf_batched magma_cgetrf_batched magma_zgetrf_batched;
    GETRS_BATCHED "getrs_batched": unsafe extern "C" fn(
        Choice, Int, Int, Each<Self>, Int, *mut Ints, Each<Self>, Int, Int, Queue
    ) -> Int
        = magma_sgetrs_batched magma_dgetrs_batched magma_cgetrs_batched magma_zgetrs_batched;
    GETRI_BATCHED "getri_outofplace_batched": unsafe extern "C" fn(
        Int, Each<Self>, Int, *mut Ints, Each<Self>, Int, Ints, Int, Queue
    ) -> Int
        = magma_sgetri_outofplace_batched magma_dgetri_outofplace_batched
          magma_cgetri_outofplace_batched magma_zgetri_outofplace_batched;
    POTRF_BATCHED "potrf_batched": unsafe extern "C" fn(Choice, Int, Each<Self>, Int, Ints, Int, Queue) -> Int
        = magma_spotrf_batched magma_dpotrf_batched magma_cpotrf_batched magma_zpotrf_batched;
    POTRS_BATCHED "potrs_batched": unsafe extern "C" fn(
        Choice, Int, Int, Each<Self>, Int, Each<Self>, Int, Int, Queue
    ) -> Int
        = magma_spotrs_batched magma_dpotrs_batched magma_cpotrs_batched magma_zpotrs_batched;
    GEQRF_BATCHED_NB "geqrf_batched": unsafe extern "C" fn(Int) -> Int
        = magma_get_sgeqrf_batched_nb magma_get_dgeqrf_batched_nb
          magma_get_cgeqrf_batched_nb magma_get_zgeqrf_batched_nb;
    GEQRF_BATCHED "geqrf_batched": unsafe extern "C" fn(
        Int, Int, Each<Self>, Int, Each<Self>, Ints, Bytes, Ints, Int, Queue
    ) -> Int
        = magma_sgeqrf_batched_work magma_dgeqrf_batched_work magma_cgeqrf_batched_work magma_zgeqrf_batched_work;
}
