//! Random inputs, and faer's answers. Those are in double complex for every precision, so faer is compiled only once.

use fastrand::Rng;
use magma_linalg::{
    Batch, BatchMut, Complex32, Complex64, Error, HostMatrix, Matrix, MatrixMut, Op, Queue, Result, Scalar, Storage,
    Triangle,
};

pub type Mat = faer::Mat<Complex64>;

pub const OPS: [Op; 3] = [Op::None, Op::Transpose, Op::Adjoint];
pub const TRIANGLES: [Triangle; 2] = [Triangle::Lower, Triangle::Upper];
pub const ZERO: Complex64 = Complex64::ZERO;
pub const ONE: Complex64 = Complex64::ONE;
pub const NAN: Complex64 = Complex64::new(f64::NAN, f64::NAN);

pub trait Number: Scalar {
    const EPSILON: f64;

    fn narrow(value: Complex64) -> Self;
}

macro_rules! numbers {
    ($($type:ty, $real:ty, |$value:ident| $narrowed:expr;)*) => {$(
        impl Number for $type {
            const EPSILON: f64 = <$real>::EPSILON as f64;

            fn narrow($value: Complex64) -> Self {
                $narrowed
            }
        }
    )*};
}

numbers! {
    f32, f32, |value| value.re as f32;
    f64, f64, |value| value.re;
    Complex32, f32, |value| Complex32::new(value.re as f32, value.im as f32);
    Complex64, f64, |value| value;
}

pub fn widen<T: Scalar>(value: T) -> Complex64 {
    Complex64::new(value.parts().0.into(), value.parts().1.into())
}

/// A number that `T` holds exactly.
pub fn number<T: Number>(rng: &mut Rng) -> Complex64 {
    widen(T::narrow(Complex64::new(2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0)))
}

pub fn random<T: Number>(rng: &mut Rng, rows: usize, cols: usize) -> Mat {
    Mat::from_fn(rows, cols, |_, _| number::<T>(rng))
}

/// Well conditioned, and so is each triangle with either diagonal. Its Hermitian completions are positive definite.
pub fn dominant<T: Number>(rng: &mut Rng, rows: usize, cols: usize) -> Mat {
    let scale = rows.max(cols).next_power_of_two() as f64;
    Mat::from_fn(rows, cols, |row, col| match row == col {
        true => widen(T::narrow((2.0 + rng.f64()).into())),
        false => number::<T>(rng) / scale,
    })
}

/// Well conditioned, but it needs pivoting.
pub fn shuffled<T: Number>(rng: &mut Rng, rows: usize, cols: usize) -> Mat {
    let (a, mut order) = (dominant::<T>(rng, rows, cols), Vec::from_iter(0..rows));
    rng.shuffle(&mut order);
    Mat::from_fn(rows, cols, |row, col| a[(order[row], col)])
}

pub fn hermitian(a: &Mat) -> Mat {
    Mat::from_fn(a.nrows(), a.ncols(), |row, col| match row.cmp(&col) {
        std::cmp::Ordering::Less => a[(col, row)].conj(),
        std::cmp::Ordering::Equal => a[(row, col)].re.into(),
        std::cmp::Ordering::Greater => a[(row, col)],
    })
}

/// One triangle of `a`, with `other` in the rest.
pub fn triangle_of(a: &Mat, triangle: Triangle, other: Complex64) -> Mat {
    let is_kept = |row: usize, col| if triangle == Triangle::Lower { row >= col } else { row <= col };
    Mat::from_fn(a.nrows(), a.ncols(), |row, col| if is_kept(row, col) { a[(row, col)] } else { other })
}

pub fn apply(op: Op, a: &Mat) -> Mat {
    match op {
        Op::None => a.clone(),
        Op::Transpose => a.transpose().to_owned(),
        Op::Adjoint => a.adjoint().to_owned(),
    }
}

pub fn scaled(factor: Complex64, a: &Mat) -> Mat {
    Mat::from_fn(a.nrows(), a.ncols(), |row, col| factor * a[(row, col)])
}

pub fn solve(a: &Mat, b: &Mat) -> Mat {
    faer::linalg::solvers::Solve::solve(&a.partial_piv_lu(), b)
}

pub fn with_zero_column(a: &Mat, zeroed: usize) -> Mat {
    Mat::from_fn(a.nrows(), a.ncols(), |row, col| if col == zeroed { ZERO } else { a[(row, col)] })
}

/// Sizes in threes: each way of being 0 or 1, and then `count` drawn up to `most`, of which every other is odd.
pub fn sizes(rng: &mut Rng, count: usize, most: usize) -> Vec<[usize; 3]> {
    let edges = [[0, 0, 0], [0, 3, 2], [3, 0, 2], [3, 2, 0], [1, 1, 1], [1, 5, 3], [5, 1, 3], [5, 3, 1]];
    edges.into_iter().chain((0..count).map(|index| [(); 3].map(|()| rng.usize(2..=most) | (index % 2)))).collect()
}

pub fn pick<E: Copy>(rng: &mut Rng, choices: &[E]) -> E {
    choices[rng.usize(..choices.len())]
}

pub fn upload<T: Number>(gpu: &Queue, a: &Mat) -> Result<Matrix<T>> {
    gpu.matrix_from_fn(a.nrows(), a.ncols(), |row, col| T::narrow(a[(row, col)]))
}

pub fn from_host<T: Scalar>(a: &HostMatrix<T>) -> Mat {
    Mat::from_fn(a.shape().0, a.shape().1, |row, col| widen(a[(row, col)]))
}

pub fn download<T: Scalar>(a: &Matrix<T, impl Storage>) -> Result<Mat> {
    Ok(from_host(&a.download()?))
}

pub fn column<T: Scalar>(values: &[T]) -> Mat {
    Mat::from_fn(values.len(), 1, |row, _| widen(values[row]))
}

/// Asserts that no element is further off than rounding in `T` explains. A NaN fails.
#[track_caller]
pub fn assert_close<T: Number>(found: &Mat, expected: &Mat) {
    assert_eq!(found.shape(), expected.shape());
    let places = || (0..found.ncols()).flat_map(|col| (0..found.nrows()).map(move |row| (row, col)));
    let largest = places().map(|place| expected[place].norm()).fold(1.0, f64::max);
    let allowed = T::EPSILON * largest * (100 + 4 * found.nrows().max(found.ncols())) as f64;
    for place in places() {
        let (found, wanted, shape) = (found[place], expected[place], expected.shape());
        assert!((found - wanted).norm() <= allowed, "{found} is not {wanted}, at {place:?} of {shape:?}");
    }
}

/// The error of a call that must fail. A routine that this MAGMA lacks still makes the test ignored.
#[track_caller]
pub fn failure<R>(result: Result<R>) -> Result<Error> {
    match result.err().expect("the call should have failed") {
        error @ (Error::MissingRoutine(_) | Error::MissingPatch(_)) => Err(error),
        error => Ok(error),
    }
}

/// Matrices that lie inside larger ones, so that their views have a leading dimension, a stride and an offset.
///
/// Around them is NaN, which spoils any result that reads it. When dropped, it asserts that the NaN is still there.
pub struct Framed<T: Number> {
    whole: Batch<T>,
    start: [usize; 3],
    size: [usize; 3],
}

impl<T: Number> Framed<T> {
    pub fn new(gpu: &Queue, rng: &mut Rng, a: &Mat) -> Result<Self> {
        Self::many(gpu, rng, std::slice::from_ref(a), a.shape())
    }

    pub fn many(gpu: &Queue, rng: &mut Rng, matrices: &[Mat], (rows, cols): (usize, usize)) -> Result<Self> {
        let margin = if rng.u8(..4) == 0 { 0 } else { 3 };
        let (size, start) = ([matrices.len(), rows, cols], [1, margin, margin].map(|most| rng.usize(..=most)));
        let [count, rows, cols] = [0, 1, 2].map(|axis| start[axis] + size[axis] + rng.usize(..=margin));
        let whole = gpu.batch_from_fn(count, rows, cols, |place, row, col| {
            T::narrow(
                inside(start, size, [place, row, col]).map_or(NAN, |[place, row, col]| matrices[place][(row, col)]),
            )
        })?;
        Ok(Self { whole, start, size })
    }

    pub fn batch(&mut self) -> BatchMut<'_, T> {
        let [matrices, rows, cols] = [0, 1, 2].map(|axis| self.start[axis]..self.start[axis] + self.size[axis]);
        self.whole.view_mut(matrices, rows, cols).unwrap()
    }

    /// Runs `work` on the first matrix.
    pub fn with<R>(&mut self, work: impl FnOnce(MatrixMut<T>) -> Result<R>) -> Result<R> {
        work(self.batch().matrix_mut(0)?)
    }

    pub fn download(&mut self, place: usize) -> Result<Mat> {
        download(&self.batch().matrix(place)?)
    }
}

fn inside(start: [usize; 3], size: [usize; 3], place: [usize; 3]) -> Option<[usize; 3]> {
    let along = |axis: usize| place[axis].checked_sub(start[axis]).filter(|&index| index < size[axis]);
    Some([along(0)?, along(1)?, along(2)?])
}

impl<T: Number> Drop for Framed<T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let (rows, cols) = self.whole.shape();
        for (index, element) in self.whole.to_vec().unwrap().into_iter().enumerate() {
            let place = [index / (rows * cols), index % rows, index / rows % cols];
            assert!(inside(self.start, self.size, place).is_some() || widen(element).is_nan(), "{place:?} was written");
        }
    }
}
