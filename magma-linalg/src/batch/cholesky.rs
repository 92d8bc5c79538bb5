//! Cholesky's factorisation of batches, and its solves.

use std::collections::BTreeMap;

use magma_sys::MagmaLower;

use super::chunks::{Infos, require_none, require_success};
use super::{Batch, BatchRef};
use crate::dense::cholesky::{factor, is_pivot};
use crate::ffi::integer::{Int, outcome};
use crate::{Borrowed, Cholesky, Error, Owned, Result, Scalar, Storage, StorageMut, Triangle};

/// The factor of A = L Lᴴ for each matrix of a batch, in its memory. [`Batch::cholesky`] makes it.
///
/// If some matrices are not positive definite, a solve still writes the others' results, and then gives
/// [`Error::Batch`].
pub struct BatchCholesky<T, S = Owned> {
    factors: Batch<T, S>,
    failures: Vec<(usize, Error)>,
}

impl<T: Scalar, S: StorageMut> Batch<T, S> {
    /// Factors each matrix in place, reading its lower triangle; MAGMA has no batched code for the upper one.
    ///
    /// A matrix that is not positive definite does not fail this call, and is listed in [`BatchCholesky::failures`].
    /// It needs the routine `potrf_batched`, or `potrf_gpu` for more than 2,048 rows.
    pub fn cholesky(mut self) -> Result<BatchCholesky<T, S>> {
        self.first.order("Cholesky's factorisation")?;
        let found = if self.has_large_matrices() { self.potrf_in_turn()? } else { self.potrf_at_once()? };
        let failures = found.into_iter().map(|(place, index)| (place, Error::NotPositiveDefinite { index })).collect();
        Ok(BatchCholesky { factors: self, failures })
    }

    fn potrf_at_once(&mut self) -> Result<BTreeMap<usize, usize>> {
        let (potrf, n, mut found) = (T::POTRF_BATCHED.get()?, self.first.rows() as Int, BTreeMap::new());
        for chunk in self.chunks(0) {
            let ((a, ld), infos, count) =
                (self.pointers(&chunk)?, Infos::new(self.queue(), &chunk)?, chunk.len() as Int);
            self.queue().require_memory(0)?;
            // SAFETY: the matrices are square, and each has its `info`.
            let call = |queue| unsafe { potrf(MagmaLower, n, a.at(0), ld, infos.as_ptr(), count, queue) };
            outcome(T::POTRF_BATCHED.name, self.queue().run_with_fallback(call)?)?;
            found.extend(infos.failures()?);
        }
        // The kernels do not report a NaN on the diagonal.
        for (place, index) in self.find_on_diagonals(|element| !is_pivot(element))? {
            found.entry(place).and_modify(|reported| *reported = index.min(*reported)).or_insert(index);
        }
        Ok(found)
    }

    fn potrf_in_turn(&mut self) -> Result<BTreeMap<usize, usize>> {
        let mut found = BTreeMap::new();
        for place in 0..self.count {
            found.extend(factor(&mut self.matrix_mut(place)?, Triangle::Lower)?.map(|index| (place, index)));
        }
        Ok(found)
    }
}

impl<T: Scalar, S: Storage> BatchCholesky<T, S> {
    /// The index of each matrix that is not positive definite, with its [`Error::NotPositiveDefinite`].
    pub fn failures(&self) -> &[(usize, Error)] {
        &self.failures
    }

    /// In each matrix, L on and below the diagonal. What lies above it is unspecified.
    pub fn factors(&self) -> BatchRef<'_, T> {
        self.factors.as_ref()
    }

    /// The factorisation of one matrix, or its error.
    pub fn get(&self, place: usize) -> Result<Cholesky<T, Borrowed<'_>>> {
        require_success(&self.failures, place)?;
        Ok(Cholesky { factors: self.factors.matrix(place)?, triangle: Triangle::Lower })
    }

    /// For each matrix, the X for which A X = B. It needs `potrs_batched`.
    pub fn solve(&self, b: &Batch<T, impl Storage>) -> Result<Batch<T>> {
        let mut x = b.copy()?;
        self.solve_in_place(&mut x)?;
        Ok(x)
    }

    /// Overwrites each B with the X for which A X = B. It needs `potrs_batched`.
    pub fn solve_in_place(&self, b: &mut Batch<T, impl StorageMut>) -> Result<()> {
        let (scratch, potrs) = (b.prepare_solve(T::POTRS_BATCHED, &self.factors)?, T::POTRS_BATCHED.get()?);
        for chunk in b.chunks(scratch) {
            let ((a, lda), (x, ldx)) = (self.factors.pointers(&chunk)?, b.pointers(&chunk)?);
            let ((n, cols), count) = (b.first.raw_shape(), chunk.len() as Int);
            b.queue().require_memory(scratch * chunk.len())?;
            // SAFETY: the shapes fit, and the factors are only read.
            let status = b
                .queue()
                .run(|on| unsafe { potrs(MagmaLower, n, cols, a.at(0), lda, x.at(0), ldx, count, on.queues[0]) })?;
            outcome(T::POTRS_BATCHED.name, status)?;
        }
        require_none(&self.failures)
    }
}

debug_factors!(BatchCholesky);
