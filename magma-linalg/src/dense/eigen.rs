//! Eigenvalues of general matrices.

use magma_sys::{MagmaNoVec, MagmaVec};

use crate::error::ensure_shape;
use crate::ffi::integer::{Int, bytes, workspace_elements};
use crate::workspace::iterate;
use crate::{HostMatrix, Matrix, Queue, Result, Scalar, Storage};

/// A V = V diag(values). [`Matrix::eigen`] and [`HostMatrix::eigen`] make it.
#[derive(Debug, Clone)]
pub struct Eigen<T: Scalar> {
    /// The eigenvalues are not sorted, but a real matrix's conjugate pairs lie side by side.
    pub values: Vec<T::Complex>,
    /// The right eigenvectors, as columns of length 1.
    pub vectors: HostMatrix<T::Complex>,
}

/// No less than the block size of the reduction.
const WIDEST_BLOCK: usize = 128;

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// Downloads it, since MAGMA's eigensolver starts on the host, and calls [`HostMatrix::eigen`].
    ///
    /// ```
    /// # use magma_linalg::Complex64;
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let quarter_turn = gpu.upload(&[[0.0_f64, -1.0], [1.0, 0.0]])?;
    /// assert_eq!(quarter_turn.eigen()?.values, [Complex64::I, -Complex64::I]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn eigen(&self) -> Result<Eigen<T>> {
        self.download()?.eigen(self.queue())
    }

    /// Downloads the matrix, and calls [`HostMatrix::eigenvalues`].
    pub fn eigenvalues(&self) -> Result<Vec<T::Complex>> {
        self.download()?.eigenvalues(self.queue())
    }
}

impl<T: Scalar> HostMatrix<T> {
    /// Its eigenvalues and right eigenvectors, computed with this queue's GPU. It needs `geev`.
    pub fn eigen(self, queue: &Queue) -> Result<Eigen<T>> {
        self.geev(queue, true)
    }

    /// Its eigenvalues without the vectors, computed with this queue's GPU. It needs `geev`.
    pub fn eigenvalues(self, queue: &Queue) -> Result<Vec<T::Complex>> {
        Ok(self.geev(queue, false)?.values)
    }

    fn geev(mut self, queue: &Queue, with_vectors: bool) -> Result<Eigen<T>> {
        let ((n, cols), geev) = (self.shape(), T::GEEV.get()?);
        ensure_shape!(n == cols, "an eigendecomposition needs a square matrix, and this one is {n} × {cols}");
        // A real routine gets the complex results' memory, in which each column has room for 2 n real numbers.
        let ld = if T::IS_COMPLEX { n } else { 2 * n };
        workspace_elements(&[&[ld, n], &[4, n + 32, WIDEST_BLOCK]])?;
        self.require_finite()?;
        let mut values = HostMatrix::<T::Complex>::zeros(n, 1)?;
        let mut vectors = HostMatrix::<T::Complex>::zeros(n, if with_vectors { n } else { 0 })?;
        if n > 0 {
            queue.require_memory(bytes::<T>(&[&[n + 32, n + 4 * WIDEST_BLOCK]]))?;
            let job = if with_vectors { MagmaVec } else { MagmaNoVec };
            // SAFETY: the matrix is square, and the results have room for n complex values and their vectors.
            iterate::<T>(queue, T::GEEV.name, 2 * n, 0, |work, info| unsafe {
                let vectors = (vectors.as_mut_ptr().cast(), ld as Int);
                geev(job, n as Int, self.as_mut_ptr(), values.as_mut_ptr().cast(), vectors, work, info)
            })?;
        }
        if T::IS_COMPLEX {
            return Ok(Eigen { values: values.as_slice().to_vec(), vectors });
        }
        let (real, imaginary) = values.as_mut_reals().split_at(n);
        if with_vectors {
            unpack(imaginary, vectors.as_mut_reals());
        }
        Ok(Eigen { values: real.iter().zip(imaginary).map(|(&re, &im)| T::complex(re, im)).collect(), vectors })
    }
}

/// Makes complex columns of the real ones in their first halves. Of a conjugate pair, the first column holds the real
/// part and the second the imaginary part. Going up from the last row overwrites only what has been read.
fn unpack<R: Scalar>(imaginary_values: &[R], vectors: &mut [R]) {
    let n = imaginary_values.len();
    let mut columns = vectors.chunks_mut((2 * n).max(1)).zip(imaginary_values);
    while let Some((first, &imaginary_value)) = columns.next() {
        let mut second = if imaginary_value == R::ZERO { None } else { columns.next().map(|(column, _)| column) };
        for row in (0..n).rev() {
            let (re, im) = (first[row], second.as_ref().map_or(R::ZERO, |second| second[row]));
            first[2 * row..][..2].copy_from_slice(&[re, im]);
            if let Some(second) = &mut second {
                second[2 * row..][..2].copy_from_slice(&[re, -im]);
            }
        }
    }
}
