//! LU of batches, its solves, and the inverses.

use std::ops::Range;

use magma_info::Trigger;

use super::chunks::{Infos, pointers, require_none, require_success, singular};
use super::{Batch, BatchRef};
use crate::buffer::{Buffer, host_vec};
use crate::dense;
use crate::ffi::block::{Block, Direction};
use crate::ffi::integer::{Int, bytes, outcome};
use crate::host::require_same_shape;
use crate::{Borrowed, Error, Lu, Op, Owned, Result, Scalar, Storage, StorageMut};

/// The LU factors of each matrix of a batch, in its memory. [`Batch::lu`] makes it.
///
/// If some matrices are singular, a solve or an inverse still writes the others' results, and then gives
/// [`Error::Batch`]. Only the forms that write to a batch of yours let you keep those.
pub struct BatchLu<T, S = Owned> {
    factors: Batch<T, S>,
    /// The pivots of each matrix in turn.
    pivots: Buffer,
    failures: Vec<(usize, Error)>,
}

impl<T: Scalar, S: StorageMut> Batch<T, S> {
    /// Factors each matrix in place. A singular one does not fail this call, and is listed in [`BatchLu::failures`].
    /// It needs the routine `getrf_batched`, or `getrf_gpu` for more than 2,048 rows or columns.
    ///
    /// ```
    /// # use magma_linalg::{Error, Op};
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let lu = gpu.upload_batch([[[2.0, 0.0], [0.0, 4.0]], [[1.0, 1.0], [1.0, 1.0]]])?.lu()?;
    /// let mut x = gpu.upload_batch([[2.0, 2.0], [2.0, 2.0]])?;
    /// assert_eq!(lu.solve_in_place(Op::None, &mut x), Err(Error::Batch(vec![(1, Error::Singular { index: 1 })])));
    /// assert_eq!(x.matrix(0)?.to_vec()?, [1.0, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn lu(self) -> Result<BatchLu<T, S>> {
        let pivots = Buffer::device(self.queue(), bytes::<Int>(&[&[self.count, steps_of(&self)]]))?;
        let mut lu = BatchLu { factors: self, pivots, failures: Vec::new() };
        let zeros = if lu.factors.has_large_matrices() { lu.factor_in_turn()? } else { lu.factor_at_once()? };
        Ok(BatchLu { failures: singular(zeros), ..lu })
    }
}

/// The number of pivots of each matrix.
fn steps_of<T: Scalar>(batch: &Batch<T, impl Storage>) -> usize {
    batch.first.rows().min(batch.first.cols())
}

impl<T: Scalar, S: StorageMut> BatchLu<T, S> {
    fn factor_at_once(&mut self) -> Result<Vec<(usize, usize)>> {
        let (getrf, a, mut zeros) = (T::GETRF_BATCHED.get()?, &self.factors, Vec::new());
        let scratch = a.first.rows() * size_of::<Int>() + size_of::<usize>();
        for chunk in a.chunks(scratch) {
            let ((m, n), (matrices, ld), count) = (a.first.raw_shape(), a.pointers(&chunk)?, chunk.len() as Int);
            let (pivots, infos) = (self.pivot_pointers(&chunk)?, Infos::new(a.queue(), &chunk)?);
            a.queue().require_memory(scratch * chunk.len())?;
            // SAFETY: each matrix has its pivots and its `info`.
            let status = a.queue().run_with_fallback(|queue| unsafe {
                getrf(m, n, matrices.at(0), ld, pivots.at(0), infos.as_ptr(), count, queue)
            })?;
            outcome(T::GETRF_BATCHED.name, status)?;
            zeros.extend(infos.failures()?);
        }
        Ok(zeros)
    }

    fn factor_in_turn(&mut self) -> Result<Vec<(usize, usize)>> {
        let mut zeros = Vec::new();
        for place in 0..self.factors.count {
            let (pivots, zero) = dense::lu::factor(&mut self.factors.matrix_mut(place)?)?;
            let from = Block::packed(pivots.as_ptr(), pivots.len(), 1);
            // SAFETY: each matrix has as many pivots.
            unsafe { from.copy_to(self.pivots_of(place), Direction::ToDevice, self.factors.queue())? };
            zeros.extend(zero.map(|index| (place, index)));
        }
        Ok(zeros)
    }
}

impl<T: Scalar, S: Storage> BatchLu<T, S> {
    /// The index of each singular matrix, with its [`Error::Singular`].
    pub fn failures(&self) -> &[(usize, Error)] {
        &self.failures
    }

    /// In each matrix, U on and above the diagonal, and L below it.
    pub fn factors(&self) -> BatchRef<'_, T> {
        self.factors.as_ref()
    }

    /// The factorisation of one matrix, or its error.
    pub fn get(&self, place: usize) -> Result<Lu<T, Borrowed<'_>>> {
        let factors = self.factors.matrix(place)?;
        require_success(&self.failures, place)?;
        let (from, mut pivots) = (self.pivots_of(place), host_vec(steps_of(&self.factors), 0)?);
        // SAFETY: the matrix exists, and there is room for its pivots.
        unsafe { from.copy_to(Block::packed(pivots.as_mut_ptr(), from.rows, 1), Direction::ToHost, factors.queue())? };
        Ok(Lu { factors, pivots })
    }

    /// For each matrix, the X for which A X = B. It needs `getrs_batched`.
    pub fn solve(&self, b: &Batch<T, impl Storage>) -> Result<Batch<T>> {
        let mut x = b.copy()?;
        self.solve_in_place(Op::None, &mut x)?;
        Ok(x)
    }

    /// Overwrites each B with the X for which `op(A)` X = B. It needs `getrs_batched`.
    pub fn solve_in_place(&self, op: Op, b: &mut Batch<T, impl StorageMut>) -> Result<()> {
        let (scratch, getrs) = (b.prepare_solve(T::GETRS_BATCHED, &self.factors)?, T::GETRS_BATCHED.get()?);
        if op != Op::None {
            T::GETRS_BATCHED.require_fixes(Trigger::Transposed)?;
        }
        for chunk in b.chunks(scratch) {
            let ((a, lda), (x, ldx)) = (self.factors.pointers(&chunk)?, b.pointers(&chunk)?);
            let ((n, cols), pivots, count) = (b.first.raw_shape(), self.pivot_pointers(&chunk)?, chunk.len() as Int);
            b.queue().require_memory(scratch * chunk.len())?;
            // SAFETY: the shapes fit. The factors and the pivots are only read.
            let status = b.queue().run(|on| unsafe {
                getrs(op.raw(), n, cols, a.at(0), lda, pivots.at(0), x.at(0), ldx, count, on.queues[0])
            })?;
            outcome(T::GETRS_BATCHED.name, status)?;
        }
        require_none(&self.failures)
    }

    /// The inverse of each matrix. It needs `getri_outofplace_batched`.
    pub fn inverse(&self) -> Result<Batch<T>> {
        let order = self.factors.first.order("an inverse")?;
        let mut inverses = self.factors.queue().batch_of_zeros(self.factors.count, order, order)?;
        self.inverse_into(&mut inverses)?;
        Ok(inverses)
    }

    /// Writes the inverse of each matrix into a batch of the same shape.
    pub fn inverse_into(&self, inverses: &mut Batch<T, impl StorageMut>) -> Result<()> {
        let n = self.factors.first.order("an inverse")? as Int;
        require_same_shape(self.factors.shape(), inverses.shape())?;
        inverses.require_partner(&self.factors)?;
        let (getri, queue) = (T::GETRI_BATCHED.get()?, inverses.queue());
        for chunk in inverses.chunks(0) {
            let ((a, lda), (x, ldx)) = (self.factors.pointers(&chunk)?, inverses.pointers(&chunk)?);
            let (pivots, infos, count) = (self.pivot_pointers(&chunk)?, Infos::new(queue, &chunk)?, chunk.len() as Int);
            queue.require_memory(0)?;
            // SAFETY: the shapes agree. The factors and the pivots are only read.
            let status = queue.run(|on| unsafe {
                getri(n, a.at(0), lda, pivots.at(0), x.at(0), ldx, infos.as_ptr(), count, on.queues[0])
            })?;
            outcome(T::GETRI_BATCHED.name, status)?;
        }
        require_none(&self.failures)
    }

    fn pivots_of(&self, place: usize) -> Block<Int> {
        let steps = steps_of(&self.factors);
        Block::packed(self.pivots.at(place * steps), steps, 1)
    }

    fn pivot_pointers(&self, chunk: &Range<usize>) -> Result<Buffer> {
        pointers::<Int>(self.factors.queue(), self.pivots.at(0), steps_of(&self.factors), chunk)
    }
}

debug_factors!(BatchLu);
