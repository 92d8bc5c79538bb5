//! Matrices in the host's memory: our own, and the way to read and write anyone else's.

use std::fmt;
use std::ops::{Index, IndexMut};

use crate::buffer::host_vec;
use crate::error::ensure_shape;
use crate::ffi::block::Block;
use crate::{Error, Result, Scalar};

/// A matrix in the host's memory, in any order, that can be uploaded.
///
/// An array of arrays is a list of rows. A slice, a `Vec` or an array of numbers is one column. The features `ndarray`,
/// `nalgebra` and `faer` add those crates' matrices and views.
pub trait AsHost<T: Scalar>: Describe<T> {}

/// A matrix in the host's memory, in any order, that can be downloaded into.
pub trait AsHostMut<T: Scalar>: DescribeMut<T> {}

impl<T: Scalar, M: Describe<T> + ?Sized> AsHost<T> for M {}
impl<T: Scalar, M: DescribeMut<T> + ?Sized> AsHostMut<T> for M {}

/// Other crates cannot name this trait, so an answer can be trusted for as long as `self` is borrowed.
pub trait Describe<T> {
    fn describe(&self) -> Strided<T>;
}

pub trait DescribeMut<T> {
    fn describe_mut(&mut self) -> Strided<T>;
}

#[derive(Clone, Copy)]
pub struct Strided<T> {
    pub(crate) pointer: *mut T,
    pub(crate) shape: (usize, usize),
    /// From one row to the next, and from one column to the next.
    pub(crate) strides: (isize, isize),
}

impl<T: Scalar> Strided<T> {
    pub(crate) fn new(pointer: *const T, shape: (usize, usize), strides: (isize, isize)) -> Self {
        Self { pointer: pointer.cast_mut(), shape, strides }
    }

    pub(crate) fn at(self, row: usize, col: usize) -> *mut T {
        self.pointer.wrapping_offset(row as isize * self.strides.0 + col as isize * self.strides.1)
    }

    /// The same matrix, if its columns can be transferred as they lie.
    pub(crate) fn block(self) -> Option<Block<T>> {
        let ((rows, cols), (down, across)) = (self.shape, self.strides);
        let ld = if cols <= 1 { rows } else { usize::try_from(across).ok()? };
        ((down == 1 || rows <= 1) && ld >= rows).then_some(Block { pointer: self.pointer, rows, cols, ld })
    }
}

/// Implements both traits from one description, in which `$pointer` is the matrix's address.
macro_rules! describe {
    ([$($parameters:tt)*] $type:ty, |$matrix:ident| $shape:expr, $strides:expr) => {
        describe!(@read [$($parameters)*] $type, |$matrix| $shape, $strides);
        describe!(@write [$($parameters)*] $type, as_mut_ptr, |$matrix| $shape, $strides);
    };
    (@read [$($parameters:tt)*] $type:ty, |$matrix:ident| $shape:expr, $strides:expr) => {
        impl<T: $crate::Scalar, $($parameters)*> $crate::host::Describe<T> for $type {
            fn describe(&self) -> $crate::host::Strided<T> {
                let $matrix = self;
                $crate::host::Strided::new($matrix.as_ptr().cast(), $shape, $strides)
            }
        }
    };
    (@write [$($parameters:tt)*] $type:ty, $pointer:ident, |$matrix:ident| $shape:expr, $strides:expr) => {
        impl<T: $crate::Scalar, $($parameters)*> $crate::host::DescribeMut<T> for $type {
            fn describe_mut(&mut self) -> $crate::host::Strided<T> {
                let $matrix = self;
                // The address comes first: an array that shares its memory gets its own here, with other strides.
                $crate::host::Strided::new($matrix.$pointer().cast::<T>(), $shape, $strides)
            }
        }
    };
}
#[allow(unused_imports, reason = "only the features for other crates use it")]
pub(crate) use describe;

describe!([][T], |column| (column.len(), 1), (1, 0));
describe!([] Vec<T>, |column| (column.len(), 1), (1, 0));
describe!([const N: usize] [T; N], |column| (N, 1), (1, 0));
describe!([const N: usize] [[T; N]], |rows| (rows.len(), N), (N as isize, 1));
describe!([const M: usize, const N: usize] [[T; N]; M], |rows| (M, N), (N as isize, 1));

impl<T, M: Describe<T> + ?Sized> Describe<T> for &M {
    fn describe(&self) -> Strided<T> {
        M::describe(self)
    }
}

/// A matrix in the host's memory, stored column by column. `matrix[(row, col)]` is an element.
///
/// MAGMA's general eigensolver and its SVD work in such memory, and need it aligned more strictly than a `Vec` of
/// complex numbers is.
#[derive(Clone)]
pub struct HostMatrix<T: Scalar> {
    /// There may be a spare column at the end.
    elements: Vec<T::Raw>,
    rows: usize,
    cols: usize,
}

impl<T: Scalar> HostMatrix<T> {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Result<Self> {
        // Given a row as its vector, OpenBLAS's complex `gemv` reads one element more, which lies in a further column.
        let stored = cols.saturating_add(usize::from(T::IS_COMPLEX && cols > 1));
        Ok(Self { elements: host_vec(rows.saturating_mul(stored), T::ZERO.raw())?, rows, cols })
    }

    /// The matrix with `element(row, col)` in each place.
    pub fn from_fn(rows: usize, cols: usize, mut element: impl FnMut(usize, usize) -> T) -> Result<Self> {
        let mut matrix = Self::zeros(rows, cols)?;
        for (index, place) in matrix.as_mut_slice().iter_mut().enumerate() {
            *place = element(index % rows, index / rows);
        }
        Ok(matrix)
    }

    /// A copy of any matrix on the host.
    pub fn copy_of(matrix: &(impl AsHost<T> + ?Sized)) -> Result<Self> {
        let from = matrix.describe();
        // SAFETY: the place is within the shape, and `matrix` is borrowed.
        Self::from_fn(from.shape.0, from.shape.1, |row, col| unsafe { *from.at(row, col) })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    /// Its elements, column by column.
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: `Raw` has the bytes of `T`, and at least its alignment.
        unsafe { std::slice::from_raw_parts(self.elements.as_ptr().cast(), self.rows * self.cols) }
    }

    /// Its elements, column by column, for writing.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: as in `as_slice`.
        unsafe { std::slice::from_raw_parts_mut(self.elements.as_mut_ptr().cast(), self.rows * self.cols) }
    }

    /// Its elements' real and imaginary parts, in turn.
    pub(crate) fn as_mut_reals(&mut self) -> &mut [T::Real] {
        let length = self.rows * self.cols * (size_of::<T>() / size_of::<T::Real>());
        // SAFETY: a number is one or two real ones, with nothing between them.
        unsafe { std::slice::from_raw_parts_mut(self.as_mut_ptr().cast(), length) }
    }

    /// A NaN would reach `xerbla` inside an iteration.
    pub(crate) fn require_finite(&self) -> Result<()> {
        if self.as_slice().iter().all(|element| element.has_finite_magnitude()) {
            Ok(())
        } else {
            Err(Error::NotFinite)
        }
    }

    fn as_ptr(&self) -> *const T::Raw {
        self.elements.as_ptr()
    }

    pub(crate) fn as_mut_ptr(&mut self) -> *mut T::Raw {
        self.elements.as_mut_ptr()
    }

    #[track_caller]
    fn place(&self, (row, col): (usize, usize)) -> usize {
        assert!(row < self.rows && col < self.cols, "a {} × {} matrix has no ({row}, {col})", self.rows, self.cols);
        row + col * self.rows
    }
}

describe!([] HostMatrix<T>, |matrix| matrix.shape(), (1, matrix.rows as isize));

impl<T: Scalar> Index<(usize, usize)> for HostMatrix<T> {
    type Output = T;

    fn index(&self, place: (usize, usize)) -> &T {
        &self.as_slice()[self.place(place)]
    }
}

impl<T: Scalar> IndexMut<(usize, usize)> for HostMatrix<T> {
    fn index_mut(&mut self, place: (usize, usize)) -> &mut T {
        let place = self.place(place);
        &mut self.as_mut_slice()[place]
    }
}

impl<T: Scalar> PartialEq for HostMatrix<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.as_slice() == other.as_slice()
    }
}

/// A list of rows.
impl<T: Scalar> fmt::Debug for HostMatrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = |row| (0..self.cols).map(|col| self[(row, col)]).collect::<Vec<_>>();
        f.debug_list().entries((0..self.rows).map(row)).finish()
    }
}

pub(crate) fn require_same_shape(from: (usize, usize), to: (usize, usize)) -> Result<()> {
    ensure_shape!(from == to, "a {} × {} matrix cannot be copied into a {} × {} one", from.0, from.1, to.0, to.1);
    Ok(())
}
