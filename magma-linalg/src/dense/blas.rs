//! Products, triangular solves, and the copies that take a kernel.

use crate::error::ensure_shape;
use crate::ffi::block::steps;
use crate::ffi::integer::Int;
use crate::ffi::routines::RankUpdate;
use crate::{Diagonal, Error, Matrix, Op, Result, Scalar, Side, Storage, StorageMut, Triangle};

type Shape = (usize, usize);

/// The inner size of a product, whose factors have these shapes once their `Op` is applied.
pub(crate) fn check_product((m, k): Shape, (rows, n): Shape, result: Shape) -> Result<usize> {
    ensure_shape!(k == rows, "a {m} × {k} matrix cannot multiply a {rows} × {n} one; the inner sizes must agree");
    ensure_shape!(result == (m, n), "the product is {m} × {n}, and cannot go into {} × {}", result.0, result.1);
    Ok(k)
}

/// Checks that right-hand sides of this shape have one row or column for each of `order` equations.
pub(crate) fn check_equations(order: usize, side: Side, (rows, cols): Shape) -> Result<()> {
    let (count, what) = if side == Side::Left { (rows, "rows") } else { (cols, "columns") };
    ensure_shape!(count == order, "the right-hand side is {rows} × {cols}, and this system needs {order} {what} in it");
    Ok(())
}

/// The most columns that the transposing kernel's grid can span, rounded down.
const MOST_COLUMNS: usize = 1 << 20;

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// The product `self · other`. It needs the routine `gemm`.
    pub fn matmul(&self, other: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        check_product(self.shape(), other.shape(), (self.rows(), other.cols()))?;
        let mut product = self.queue().zeros(self.rows(), other.cols())?;
        product.gemm(T::ONE, self, Op::None, other, Op::None, T::ZERO)?;
        Ok(product)
    }

    /// Its conjugate transpose. It needs `transpose`, or for complex numbers `transpose_conj`.
    pub fn adjoint(&self) -> Result<Matrix<T>> {
        let (transpose, adjoint) = (T::ADJOINT.get()?, self.queue().unset::<T>(self.cols(), self.rows())?);
        for cols in steps(if self.is_empty() { 0 } else { self.cols() }, MOST_COLUMNS) {
            let (from, to) = (self.view(.., cols.clone())?, adjoint.view(cols, ..)?);
            let ((m, n), (a, lda), (b, ldb)) = (from.raw_shape(), from.raw(), to.raw());
            // SAFETY: the shapes mirror each other, and `adjoint` is new.
            self.queue().run(|on| unsafe { transpose(m, n, a, lda, b, ldb, on.queues[0]) })?;
        }
        Ok(adjoint)
    }

    /// A copy of one triangle, with zeros in the other. It needs `lacpy`.
    pub fn triangle(&self, triangle: Triangle) -> Result<Matrix<T>> {
        let (lacpy, copy) = (T::LACPY.get()?, self.queue().zeros::<T>(self.rows(), self.cols())?);
        let ((m, n), (a, lda), (b, ldb)) = (self.raw_shape(), self.raw(), copy.raw());
        // SAFETY: the shapes agree, and `copy` is new.
        self.queue().run(|on| unsafe { lacpy(triangle.raw(), m, n, a, lda, b, ldb, on.queues[0]) })?;
        Ok(copy)
    }

    pub(crate) fn require_nonzero_diagonal(&self) -> Result<()> {
        let zero = self.diagonal()?.into_iter().position(|element| element == T::ZERO);
        zero.map_or(Ok(()), |index| Err(Error::Singular { index }))
    }
}

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// Sets `self` to `alpha · op_a(a) · op_b(b) + beta · self`. If `beta` is 0, `self` is not read. It needs `gemm`.
    ///
    /// ```
    /// # use magma_linalg::Op;
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let (a, mut c) = (gpu.upload(&[1.0, 2.0])?, gpu.identity(2, 2)?);
    /// c.gemm(1.0, &a, Op::None, &a, Op::Transpose, 10.0)?;
    /// assert_eq!(c.to_vec()?, [11.0, 2.0, 2.0, 14.0]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn gemm(
        &mut self,
        alpha: T,
        a: &Matrix<T, impl Storage>,
        op_a: Op,
        b: &Matrix<T, impl Storage>,
        op_b: Op,
        beta: T,
    ) -> Result<()> {
        let k = check_product(op_a.shape(a.shape()), op_b.shape(b.shape()), self.shape())? as Int;
        self.queue().require_same_device(a.queue())?;
        self.queue().require_same_device(b.queue())?;
        let gemm = T::GEMM.get()?;
        if self.is_empty() {
            return Ok(());
        }
        let ((m, n), (a, lda), (b, ldb), (c, ldc)) = (self.raw_shape(), a.raw(), b.raw(), self.raw());
        // SAFETY: the shapes fit, and the borrows keep `self` apart from the others.
        self.queue().run(|on| unsafe {
            gemm(op_a.raw(), op_b.raw(), m, n, k, alpha.raw(), a, lda, b, ldb, beta.raw(), c, ldc, on.queues[0]);
        })
    }

    /// Sets the column `self` to `alpha · op(a) · x + beta · self`, where `x` is a column too. If `beta` is 0, `self`
    /// is not read. It needs `gemv`.
    pub fn gemv(
        &mut self,
        alpha: T,
        a: &Matrix<T, impl Storage>,
        op: Op,
        x: &Matrix<T, impl Storage>,
        beta: T,
    ) -> Result<()> {
        ensure_shape!(x.cols() == 1, "gemv multiplies one column, and this has {}; use gemm", x.cols());
        let inner = check_product(op.shape(a.shape()), x.shape(), self.shape())?;
        self.queue().require_same_device(a.queue())?;
        self.queue().require_same_device(x.queue())?;
        let gemv = T::GEMV.get()?;
        // BLAS's gemv returns at once for an empty matrix, and gemm still applies beta.
        if inner == 0 || self.is_empty() {
            return self.gemm(alpha, a, op, x, Op::None, beta);
        }
        let ((m, n), (a, lda), (x, _), (y, _)) = (a.raw_shape(), a.raw(), x.raw(), self.raw());
        // SAFETY: the shapes fit, and the borrows keep `self` apart from the others.
        self.queue()
            .run(|on| unsafe { gemv(op.raw(), m, n, alpha.raw(), a, lda, x, 1, beta.raw(), y, 1, on.queues[0]) })
    }

    /// Sets one triangle of `self` to that of `alpha · op(a) · op(a)ᵀ + beta · self`, and leaves the other as it is.
    ///
    /// If `beta` is 0, `self` is not read. For complex numbers `op` cannot be [`Op::Adjoint`]. It needs `syrk`.
    ///
    /// ```
    /// # use magma_linalg::{Op, Triangle};
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let (samples, mut scatter) = (gpu.upload(&[[1.0, 2.0], [3.0, 4.0], [0.0, 1.0]])?, gpu.zeros(2, 2)?);
    /// scatter.syrk(1.0, &samples, Op::Transpose, Triangle::Lower, 0.0)?;
    /// assert_eq!(scatter.to_vec()?, [10.0, 14.0, 0.0, 21.0]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn syrk(&mut self, alpha: T, a: &Matrix<T, impl Storage>, op: Op, triangle: Triangle, beta: T) -> Result<()> {
        ensure_shape!(!T::IS_COMPLEX || op != Op::Adjoint, "syrk cannot conjugate a complex matrix; use herk");
        self.rank_update(T::SYRK.get()?, [alpha.raw(), beta.raw()], a, op, triangle)
    }

    /// Like [`syrk`](Self::syrk), with `op(a) · op(a)ᴴ`. The imaginary parts of the diagonal are taken to be 0.
    ///
    /// For complex numbers `op` cannot be [`Op::Transpose`]. It needs `herk`, or for real numbers `syrk`.
    pub fn herk(
        &mut self,
        alpha: T::Real,
        a: &Matrix<T, impl Storage>,
        op: Op,
        triangle: Triangle,
        beta: T::Real,
    ) -> Result<()> {
        ensure_shape!(
            !T::IS_COMPLEX || op != Op::Transpose,
            "herk conjugates a complex matrix; use Op::Adjoint, or syrk"
        );
        self.rank_update(T::HERK.get()?, [alpha, beta].map(|factor| T::raw_real(factor.into())), a, op, triangle)
    }

    fn rank_update<F>(
        &mut self,
        update: RankUpdate<T, F>,
        [alpha, beta]: [F; 2],
        a: &Matrix<T, impl Storage>,
        op: Op,
        triangle: Triangle,
    ) -> Result<()> {
        let (n, k) = op.shape(a.shape());
        check_product((n, k), (k, n), self.shape())?;
        self.queue().require_same_device(a.queue())?;
        if self.is_empty() {
            return Ok(());
        }
        let op = if T::IS_COMPLEX || op == Op::None { op } else { Op::Transpose };
        let ((a, lda), (c, ldc)) = (a.raw(), self.raw());
        // SAFETY: the shapes fit, and the borrows keep the two apart.
        self.queue().run(|on| unsafe {
            update(triangle.raw(), op.raw(), n as Int, k as Int, alpha, a, lda, beta, c, ldc, on.queues[0]);
        })
    }

    /// Overwrites `self` with the X for which `op(a) · X`, or on the right `X · op(a)`, is `alpha · self`.
    ///
    /// Only one triangle of `a` is read. A zero on its diagonal gives [`Error::Singular`], and leaves `self` as it was.
    /// It needs `trsm`.
    pub fn trsm(
        &mut self,
        alpha: T,
        a: &Matrix<T, impl Storage>,
        op: Op,
        side: Side,
        triangle: Triangle,
        diagonal: Diagonal,
    ) -> Result<()> {
        check_equations(a.order("a triangular solve")?, side, self.shape())?;
        self.queue().require_same_device(a.queue())?;
        let trsm = T::TRSM.get()?;
        if diagonal == Diagonal::Stored {
            a.require_nonzero_diagonal()?;
        }
        if self.is_empty() {
            return Ok(());
        }
        let ((m, n), (a, lda), (b, ldb)) = (self.raw_shape(), a.raw(), self.raw());
        // SAFETY: the shapes fit, and the borrows keep the two apart.
        self.queue().run(|on| unsafe {
            trsm(side.raw(), triangle.raw(), op.raw(), diagonal.raw(), m, n, alpha.raw(), a, lda, b, ldb, on.queues[0]);
        })
    }
}
