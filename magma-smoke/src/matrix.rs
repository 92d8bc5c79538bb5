//! The reference's matrices, in double precision.

use std::ops::{Index, IndexMut};

use matrixmultiply::CGemmOption::Standard;
use num_complex::Complex64;

use crate::case::{Transpose, Triangle};
use crate::number::Scalar;

/// Column-major, with no padding.
#[derive(Debug, Clone)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub values: Vec<Complex64>,
}

impl Matrix {
    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> Complex64) -> Self {
        Self { rows, columns, values: (0..rows * columns).map(|at| value(at % rows, at / rows)).collect() }
    }

    /// Values of `T` whose parts lie between -1 and 1.
    pub fn random<T: Scalar>(rows: usize, columns: usize, random: &mut fastrand::Rng) -> Self {
        let mut part = || random.f64() * 2.0 - 1.0;
        Self::from_fn(rows, columns, |_, _| T::round(Complex64::new(part(), part())))
    }

    pub fn transposed(&self, how: Transpose) -> Self {
        match how {
            Transpose::N => self.clone(),
            Transpose::T => Self::from_fn(self.columns, self.rows, |i, j| self[(j, i)]),
            Transpose::C => Self::from_fn(self.columns, self.rows, |i, j| self[(j, i)].conj()),
        }
    }

    pub fn identity(order: usize) -> Self {
        Self::from_fn(order, order, |i, j| f64::from(i == j).into())
    }

    pub fn adjoint(&self) -> Self {
        self.transposed(Transpose::C)
    }

    /// With rows and columns in the opposite order.
    pub fn reversed(&self) -> Self {
        Self { values: self.values.iter().rev().copied().collect(), ..*self }
    }

    pub fn top(&self, rows: usize) -> Self {
        Self::from_fn(rows, self.columns, |i, j| self[(i, j)])
    }

    /// With zeros in the other triangle.
    pub fn triangle(&self, triangle: Triangle) -> Self {
        let is_kept = |i, j| if triangle == Triangle::L { i >= j } else { i <= j };
        Self::from_fn(self.rows, self.columns, |i, j| if is_kept(i, j) { self[(i, j)] } else { Complex64::ZERO })
    }

    pub fn with_diagonal(mut self, value: Complex64) -> Self {
        (0..self.rows.min(self.columns)).for_each(|at| self[(at, at)] = value);
        self
    }

    pub fn swap_rows(&mut self, first: usize, second: usize) {
        self.values.chunks_mut(self.rows).for_each(|column| column.swap(first, second));
    }

    pub fn map(&self, change: impl FnMut(Complex64) -> Complex64) -> Self {
        Self { values: self.values.iter().copied().map(change).collect(), ..*self }
    }

    pub fn magnitudes(&self) -> Self {
        self.map(|value| magnitude(value).into())
    }

    pub fn is_real(&self) -> bool {
        self.values.iter().all(|value| value.im == 0.0)
    }

    /// Each column's 1-norm.
    pub fn column_norms(&self) -> impl Iterator<Item = f64> {
        self.values.chunks(self.rows).map(|column| column.iter().copied().map(magnitude).sum())
    }

    /// The 1-norm.
    pub fn norm(&self) -> f64 {
        worst(self.column_norms())
    }

    pub fn largest(&self) -> f64 {
        worst(self.values.iter().copied().map(magnitude))
    }

    pub fn minus(&self, other: &Self) -> Self {
        assert_eq!((self.rows, self.columns), (other.rows, other.columns));
        Self { values: self.values.iter().zip(&other.values).map(|(a, b)| a - b).collect(), ..*self }
    }

    pub fn times_diagonal(&self, diagonal: &[Complex64]) -> Self {
        Self::from_fn(self.rows, self.columns, |i, j| self[(i, j)] * diagonal[j])
    }

    pub fn times(&self, other: &Self) -> Self {
        assert_eq!(self.columns, other.rows);
        let (m, k, n) = (self.rows, self.columns, other.columns);
        let mut product = Self { rows: m, columns: n, values: vec![Complex64::ZERO; m * n] };
        let (a, b, c) = (self.values.as_ptr(), other.values.as_ptr(), product.values.as_mut_ptr());
        let (lda, ldb) = (m as isize, k as isize);
        let is_real = self.is_real() && other.is_real();
        // SAFETY: each pointer has the extent given, and a Complex64 is two f64s.
        unsafe {
            if is_real {
                matrixmultiply::dgemm(
                    m,
                    k,
                    n,
                    1.0,
                    a.cast(),
                    2,
                    2 * lda,
                    b.cast(),
                    2,
                    2 * ldb,
                    0.0,
                    c.cast(),
                    2,
                    2 * lda,
                );
            } else {
                let (one, zero) = ([1.0, 0.0], [0.0, 0.0]);
                matrixmultiply::zgemm(
                    Standard,
                    Standard,
                    m,
                    k,
                    n,
                    one,
                    a.cast(),
                    1,
                    lda,
                    b.cast(),
                    1,
                    ldb,
                    zero,
                    c.cast(),
                    1,
                    lda,
                );
            }
        }
        product
    }
}

/// The largest of some errors. A NaN counts as infinite, where `max` would drop it.
pub(crate) fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(|error| if error.is_nan() { f64::INFINITY } else { error }).fold(0.0, f64::max)
}

/// `norm` without `hypot`'s care for overflow, which is slow; an overflow fails the case anyway.
pub(crate) fn magnitude(value: Complex64) -> f64 {
    value.norm_sqr().sqrt()
}

impl Index<(usize, usize)> for Matrix {
    type Output = Complex64;

    fn index(&self, (row, column): (usize, usize)) -> &Complex64 {
        &self.values[row + column * self.rows]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Complex64 {
        &mut self.values[row + column * self.rows]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_product_follows_the_definition() {
        let random = &mut fastrand::Rng::with_seed(1);
        let real = [Matrix::random::<f64>(9, 4, random), Matrix::random::<f64>(4, 6, random)];
        let complex = [Matrix::random::<Complex64>(9, 4, random), Matrix::random::<Complex64>(4, 6, random)];
        for [a, b] in [real, complex] {
            let by_definition = Matrix::from_fn(9, 6, |i, j| (0..4).map(|l| a[(i, l)] * b[(l, j)]).sum());
            for (found, expected) in a.times(&b).values.iter().zip(&by_definition.values) {
                assert!(magnitude(found - expected) < 1e-14, "{found} is not {expected}");
            }
        }
    }
}
