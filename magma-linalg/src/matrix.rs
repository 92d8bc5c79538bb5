//! A matrix on the device, and views of its parts.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};

use crate::buffer::Buffer;
use crate::error::ensure_shape;
use crate::ffi::block::Block;
use crate::ffi::integer::{COUNT_LIMIT, INDEX_LIMIT, Int, bytes, within};
use crate::{Borrowed, BorrowedMut, Owned, Queue, Result, Scalar, Storage, StorageMut};

/// A matrix in a GPU's memory, stored column by column. A [`Queue`] makes one.
///
/// It owns its memory, or borrows it as a [`MatrixRef`] or a [`MatrixMut`]. A method that takes `self` works in that
/// memory: call it on [`copy`](Self::copy) to keep the matrix, or on a [`view_mut`](Self::view_mut) to work on a part.
#[derive(Clone, Copy)]
pub struct Matrix<T, S = Owned> {
    /// [`check_shape`] holds for it.
    pub(crate) block: Block<T>,
    pub(crate) storage: S,
}

/// A part of a matrix that can be read.
pub type MatrixRef<'a, T> = Matrix<T, Borrowed<'a>>;

/// A part of a matrix that can be written.
pub type MatrixMut<'a, T> = Matrix<T, BorrowedMut<'a>>;

// SAFETY: a device address is valid on any thread, and `S` says who may use the memory.
unsafe impl<T: Scalar, S: Send> Send for Matrix<T, S> {}
// SAFETY: through a shared reference the memory is only read.
unsafe impl<T: Scalar, S: Sync> Sync for Matrix<T, S> {}

/// After this, every size and index of the matrix fits MAGMA's integers.
pub(crate) fn check_shape(rows: usize, cols: usize, ld: usize) -> Result<()> {
    ensure_shape!(ld >= rows, "columns of {rows} rows overlap if they start {ld} apart; give at least {rows}");
    within(COUNT_LIMIT, "rows", ld)?;
    within(COUNT_LIMIT, "columns", cols)?;
    within(INDEX_LIMIT, "the elements of a matrix", ld.saturating_mul(cols)).map(drop)
}

/// The range, if it lies within `0..length`.
pub(crate) fn resolve(range: impl RangeBounds<usize>, length: usize, what: &str) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => length,
    };
    ensure_shape!(start <= end && end <= length, "there are no {what} {start}..{end}; give a range within 0..{length}");
    Ok(start..end)
}

impl Queue {
    /// A matrix of zeros.
    pub fn zeros<T: Scalar>(&self, rows: usize, cols: usize) -> Result<Matrix<T>> {
        Matrix::allocate(self, rows, cols, Buffer::zeroed)
    }

    /// A matrix with ones on its diagonal, and zeros elsewhere.
    pub fn identity<T: Scalar>(&self, rows: usize, cols: usize) -> Result<Matrix<T>> {
        let mut matrix = self.zeros(rows, cols)?;
        matrix.set_diagonal(T::ONE)?;
        Ok(matrix)
    }

    /// The caller must write every element before it gives the matrix out.
    pub(crate) fn unset<T: Scalar>(&self, rows: usize, cols: usize) -> Result<Matrix<T>> {
        Matrix::allocate(self, rows, cols, Buffer::device)
    }
}

impl<T: Scalar> Matrix<T> {
    fn allocate(queue: &Queue, rows: usize, cols: usize, make: fn(&Queue, usize) -> Result<Buffer>) -> Result<Self> {
        check_shape(rows, cols, rows)?;
        let buffer = make(queue, bytes::<T>(&[&[rows, cols]]))?;
        Ok(Self { block: Block::packed(buffer.at(0), rows, cols), storage: Owned(buffer) })
    }
}

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.block.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.block.cols
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows(), self.cols())
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.block.is_empty()
    }

    /// How many elements apart its columns start. It is at least 1.
    pub fn leading_dimension(&self) -> usize {
        self.block.ld
    }

    /// The device address of its first element, for magma-sys or a kernel of your own.
    pub fn as_ptr(&self) -> *const T {
        self.block.pointer
    }

    /// The queue that made it.
    pub fn queue(&self) -> &Queue {
        self.storage.queue()
    }

    /// A view of all of it.
    pub fn as_ref(&self) -> MatrixRef<'_, T> {
        Matrix { block: self.block, storage: Borrowed(self.queue()) }
    }

    /// A view of these rows and columns.
    pub fn view(&self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Result<MatrixRef<'_, T>> {
        Ok(Matrix { block: self.part(rows, cols)?, ..self.as_ref() })
    }

    pub(crate) fn part(&self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Result<Block<T>> {
        Ok(self.block.part(resolve(rows, self.rows(), "rows")?, resolve(cols, self.cols(), "columns")?))
    }

    /// Its order, for `what`, which needs it to be square.
    pub(crate) fn order(&self, what: &str) -> Result<usize> {
        let (rows, cols) = self.shape();
        ensure_shape!(rows == cols, "{what} needs a square matrix, and this one is {rows} × {cols}");
        Ok(rows)
    }

    /// Its address and leading dimension, as MAGMA takes them.
    pub(crate) fn raw(&self) -> (*mut T::Raw, Int) {
        (self.block.pointer.cast(), self.block.ld as Int)
    }

    pub(crate) fn raw_shape(&self) -> (Int, Int) {
        (self.rows() as Int, self.cols() as Int)
    }
}

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// The device address of its first element. Wait for your kernels before you use the matrix again.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.block.pointer
    }

    /// A view of all of it, for writing.
    pub fn as_mut(&mut self) -> MatrixMut<'_, T> {
        self.lend(self.block)
    }

    /// A view of these rows and columns, for writing.
    pub fn view_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<MatrixMut<'_, T>> {
        Ok(self.lend(self.part(rows, cols)?))
    }

    /// Views of the rows before this one, and of the rest.
    pub fn split_at_row_mut(&mut self, row: usize) -> Result<(MatrixMut<'_, T>, MatrixMut<'_, T>)> {
        Ok((self.lend(self.part(..row, ..)?), self.lend(self.part(row.., ..)?)))
    }

    /// Views of the columns before this one, and of the rest.
    pub fn split_at_col_mut(&mut self, col: usize) -> Result<(MatrixMut<'_, T>, MatrixMut<'_, T>)> {
        Ok((self.lend(self.part(.., ..col)?), self.lend(self.part(.., col..)?)))
    }

    /// The caller must hold `&mut self`, and give out no two views that overlap.
    pub(crate) fn lend(&self, block: Block<T>) -> MatrixMut<'_, T> {
        Matrix { block, storage: BorrowedMut::new(self.queue()) }
    }
}

impl<T: Scalar, S: Storage> fmt::Debug for Matrix<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a {} × {} matrix on GPU {}", self.rows(), self.cols(), self.queue().device())
    }
}
