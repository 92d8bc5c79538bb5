//! To and from nalgebra.

use nalgebra::{DMatrix, DMatrixView, Dim, RawStorage, RawStorageMut};

use crate::host::describe;
use crate::{HostMatrix, Matrix, Result, Scalar, Storage};

fn signed((down, across): (usize, usize)) -> (isize, isize) {
    (down as isize, across as isize)
}

describe!(
    @read [R: Dim, C: Dim, S: RawStorage<T, R, C>] nalgebra::Matrix<T, R, C, S>,
    |matrix| matrix.shape(), signed(matrix.strides())
);
describe!(
    @write [R: Dim, C: Dim, S: RawStorageMut<T, R, C>] nalgebra::Matrix<T, R, C, S>, as_mut_ptr,
    |matrix| matrix.shape(), signed(matrix.strides())
);

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// A copy on the host, as nalgebra's matrix.
    pub fn to_nalgebra(&self) -> Result<DMatrix<T>> {
        Ok(DMatrix::from_vec(self.rows(), self.cols(), self.to_vec()?))
    }
}

impl<T: Scalar> HostMatrix<T> {
    /// A view of it for nalgebra.
    pub fn as_nalgebra(&self) -> DMatrixView<'_, T> {
        DMatrixView::from_slice(self.as_slice(), self.shape().0, self.shape().1)
    }
}
