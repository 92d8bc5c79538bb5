//! Matrices as MAGMA is given them.

use num_complex::Complex64;

use crate::matrix::Matrix;
use crate::number::{Int, Scalar};

/// A matrix with spare rows below each column and a spare column at its end.
#[derive(Clone, PartialEq)]
pub(crate) struct Padded<T> {
    rows: usize,
    columns: usize,
    pub leading: usize,
    pub values: Vec<T>,
}

/// The value is large, so that a sum which includes it is wrong. It is finite, because kernels load past a tile's edge.
pub(crate) const UNUSED: Complex64 = Complex64::new(-7777.0, 3333.0);

impl<T: Scalar> Padded<T> {
    pub fn new(matrix: &Matrix, spare_rows: usize) -> Self {
        let Matrix { rows, columns, .. } = *matrix;
        let leading = rows + spare_rows;
        let value = |(i, j)| T::narrow(if i < rows && j < columns { matrix[(i, j)] } else { UNUSED });
        let values = (0..leading * (columns + 1)).map(|at| value((at % leading, at / leading))).collect();
        Self { rows, columns, leading, values }
    }

    pub fn with_values(&self, values: Vec<T>) -> Self {
        Self { values, ..*self }
    }

    /// The address and the leading dimension, for a routine that takes the matrix on the host.
    pub fn arguments<I: Int>(&mut self) -> (*mut T, I) {
        (self.values.as_mut_ptr(), I::of(self.leading))
    }

    pub fn matrix(&self) -> Matrix {
        Matrix::from_fn(self.rows, self.columns, |i, j| self.values[i + j * self.leading].widen())
    }

    /// The first row and column of the padding that was written to.
    pub fn damage(&self) -> Option<(usize, usize)> {
        let mut places = (0..self.values.len()).map(|at| (at % self.leading, at / self.leading));
        places.find(|&(i, j)| {
            (i >= self.rows || j >= self.columns) && self.values[i + j * self.leading] != T::narrow(UNUSED)
        })
    }
}
