//! QR factorization and least squares.

use num_complex::Complex64;

use crate::case::{Qr, Transpose, Triangle};
use crate::matrix::Matrix;
use crate::number::{Int, Scalar};
use crate::trial::{Trial, UNSET, call, workspace};
use crate::{Measurement, Result};

/// No matrix here is wider than it is tall.
pub(crate) fn factor<I: Int, T: Scalar>(mut trial: Trial<I, T>, layout: Qr, size: [usize; 2]) -> Result<Measurement> {
    let ([rows, columns], matrices) = (size, trial.random(size));
    let (operand, infos) = (trial.upload('A', &matrices)?, trial.infos(UNSET)?);
    let taus = trial.arrays(vec![vec![T::default(); columns]; matrices.len()])?;
    let ([m, n], a, lda, tau, info) = (size.map(I::of), operand.pointer, operand.leading, taus.pointer, infos.pointer);
    let mut inverted_blocks = None;
    // SAFETY: the types are those of magma_z.h and magma_zbatched.h, and the arrays have these sizes.
    let status = unsafe {
        match (layout, trial.batch()) {
            (Qr::Plain, None) => call!(trial, (m, n, a, lda, tau, info) -> I),
            (Qr::Plain, Some((count, queue))) => call!(trial, (m, n, a, lda, tau, info, count, queue) -> I),
            (Qr::InvertedBlocks, _) => {
                let name = trial.case.second_routine().unwrap_or_default();
                let block_size: unsafe extern "C" fn(I, I) -> I = trial.queue.library.function(&name)?;
                let block = block_size(m, n).into() as usize;
                let t = trial.queue.allocate::<T>((2 * columns + columns.next_multiple_of(32)) * block)?;
                let status = call!(trial, (m, n, a, lda, tau, t.pointer, info) -> I);
                inverted_blocks = Some((block, t.download().split_off(columns * block)));
                status
            }
        }
    };
    trial.check_status(status, infos);
    for (index, (factors, tau)) in trial.output(&operand).iter().zip(taus.read()).enumerate() {
        let (q, mut r) = (reflectors(factors, &tau), factors.top(columns).triangle(Triangle::U));
        if let Some((block, inverses)) = &inverted_blocks {
            restore_diagonal_blocks(&mut r, *block, inverses);
        }
        trial.verdict.reproduces(
            &format!("the factors' product {}", trial.label("A", index)),
            &q.times(&r),
            &matrices[index],
        );
        trial.verdict.orthonormal(&trial.label("Q", index), &q);
    }
    trial.finish(columns * columns * (3 * rows - columns) / 3)
}

/// The first columns of the product of the reflectors I - tau v v'.
fn reflectors<T: Scalar>(factors: &Matrix, tau: &[T]) -> Matrix {
    let vectors = factors.triangle(Triangle::L).with_diagonal(Complex64::ONE);
    let mut q = vectors.map(|_| Complex64::ZERO).with_diagonal(Complex64::ONE);
    for (v, tau) in vectors.values.chunks(q.rows).zip(tau).rev() {
        for column in q.values.chunks_mut(v.len()) {
            let step = tau.widen() * v.iter().zip(&*column).map(|(v, q)| v.conj() * q).sum::<Complex64>();
            column.iter_mut().zip(v).for_each(|(q, v)| *q -= step * v);
        }
    }
    q
}

/// `geqrf_gpu` keeps all of R's diagonal blocks but the last in its workspace, inverted.
fn restore_diagonal_blocks<T: Scalar>(r: &mut Matrix, block: usize, inverses: &[T]) {
    for start in (0..r.rows.saturating_sub(block)).step_by(block) {
        let inverse = |i: usize, j: usize| inverses[(start + j) * block + i].widen();
        for (i, j) in (0..block).flat_map(|j| (0..=j).rev().map(move |i| (i, j))) {
            let known: Complex64 = (i + 1..=j).map(|l| inverse(i, l) * r[(start + l, start + j)]).sum();
            r[(start + i, start + j)] = (f64::from(i == j) - known) / inverse(i, i);
        }
    }
}

pub(crate) fn least_squares<I: Int, T: Scalar>(mut trial: Trial<I, T>, size: [usize; 3]) -> Result<Measurement> {
    let [rows, columns, sides] = size;
    let (matrices, mut right) = (trial.random([rows, columns]), trial.random([rows, sides]));
    // The first system is consistent, and the others are not.
    let consistent = matrices[0].times(&trial.random([columns, 1])[0]).map(T::round);
    right[0].values[..rows].copy_from_slice(&consistent.values);
    let (operands, infos) = ([trial.upload('A', &matrices)?, trial.upload('B', &right)?], trial.infos(UNSET)?);
    let [(a, lda), (b, ldb)] = operands.each_ref().map(|operand| (operand.pointer, operand.leading));
    let ([m, n, nrhs], op, info) = (size.map(I::of), Transpose::N, infos.pointer);
    // SAFETY: the types are those of magma_z.h, and the arrays have these sizes.
    let status = workspace::<I, T>(|work, lwork| unsafe {
        Ok(call!(trial, (op, m, n, nrhs, a, lda, b, ldb, work, lwork, info) -> I))
    })?;
    trial.check_status(status, infos);
    trial.output(&operands[0]);

    let (a, b, x) = (&matrices[0], &right[0], trial.output(&operands[1])[0].top(columns));
    let (residual, scale) = (b.minus(&a.times(&x)), rows as f64 * a.norm());
    let first = |matrix: &Matrix| matrix.column_norms().next().unwrap_or_default();
    trial.verdict.ratio("the residual of the consistent system", first(&residual) / (scale * first(&x)));
    for (error, b) in a.adjoint().times(&residual).column_norms().zip(b.column_norms()) {
        trial.verdict.ratio("the residual's orthogonality to A", error / (scale * b));
    }
    trial.finish(columns * columns * (3 * rows - columns) / 3 + 2 * rows * columns * sides)
}
