//! Copying a matrix, or one of its triangles.

use crate::case::Triangle;
use crate::matrix::Matrix;
use crate::number::{Int, Scalar};
use crate::trial::{Trial, call};
use crate::{Measurement, Result};

/// `MagmaFull`.
const FULL: u32 = 123;

pub(crate) fn run<I: Int, T: Scalar>(
    mut trial: Trial<I, T>,
    part: Option<Triangle>,
    size: [usize; 2],
) -> Result<Measurement> {
    let (source, target) = (trial.random(size), trial.random(size));
    let operands = [trial.upload('A', &source)?, trial.upload('B', &target)?];
    let [(a, lda), (b, ldb)] = operands.each_ref().map(|operand| (operand.pointer, operand.leading));
    let ([m, n], uplo, queue) = (size.map(I::of), part.map_or(FULL, |triangle| triangle as u32), trial.queue.handle);
    // SAFETY: the types are those of magmablas_z.h, and the matrices have this size.
    unsafe { call!(trial, (uplo, m, n, a, lda, b, ldb, queue)) };
    let expected = Matrix::from_fn(size[0], size[1], |i, j| match part {
        Some(Triangle::L) if i < j => target[0][(i, j)],
        Some(Triangle::U) if i > j => target[0][(i, j)],
        _ => source[0][(i, j)],
    });
    // Nothing is rounded, so any difference in the last digit is too much.
    trial.verdict.measurement.bound = T::EPSILON / 8.0;
    let found = trial.output(&operands[1]);
    trial.verdict.compare("B", &found[0], &expected, &expected.magnitudes());
    trial.check_input(&operands[0]);
    trial.finish_untimed()
}
