//! Sums, multiples, dot products and norms.

use magma_sys::{MagmaInfNorm, MagmaMaxNorm, MagmaOneNorm};

use crate::buffer::Buffer;
use crate::error::ensure_shape;
use crate::ffi::block::{Block, steps};
use crate::ffi::integer::{COUNT_LIMIT, Int, bytes};
use crate::ffi::routines::Layout;
use crate::{Matrix, Norm, Result, Scalar, Storage, StorageMut};

/// Elements that BLAS can take as one vector: their number, and for each matrix the first one and the stride.
type Vector<T, const N: usize> = (Int, [(*mut <T as Layout>::Raw, Int); N]);

/// As few vectors as cover these matrices, which have one shape, in the same order.
fn vectors<T: Scalar, const N: usize>(blocks: [Block<T>; N]) -> Vec<Vector<T, N>> {
    let Block { rows, cols, .. } = blocks[0];
    let vector = |length: usize, start: &dyn Fn(usize) -> usize, stride: fn(usize) -> usize| {
        (
            length as Int,
            blocks.map(|block| (block.pointer.wrapping_add(start(block.ld)).cast(), stride(block.ld) as Int)),
        )
    };
    if blocks.iter().all(|block| block.is_packed()) {
        steps(rows * cols, COUNT_LIMIT).map(|part| vector(part.len(), &|_| part.start, |_| 1)).collect()
    } else if rows >= cols {
        (0..cols).map(|col| vector(rows, &|ld| col * ld, |_| 1)).collect()
    } else {
        (0..rows).map(|row| vector(cols, &|_| row, |ld| ld)).collect()
    }
}

impl<T: Scalar, S: Storage> Matrix<T, S> {
    fn require_partner(&self, other: &Matrix<T, impl Storage>, what: &str) -> Result<()> {
        let ((m, n), (rows, cols)) = (self.shape(), other.shape());
        ensure_shape!(
            (m, n) == (rows, cols),
            "{what} needs matrices of one shape, and got {m} × {n} and {rows} × {cols}"
        );
        self.queue().require_same_device(other.queue())
    }

    /// The sum `self + other`. It needs the routine `axpy`.
    pub fn add(&self, other: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        self.plus(T::ONE, other)
    }

    /// The difference `self - other`. It needs `axpy`.
    pub fn sub(&self, other: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        self.plus(-T::ONE, other)
    }

    fn plus(&self, alpha: T, other: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        self.require_partner(other, "a sum")?;
        let mut sum = self.copy()?;
        sum.axpy(alpha, other).map(|()| sum)
    }

    /// The sum of the products of the elements, with those of `self` conjugated. It needs `dot`, or for complex
    /// numbers `dotc`.
    pub fn dot(&self, other: &Matrix<T, impl Storage>) -> Result<T> {
        self.require_partner(other, "a dot product")?;
        let dot = T::DOT.get()?;
        self.queue().run(|on| {
            // SAFETY: each vector lies within its matrix, and both are borrowed.
            let of = |(n, [x, y]): Vector<T, 2>| T::from_raw(unsafe { dot(n, x.0, x.1, y.0, y.1, on.queues[0]) });
            vectors([self.block, other.block]).into_iter().map(of).fold(T::ZERO, |sum, part| sum + part)
        })
    }

    /// One of its norms, which is NaN if an element is. It needs `nrm2` for the Frobenius norm, and otherwise `lange`.
    ///
    /// ```
    /// # use magma_linalg::Norm;
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let x = gpu.upload(&[3.0_f64, -4.0])?;
    /// assert_eq!([x.norm(Norm::Frobenius)?, x.norm(Norm::One)?, x.norm(Norm::Max)?], [5.0, 7.0, 4.0]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn norm(&self, norm: Norm) -> Result<T::Real> {
        let (kind, partial_results) = match norm {
            Norm::Frobenius => return self.frobenius_norm(),
            Norm::One => (MagmaOneNorm, self.cols()),
            Norm::Infinity => (MagmaInfNorm, self.rows()),
            Norm::Max => (MagmaMaxNorm, self.rows()),
        };
        let (lange, (m, n), (a, ld)) = (T::LANGE.get()?, self.raw_shape(), self.raw());
        if self.is_empty() {
            return Ok(T::Real::ZERO);
        }
        let work = Buffer::device(self.queue(), bytes::<T::Real>(&[&[partial_results]]))?;
        // SAFETY: there is room for the result of each row or column.
        let found = self
            .queue()
            .run(|on| unsafe { lange(kind, m, n, a, ld, work.at(0), partial_results as Int, on.queues[0]) })?;
        Ok(T::Real::from_real(found.into()))
    }

    fn frobenius_norm(&self) -> Result<T::Real> {
        let nrm2 = T::NRM2.get()?;
        let length = self.queue().run(|on| {
            // SAFETY: each vector lies within the matrix.
            let of = |(n, [x]): Vector<T, 1>| unsafe { nrm2(n, x.0, x.1, on.queues[0]) }.into();
            // hypot would give an infinity precedence over a NaN.
            let join = |sum: f64, part: f64| if (sum + part).is_nan() { f64::NAN } else { sum.hypot(part) };
            vectors([self.block]).into_iter().map(of).fold(0.0, join)
        })?;
        Ok(T::Real::from_real(length))
    }
}

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// Adds `alpha · other` to it. It needs `axpy`.
    pub fn axpy(&mut self, alpha: T, other: &Matrix<T, impl Storage>) -> Result<()> {
        self.require_partner(other, "a sum")?;
        self.add_block(alpha, other.block, self.block)
    }

    /// Multiplies each element by `alpha`. It needs `scal`.
    pub fn scale(&mut self, alpha: T) -> Result<()> {
        let scal = T::SCAL.get()?;
        self.queue().run(|on| {
            for (n, [x]) in vectors([self.block]) {
                // SAFETY: each vector lies within the matrix.
                unsafe { scal(n, alpha.raw(), x.0, x.1, on.queues[0]) };
            }
        })
    }

    /// Adds `value` to each element of its diagonal. It needs `axpy`.
    ///
    /// ```
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let mut covariance = gpu.upload(&[[1.0, 0.5], [0.5, 1.0]])?;
    /// covariance.add_to_diagonal(0.25)?;
    /// assert_eq!(covariance.to_vec()?, [1.25, 0.5, 0.5, 1.25]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn add_to_diagonal(&mut self, value: T) -> Result<()> {
        let diagonal = self.block.diagonal();
        let values = self.queue().matrix_from_fn(1, diagonal.cols, |_, _| value)?;
        self.add_block(T::ONE, values.block, diagonal)
    }

    /// `to` is a part of `self`, and `from` has its shape and lies elsewhere on the same GPU.
    fn add_block(&mut self, alpha: T, from: Block<T>, to: Block<T>) -> Result<()> {
        let axpy = T::AXPY.get()?;
        self.queue().run(|on| {
            for (n, [x, y]) in vectors([from, to]) {
                // SAFETY: each vector lies within its matrix, and the borrows keep the two apart.
                unsafe { axpy(n, alpha.raw(), x.0, x.1, y.0, y.1, on.queues[0]) };
            }
        })
    }
}
