//! Eigenvalues of symmetric and Hermitian matrices.

use magma_sys::{MagmaMaxNorm, MagmaNoVec, MagmaVec, magma_vec_t};

use crate::buffer::{Buffer, host_vec};
use crate::ffi::integer::{Int, bytes, workspace_elements};
use crate::workspace::iterate;
use crate::{Error, HostMatrix, Matrix, Owned, Result, Scalar, StorageMut, Triangle};

/// A = V diag(values) Vᴴ. [`Matrix::self_adjoint_eigen`] makes it.
pub struct SelfAdjointEigen<T: Scalar, S = Owned> {
    /// The eigenvalues, in ascending order.
    pub values: Vec<T::Real>,
    /// Orthonormal columns, in the memory of A.
    pub vectors: Matrix<T, S>,
}

/// No less than the block sizes of the reduction and of the transformation back.
const WIDEST_BLOCK: usize = 128;

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// The eigenvalues and eigenvectors of a symmetric or Hermitian matrix, of which only this triangle is read.
    /// It needs `syevd_gpu`, or for complex numbers `heevd_gpu`.
    ///
    /// ```
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let eigen = gpu.upload(&[[2.0_f64, 1.0], [1.0, 2.0]])?.self_adjoint_eigen(magma_linalg::Triangle::Lower)?;
    /// assert!((eigen.values[0] - 1.0).abs() < 1e-14 && (eigen.values[1] - 3.0).abs() < 1e-14);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn self_adjoint_eigen(mut self, triangle: Triangle) -> Result<SelfAdjointEigen<T, S>> {
        Ok(SelfAdjointEigen { values: self.heevd(triangle, MagmaVec)?, vectors: self })
    }

    /// Like [`self_adjoint_eigen`](Self::self_adjoint_eigen), without the vectors. The matrix is used as workspace.
    pub fn self_adjoint_eigenvalues(mut self, triangle: Triangle) -> Result<Vec<T::Real>> {
        self.heevd(triangle, MagmaNoVec)
    }

    fn heevd(&mut self, triangle: Triangle, job: magma_vec_t) -> Result<Vec<T::Real>> {
        let (order, heevd) = (self.order("an eigendecomposition")?, T::HEEVD.get()?);
        let mut values = host_vec(order, T::Real::ZERO)?;
        if order == 0 {
            return Ok(values);
        }
        // Neither the host's workspaces nor the device's, counted in real numbers, are larger than this.
        let scratch: &[&[usize]] = &[&[2, self.leading_dimension(), order + 2 * WIDEST_BLOCK]];
        workspace_elements(scratch)?;
        self.require_finite(triangle)?;
        self.queue().require_memory(bytes::<T::Real>(scratch))?;
        let mut reflectors = HostMatrix::<T>::zeros(order, order)?;
        // SAFETY: the matrix is square, and there is room for its values and its reflectors.
        iterate::<T>(self.queue(), T::HEEVD.name, 0, 0, |work, info| unsafe {
            let (values, reflectors) = (values.as_mut_ptr().cast(), reflectors.as_mut_ptr());
            heevd(job, triangle.raw(), order as Int, self.raw(), values, reflectors, work, info)
        })?;
        Ok(values)
    }

    /// A NaN would reach `xerbla` inside the iteration.
    fn require_finite(&self, triangle: Triangle) -> Result<()> {
        let (norm, (a, ld), n) = (T::LANHE.get()?, self.raw(), self.rows() as Int);
        let maxima = Buffer::device(self.queue(), bytes::<T::Real>(&[&[self.rows()]]))?;
        let queue = self.queue();
        // SAFETY: the matrix is square, and there is room for each row's maximum.
        let most =
            queue.run(|on| unsafe { norm(MagmaMaxNorm, triangle.raw(), n, a, ld, maxima.at(0), n, on.queues[0]) })?;
        if most.into().is_finite() { Ok(()) } else { Err(Error::NotFinite) }
    }
}

impl<T: Scalar, S: crate::Storage> std::fmt::Debug for SelfAdjointEigen<T, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("SelfAdjointEigen").field("values", &self.values).field("vectors", &self.vectors).finish()
    }
}
