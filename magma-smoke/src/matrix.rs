//! Matrices on the CPU: the reference's, and the padded copies that go to the GPU.

use std::ops::Index;

use matrixmultiply::CGemmOption::Standard;
use num_complex::Complex64;

use crate::case::Transpose;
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

    pub fn magnitudes(&self) -> Self {
        Self::from_fn(self.rows, self.columns, |i, j| magnitude(self[(i, j)]).into())
    }

    pub fn times(&self, other: &Self) -> Self {
        assert_eq!(self.columns, other.rows);
        let (m, k, n) = (self.rows, self.columns, other.columns);
        let mut product = Self { rows: m, columns: n, values: vec![Complex64::ZERO; m * n] };
        let (a, b, c) = (self.values.as_ptr(), other.values.as_ptr(), product.values.as_mut_ptr());
        let (lda, ldb) = (m as isize, k as isize);
        let is_real = self.values.iter().chain(&other.values).all(|value| value.im == 0.0);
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

/// A matrix with spare rows below each column and a spare column at its end.
#[derive(Clone, PartialEq)]
pub(crate) struct Padded<T> {
    rows: usize,
    columns: usize,
    pub leading: usize,
    pub values: Vec<T>,
}

/// Large, so that a sum which takes it in is wrong; finite, since kernels load past a tile's edge.
const PADDING: Complex64 = Complex64::new(-7777.0, 3333.0);

impl<T: Scalar> Padded<T> {
    pub fn new(matrix: &Matrix, spare_rows: usize) -> Self {
        let Matrix { rows, columns, .. } = *matrix;
        let leading = rows + spare_rows;
        let value = |(i, j)| T::narrow(if i < rows && j < columns { matrix[(i, j)] } else { PADDING });
        let values = (0..leading * (columns + 1)).map(|at| value((at % leading, at / leading))).collect();
        Self { rows, columns, leading, values }
    }

    pub fn with_values(&self, values: Vec<T>) -> Self {
        Self { values, ..*self }
    }

    pub fn matrix(&self) -> Matrix {
        Matrix::from_fn(self.rows, self.columns, |i, j| self.values[i + j * self.leading].widen())
    }

    /// The first row and column of the padding that was written to.
    pub fn damage(&self) -> Option<(usize, usize)> {
        let mut places = (0..self.values.len()).map(|at| (at % self.leading, at / self.leading));
        places.find(|&(i, j)| {
            (i >= self.rows || j >= self.columns) && self.values[i + j * self.leading] != T::narrow(PADDING)
        })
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
