//! The library's constants, for when it is not linked.

use crate::{MAGMA_C_MAKE, MAGMA_Z_MAKE, magmaDoubleComplex, magmaFloatComplex};

macro_rules! constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(#[doc = concat!("`", stringify!($value), "`")]
        pub static $name: $type = $value;)*
    };
}

constants! {
    MAGMA_S_INF: f32 = f32::INFINITY;
    MAGMA_S_NAN: f32 = f32::NAN;
    MAGMA_D_INF: f64 = f64::INFINITY;
    MAGMA_D_NAN: f64 = f64::NAN;
    MAGMA_C_INF: magmaFloatComplex = MAGMA_C_MAKE(f32::INFINITY, f32::INFINITY);
    MAGMA_C_NAN: magmaFloatComplex = MAGMA_C_MAKE(f32::NAN, f32::NAN);
    MAGMA_Z_INF: magmaDoubleComplex = MAGMA_Z_MAKE(f64::INFINITY, f64::INFINITY);
    MAGMA_Z_NAN: magmaDoubleComplex = MAGMA_Z_MAKE(f64::NAN, f64::NAN);
}
