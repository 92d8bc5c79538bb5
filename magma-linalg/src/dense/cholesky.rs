//! Cholesky's factorisation and its solves.

use magma_sys::MagmaHybrid;

use super::blas::check_equations;
use crate::ffi::integer::{Int, outcome};
use crate::workspace::{HostMemory, Workspace};
use crate::{Error, Matrix, MatrixRef, Owned, Result, Scalar, Side, Storage, StorageMut, Triangle};

/// The factor of A = L Lᴴ or A = Uᴴ U, in the memory of A. [`Matrix::cholesky`] makes it.
pub struct Cholesky<T, S = Owned> {
    pub(crate) factors: Matrix<T, S>,
    pub(crate) triangle: Triangle,
}

/// MAGMA's own choice for the order at which a block is no longer halved.
const LEAF_ORDER: Int = 128;

/// Whether this can be an element of the factor's diagonal. Not every LAPACK stops at a NaN.
pub(crate) fn is_pivot<T: Scalar>(element: T) -> bool {
    element.has_finite_magnitude() && element.parts().0.into() > 0.0
}

/// Factors a square matrix in place, and gives the first pivot that is not positive.
pub(crate) fn factor<T: Scalar>(a: &mut Matrix<T, impl StorageMut>, triangle: Triangle) -> Result<Option<usize>> {
    let (block_size, potrf) = (T::POTRF_NB.get()?, T::POTRF.get()?);
    let (n, (pointer, ld), mut info) = (a.order("Cholesky's factorisation")? as Int, a.raw(), 0);
    if n == 0 {
        return Ok(None);
    }
    // SAFETY: the matrix is square, and the workspace is what the routine asked for.
    Workspace::call(a.queue(), HostMemory::Pinned, |work, on| unsafe {
        let Workspace { host, host_bytes, device, device_bytes } = work;
        let (nb, events, queues) = (block_size(n), on.events.as_mut_ptr(), on.queues.as_mut_ptr());
        potrf(
            triangle.raw(),
            n,
            pointer,
            ld,
            &mut info,
            MagmaHybrid,
            nb,
            LEAF_ORDER,
            *host,
            host_bytes,
            *device,
            device_bytes,
            events,
            queues,
        )
    })?;
    let reported = outcome(T::POTRF.name, info)?;
    let seen = a.diagonal()?.into_iter().position(|element| !is_pivot(element));
    Ok(reported.into_iter().chain(seen).min())
}

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// Factors a self-adjoint matrix in place, reading only this triangle. It needs `potrf_gpu`.
    ///
    /// ```
    /// # use magma_linalg::{Error, Triangle};
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let cholesky = gpu.upload(&[[4.0, 2.0], [2.0, 5.0]])?.cholesky(Triangle::Lower)?;
    /// assert_eq!(cholesky.factor()?.to_vec()?, [2.0, 1.0, 0.0, 2.0]);
    ///
    /// let indefinite = gpu.upload(&[[1.0, 2.0], [2.0, 1.0]])?.cholesky(Triangle::Lower);
    /// assert_eq!(indefinite.unwrap_err(), Error::NotPositiveDefinite { index: 1 });
    /// # Ok::<(), Error>(())
    /// ```
    pub fn cholesky(mut self, triangle: Triangle) -> Result<Cholesky<T, S>> {
        match factor(&mut self, triangle)? {
            None => Ok(Cholesky { factors: self, triangle }),
            Some(index) => Err(Error::NotPositiveDefinite { index }),
        }
    }
}

impl<T: Scalar, S: Storage> Cholesky<T, S> {
    /// The factor in the triangle that was read. What the other triangle holds is unspecified.
    pub fn factors(&self) -> MatrixRef<'_, T> {
        self.factors.as_ref()
    }

    /// A copy of L or U, with zeros in the other triangle. It needs `lacpy`.
    pub fn factor(&self) -> Result<Matrix<T>> {
        self.factors.triangle(self.triangle)
    }

    /// The X for which A X = B. It needs `potrs_gpu`.
    pub fn solve(&self, b: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        let mut x = b.copy()?;
        self.solve_in_place(&mut x)?;
        Ok(x)
    }

    /// Overwrites B with the X for which A X = B. It needs `potrs_gpu`.
    pub fn solve_in_place(&self, b: &mut Matrix<T, impl StorageMut>) -> Result<()> {
        check_equations(self.factors.rows(), Side::Left, b.shape())?;
        b.queue().require_same_device(self.factors.queue())?;
        let potrs = T::POTRS.get()?;
        let ((n, count), (a, lda), (x, ldx), mut info) = (b.raw_shape(), self.factors.raw(), b.raw(), 0);
        // SAFETY: the shapes fit, and the factor is only read.
        Workspace::call(b.queue(), HostMemory::Plain, |work, on| unsafe {
            let Workspace { host, host_bytes, device, device_bytes } = work;
            let (triangle, queue) = (self.triangle.raw(), on.queues[0]);
            potrs(triangle, n, count, a, lda, x, ldx, &mut info, *host, host_bytes, *device, device_bytes, queue)
        })?;
        outcome(T::POTRS.name, info).map(drop)
    }
}

debug_factors!(Cholesky);
