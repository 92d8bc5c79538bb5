//! Eigenvalues and singular values, each with their vectors.

use std::ffi::c_uint;

use num_complex::Complex64;

use crate::case::{Scaling, Triangle};
use crate::matrix::{Matrix, magnitude, worst};
use crate::number::{Int, Scalar};
use crate::padded::Padded;
use crate::trial::{Trial, UNSET, call, workspace};
use crate::{Measurement, Result, inputs};

const MAGMA_VEC: c_uint = 302;
const MAGMA_SOME_VEC: c_uint = 305;

fn widened<T: Scalar>(values: &[T]) -> Vec<Complex64> {
    values.iter().map(|value| value.widen()).collect()
}

pub(crate) fn hermitian<I: Int, T: Scalar>(
    mut trial: Trial<I, T>,
    uplo: Triangle,
    order: usize,
    scaling: Scaling,
) -> Result<Measurement> {
    let matrix = inputs::hermitian(&trial.random([order; 2])[0]);
    // A power of 2, so that nothing is rounded. Its square underflows.
    let scale = if scaling == Scaling::Tiny { 2f64.powi(if T::EPSILON > 1e-10 { -80 } else { -600 }) } else { 1.0 };
    let operand = trial.upload('A', &[inputs::only(uplo, &matrix.map(|value| value * scale))])?;
    let (mut values, mut copy) = (vec![T::Real::default(); order], vec![T::default(); order * order]);
    let (reals, integers) = (1 + 5 * order + 2 * order * order, 3 + 5 * order);
    let (mut reals, mut integers) = (vec![T::Real::default(); reals], vec![I::default(); integers]);
    let infos = trial.infos(UNSET)?;
    let [n, lrwork, liwork] = [order, reals.len(), integers.len()].map(I::of);
    let (a, lda, w, wa, info) =
        (operand.pointer, operand.leading, values.as_mut_ptr(), copy.as_mut_ptr(), infos.pointer);
    let (job, rwork, iwork) = (MAGMA_VEC, reals.as_mut_ptr(), integers.as_mut_ptr());
    // SAFETY: the types are those of magma_z.h and magma_d.h, and the arrays have the sizes that MAGMA documents.
    let status = workspace::<I, T>(|work, lwork| unsafe {
        Ok(match T::IS_COMPLEX {
            true => {
                call!(trial, (job, uplo, n, a, lda, w, wa, n, work, lwork, rwork, lrwork, iwork, liwork, info) -> I)
            }
            false => call!(trial, (job, uplo, n, a, lda, w, wa, n, work, lwork, iwork, liwork, info) -> I),
        })
    })?;
    trial.check_status(status, infos);

    let (vectors, values) = (&trial.output(&operand)[0], widened(&values));
    let values: Vec<_> = values.iter().map(|value| value / scale).collect();
    trial.verdict.reproduces("V W V'", &vectors.times_diagonal(&values).times(&vectors.adjoint()), &matrix);
    trial.verdict.orthonormal("V", vectors);
    if !values.is_sorted_by_key(|value| value.re) {
        trial.verdict.fail("the eigenvalues are not in ascending order".into());
    }
    trial.finish_untimed()
}

pub(crate) fn general<I: Int, T: Scalar>(mut trial: Trial<I, T>, order: usize) -> Result<Measurement> {
    let matrix = &trial.random([order; 2])[0];
    // This routine and the SVD take their matrices on the host.
    let mut operands = [3, 4, 5].map(|spare_rows| Padded::<T>::new(matrix, spare_rows));
    let [(a, lda), (vl, ldvl), (vr, ldvr)] = operands.each_mut().map(Padded::arguments::<I>);
    let (mut values, mut extra) = (vec![T::default(); order], vec![T::Real::default(); 2 * order]);
    let infos = trial.infos(UNSET)?;
    // The extra array is the complex routine's real workspace, and the real routine's imaginary parts.
    let (job, n, w, reals, info) = (MAGMA_VEC, I::of(order), values.as_mut_ptr(), extra.as_mut_ptr(), infos.pointer);
    // SAFETY: the types are those of magma_z.h and magma_d.h, and the arrays have the sizes that MAGMA documents.
    let status = workspace::<I, T>(|work, lwork| unsafe {
        Ok(match T::IS_COMPLEX {
            true => call!(trial, (job, job, n, a, lda, w, vl, ldvl, vr, ldvr, work, lwork, reals, info) -> I),
            false => call!(trial, (job, job, n, a, lda, w, reals, vl, ldvl, vr, ldvr, work, lwork, info) -> I),
        })
    })?;
    trial.check_status(status, infos);

    let mut values = widened(&values);
    if !T::IS_COMPLEX {
        values.iter_mut().zip(widened(&extra)).for_each(|(value, imaginary)| value.im = imaginary.re);
    }
    trial.unpad("A", &operands[0]);
    let conjugates: Vec<_> = values.iter().map(Complex64::conj).collect();
    let sides = [("VL", &operands[1], &matrix.adjoint(), &conjugates), ("VR", &operands[2], matrix, &values)];
    for (name, stored, a, eigenvalues) in sides {
        let stored = trial.unpad(name, stored);
        let vectors = if T::IS_COMPLEX { stored } else { paired(&stored, &values) };
        let residual = a.times(&vectors).minus(&vectors.times_diagonal(eigenvalues));
        trial.verdict.ratio(&format!("the residual of {name}"), residual.norm() / (a.norm() * vectors.norm()));
        let lengths = vectors.values.chunks(order).map(|v| v.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt());
        let error = worst(lengths.map(|length| (length - 1.0).abs()));
        trial.verdict.ratio(&format!("the length of {name}'s columns"), error / order as f64);
    }
    // One eigenvalue given twice would pass the tests above.
    let error: Complex64 = (0..order).map(|at| matrix[(at, at)] - values[at]).sum();
    trial.verdict.ratio("the eigenvalues' sum", magnitude(error) / (order as f64 * matrix.norm()));
    trial.finish_untimed()
}

/// The real routine stores a conjugate pair of vectors as one's real part and its imaginary part.
fn paired(stored: &Matrix, values: &[Complex64]) -> Matrix {
    Matrix::from_fn(stored.rows, stored.columns, |i, j| match values[j].im {
        imaginary if imaginary > 0.0 && j + 1 < values.len() => stored[(i, j)] + Complex64::I * stored[(i, j + 1)],
        imaginary if imaginary < 0.0 && j > 0 => stored[(i, j - 1)] - Complex64::I * stored[(i, j)],
        _ => stored[(i, j)],
    })
}

pub(crate) fn singular<I: Int, T: Scalar>(mut trial: Trial<I, T>, size: [usize; 2]) -> Result<Measurement> {
    let ([rows, columns], least) = (size, size[0].min(size[1]));
    let matrices = [size, [rows, least], [least, columns]].map(|size| trial.random(size).remove(0));
    let mut operands = [0, 1, 2].map(|index| Padded::<T>::new(&matrices[index], 3 + index));
    let [(a, lda), (u, ldu), (vt, ldvt)] = operands.each_mut().map(Padded::arguments::<I>);
    let mut values = vec![T::Real::default(); least];
    let mut reals = vec![T::Real::default(); least * (5 * rows.max(columns) + 7)];
    let (mut integers, infos) = (vec![I::default(); 8 * least], trial.infos(UNSET)?);
    let (job, [m, n], info) = (MAGMA_SOME_VEC, size.map(I::of), infos.pointer);
    let (s, rwork, iwork) = (values.as_mut_ptr(), reals.as_mut_ptr(), integers.as_mut_ptr());
    // SAFETY: the types are those of magma_z.h and magma_d.h, and the arrays have the sizes that MAGMA documents.
    let status = workspace::<I, T>(|work, lwork| unsafe {
        Ok(match T::IS_COMPLEX {
            true => call!(trial, (job, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, rwork, iwork, info) -> I),
            false => call!(trial, (job, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info) -> I),
        })
    })?;
    trial.check_status(status, infos);

    let [_, u, vt] = [("A", 0), ("U", 1), ("VT", 2)].map(|(name, index)| trial.unpad(name, &operands[index]));
    let values = widened(&values);
    trial.verdict.reproduces("U S V'", &u.times_diagonal(&values).times(&vt), &matrices[0]);
    trial.verdict.orthonormal("U", &u);
    trial.verdict.orthonormal("V", &vt.adjoint());
    if !values.iter().map(|value| -value.re).chain([0.0]).is_sorted() {
        trial.verdict.fail("the singular values are negative, or not in descending order".into());
    }
    trial.finish_untimed()
}
