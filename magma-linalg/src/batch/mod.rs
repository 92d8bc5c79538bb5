//! Many matrices of one shape on the device, and views of their parts.

mod blas;
mod cholesky;
mod chunks;
mod lu;
mod qr;
mod transfer;

use std::fmt;
use std::ops::RangeBounds;

pub use cholesky::BatchCholesky;
pub use lu::BatchLu;
pub use qr::BatchQr;

use crate::buffer::Buffer;
use crate::error::ensure_shape;
use crate::ffi::block::Block;
use crate::ffi::integer::{COUNT_LIMIT, bytes, within};
use crate::matrix::{check_shape, resolve};
use crate::{Borrowed, BorrowedMut, Matrix, MatrixMut, MatrixRef, Owned, Queue, Result, Scalar, Storage, StorageMut};

/// Matrices of one shape in a GPU's memory, on which one call works at once. A [`Queue`] makes one.
///
/// Like a [`Matrix`], it owns its memory, or borrows it as a [`BatchRef`] or a [`BatchMut`].
#[derive(Clone, Copy)]
pub struct Batch<T, S = Owned> {
    /// It does not exist if `count` is 0.
    pub(crate) first: Matrix<T, S>,
    pub(crate) count: usize,
    /// From one matrix's first element to the next one's.
    pub(crate) stride: usize,
}

/// A part of a batch that can be read.
pub type BatchRef<'a, T> = Batch<T, Borrowed<'a>>;

/// A part of a batch that can be written.
pub type BatchMut<'a, T> = Batch<T, BorrowedMut<'a>>;

// SAFETY: it has the memory of `count` matrices in place of one, and nothing else.
unsafe impl<T: Scalar, S: Send> Send for Batch<T, S> {}
// SAFETY: as above.
unsafe impl<T: Scalar, S: Sync> Sync for Batch<T, S> {}

pub(crate) fn check_batch_shape(count: usize, rows: usize, cols: usize) -> Result<()> {
    within(COUNT_LIMIT, "the matrices of a batch", count)?;
    check_shape(rows, cols, rows)
}

impl Queue {
    /// A batch of `count` matrices of zeros.
    pub fn batch_of_zeros<T: Scalar>(&self, count: usize, rows: usize, cols: usize) -> Result<Batch<T>> {
        Batch::allocate(self, count, (rows, cols), Buffer::zeroed)
    }
}

impl<T: Scalar> Batch<T> {
    fn allocate(
        queue: &Queue,
        count: usize,
        (rows, cols): (usize, usize),
        make: fn(&Queue, usize) -> Result<Buffer>,
    ) -> Result<Self> {
        check_batch_shape(count, rows, cols)?;
        let buffer = make(queue, bytes::<T>(&[&[count, rows, cols]]))?;
        let first = Matrix { block: Block::packed(buffer.at(0), rows, cols), storage: Owned(buffer) };
        Ok(Self { first, count, stride: rows * cols })
    }
}

impl<T: Scalar, S: Storage> Batch<T, S> {
    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The numbers of rows and columns of each matrix.
    pub fn shape(&self) -> (usize, usize) {
        self.first.shape()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.count == 0 || self.first.is_empty()
    }

    /// The queue that made it.
    pub fn queue(&self) -> &Queue {
        self.first.queue()
    }

    /// A view of the matrix with this index, counted from 0.
    pub fn matrix(&self, place: usize) -> Result<MatrixRef<'_, T>> {
        Ok(self.view(place..=place, .., ..)?.first)
    }

    /// A view of all of it.
    pub fn as_ref(&self) -> BatchRef<'_, T> {
        Batch { first: self.first.as_ref(), count: self.count, stride: self.stride }
    }

    /// A view of these rows and columns of these matrices.
    pub fn view(
        &self,
        matrices: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<BatchRef<'_, T>> {
        let (matrices, mut first) = (resolve(matrices, self.count, "matrices")?, self.first.view(rows, cols)?);
        first.block.pointer = first.block.pointer.wrapping_add(matrices.start * self.stride);
        Ok(Batch { first, count: matrices.len(), stride: self.stride })
    }

    /// Checks that another batch can be used with this one, matrix by matrix.
    fn require_partner(&self, other: &Batch<T, impl Storage>) -> Result<()> {
        let (ours, theirs) = (self.count, other.count);
        ensure_shape!(ours == theirs, "one batch has {ours} matrices and the other {theirs}; they must have as many");
        self.queue().require_same_device(other.queue())
    }
}

impl<T: Scalar, S: StorageMut> Batch<T, S> {
    /// A view of the matrix with this index, for writing.
    pub fn matrix_mut(&mut self, place: usize) -> Result<MatrixMut<'_, T>> {
        Ok(self.view_mut(place..=place, .., ..)?.first)
    }

    /// A view of all of it, for writing.
    pub fn as_mut(&mut self) -> BatchMut<'_, T> {
        Batch { first: self.first.as_mut(), count: self.count, stride: self.stride }
    }

    /// A view of these rows and columns of these matrices, for writing.
    pub fn view_mut(
        &mut self,
        matrices: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<BatchMut<'_, T>> {
        let Batch { first, count, stride } = self.view(matrices, rows, cols)?;
        Ok(Batch { first: self.first.lend(first.block), count, stride })
    }
}

impl<T: Scalar, S: Storage> fmt::Debug for Batch<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ((rows, cols), device) = (self.shape(), self.queue().device());
        write!(f, "{} matrices of {rows} × {cols} on GPU {device}", self.count)
    }
}
