//! C = alpha op(A) op(B) + beta C, where B and C may be vectors.

use num_complex::Complex64;

use crate::case::{Beta, Product, Transpose};
use crate::inputs;
use crate::matrix::{Matrix, magnitude};
use crate::number::{Int, Scalar};
use crate::trial::{Trial, call};
use crate::{Measurement, Result};

pub(crate) const ALPHA: Complex64 = Complex64::new(0.7, -0.9);

/// The inputs of one call as the routine takes them, with one entry in each list for each matrix of the batch.
struct Problem {
    product: Product,
    size: [usize; 3],
    beta: Complex64,
    operands: [Vec<Matrix>; 3],
    /// What C should become, and the scale of each element's rounding error.
    references: Vec<[Matrix; 2]>,
}

pub(crate) fn run<I: Int, T: Scalar>(
    mut trial: Trial<I, T>,
    product: Product,
    size: [usize; 3],
    beta: Beta,
) -> Result<Measurement> {
    let (queue, case) = (trial.queue, trial.case);
    let problem = Problem::new(&mut trial, product, size, beta);
    let mut measurement = problem.solve(trial)?;
    let Some(vendor) = case.second_routine().filter(|name| queue.library.defines(name)) else { return Ok(measurement) };
    let mut trial = Trial::<I, T>::new(queue, case);
    trial.routine.clone_from(&vendor);
    let opinion = problem.solve(trial)?;
    measurement.vendor_error = Some(opinion.error);
    let (blas, machine) = match queue.library.is_emulated() {
        true => ("the host's BLAS", "the emulator"),
        false => ("the vendor's BLAS", "the GPU or driver"),
    };
    measurement.fault = match (measurement.fault, opinion.fault) {
        (None, None) => None,
        (Some(fault), None) => Some(format!("{fault}; {blas} is right, so suspect MAGMA's kernel")),
        (Some(fault), Some(_)) => Some(format!("{fault}; {blas} is wrong too, so suspect {machine}")),
        (None, Some(fault)) => Some(format!("MAGMA's kernel is right, but {blas} ({vendor}) is not: {fault}")),
    };
    Ok(measurement)
}

impl Problem {
    fn new<I: Int, T: Scalar>(trial: &mut Trial<I, T>, product: Product, size: [usize; 3], kind: Beta) -> Self {
        let ([m, n, k], alpha) = (size, T::round(ALPHA));
        let beta = match kind {
            Beta::General => T::round(Complex64::new(-1.3, 0.4)),
            Beta::Zero | Beta::ZeroOnNan => Complex64::ZERO,
            Beta::One => Complex64::ONE,
        };
        let (mut operands, mut references) = ([[m, k], [k, n], [m, n]].map(|size| trial.random(size)), Vec::new());
        let [a, b, c] = &mut operands;
        for ((a, b), c) in a.iter_mut().zip(b).zip(c) {
            if let Product::Hemv(_) = product {
                *a = inputs::hermitian(a);
            }
            let (exact, sums) = (a.times(b), a.magnitudes().times(&b.magnitudes()));
            references.push([
                Matrix::from_fn(m, n, |i, j| alpha * exact[(i, j)] + beta * c[(i, j)]),
                Matrix::from_fn(m, n, |i, j| magnitude(alpha) * sums[(i, j)] + magnitude(beta * c[(i, j)])),
            ]);
            // Each transpose is its own inverse. A vector is stored as a row, so that its stride is not 1.
            (*a, *b) = match product {
                Product::Gemm(op_a, op_b) => (a.transposed(op_a), b.transposed(op_b)),
                Product::Gemv(op_a) => (a.transposed(op_a), b.transposed(Transpose::T)),
                Product::Hemv(triangle) => (inputs::only(triangle, a), b.transposed(Transpose::T)),
            };
            if kind == Beta::ZeroOnNan {
                *c = c.map(|_| Complex64::new(f64::NAN, f64::NAN));
            }
        }
        Self { product, size, beta, operands, references }
    }

    fn solve<I: Int, T: Scalar>(&self, mut trial: Trial<I, T>) -> Result<Measurement> {
        let [a, b, c] = &self.operands;
        let operands = [trial.upload('A', a)?, trial.upload('B', b)?, trial.upload('C', c)?];
        let [(a, lda), (b, ldb), (c, ldc)] = operands.each_ref().map(|operand| (operand.pointer, operand.leading));
        let ([m, n, k], one, queue) = (self.size.map(I::of), I::of(1), trial.queue.handle);
        let (alpha, beta) = (T::narrow(ALPHA), T::narrow(self.beta));
        // SAFETY: the types are those of magmablas_z.h and magma_zbatched.h, and the matrices have these sizes.
        unsafe {
            match (self.product, trial.batch()) {
                (Product::Gemm(op_a, op_b), Some((count, _))) => {
                    call!(trial, (op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, count, queue))
                }
                (Product::Gemm(op_a, op_b), None) => {
                    call!(trial, (op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, queue))
                }
                (Product::Gemv(op), _) => {
                    let (rows, columns) = if op == Transpose::N { (m, k) } else { (k, m) };
                    call!(trial, (op, rows, columns, alpha, a, lda, b, ldb, beta, c, one, queue))
                }
                (Product::Hemv(triangle), _) => {
                    call!(trial, (triangle, m, alpha, a, lda, b, ldb, beta, c, one, queue) -> I);
                }
            }
        }

        // A sum of k products, in any order, is off by at most (k + 2) half-epsilons, and the reference by as much
        // again. A complex product costs a factor of at most 2.
        trial.verdict.measurement.bound =
            (self.size[2] + 4) as f64 * T::EPSILON * if T::IS_COMPLEX { 2.0 } else { 1.0 };
        for (index, (c, [expected, scale])) in trial.output(&operands[2]).iter().zip(&self.references).enumerate() {
            trial.verdict.compare(&trial.label("C", index), c, expected, scale);
        }
        operands[..2].iter().for_each(|operand| trial.check_input(operand));
        trial.finish(self.size.iter().product())
    }
}
