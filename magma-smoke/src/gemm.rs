//! C = alpha op(A) op(B) + beta C.

use std::ffi::{c_uint, c_void};

use num_complex::Complex64;

use crate::case::{Beta, Gemm};
use crate::check::{Reference, Verdict, label};
use crate::device::{Handle, Queue};
use crate::matrix::{Matrix, Padded, magnitude};
use crate::number::{Int, Scalar};
use crate::{Case, Measurement, Result};

type Data = *mut c_void;
type Single<I, T> = unsafe extern "C" fn(c_uint, c_uint, I, I, I, T, Data, I, Data, I, T, Data, I, Handle);
type Batched<I, T> = unsafe extern "C" fn(c_uint, c_uint, I, I, I, T, Data, I, Data, I, T, Data, I, I, Handle);

/// The inputs of one call, with one entry in each list for each matrix of the batch.
struct Problem<T> {
    shape: Gemm,
    batch: Option<usize>,
    alpha: T,
    beta: T,
    a: Vec<Padded<T>>,
    b: Vec<Padded<T>>,
    c: Vec<Padded<T>>,
    references: Vec<Reference>,
}

pub(crate) fn run<I: Int, T: Scalar>(queue: &Queue<I>, case: &Case, shape: Gemm) -> Result<Measurement> {
    let problem = Problem::<T>::new(shape, case.batch);
    // The first call also loads the kernel, so the second is the one timed.
    let cold = problem.solve(queue, &case.routine())?;
    let mut measurement = if cold.fault.is_some() { cold } else { problem.solve(queue, &case.routine())? };
    let Some(vendor) = case.vendor_routine() else { return Ok(measurement) };
    // SAFETY: the function is not called here.
    if unsafe { queue.library.function::<Single<I, T>>(&vendor) }.is_err() {
        return Ok(measurement);
    }
    let opinion = problem.solve(queue, &vendor)?;
    measurement.vendor_error = Some(opinion.error);
    measurement.fault = match (measurement.fault, opinion.fault) {
        (None, None) => None,
        (Some(fault), None) => Some(format!("{fault}; the vendor's BLAS is right, so suspect MAGMA's kernel")),
        (Some(fault), Some(_)) => {
            Some(format!("{fault}; the vendor's BLAS is wrong too, so suspect the GPU or driver"))
        }
        (None, Some(fault)) => {
            Some(format!("MAGMA's kernel is right, but the vendor's BLAS ({vendor}) is not: {fault}"))
        }
    };
    Ok(measurement)
}

impl<T: Scalar> Problem<T> {
    fn new(shape: Gemm, batch: Option<usize>) -> Self {
        let Gemm { transposes: [op_a, op_b], size: [m, n, k], beta } = shape;
        let alpha = T::round(Complex64::new(0.7, -0.9));
        let beta = match beta {
            Beta::General => T::round(Complex64::new(-1.3, 0.4)),
            Beta::Zero => Complex64::ZERO,
            Beta::One => Complex64::ONE,
        };
        let (a, b, c, references) = Default::default();
        let mut problem = Self { shape, batch, alpha: T::narrow(alpha), beta: T::narrow(beta), a, b, c, references };
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..batch.unwrap_or(1) {
            let [a, b, c] =
                [(m, k), (k, n), (m, n)].map(|(rows, columns)| Matrix::random::<T>(rows, columns, &mut random));
            let (product, sums) = (a.times(&b), a.magnitudes().times(&b.magnitudes()));
            problem.references.push(Reference {
                expected: Matrix::from_fn(m, n, |i, j| alpha * product[(i, j)] + beta * c[(i, j)]),
                scale: Matrix::from_fn(m, n, |i, j| magnitude(alpha) * sums[(i, j)] + magnitude(beta * c[(i, j)])),
            });
            // Each transpose is its own inverse. The paddings differ, to show a mixed-up leading dimension.
            problem.a.push(Padded::new(&a.transposed(op_a), 3));
            problem.b.push(Padded::new(&b.transposed(op_b), 7));
            problem.c.push(Padded::new(&c, 2));
        }
        problem
    }

    fn solve<I: Int>(&self, queue: &Queue<I>, routine: &str) -> Result<Measurement> {
        let on_gpu =
            [queue.upload_matrices(&self.a)?, queue.upload_matrices(&self.b)?, queue.upload_matrices(&self.c)?];
        let [a, b, c] = on_gpu.each_ref().map(|matrices| matrices.argument(self.batch));
        let [lda, ldb, ldc] = [&self.a, &self.b, &self.c].map(|matrices| I::of(matrices[0].leading));
        let [op_a, op_b] = self.shape.transposes.map(|transpose| transpose as c_uint);
        let [m, n, k] = self.shape.size.map(I::of);
        let Self { alpha, beta, .. } = *self;
        // SAFETY: the types are those of magmablas_z.h and magma_zbatched.h, and the matrices have these sizes.
        let time = unsafe {
            if let Some(count) = self.batch.map(I::of) {
                let gemm: Batched<I, T> = queue.library.function(routine)?;
                queue.time(|| gemm(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, count, queue.handle))?
            } else {
                let gemm: Single<I, T> = queue.library.function(routine)?;
                queue.time(|| gemm(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, queue.handle))?
            }
        };

        let mut verdict = Verdict::new::<T>(self.shape.size[2]);
        for (index, (c, reference)) in on_gpu[2].download(&self.c).iter().zip(&self.references).enumerate() {
            let name = label("C", index, self.batch);
            verdict.compare(&name, &c.matrix(), reference);
            verdict.check_padding(&name, c);
        }
        for (name, on_gpu, input) in [("A", &on_gpu[0], &self.a), ("B", &on_gpu[1], &self.b)] {
            if on_gpu.download(input) != *input {
                verdict.fail(format!("the input {name} was overwritten"));
            }
        }
        Ok(verdict.measured::<T>(self.shape.size.iter().product::<usize>() * self.c.len(), time))
    }
}
