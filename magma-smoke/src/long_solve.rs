//! A batched solve whose one right-hand side does not fit in shared memory.
//!
//! The factors take up to 600 MB. They are Toeplitz, so the host needs only their diagonals.

use num_complex::Complex64;

use crate::case::Solver;
use crate::matrix::Matrix;
use crate::number::{Int, Scalar};
use crate::trial::{Trial, call};
use crate::{Measurement, Result};

pub(crate) fn run<I: Int, T: Scalar>(mut trial: Trial<I, T>, solver: Solver, order: usize) -> Result<Measurement> {
    // Element (i, j) is `diagonals[middle + i - j]`. At this scale both triangles are well conditioned.
    let (middle, scale) = (order - 1, 0.25 / (order as f64).sqrt());
    let mut diagonals = trial.random([2 * order - 1, 1])[0].map(|value| T::round(value * scale)).values;
    diagonals[middle] = 1.5.into();
    let stored: Vec<_> = diagonals.iter().map(|&value| T::narrow(value)).collect();
    let factors = trial.queue.allocate::<T>(order * order)?;
    (0..order).for_each(|column| factors.write(column * order, &stored[middle - column..][..order]));

    let (addresses, side) = (trial.queue.upload(&[factors.pointer])?, trial.random([order, 1]));
    // The first row is swapped with the last, and no other.
    let pivots = trial.arrays(vec![[order].into_iter().chain(2..=order).map(I::of).collect()])?;
    let (operand, infos) = (trial.upload('B', &side)?, trial.infos(0)?);
    let (a, b, ldb, ipiv) = (addresses.pointer, operand.pointer, operand.leading, pivots.pointer);
    let (n, one, queue) = (I::of(order), I::of(1), trial.queue.handle);
    let (mut lower, mut upper, mut side) = (diagonals[middle..].to_vec(), diagonals[..order].to_vec(), side[0].clone());
    // SAFETY: the types are those of magma_zbatched.h, and the arrays have these sizes.
    let status = unsafe {
        match solver {
            Solver::Getrs(op) => {
                lower[0] = Complex64::ONE;
                side.swap_rows(0, order - 1);
                call!(trial, (op, n, one, a, n, ipiv, b, ldb, one, queue) -> I)
            }
            Solver::Potrs(triangle) => {
                upper = lower.iter().rev().map(Complex64::conj).collect();
                call!(trial, (triangle, n, one, a, n, b, ldb, one, queue) -> I)
            }
            Solver::Gesv | Solver::Posv(_) => unreachable!("only solves from factors are listed"),
        }
    };
    trial.check_status(status, infos);

    let x = &trial.output(&operand)[0];
    let dot = |a: &[Complex64], b: &[Complex64]| a.iter().rev().zip(b).map(|(a, b)| a * b).sum::<Complex64>();
    let halfway = Matrix::from_fn(order, 1, |i, _| dot(&upper, &x.values[i..]));
    let product = Matrix::from_fn(order, 1, |i, _| dot(&lower[..=i], &halfway.values));
    // The product of the factors' norms is used in place of A's norm, which would take n^3 steps to find.
    let norm: f64 = [lower, upper].iter().map(|factor| factor.iter().map(|value| value.norm()).sum::<f64>()).product();
    trial.verdict.ratio("the residual of X", side.minus(&product).norm() / (norm * x.norm()));
    trial.finish(order * order)
}
