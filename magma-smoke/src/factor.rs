//! LU and Cholesky, checked by multiplying the factors together again.

use std::ffi::{c_uint, c_void};
use std::time::Duration;

use num_complex::Complex64;

use crate::case::{Factorization, Transpose};
use crate::check::{Reference, Verdict, label};
use crate::device::{Handle, Queue};
use crate::matrix::{Matrix, Padded, magnitude};
use crate::number::{Int, Scalar};
use crate::{Case, Measurement, Result};

type Data = *mut c_void;
type Getrf<I> = unsafe extern "C" fn(I, I, Data, I, *mut I, *mut I) -> I;
type GetrfBatched<I> = unsafe extern "C" fn(I, I, Data, I, *mut *mut I, *mut I, I, Handle) -> I;
type Potrf<I> = unsafe extern "C" fn(c_uint, I, Data, I, *mut I) -> I;
type PotrfBatched<I> = unsafe extern "C" fn(c_uint, I, Data, I, *mut I, I, Handle) -> I;

const MAGMA_UPPER: c_uint = 121;
const MAGMA_LOWER: c_uint = 122;

/// What one call left, with one entry in each list for each matrix of the batch.
struct Factored<I, T> {
    status: I,
    time: Duration,
    factors: Vec<Padded<T>>,
    pivots: Vec<Vec<I>>,
    infos: Vec<I>,
}

pub(crate) fn run<I: Int, T: Scalar>(
    queue: &Queue<I>,
    case: &Case,
    kind: Factorization,
    order: usize,
) -> Result<Measurement> {
    let mut random = fastrand::Rng::with_seed(1);
    let inputs: Vec<_> = (0..case.batch.unwrap_or(1)).map(|_| input::<T>(kind, order, &mut random)).collect();
    let padded: Vec<_> = inputs.iter().map(|matrix| Padded::<T>::new(matrix, 5)).collect();
    // The first call also loads the kernels, so the second is the one timed.
    factor(queue, case, kind, order, &padded)?;
    let result = factor(queue, case, kind, order, &padded)?;

    let mut verdict = Verdict::new::<T>(order);
    for (index, input) in inputs.into_iter().enumerate() {
        let name = label("A", index, case.batch);
        let factors = result.factors[index].matrix();
        let checked = match (result.status.into(), result.infos[index].into(), kind) {
            (0, 0, Factorization::Lu) => lu(&factors, &result.pivots[index], input),
            (0, 0, Factorization::CholeskyLower) => cholesky(&factors, input),
            (0, 0, Factorization::CholeskyUpper) => cholesky(&factors.transposed(Transpose::C), input),
            (status, info, _) => Err(format!("the routine returned {status}, with info {info}")),
        };
        match checked {
            Ok((product, reference)) => verdict.compare(&format!("the factors' product {name}"), &product, &reference),
            Err(fault) => verdict.reject(format!("{name}: {fault}")),
        }
        verdict.check_padding(&name, &result.factors[index]);
    }
    let multiply_adds = order.pow(3) / if kind == Factorization::Lu { 3 } else { 6 };
    Ok(verdict.measured::<T>(multiply_adds * padded.len(), result.time))
}

fn input<T: Scalar>(kind: Factorization, order: usize, random: &mut fastrand::Rng) -> Matrix {
    let matrix = Matrix::random::<T>(order, order, random);
    if kind == Factorization::Lu {
        return matrix;
    }
    // The eigenvalues of a random Hermitian matrix like this lie within about 1.7 times the root of
    // its order. A diagonal of the order itself would be surer, but would hide errors behind its size.
    let diagonal = T::round((4.0 * (order as f64).sqrt()).into());
    Matrix::from_fn(order, order, |i, j| match i.cmp(&j) {
        std::cmp::Ordering::Greater => matrix[(i, j)],
        std::cmp::Ordering::Equal => diagonal,
        std::cmp::Ordering::Less => matrix[(j, i)].conj(),
    })
}

fn factor<I: Int, T: Scalar>(
    queue: &Queue<I>,
    case: &Case,
    kind: Factorization,
    order: usize,
    matrices: &[Padded<T>],
) -> Result<Factored<I, T>> {
    let on_gpu = queue.upload_matrices(matrices)?;
    let (a, lda, n) = (on_gpu.argument(case.batch), I::of(matrices[0].leading), I::of(order));
    let triangle = if kind == Factorization::CholeskyUpper { MAGMA_UPPER } else { MAGMA_LOWER };
    let mut status = I::default();
    let mut pivots = vec![vec![I::default(); order]; matrices.len()];
    let mut infos = vec![I::default(); matrices.len()];
    let (library, routine) = (queue.library, case.routine());
    let time;
    // SAFETY: the types are those of magma_z.h and magma_zbatched.h, and the arrays have these sizes.
    unsafe {
        if let Some(count) = case.batch.map(I::of) {
            // Batched routines keep pivots and infos on the GPU; the others on the host.
            let (gpu_pivots, gpu_infos) =
                (queue.upload_batch(pivots.iter().map(Vec::as_slice))?, queue.upload(&infos)?);
            let (ipiv, info) = (gpu_pivots.addresses.pointer, gpu_infos.pointer);
            time = if kind == Factorization::Lu {
                let getrf: GetrfBatched<I> = library.function(&routine)?;
                queue.time(|| status = getrf(n, n, a, lda, ipiv, info, count, queue.handle))?
            } else {
                let potrf: PotrfBatched<I> = library.function(&routine)?;
                queue.time(|| status = potrf(triangle, n, a, lda, info, count, queue.handle))?
            };
            pivots = gpu_pivots.items.iter().map(|item| item.download()).collect();
            infos = gpu_infos.download();
        } else if kind == Factorization::Lu {
            let getrf: Getrf<I> = library.function(&routine)?;
            time = queue.time(|| status = getrf(n, n, a, lda, pivots[0].as_mut_ptr(), infos.as_mut_ptr()))?;
        } else {
            let potrf: Potrf<I> = library.function(&routine)?;
            time = queue.time(|| status = potrf(triangle, n, a, lda, infos.as_mut_ptr()))?;
        }
    }
    Ok(Factored { status, time, factors: on_gpu.download(matrices), pivots, infos })
}

type Checked = std::result::Result<(Matrix, Reference), String>;

fn lu<I: Int>(factors: &Matrix, pivots: &[I], mut input: Matrix) -> Checked {
    let order = factors.rows;
    for (row, &pivot) in pivots.iter().enumerate() {
        let pivot: i64 = pivot.into();
        if pivot <= row as i64 || pivot > order as i64 {
            return Err(format!("pivot {} is {pivot}, which is out of range", row + 1));
        }
        (0..order).for_each(|column| input.values.swap(row + column * order, pivot as usize - 1 + column * order));
    }
    let lower = Matrix::from_fn(order, order, |i, j| if i > j { factors[(i, j)] } else { f64::from(i == j).into() });
    let upper = Matrix::from_fn(order, order, |i, j| if i <= j { factors[(i, j)] } else { Complex64::ZERO });
    // Complex pivots are chosen by |re| + |im|, which lets L reach the root of 2.
    if let Some(large) = lower.values.iter().find(|value| magnitude(**value) > 1.5) {
        return Err(format!("L holds {large}, so the largest pivot was not chosen"));
    }
    Ok(multiplied(&lower, &upper, input))
}

fn cholesky(factors: &Matrix, input: Matrix) -> Checked {
    let order = factors.rows;
    let lower = Matrix::from_fn(order, order, |i, j| if i >= j { factors[(i, j)] } else { Complex64::ZERO });
    if let Some(row) = (0..order).find(|&row| lower[(row, row)].re <= 0.0) {
        return Err(format!("the factor's diagonal is not positive in row {row}"));
    }
    Ok(multiplied(&lower, &lower.transposed(Transpose::C), input))
}

fn multiplied(lower: &Matrix, upper: &Matrix, expected: Matrix) -> (Matrix, Reference) {
    // One scale serves all elements: MAGMA solves with inverted blocks, for which no bound holds element by element.
    let largest = lower.magnitudes().times(&upper.magnitudes()).values.iter().fold(0.0, |most, sum| sum.re.max(most));
    let scale = Matrix::from_fn(expected.rows, expected.columns, |_, _| largest.into());
    (lower.times(upper), Reference { expected, scale })
}
