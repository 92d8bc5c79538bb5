//! Random matrices with the structure that a routine needs.

use std::cmp::Ordering;

use fastrand::Rng;
use num_complex::Complex64;

use crate::case::Triangle;
use crate::matrix::Matrix;
use crate::number::{Int, Scalar};
use crate::padded::UNUSED;

/// The Hermitian matrix that has this one's lower triangle.
pub(crate) fn hermitian(matrix: &Matrix) -> Matrix {
    Matrix::from_fn(matrix.rows, matrix.rows, |i, j| match i.cmp(&j) {
        Ordering::Greater => matrix[(i, j)],
        Ordering::Equal => matrix[(i, i)].re.into(),
        Ordering::Less => matrix[(j, i)].conj(),
    })
}

/// Adds enough to the diagonal to make a random Hermitian matrix positive definite, and pivots needless for any.
pub(crate) fn shifted<T: Scalar>(matrix: &Matrix) -> Matrix {
    // The eigenvalues of a random matrix like this lie within about 1.7 times the root of its order. A diagonal of
    // the order itself would be surer, but would hide errors behind its size.
    let shift = 4.0 * (matrix.rows as f64).sqrt();
    Matrix::from_fn(matrix.rows, matrix.columns, |i, j| T::round(matrix[(i, j)] + if i == j { shift } else { 0.0 }))
}

/// One triangle, with values in the other that spoil the result if they are used.
pub(crate) fn only(triangle: Triangle, matrix: &Matrix) -> Matrix {
    let is_kept = |i, j| if triangle == Triangle::L { i >= j } else { i <= j };
    Matrix::from_fn(matrix.rows, matrix.columns, |i, j| if is_kept(i, j) { matrix[(i, j)] } else { UNUSED })
}

/// A matrix whose two triangles are each well conditioned, with its own diagonal or with ones. Under an ill-conditioned
/// one the solution would be huge, and a scaled residual would forgive much.
pub(crate) fn triangles<T: Scalar>(order: usize, random: &mut Rng) -> Matrix {
    let (matrix, root) = (Matrix::random::<T>(order, order, random), (order as f64).sqrt());
    Matrix::from_fn(order, order, |i, j| T::round(if i == j { 2.0 + matrix[(i, j)] } else { matrix[(i, j)] / root }))
}

/// A matrix, with its LU factors and pivots as `getrf` leaves them.
pub(crate) fn lu_factored<I: Int, T: Scalar>(order: usize, random: &mut Rng) -> (Matrix, Matrix, Vec<I>) {
    let factors = triangles::<T>(order, random);
    let pivots: Vec<_> = (0..order).map(|row| random.usize(row..order)).collect();
    let mut matrix = factors.triangle(Triangle::L).with_diagonal(Complex64::ONE).times(&factors.triangle(Triangle::U));
    pivots.iter().enumerate().rev().for_each(|(row, &pivot)| matrix.swap_rows(row, pivot));
    (matrix, factors, pivots.into_iter().map(|pivot| I::of(pivot + 1)).collect())
}

/// A matrix, with its Cholesky factor as `potrf` leaves it.
pub(crate) fn cholesky_factored<T: Scalar>(triangle: Triangle, order: usize, random: &mut Rng) -> (Matrix, Matrix) {
    let factors = hermitian(&triangles::<T>(order, random));
    (factors.triangle(Triangle::L).times(&factors.triangle(Triangle::U)), only(triangle, &factors))
}
