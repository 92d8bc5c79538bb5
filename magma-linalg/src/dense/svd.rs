//! The singular value decomposition.

use magma_sys::{MagmaAllVec, MagmaNoVec, MagmaSomeVec};

use crate::buffer::host_vec;
use crate::ffi::integer::{Int, bytes, workspace_elements};
use crate::workspace::iterate;
use crate::{HostMatrix, Matrix, Queue, Result, Scalar, Storage, Vectors};

/// A = U diag(values) Vᴴ. [`Matrix::svd`] and [`HostMatrix::svd`] make it.
#[derive(Debug, Clone)]
pub struct Svd<T: Scalar> {
    /// The left singular vectors, as columns.
    pub u: HostMatrix<T>,
    /// The min(m, n) singular values, in descending order.
    pub values: Vec<T::Real>,
    /// Vᴴ: the conjugates of the right singular vectors, as rows.
    pub v_adjoint: HostMatrix<T>,
}

/// No less than the block sizes of the reductions, for a matrix that is narrower than this.
const WIDEST_BLOCK: usize = 128;

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// Downloads it, since MAGMA's SVD starts on the host, and calls [`HostMatrix::svd`].
    ///
    /// ```
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let svd = gpu.upload(&[[0.0_f64, 2.0], [-3.0, 0.0], [0.0, 0.0]])?.svd(magma_linalg::Vectors::Thin)?;
    /// assert_eq!((svd.u.shape(), svd.values), ((3, 2), vec![3.0, 2.0]));
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn svd(&self, vectors: Vectors) -> Result<Svd<T>> {
        self.download()?.svd(self.queue(), vectors)
    }

    /// Downloads the matrix, and calls [`HostMatrix::singular_values`].
    pub fn singular_values(&self) -> Result<Vec<T::Real>> {
        self.download()?.singular_values(self.queue())
    }
}

impl<T: Scalar> HostMatrix<T> {
    /// Its singular values and vectors, computed with this queue's GPU. It needs `gesdd`.
    pub fn svd(self, queue: &Queue, vectors: Vectors) -> Result<Svd<T>> {
        self.gesdd(queue, Some(vectors))
    }

    /// Its singular values without the vectors, computed with this queue's GPU. It needs `gesdd`.
    pub fn singular_values(self, queue: &Queue) -> Result<Vec<T::Real>> {
        Ok(self.gesdd(queue, None)?.values)
    }

    fn gesdd(mut self, queue: &Queue, vectors: Option<Vectors>) -> Result<Svd<T>> {
        let ((m, n), gesdd) = (self.shape(), T::GESDD.get()?);
        let (short, long) = (m.min(n), m.max(n));
        let (job, left, right) = match vectors {
            None => (MagmaNoVec, 0, 0),
            Some(Vectors::Thin) => (MagmaSomeVec, short, short),
            Some(Vectors::Full) => (MagmaAllVec, m, n),
        };
        if short == 0 {
            let one_if_equal = |row, col| if row == col { T::ONE } else { T::ZERO };
            let (u, v_adjoint) = (Self::from_fn(m, left, one_if_equal)?, Self::from_fn(right, n, one_if_equal)?);
            return Ok(Svd { u, values: Vec::new(), v_adjoint });
        }
        // MAGMA works out its workspaces in integers that would overflow, so bounds on them are checked first.
        let (kept, widest) = (left.min(right), short.max(left).max(right));
        workspace_elements(&[&[long, widest], &[4, kept, kept], &[m + n, 2 * WIDEST_BLOCK]])?;
        let reals = match T::IS_COMPLEX {
            true => workspace_elements(&[&[7, short], &[2, kept, kept], &[kept, (3 * kept).max(2 * long)]])?,
            false => 0,
        };
        self.require_finite()?;
        queue.require_memory(bytes::<T>(&[&[long + 32, widest + 2 * WIDEST_BLOCK.min(4 * short)]]))?;
        let (mut u, mut v_adjoint) = (Self::zeros(m, left)?, Self::zeros(right, n)?);
        let mut values = host_vec(short, T::Real::ZERO)?;
        // SAFETY: the results have the shapes that `job` asks for, and the workspaces those of MAGMA's manual.
        iterate::<T>(queue, T::GESDD.name, reals, 8 * short, |work, info| unsafe {
            let (u, v_adjoint) = ((u.as_mut_ptr(), m as Int), (v_adjoint.as_mut_ptr(), right.max(1) as Int));
            gesdd(job, m as Int, n as Int, self.as_mut_ptr(), values.as_mut_ptr().cast(), u, v_adjoint, work, info)
        })?;
        Ok(Svd { u, values, v_adjoint })
    }
}
