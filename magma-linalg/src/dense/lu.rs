//! LU with partial pivoting, its solves, and the inverse.

use magma_sys::{MagmaHybrid, MagmaNative};

use super::blas::check_equations;
use crate::buffer::host_vec;
use crate::ffi::block::steps;
use crate::ffi::integer::{INDEX_LIMIT, Int, outcome, workspace_bytes};
use crate::workspace::{HostMemory, Workspace};
use crate::{Error, Matrix, MatrixRef, Op, Owned, Result, Scalar, Side, Storage, StorageMut, Triangle};

/// The factors of P A = L U, in the memory of A. [`Matrix::lu`] makes it.
pub struct Lu<T, S = Owned> {
    pub(crate) factors: Matrix<T, S>,
    /// As LAPACK has them: row i was swapped with this one, counted from 1.
    pub(crate) pivots: Vec<Int>,
}

/// MAGMA's own choice for the width at which a panel is no longer halved.
const LEAF_WIDTH: Int = 32;

/// Factors in place, even if the matrix is singular. Gives the pivots, and the first zero of U's diagonal.
pub(crate) fn factor<T: Scalar>(a: &mut Matrix<T, impl StorageMut>) -> Result<(Vec<Int>, Option<usize>)> {
    let (block_size, getrf) = (T::GETRF_NB.get()?, T::GETRF.get()?);
    let ((rows, cols), (m, n), (pointer, ld)) = (a.shape(), a.raw_shape(), a.raw());
    let mut pivots = host_vec(rows.min(cols), 0)?;
    if a.is_empty() {
        return Ok((pivots, None));
    }
    // SAFETY: it only reads the device's properties.
    let nb = a.queue().on_device(|| unsafe { block_size(m, n) })?;
    // MAGMA factors a thin matrix on the host, and any other that is not square in a transposed copy.
    let [height, width] = [rows, cols].map(|size| size.next_multiple_of(32));
    if 4 * nb >= m.min(n) {
        workspace_bytes::<T>(&[&[rows, cols]])?;
    } else {
        workspace_bytes::<T>(&[&[height, nb as usize], &[height, if m == n { 0 } else { width }]])?;
    }
    let mut info = 0;
    // SAFETY: there is a pivot for each step, and the workspace is what the routine asked for.
    Workspace::call(a.queue(), HostMemory::Pinned, |work, on| unsafe {
        let Workspace { host, host_bytes, device, device_bytes } = work;
        let (pivots, events, queues) = (pivots.as_mut_ptr(), on.events.as_mut_ptr(), on.queues.as_mut_ptr());
        getrf(
            m,
            n,
            pointer,
            ld,
            pivots,
            &mut info,
            MagmaHybrid,
            nb,
            LEAF_WIDTH,
            *host,
            host_bytes,
            *device,
            device_bytes,
            events,
            queues,
        )
    })?;
    Ok((pivots, outcome(T::GETRF.name, info)?))
}

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// Factors it in place. It may have any shape. An exact zero pivot gives [`Error::Singular`]. It needs `getrf_gpu`.
    ///
    /// ```
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let lu = gpu.upload(&[[0.0, 2.0], [4.0, 0.0]])?.lu()?;
    /// assert_eq!(lu.solve(&gpu.upload(&[2.0, 8.0])?)?.to_vec()?, [2.0, 1.0]);
    /// assert_eq!(lu.inverse()?.to_vec()?, [0.0, 0.5, 0.25, 0.0]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn lu(mut self) -> Result<Lu<T, S>> {
        match factor(&mut self)? {
            (pivots, None) => Ok(Lu { factors: self, pivots }),
            (_, Some(index)) => Err(Error::Singular { index }),
        }
    }

    /// Inverts it in place. It needs `getrf_gpu` and `getri_gpu`.
    pub fn inverse(self) -> Result<Self> {
        self.order("an inverse")?;
        T::GETRI.get()?;
        self.lu()?.inverse()
    }
}

impl<T: Scalar, S: Storage> Lu<T, S> {
    /// U on and above the diagonal, and L below it.
    pub fn factors(&self) -> MatrixRef<'_, T> {
        self.factors.as_ref()
    }

    /// A copy of L, which is m × min(m, n). It needs `lacpy`.
    pub fn l(&self) -> Result<Matrix<T>> {
        let mut l = self.factors.view(.., ..self.pivots.len())?.triangle(Triangle::Lower)?;
        l.set_diagonal(T::ONE)?;
        Ok(l)
    }

    /// A copy of U, which is min(m, n) × n. It needs `lacpy`.
    pub fn u(&self) -> Result<Matrix<T>> {
        self.factors.view(..self.pivots.len(), ..)?.triangle(Triangle::Upper)
    }

    /// For each row of L U, the row of A that it equals.
    pub fn permutation(&self) -> Result<Vec<usize>> {
        let mut rows = host_vec(self.factors.rows(), 0)?;
        rows.iter_mut().enumerate().for_each(|(index, row)| *row = index);
        self.pivots.iter().enumerate().for_each(|(row, &pivot)| rows.swap(row, pivot as usize - 1));
        Ok(rows)
    }

    /// The X for which A X = B. It needs `getrs_gpu`.
    pub fn solve(&self, b: &Matrix<T, impl Storage>) -> Result<Matrix<T>> {
        let mut x = b.copy()?;
        self.solve_in_place(Op::None, &mut x)?;
        Ok(x)
    }

    /// Overwrites B with the X for which `op(A)` X = B. It needs `getrs_gpu`.
    pub fn solve_in_place(&self, op: Op, b: &mut Matrix<T, impl StorageMut>) -> Result<()> {
        let order = self.factors.order("a solve by LU")?;
        check_equations(order, Side::Left, b.shape())?;
        b.queue().require_same_device(self.factors.queue())?;
        let getrs = T::GETRS.get()?;
        if b.is_empty() {
            return Ok(());
        }
        // MAGMA swaps the rows in a copy on the host, whose bytes it must be able to count.
        for cols in steps(b.cols(), INDEX_LIMIT / size_of::<T>() / order) {
            let part = b.view_mut(.., cols)?;
            let ((n, count), (a, lda), (b, ldb), mut info) = (part.raw_shape(), self.factors.raw(), part.raw(), 0);
            // SAFETY: the shapes fit. The factors and the pivots are only read.
            Workspace::call(part.queue(), HostMemory::Plain, |work, on| unsafe {
                let Workspace { host, host_bytes, device, device_bytes } = work;
                let (pivots, queue) = (self.pivots.as_ptr().cast_mut(), on.queues[0]);
                getrs(
                    op.raw(),
                    n,
                    count,
                    a,
                    lda,
                    pivots,
                    b,
                    ldb,
                    &mut info,
                    MagmaHybrid,
                    *host,
                    host_bytes,
                    *device,
                    device_bytes,
                    queue,
                )
            })?;
            outcome(T::GETRS.name, info)?;
        }
        Ok(())
    }
}

impl<T: Scalar, S: StorageMut> Lu<T, S> {
    /// The inverse of A, in the memory of the factors. It needs `getri_gpu`.
    pub fn inverse(mut self) -> Result<Matrix<T, S>> {
        let (n, getri) = (self.factors.order("an inverse")? as Int, T::GETRI.get()?);
        let ((a, ld), mut info) = (self.factors.raw(), 0);
        if n > 0 {
            // SAFETY: the matrix is square, and the workspace is what the routine asked for.
            Workspace::call(self.factors.queue(), HostMemory::Pinned, |work, on| unsafe {
                let Workspace { host, host_bytes, device, device_bytes } = work;
                let (pivots, queues) = (self.pivots.as_mut_ptr(), on.queues.as_mut_ptr());
                getri(n, a, ld, pivots, &mut info, MagmaNative, *host, host_bytes, *device, device_bytes, queues)
            })?;
        }
        outcome(T::GETRI.name, info)?.map_or(Ok(self.factors), |index| Err(Error::Singular { index }))
    }
}

debug_factors!(Lu);
