//! Multiplying by the Q of a QR, with matrix products.
//!
//! MAGMA's own routines for this cannot serve a shared factorisation: `unmqr_gpu` writes to the factorisation's memory,
//! and past its end if B is wide, and `unmqr2_gpu` overwrites R and wants a copy of the factors on the host.

use std::cmp::Ordering;

use super::blas::check_equations;
use crate::ffi::block::steps;
use crate::{HostMatrix, MatrixMut, MatrixRef, Op, Result, Scalar, Side};

/// The reflectors that are applied together, as I − V T Vᴴ.
const PANEL_WIDTH: usize = 64;

/// Overwrites `b` with Q `b`, or with `Op::Adjoint`, Qᴴ `b`.
pub(super) fn apply<T: Scalar>(factors: MatrixRef<T>, tau: &[T], op: Op, mut b: MatrixMut<T>) -> Result<()> {
    check_equations(factors.rows(), Side::Left, b.shape())?;
    b.queue().require_same_device(factors.queue())?;
    T::GEMM.get()?;
    if b.is_empty() {
        return Ok(());
    }
    let (queue, widest) = (b.queue().clone(), tau.len().min(PANEL_WIDTH));
    let mut squares = queue.unset::<T>(widest, 2 * widest)?;
    let mut rows = queue.unset::<T>(2 * widest, b.cols())?;
    let mut panels: Vec<_> = steps(tau.len(), PANEL_WIDTH).collect();
    if op == Op::None {
        panels.reverse();
    }
    let (one, zero) = (T::ONE, T::ZERO);
    for panel in panels {
        let width = panel.len();
        let (mut squares, mut rows) = (squares.view_mut(..width, ..2 * width)?, rows.view_mut(..2 * width, ..)?);
        let ((mut v_top, mut t), (mut w, mut tw)) = (squares.split_at_col_mut(width)?, rows.split_at_row_mut(width)?);

        // The top of V shares its square with R, so it is copied. The rest is used where it lies.
        let stored = factors.view(panel.clone(), panel.clone())?.download()?;
        v_top.upload_from(&HostMatrix::from_fn(width, width, |row, col| match row.cmp(&col) {
            Ordering::Less => zero,
            Ordering::Equal => one,
            Ordering::Greater => stored[(row, col)],
        })?)?;
        let v_rest = factors.view(panel.end.., panel.clone())?;
        t.gemm(one, &v_top, Op::Adjoint, &v_top, Op::None, zero)?;
        t.gemm(one, &v_rest, Op::Adjoint, &v_rest, Op::None, one)?;
        t.upload_from(&triangular_factor(&t.download()?, &tau[panel.clone()])?)?;

        let mut below = b.view_mut(panel.start.., ..)?;
        let (mut b_top, mut b_rest) = below.split_at_row_mut(width)?;
        w.gemm(one, &v_top, Op::Adjoint, &b_top, Op::None, zero)?;
        w.gemm(one, &v_rest, Op::Adjoint, &b_rest, Op::None, one)?;
        tw.gemm(one, &t, op, &w, Op::None, zero)?;
        b_top.gemm(-one, &v_top, Op::None, &tw, Op::None, one)?;
        b_rest.gemm(-one, &v_rest, Op::None, &tw, Op::None, one)?;
    }
    Ok(())
}

/// T, from Vᴴ V. Each reflector adds a column: −τ T Vᴴ v above the diagonal, and τ on it.
fn triangular_factor<T: Scalar>(gram: &HostMatrix<T>, tau: &[T]) -> Result<HostMatrix<T>> {
    let mut t = HostMatrix::zeros(tau.len(), tau.len())?;
    for (col, &tau) in tau.iter().enumerate() {
        for row in 0..col {
            t[(row, col)] = -tau * (row..col).fold(T::ZERO, |sum, inner| sum + t[(row, inner)] * gram[(inner, col)]);
        }
        t[(col, col)] = tau;
    }
    Ok(t)
}
