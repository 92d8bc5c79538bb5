//! LU, Cholesky and Bunch-Kaufman, checked by multiplying the factors together again.

use num_complex::Complex64;

use crate::case::Factorization::{self, BunchKaufman, Cholesky, Lu, LuWithoutPivots};
use crate::case::Triangle::{L, U};
use crate::inputs;
use crate::matrix::{Matrix, magnitude};
use crate::number::{Int, Scalar};
use crate::trial::{Trial, UNSET, call};
use crate::{Measurement, Result};

pub(crate) fn run<I: Int, T: Scalar>(
    mut trial: Trial<I, T>,
    kind: Factorization,
    size: [usize; 2],
) -> Result<Measurement> {
    let (matrices, stored) = input(&mut trial, kind, size);
    let operand = trial.upload('A', &stored)?;
    let (pivots, infos) = (trial.arrays(vec![vec![I::default(); size[1]]; stored.len()])?, trial.infos(UNSET)?);
    let ([m, n], a, lda, ipiv, info) =
        (size.map(I::of), operand.pointer, operand.leading, pivots.pointer, infos.pointer);
    // SAFETY: the types are those of magma_z.h and magma_zbatched.h, and the arrays have these sizes.
    let status = unsafe {
        match (kind, trial.batch()) {
            (Lu, None) => call!(trial, (m, n, a, lda, ipiv, info) -> I),
            (Lu, Some((count, queue))) => call!(trial, (m, n, a, lda, ipiv, info, count, queue) -> I),
            (LuWithoutPivots, None) => call!(trial, (m, n, a, lda, info) -> I),
            (LuWithoutPivots, Some((count, queue))) => call!(trial, (m, n, a, lda, info, count, queue) -> I),
            (Cholesky(triangle), None) => call!(trial, (triangle, n, a, lda, info) -> I),
            (Cholesky(triangle), Some((count, queue))) => call!(trial, (triangle, n, a, lda, info, count, queue) -> I),
            (BunchKaufman(triangle), _) => call!(trial, (triangle, n, a, lda, ipiv, info) -> I),
        }
    };
    // MAGMA need not have a batched Cholesky of the upper triangle, so long as it says so.
    if kind == Cholesky(U) && trial.batch().is_some() && status.into() < 0 {
        trial.check_input(&operand);
        return trial.finish_untimed();
    }
    trial.check_status(status, infos);
    let factors = trial.output(&operand);
    check(&mut trial, kind, &matrices, &factors, &pivots.read());
    let [m, n] = size;
    trial.finish(if matches!(kind, Lu | LuWithoutPivots) { n * n * (3 * m - n) / 6 } else { n.pow(3) / 6 })
}

/// The matrices, and what the routine is given of them. None is wider than it is tall.
pub(crate) fn input<I: Int, T: Scalar>(
    trial: &mut Trial<I, T>,
    kind: Factorization,
    size: [usize; 2],
) -> (Vec<Matrix>, Vec<Matrix>) {
    let shaped = |random: Matrix| {
        let matrix = match kind {
            Lu => random,
            LuWithoutPivots => inputs::shifted::<T>(&random),
            Cholesky(_) => inputs::shifted::<T>(&inputs::hermitian(&random)),
            BunchKaufman(_) => inputs::hermitian(&random),
        };
        let stored = match kind {
            Lu | LuWithoutPivots => matrix.clone(),
            Cholesky(triangle) | BunchKaufman(triangle) => inputs::only(triangle, &matrix),
        };
        (matrix, stored)
    };
    trial.random(size).into_iter().map(shaped).unzip()
}

pub(crate) fn check<I: Int, T: Scalar>(
    trial: &mut Trial<I, T>,
    kind: Factorization,
    matrices: &[Matrix],
    factors: &[Matrix],
    pivots: &[Vec<I>],
) {
    for (index, (matrix, factors)) in matrices.iter().zip(factors).enumerate() {
        let (name, mut permuted, order) = (trial.label("A", index), matrix.clone(), matrix.rows);
        let pivots = pivots[index].iter().map(|&pivot| pivot.into());
        let product = match kind {
            Lu => lu(factors, pivots, &mut permuted),
            LuWithoutPivots => lu(factors, [].into_iter(), &mut permuted),
            Cholesky(L) => cholesky(factors),
            Cholesky(U) => cholesky(&factors.adjoint()),
            BunchKaufman(L) => bunch_kaufman(factors, &pivots.collect::<Vec<_>>(), &mut permuted),
            // The upper form is the lower one with rows and columns counted from the end.
            BunchKaufman(U) => {
                let from_end = |pivot: i64| (order as i64 + 1) * pivot.signum() - pivot;
                permuted = permuted.reversed();
                bunch_kaufman(&factors.reversed(), &pivots.rev().map(from_end).collect::<Vec<_>>(), &mut permuted)
            }
        };
        match product {
            Ok(product) => trial.verdict.reproduces(&format!("the factors' product {name}"), &product, &permuted),
            Err(fault) => trial.verdict.reject(format!("{name}: {fault}")),
        }
    }
}

type Checked<V> = std::result::Result<V, String>;

/// The row, counted from 0, that a pivot swaps `row` with.
fn pivot_row(pivot: i64, row: usize, rows: usize) -> Checked<usize> {
    let is_in_range = pivot > row as i64 && pivot <= rows as i64;
    is_in_range
        .then(|| pivot as usize - 1)
        .ok_or_else(|| format!("pivot {} is {pivot}, which is out of range", row + 1))
}

fn lu(factors: &Matrix, pivots: impl Iterator<Item = i64>, input: &mut Matrix) -> Checked<Matrix> {
    for (row, pivot) in pivots.enumerate() {
        input.swap_rows(row, pivot_row(pivot, row, factors.rows)?);
    }
    let lower = factors.triangle(L).with_diagonal(Complex64::ONE);
    // Complex pivots are chosen by |re| + |im|, which lets L reach the root of 2.
    let limit = if lower.is_real() { 1.0001 } else { 1.4143 };
    if let Some(large) = lower.values.iter().find(|value| magnitude(**value) > limit) {
        return Err(format!("L holds {large}, so the largest pivot was not chosen"));
    }
    Ok(lower.times(&factors.top(factors.columns).triangle(U)))
}

fn cholesky(factors: &Matrix) -> Checked<Matrix> {
    let lower = factors.triangle(L);
    if let Some(row) = (0..lower.rows).find(|&row| lower[(row, row)].re <= 0.0) {
        return Err(format!("the factor's diagonal is not positive in row {row}"));
    }
    Ok(lower.times(&lower.adjoint()))
}

/// L D L', where D has a block of order 2 at each pair of negative pivots.
fn bunch_kaufman(factors: &Matrix, pivots: &[i64], input: &mut Matrix) -> Checked<Matrix> {
    let order = factors.rows;
    let [mut lower, mut blocks] = [(); 2].map(|()| Matrix::from_fn(order, order, |_, _| Complex64::ZERO));
    let mut first = 0;
    while first < order {
        let last = first + usize::from(pivots[first] < 0);
        if pivots.get(last) != Some(&pivots[first]) {
            return Err(format!("pivot {} is negative, and is not one of a pair", first + 1));
        }
        let other = pivot_row(pivots[first].saturating_abs(), last, order)?;
        // Each swap is stored before the later ones, so they apply to the earlier columns of L too.
        lower.swap_rows(last, other);
        input.swap_rows(last, other);
        (0..order).for_each(|row| input.values.swap(row + last * order, row + other * order));
        for (row, column) in (first..=last).flat_map(|column| (column..order).map(move |row| (row, column))) {
            (if row <= last { &mut blocks } else { &mut lower })[(row, column)] = factors[(row, column)];
        }
        first = last + 1;
    }
    let lower = lower.with_diagonal(Complex64::ONE);
    Ok(lower.times(&inputs::hermitian(&blocks)).times(&lower.adjoint()))
}
