//! To and from ndarray.

use ndarray::{Array2, Array3, ArrayBase, ArrayRef, ArrayView2, Data, DataMut, Ix1, Ix2, ShapeBuilder, ShapeError};

use crate::host::describe;
use crate::{Batch, Error, HostMatrix, Matrix, Result, Scalar, Storage};

describe!(@read [S: Data<Elem = T>] ArrayBase<S, Ix2>, |array| array.dim(), (array.strides()[0], array.strides()[1]));
describe!(@read [S: Data<Elem = T>] ArrayBase<S, Ix1>, |array| (array.len(), 1), (array.strides()[0], 0));
describe!(
    @write [S: DataMut<Elem = T>] ArrayBase<S, Ix2>, as_mut_ptr,
    |array| array.dim(), (array.strides()[0], array.strides()[1])
);
describe!(
    @write [S: DataMut<Elem = T>] ArrayBase<S, Ix1>, as_mut_ptr,
    |array| (array.len(), 1), (array.strides()[0], 0)
);
describe!([] ArrayRef<T, Ix2>, |array| array.dim(), (array.strides()[0], array.strides()[1]));
describe!([] ArrayRef<T, Ix1>, |array| (array.len(), 1), (array.strides()[0], 0));

/// ndarray limits the product of the sizes that are not 0, even for an empty array.
fn refused(error: ShapeError) -> Error {
    Error::Shape(format!("ndarray has no array of this shape ({error}); use `to_vec`"))
}

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// A copy on the host, as an array in column-major order. For another order, use `download_into`.
    pub fn to_ndarray(&self) -> Result<Array2<T>> {
        Array2::from_shape_vec(self.shape().f(), self.to_vec()?).map_err(refused)
    }
}

impl<T: Scalar, S: Storage> Batch<T, S> {
    /// A copy on the host, indexed by matrix, row and column. `upload_batch(array.outer_iter())` goes the other way.
    pub fn to_ndarray(&self) -> Result<Array3<T>> {
        let (rows, cols) = self.shape();
        Ok(Array3::from_shape_vec((self.count(), cols, rows), self.to_vec()?)
            .map_err(refused)?
            .permuted_axes([0, 2, 1]))
    }
}

impl<T: Scalar> HostMatrix<T> {
    /// A view of it for ndarray.
    pub fn as_ndarray(&self) -> Result<ArrayView2<'_, T>> {
        ArrayView2::from_shape(self.shape().f(), self.as_slice()).map_err(refused)
    }
}
