//! Moving batches to, from and within the device.

use super::Batch;
use crate::buffer::{Buffer, host_vec};
use crate::error::ensure_shape;
use crate::ffi::block::{Block, Direction};
use crate::transfer::{fill, to_vec};
use crate::{AsHost, Queue, Result, Scalar, Storage};

impl Queue {
    /// Uploads host matrices of one shape, which may be stored in any order. An empty list gives a batch of 0 × 0.
    ///
    /// ```
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let batch = gpu.upload_batch([[[1.0, 2.0]], [[3.0, 4.0]], [[5.0, 6.0]]])?;
    /// assert_eq!((batch.count(), batch.shape()), (3, (1, 2)));
    /// assert_eq!(batch.matrix(1)?.to_vec()?, [3.0, 4.0]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn upload_batch<T: Scalar>(&self, matrices: impl IntoIterator<Item = impl AsHost<T>>) -> Result<Batch<T>> {
        let matrices: Vec<_> = matrices.into_iter().collect();
        let described: Vec<_> = matrices.iter().map(|matrix| matrix.describe()).collect();
        let (rows, cols) = described.first().map_or((0, 0), |first| first.shape);
        for (place, (height, width)) in described.iter().map(|matrix| matrix.shape).enumerate() {
            ensure_shape!(
                (height, width) == (rows, cols),
                "matrix {place} is {height} × {width}, and the first is {rows} × {cols}; a batch has one shape"
            );
        }
        // SAFETY: the place is within the shape, and `matrices` lives on.
        self.batch_from_fn(matrices.len(), rows, cols, |place, row, col| unsafe { *described[place].at(row, col) })
    }

    /// A batch with these elements: matrix by matrix, and each column by column.
    pub fn batch_from_slice<T: Scalar>(
        &self,
        count: usize,
        rows: usize,
        cols: usize,
        elements: &[T],
    ) -> Result<Batch<T>> {
        let (length, wanted) = (elements.len(), rows.checked_mul(cols).and_then(|each| each.checked_mul(count)));
        ensure_shape!(wanted == Some(length), "{length} elements do not make {count} matrices of {rows} × {cols}");
        let batch = Batch::allocate(self, count, (rows, cols), Buffer::device)?;
        let from = Block::packed(elements.as_ptr(), rows, cols * count);
        // SAFETY: both have this shape, and the batch is new.
        unsafe { from.copy_to(batch.side_by_side(), Direction::ToDevice, self)? };
        Ok(batch)
    }

    /// The batch with `element(matrix, row, col)` in each place. The host computes those, in no fixed order.
    pub fn batch_from_fn<T: Scalar>(
        &self,
        count: usize,
        rows: usize,
        cols: usize,
        mut element: impl FnMut(usize, usize, usize) -> T,
    ) -> Result<Batch<T>> {
        let batch = Batch::allocate(self, count, (rows, cols), Buffer::device)?;
        // SAFETY: the batch is new.
        unsafe { fill(self, batch.side_by_side(), |row, col| element(col / cols, row, col % cols))? };
        Ok(batch)
    }
}

impl<T: Scalar, S: Storage> Batch<T, S> {
    /// Its elements: matrix by matrix, and each column by column.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let (rows, cols) = self.shape();
        let mut elements = host_vec(self.count * rows * cols, T::ZERO)?;
        // SAFETY: there is room for every element.
        unsafe { self.pack_into(elements.as_mut_ptr(), Direction::ToHost)? };
        Ok(elements)
    }

    /// A copy on the same GPU.
    pub fn copy(&self) -> Result<Batch<T>> {
        let copy = Batch::allocate(self.queue(), self.count, self.shape(), Buffer::device)?;
        // SAFETY: there is room for every element.
        unsafe { self.pack_into(copy.first.block.pointer, Direction::WithinDevice)? };
        Ok(copy)
    }

    /// Its matrices as one wide one. That holds only if each starts where another column of the one before would.
    fn side_by_side(&self) -> Block<T> {
        Block { cols: self.first.cols() * self.count, ..self.first.block }
    }

    /// # Safety
    ///
    /// `to` must have room for every element, where `direction` says.
    unsafe fn pack_into(&self, to: *mut T, direction: Direction) -> Result<()> {
        let (rows, cols) = self.shape();
        let to = Block::packed(to, rows, cols * self.count);
        // SAFETY: each call gets parts of one shape.
        let copy = |from: Block<T>, to| unsafe { from.copy_to(to, direction, self.queue()) };
        if self.is_empty() || self.stride == self.first.leading_dimension() * cols {
            return copy(self.side_by_side(), to);
        }
        (0..self.count)
            .try_for_each(|place| copy(self.matrix(place)?.block, to.part(0..rows, place * cols..(place + 1) * cols)))
    }

    /// For each square matrix, the index of the first element of its diagonal for which `is_sought` holds.
    pub(super) fn find_on_diagonals(&self, is_sought: impl Fn(T) -> bool) -> Result<Vec<(usize, usize)>> {
        let order = if self.is_empty() { 0 } else { self.first.rows() };
        let mut found = std::collections::BTreeMap::new();
        // One transfer takes a whole diagonal, or one element of each. The way that needs fewer is used.
        if self.count < order {
            for place in 0..self.count {
                let index = self.matrix(place)?.diagonal()?.into_iter().position(&is_sought);
                found.extend(index.map(|index| (place, index)));
            }
        } else {
            for index in (0..order).rev() {
                let corner = self.first.part(index..=index, index..=index)?;
                // SAFETY: each matrix has this element, and they lie `stride` apart.
                let elements = unsafe { to_vec(self.queue(), Block { cols: self.count, ld: self.stride, ..corner })? };
                found.extend((0..self.count).filter(|&place| is_sought(elements[place])).map(|place| (place, index)));
            }
        }
        Ok(found.into_iter().collect())
    }
}
