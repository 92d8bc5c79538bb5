//! MAGMA's element types and its two integer types.

use num_complex::{Complex32, Complex64};

/// An element type. References are computed in `Complex64`, which holds each of them exactly.
pub(crate) trait Scalar: Copy + Default + PartialEq {
    type Real: Scalar;
    const EPSILON: f64;
    const IS_COMPLEX: bool;
    /// Real operations in one multiply-add.
    const FLOPS: f64 = if Self::IS_COMPLEX { 8.0 } else { 2.0 };

    fn narrow(value: Complex64) -> Self;
    fn widen(self) -> Complex64;

    /// The nearest value of this type.
    fn round(value: Complex64) -> Complex64 {
        Self::narrow(value).widen()
    }
}

macro_rules! scalar {
    ($type:ty, $real:ty, $is_complex:literal, $narrow:expr, $widen:expr) => {
        impl Scalar for $type {
            type Real = $real;
            const EPSILON: f64 = <$real>::EPSILON as f64;
            const IS_COMPLEX: bool = $is_complex;

            fn narrow(value: Complex64) -> Self {
                $narrow(value.re, value.im)
            }

            fn widen(self) -> Complex64 {
                $widen(self)
            }
        }
    };
}

scalar!(f32, f32, false, |re, _| re as f32, |x| f64::from(x).into());
scalar!(f64, f64, false, |re, _| re, Complex64::from);
scalar!(Complex32, f32, true, |re, im| Self::new(re as f32, im as f32), |z: Self| Complex64::new(
    z.re.into(),
    z.im.into()
));
scalar!(Complex64, f64, true, Self::new, std::convert::identity);

/// `magma_int_t`.
pub(crate) trait Int: Copy + Default + From<i32> + Into<i64> {
    /// The cases' sizes are all far below 2^31.
    fn of(size: usize) -> Self {
        Self::from(size as i32)
    }
}

impl Int for i32 {}
impl Int for i64 {}
