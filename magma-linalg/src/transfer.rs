//! Moving matrices to, from and within the device.

use std::ops::Range;

use crate::buffer::host_vec;
use crate::error::ensure_shape;
use crate::ffi::block::{Block, Direction, steps};
use crate::host::require_same_shape;
use crate::{AsHost, AsHostMut, HostMatrix, Matrix, Queue, Result, Scalar, Storage, StorageMut};

/// A matrix in any other order than column by column goes through a tile of this size.
const TILE_BYTES: usize = 1 << 20;

/// Calls `visit` with each tile's rows and columns, and room for its elements.
fn for_each_tile<T: Scalar>(
    block: Block<T>,
    mut visit: impl FnMut(Range<usize>, Range<usize>, &mut [T]) -> Result<()>,
) -> Result<()> {
    if block.is_empty() {
        return Ok(());
    }
    let height = block.rows.min(TILE_BYTES / size_of::<T>());
    let width = block.cols.min(TILE_BYTES / size_of::<T>() / height);
    let mut tile = host_vec(height * width, T::ZERO)?;
    for cols in steps(block.cols, width) {
        steps(block.rows, height).try_for_each(|rows| visit(rows, cols.clone(), &mut tile))?;
    }
    Ok(())
}

/// # Safety
///
/// `to` must be on the queue's device, and nothing else may be using it.
pub(crate) unsafe fn fill<T: Scalar>(
    queue: &Queue,
    to: Block<T>,
    mut element: impl FnMut(usize, usize) -> T,
) -> Result<()> {
    for_each_tile(to, |rows, cols, tile| {
        // Row by row, since that is how most matrices lie that come this way.
        for (down, row) in rows.clone().enumerate() {
            cols.clone().enumerate().for_each(|(across, col)| tile[down + across * rows.len()] = element(row, col));
        }
        let from = Block::packed(tile.as_ptr(), rows.len(), cols.len());
        // SAFETY: the tile has room for this part.
        unsafe { from.copy_to(to.part(rows, cols), Direction::ToDevice, queue) }
    })
}

/// # Safety
///
/// `from` must be on the queue's device, and nothing may be writing to it.
pub(crate) unsafe fn to_vec<T: Scalar>(queue: &Queue, from: Block<T>) -> Result<Vec<T>> {
    let mut elements = host_vec(from.rows * from.cols, T::ZERO)?;
    // SAFETY: there is room for every element.
    unsafe { from.copy_to(Block::packed(elements.as_mut_ptr(), from.rows, from.cols), Direction::ToHost, queue)? };
    Ok(elements)
}

impl Queue {
    /// A copy on the GPU of a matrix on the host, which may lie in any order.
    ///
    /// ```
    /// # let gpu = magma_linalg::Magma::new()?.queue(0)?;
    /// let a = gpu.upload(&[[1.0, 2.0], [3.0, 4.0]])?;
    /// assert_eq!(a.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), magma_linalg::Error>(())
    /// ```
    pub fn upload<T: Scalar>(&self, host: &(impl AsHost<T> + ?Sized)) -> Result<Matrix<T>> {
        let (rows, cols) = host.describe().shape;
        let mut matrix = self.unset(rows, cols)?;
        matrix.upload_from(host)?;
        Ok(matrix)
    }

    /// A matrix with these elements, column by column.
    pub fn matrix_from_slice<T: Scalar>(&self, rows: usize, cols: usize, elements: &[T]) -> Result<Matrix<T>> {
        let length = elements.len();
        ensure_shape!(rows.checked_mul(cols) == Some(length), "{length} elements do not make a {rows} × {cols} matrix");
        let matrix = self.unset(rows, cols)?;
        // SAFETY: both have this shape, and the matrix is new.
        unsafe { Block::packed(elements.as_ptr(), rows, cols).copy_to(matrix.block, Direction::ToDevice, self)? };
        Ok(matrix)
    }

    /// The matrix with `element(row, col)` in each place. The host computes those, in no fixed order.
    pub fn matrix_from_fn<T: Scalar>(
        &self,
        rows: usize,
        cols: usize,
        element: impl FnMut(usize, usize) -> T,
    ) -> Result<Matrix<T>> {
        let matrix = self.unset(rows, cols)?;
        // SAFETY: the matrix is new.
        unsafe { fill(self, matrix.block, element)? };
        Ok(matrix)
    }
}

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// Its elements, column by column.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: `self` is borrowed.
        unsafe { to_vec(self.queue(), self.block) }
    }

    /// The elements of its diagonal.
    pub fn diagonal(&self) -> Result<Vec<T>> {
        // SAFETY: they are a part of `self`.
        unsafe { to_vec(self.queue(), self.block.diagonal()) }
    }

    /// A copy on the host.
    pub fn download(&self) -> Result<HostMatrix<T>> {
        let mut host = HostMatrix::zeros(self.rows(), self.cols())?;
        self.download_into(&mut host)?;
        Ok(host)
    }

    /// Copies it into a matrix of the same shape on the host, which may lie in any order.
    pub fn download_into(&self, host: &mut (impl AsHostMut<T> + ?Sized)) -> Result<()> {
        let to = host.describe_mut();
        require_same_shape(self.shape(), to.shape)?;
        // SAFETY: the shapes agree, and both are borrowed.
        let get = |from: Block<T>, to| unsafe { from.copy_to(to, Direction::ToHost, self.queue()) };
        if let Some(to) = to.block() {
            return get(self.block, to);
        }
        for_each_tile(self.block, |rows, cols, tile| {
            get(self.block.part(rows.clone(), cols.clone()), Block::packed(tile.as_mut_ptr(), rows.len(), cols.len()))?;
            for (down, row) in rows.clone().enumerate() {
                for (across, col) in cols.clone().enumerate() {
                    // SAFETY: the place is within the shape.
                    unsafe { *to.at(row, col) = tile[down + across * rows.len()] };
                }
            }
            Ok(())
        })
    }

    /// A copy on the same GPU.
    pub fn copy(&self) -> Result<Matrix<T>> {
        let mut copy = self.queue().unset(self.rows(), self.cols())?;
        copy.copy_from(self)?;
        Ok(copy)
    }
}

impl<T: Scalar, S: StorageMut> Matrix<T, S> {
    /// Overwrites it with a matrix of the same shape on the same GPU.
    pub fn copy_from(&mut self, other: &Matrix<T, impl Storage>) -> Result<()> {
        require_same_shape(other.shape(), self.shape())?;
        self.queue().require_same_device(other.queue())?;
        // SAFETY: the shapes agree, and the borrows keep the two apart.
        unsafe { other.block.copy_to(self.block, Direction::WithinDevice, self.queue()) }
    }

    /// Overwrites it with a matrix of the same shape on the host, which may lie in any order.
    pub fn upload_from(&mut self, host: &(impl AsHost<T> + ?Sized)) -> Result<()> {
        let from = host.describe();
        require_same_shape(from.shape, self.shape())?;
        // SAFETY: the shapes agree, and both are borrowed.
        unsafe {
            match from.block() {
                Some(from) => from.copy_to(self.block, Direction::ToDevice, self.queue()),
                None => fill(self.queue(), self.block, |row, col| *from.at(row, col)),
            }
        }
    }

    /// Sets each element of its diagonal.
    pub fn set_diagonal(&mut self, value: T) -> Result<()> {
        // SAFETY: they are a part of `self`.
        unsafe { fill(self.queue(), self.block.diagonal(), |_, _| value) }
    }
}
