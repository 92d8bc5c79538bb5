//! The four kinds of number.

use std::fmt::Debug;
use std::ops::{Add, Mul, Neg, Sub};

use num_complex::Complex;

use crate::ffi::routines::Routines;

/// `f32`, `f64`, [`Complex32`](crate::Complex32) or [`Complex64`](crate::Complex64). No other type can implement it.
pub trait Scalar:
    Routines
    + Copy
    + Debug
    + PartialEq
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    /// The type of its real part.
    type Real: Scalar<Real = Self::Real> + PartialOrd + Into<f64>;
    /// The complex type of the same precision.
    type Complex: Scalar<Real = Self::Real>;

    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// Its real and its imaginary part.
    fn parts(self) -> (Self::Real, Self::Real);

    /// The complex number of the same precision with these parts.
    fn complex(real: Self::Real, imaginary: Self::Real) -> Self::Complex;
}

macro_rules! scalars {
    ($($real:ty),*) => {$(
        impl Scalar for $real {
            type Real = $real;
            type Complex = Complex<$real>;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            fn parts(self) -> ($real, $real) {
                (self, 0.0)
            }

            fn complex(real: $real, imaginary: $real) -> Complex<$real> {
                Complex::new(real, imaginary)
            }
        }

        impl Scalar for Complex<$real> {
            type Real = $real;
            type Complex = Self;
            const ZERO: Self = Complex::new(0.0, 0.0);
            const ONE: Self = Complex::new(1.0, 0.0);

            fn parts(self) -> ($real, $real) {
                (self.re, self.im)
            }

            fn complex(real: $real, imaginary: $real) -> Complex<$real> {
                Complex::new(real, imaginary)
            }
        }
    )*};
}

scalars!(f32, f64);
