//! To and from faer.

use faer::{Mat, MatMut, MatRef};

use crate::host::describe;
use crate::{HostMatrix, Matrix, Result, Scalar, Storage};

describe!(@read [] Mat<T>, |matrix| matrix.shape(), (matrix.row_stride(), matrix.col_stride()));
describe!(@read [] MatRef<'_, T>, |matrix| matrix.shape(), (matrix.row_stride(), matrix.col_stride()));
describe!(@read [] MatMut<'_, T>, |matrix| matrix.shape(), (matrix.row_stride(), matrix.col_stride()));
describe!(@write [] Mat<T>, as_ptr_mut, |matrix| matrix.shape(), (matrix.row_stride(), matrix.col_stride()));
describe!(@write [] MatMut<'_, T>, as_ptr_mut, |matrix| matrix.shape(), (matrix.row_stride(), matrix.col_stride()));

impl<T: Scalar, S: Storage> Matrix<T, S> {
    /// A copy on the host, as faer's matrix.
    pub fn to_faer(&self) -> Result<Mat<T>> {
        let mut matrix = Mat::new();
        let bytes = Some(self.rows() * self.cols() * size_of::<T>());
        matrix
            .try_reserve(self.rows(), self.cols())
            .map_err(|_| crate::Error::OutOfMemory { on_device: false, bytes })?;
        matrix.resize_with(self.rows(), self.cols(), |_, _| T::ZERO);
        self.download_into(&mut matrix)?;
        Ok(matrix)
    }
}

impl<T: Scalar> HostMatrix<T> {
    /// A view of it for faer.
    pub fn as_faer(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(self.as_slice(), self.shape().0, self.shape().1)
    }
}
