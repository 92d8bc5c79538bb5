//! Linear systems and inverses, checked by their residuals.

use num_complex::Complex64;

use crate::case::Solver::{self, Gesv, Getrs, Posv, Potrs};
use crate::case::{Diagonal, Factorization, Side, Transpose, Trsm};
use crate::matrix::Matrix;
use crate::number::{Int, Scalar};
use crate::padded::UNUSED;
use crate::product::ALPHA;
use crate::trial::{Trial, UNSET, call};
use crate::{Measurement, Result, factor, inputs};

pub(crate) fn system<I: Int, T: Scalar>(
    mut trial: Trial<I, T>,
    solver: Solver,
    size: [usize; 2],
) -> Result<Measurement> {
    let [order, columns] = size;
    let factorization = match solver {
        Gesv => Some(Factorization::Lu),
        Posv(triangle) => Some(Factorization::Cholesky(triangle)),
        Getrs(_) | Potrs(_) => None,
    };
    // Factors are made here, so that a case needs no routine but its own.
    let mut pivots = trial.each(|_| vec![I::default(); order]);
    let (matrices, stored): (Vec<_>, Vec<_>) = match solver {
        Getrs(transpose) => {
            let made = trial.each(|random| inputs::lu_factored::<I, T>(order, random));
            pivots = made.iter().map(|(.., pivots)| pivots.clone()).collect();
            made.into_iter().map(|(matrix, factors, _)| (matrix.transposed(transpose), factors)).unzip()
        }
        Potrs(triangle) => {
            trial.each(|random| inputs::cholesky_factored::<T>(triangle, order, random)).into_iter().unzip()
        }
        Gesv => factor::input(&mut trial, Factorization::Lu, [order; 2]),
        Posv(triangle) => factor::input(&mut trial, Factorization::Cholesky(triangle), [order; 2]),
    };
    let sides = trial.random(size);
    let operands = [trial.upload('A', &stored)?, trial.upload('B', &sides)?];
    let [(a, lda), (b, ldb)] = operands.each_ref().map(|operand| (operand.pointer, operand.leading));
    let has_info = factorization.is_some() || trial.batch().is_none();
    let (pivots, infos) = (trial.arrays(pivots)?, trial.infos(if has_info { UNSET } else { 0 })?);
    let ([n, nrhs], ipiv, info) = (size.map(I::of), pivots.pointer, infos.pointer);
    // SAFETY: the types are those of magma_z.h and magma_zbatched.h, and the arrays have these sizes.
    let status = unsafe {
        match (solver, trial.batch()) {
            (Getrs(op), None) => call!(trial, (op, n, nrhs, a, lda, ipiv, b, ldb, info) -> I),
            (Getrs(op), Some((count, queue))) => call!(trial, (op, n, nrhs, a, lda, ipiv, b, ldb, count, queue) -> I),
            (Potrs(uplo) | Posv(uplo), None) => call!(trial, (uplo, n, nrhs, a, lda, b, ldb, info) -> I),
            (Potrs(uplo), Some((count, queue))) => call!(trial, (uplo, n, nrhs, a, lda, b, ldb, count, queue) -> I),
            (Posv(uplo), Some((count, queue))) => {
                call!(trial, (uplo, n, nrhs, a, lda, b, ldb, info, count, queue) -> I)
            }
            (Gesv, None) => call!(trial, (n, nrhs, a, lda, ipiv, b, ldb, info) -> I),
            (Gesv, Some((count, queue))) => call!(trial, (n, nrhs, a, lda, ipiv, b, ldb, info, count, queue) -> I),
        }
    };
    trial.check_status(status, infos);
    for (index, x) in trial.output(&operands[1]).iter().enumerate() {
        trial.verdict.solves(&trial.label("X", index), &matrices[index], x, &sides[index]);
    }
    let Some(kind) = factorization else {
        trial.check_input(&operands[0]);
        return trial.finish(order * order * columns);
    };
    let factors = trial.output(&operands[0]);
    factor::check(&mut trial, kind, &matrices, &factors, &pivots.read());
    trial.finish(order * order * columns + order.pow(3) / if solver == Gesv { 3 } else { 6 })
}

/// op(A) X = alpha B, or X op(A) = alpha B.
pub(crate) fn triangular<I: Int, T: Scalar>(
    mut trial: Trial<I, T>,
    kind: Trsm,
    size: [usize; 2],
) -> Result<Measurement> {
    let Trsm(side, triangle, op, diagonal) = kind;
    let order = size[usize::from(side == Side::R)];
    let (matrices, sides) = (trial.each(|random| inputs::triangles::<T>(order, random)), trial.random(size));
    let if_unit = |matrix: Matrix, value| if diagonal == Diagonal::U { matrix.with_diagonal(value) } else { matrix };
    let stored: Vec<_> = matrices.iter().map(|matrix| if_unit(inputs::only(triangle, matrix), UNUSED)).collect();
    let operands = [trial.upload('A', &stored)?, trial.upload('B', &sides)?];
    let [(a, lda), (b, ldb)] = operands.each_ref().map(|operand| (operand.pointer, operand.leading));
    let ([m, n], alpha, queue) = (size.map(I::of), T::narrow(ALPHA), trial.queue.handle);
    // SAFETY: the types are those of magmablas_z.h and magma_zbatched.h, and the matrices have these sizes.
    unsafe {
        match trial.batch() {
            None => call!(trial, (side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb, queue)),
            Some((count, _)) => call!(trial, (side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb, count, queue)),
        }
    }
    for (index, x) in trial.output(&operands[1]).iter().enumerate() {
        let a = if_unit(matrices[index].triangle(triangle), Complex64::ONE).transposed(op);
        let b = sides[index].map(|value| alpha.widen() * value);
        let [a, x, b] =
            [&a, x, &b].map(|each| each.transposed(if side == Side::L { Transpose::N } else { Transpose::T }));
        trial.verdict.solves(&trial.label("X", index), &a, &x, &b);
    }
    trial.check_input(&operands[0]);
    trial.finish(size[0] * size[1] * order / 2)
}

pub(crate) fn inverse<I: Int, T: Scalar>(mut trial: Trial<I, T>, order: usize) -> Result<Measurement> {
    let (matrices, factors, pivots): (Vec<_>, Vec<_>, Vec<_>) =
        trial.each(|random| inputs::lu_factored::<I, T>(order, random)).into_iter().collect();
    // This is the batched routine's output. The other works in place, and takes this as its workspace.
    let second = trial.random([order; 2]);
    let operands = [trial.upload('A', &factors)?, trial.upload('X', &second)?];
    let [(a, lda), (x, ldx)] = operands.each_ref().map(|operand| (operand.pointer, operand.leading));
    let is_batched = trial.batch().is_some();
    // The batched routine never sets info.
    let (pivots, infos) = (trial.arrays(pivots)?, trial.infos(if is_batched { 0 } else { UNSET })?);
    let (n, ipiv, info) = (I::of(order), pivots.pointer, infos.pointer);
    // SAFETY: the types are those of magma_z.h and magma_zbatched.h, and the arrays have these sizes.
    let status = unsafe {
        match trial.batch() {
            None => call!(trial, (n, a, lda, ipiv, x, I::of(order * order), info) -> I),
            Some((count, queue)) => call!(trial, (n, a, lda, ipiv, x, ldx, info, count, queue) -> I),
        }
    };
    trial.check_status(status, infos);
    for (index, (x, a)) in trial.output(&operands[usize::from(is_batched)]).iter().zip(&matrices).enumerate() {
        let error = x.times(a).minus(&Matrix::identity(order)).norm() / (order as f64 * a.norm() * x.norm());
        trial.verdict.ratio(&format!("the inverse of {}", trial.label("A", index)), error);
        // That ratio is lax, and these matrices are well conditioned, so each column is judged as a solution too.
        trial.verdict.solves(&format!("the inverse of {}", trial.label("A", index)), a, x, &Matrix::identity(order));
    }
    trial.finish(2 * order.pow(3) / 3)
}
