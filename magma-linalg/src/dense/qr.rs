//! QR, and least squares.

use super::blas::check_equations;
use super::reflectors;
use crate::buffer::host_vec;
use crate::error::ensure_shape;
use crate::ffi::integer::{bytes, outcome, workspace_elements};
use crate::{Diagonal, Matrix, MatrixRef, Op, Owned, Result, Scalar, Side, Storage, StorageMut, Triangle};

/// The factors of A = Q R, in the memory of A. [`Matrix::qr`] makes it.
///
/// All that uses Q needs the routine `gemm`, and the solves need `trsm` too.
pub struct Qr<T, S = Owned> {
    pub(crate) factors: Matrix<T, S>,
    pub(crate) tau: Vec<T>,
}

/// Factors in place, and gives the reflectors' scales.
pub(crate) fn factor<T: Scalar>(a: &mut Matrix<T, impl StorageMut>) -> Result<Vec<T>> {
    let (block_size, geqrf) = (T::GEQRF_NB.get()?, T::GEQRF.get()?);
    let ((rows, cols), (m, n), (pointer, ld), mut info) = (a.shape(), a.raw_shape(), a.raw(), 0);
    let mut tau = host_vec(rows.min(cols), T::ZERO.raw())?;
    if !a.is_empty() {
        // SAFETY: it only reads the device's properties.
        let nb = a.queue().on_device(|| unsafe { block_size(m, n) })? as usize;
        workspace_elements(&[&[rows + 2 * cols + 2 * nb, nb]])?;
        a.queue().require_memory(bytes::<T>(&[&[cols, nb]]))?;
        // SAFETY: there is a scale for each reflector.
        a.queue().run(|_| unsafe { geqrf(m, n, pointer, ld, tau.as_mut_ptr(), &mut info) })?;
        outcome(T::GEQRF.name, info)?;
    }
    Ok(tau.into_iter().map(T::from_raw).collect())
}

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// Factors it in place, with no pivoting. It may have any shape. It needs `geqrf2_gpu`.
    pub fn qr(mut self) -> Result<Qr<T, S>> {
        Ok(Qr { tau: factor(&mut self)?, factors: self })
    }

    /// The X that minimises ‖A X − B‖, or if A is wide, the shortest X that solves it. A is used as workspace.
    ///
    /// A must have full rank. A column that depends on those before it, to within rounding, gives
    /// [`Error::Singular`](crate::Error::Singular) with its index. If A is wide, the same goes for a row.
    ///
    /// It needs what [`qr`](Self::qr) and [`Qr::solve`] need. A wide A is factored in its [`adjoint`](Self::adjoint).
    ///
    /// ```
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// // The line that comes closest to (0, 1), (1, 2) and (2, 6).
    /// let a = gpu.upload(&[[1.0_f64, 0.0], [1.0, 1.0], [1.0, 2.0]])?;
    /// let line = a.least_squares(&gpu.upload(&[1.0, 2.0, 6.0])?)?.to_vec()?;
    /// assert!((line[0] - 0.5).abs() < 1e-14 && (line[1] - 2.5).abs() < 1e-14);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn least_squares(self, b: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        check_equations(self.rows(), Side::Left, b.shape())?;
        if self.rows() >= self.cols() {
            self.qr()?.of_full_rank()?.solve(b)
        } else {
            self.adjoint()?.qr()?.of_full_rank()?.solve_adjoint(b)
        }
    }
}

impl<T: Scalar, S: Storage> Qr<T, S> {
    /// R on and above the diagonal, and below it the reflectors that make Q, as LAPACK stores them.
    pub fn factors(&self) -> MatrixRef<'_, T> {
        self.factors.as_ref()
    }

    /// The scale of each reflector.
    pub fn tau(&self) -> &[T] {
        &self.tau
    }

    /// A copy of R, which is min(m, n) × n. It needs `lacpy`.
    pub fn r(&self) -> Result<Matrix<T>> {
        self.factors.view(..self.tau.len(), ..)?.triangle(Triangle::Upper)
    }

    /// The first min(m, n) columns of Q. For all of them, apply Q to the identity.
    pub fn thin_q(&self) -> Result<Matrix<T>> {
        let mut q = self.factors.queue().identity(self.factors.rows(), self.tau.len())?;
        self.apply_q(&mut q)?;
        Ok(q)
    }

    /// Overwrites B, which has m rows, with Q B.
    pub fn apply_q(&self, b: &mut Matrix<T, impl StorageMut>) -> Result<()> {
        reflectors::apply(self.factors(), &self.tau, Op::None, b.as_mut())
    }

    /// Overwrites B, which has m rows, with Qᴴ B.
    pub fn apply_q_adjoint(&self, b: &mut Matrix<T, impl StorageMut>) -> Result<()> {
        reflectors::apply(self.factors(), &self.tau, Op::Adjoint, b.as_mut())
    }

    /// The X that minimises ‖A X − B‖, for an A that is square or tall.
    pub fn solve(&self, b: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        let mut x = b.copy()?;
        self.solve_in_place(&mut x)?;
        // The rows below stay allocated, which saves a second copy.
        Ok(Matrix { block: x.part(..self.factors.cols(), ..)?, storage: x.storage })
    }

    /// Writes the X that minimises ‖A X − B‖ to the first n rows of B. The norm of a column's other rows is that of its
    /// residual.
    ///
    /// An exact zero on R's diagonal gives [`Error::Singular`](crate::Error::Singular), and leaves B as it was.
    pub fn solve_in_place(&self, b: &mut Matrix<T, impl StorageMut>) -> Result<()> {
        let r = self.invertible_r()?;
        self.apply_q_adjoint(b)?;
        b.view_mut(..r.rows(), ..)?.trsm(T::ONE, &r, Op::None, Side::Left, Triangle::Upper, Diagonal::Stored)
    }

    /// The shortest X for which Aᴴ X = B, for an A that is square or tall.
    pub fn solve_adjoint(&self, b: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        let r = self.invertible_r()?;
        check_equations(r.rows(), Side::Left, b.shape())?;
        let mut x = b.queue().zeros(self.factors.rows(), b.cols())?;
        let mut top = x.view_mut(..r.rows(), ..)?;
        top.copy_from(b)?;
        top.trsm(T::ONE, &r, Op::Adjoint, Side::Left, Triangle::Upper, Diagonal::Stored)?;
        self.apply_q(&mut x)?;
        Ok(x)
    }

    /// Refuses a tall matrix in which rounding is all that keeps a column apart from those before it. Each column is
    /// compared with its own length, so columns of very different scales are accepted.
    fn of_full_rank(self) -> Result<Self> {
        let (rows, cols) = self.factors.shape();
        let epsilon = if size_of::<T::Real>() == size_of::<f32>() { f32::EPSILON.into() } else { f64::EPSILON };
        // Rounding grows with the length of a column, but slowly, since long sums are made in blocks.
        let rounding = epsilon * (8.0 + 2.0 * (rows as f64).sqrt().min(100.0));
        let r = self.factors.view(..cols, ..)?.to_vec()?;
        let magnitude = |element: &T| f64::hypot(element.parts().0.into(), element.parts().1.into());
        let is_dependent = |index: &usize| {
            let column = &r[index * cols..][..=*index];
            let length = column.iter().map(magnitude).fold(0.0, f64::hypot);
            length.is_finite() && magnitude(&column[*index]) <= rounding * length
        };
        (0..cols).find(is_dependent).map_or(Ok(self), |index| Err(crate::Error::Singular { index }))
    }

    fn invertible_r(&self) -> Result<MatrixRef<'_, T>> {
        let (rows, cols) = self.factors.shape();
        ensure_shape!(rows >= cols, "the QR of a wide matrix, here {rows} × {cols}, cannot solve; use `least_squares`");
        T::TRSM.get()?;
        self.factors.require_nonzero_diagonal()?;
        self.factors.view(..cols, ..)
    }
}

debug_factors!(Qr);
