//! The list of cases, and why each has its size.

use crate::case::Transpose::{C, N, T};
use crate::case::Triangle::{L, U};
use crate::case::{
    Beta, Case, Diagonal, Factorization, Operation, Product, Qr, Scaling, Side, Solver, Transpose, Trsm,
};

/// Less than one of the kernels' tiles, and more than one, in every dimension.
const GEMM_SIZES: [[usize; 3]; 2] = [[7, 5, 3], [131, 101, 67]];
/// Up to four blocks, `getrf_gpu` and `potrf_gpu` leave the whole matrix to LAPACK. The largest block is 256.
const HYBRID_ORDER: usize = 1031;
/// Just past 128: four of LU's blocks on recent GPUs, one of trsm's and QR's largest, and the most that the
/// eigensolver and the SVD leave to LAPACK.
const ORDER: usize = 131;
/// Batched routines have kernels of their own for square matrices up to 32.
const BATCHED_ORDERS: [usize; 2] = [7, ORDER];
/// Batched Cholesky changes its method at 640 or less.
const LARGE_BATCHED_ORDER: usize = 647;
const BATCH: Option<usize> = Some(5);

const TRANSPOSES: [Transpose; 3] = [N, T, C];

/// Every case, in the order to run them.
pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for family in [products, copies, triangular_solves, factorizations, solvers, orthogonal, fixed_bugs] {
        for precision in ['s', 'd', 'c', 'z'] {
            family(&mut List { cases: &mut cases, precision });
        }
    }
    cases
}

struct List<'a> {
    cases: &'a mut Vec<Case>,
    precision: char,
}

impl List<'_> {
    fn add(&mut self, batch: Option<usize>, operations: impl IntoIterator<Item = Operation>) {
        let precision = self.precision;
        self.cases.extend(operations.into_iter().map(|operation| Case { precision, operation, batch }));
    }
}

fn gemm(a: Transpose, b: Transpose, size: [usize; 3], beta: Beta) -> Operation {
    Operation::Product(Product::Gemm(a, b), size, beta)
}

fn gemv(a: Transpose, beta: Beta) -> Operation {
    Operation::Product(Product::Gemv(a), [263, 1, ORDER], beta)
}

fn products(list: &mut List) {
    for (batch, sizes) in [(None, GEMM_SIZES), (BATCH, [[7, 7, 7], [67, 35, 19]])] {
        for (a, b) in TRANSPOSES.into_iter().flat_map(|a| TRANSPOSES.map(|b| (a, b))) {
            list.add(batch, sizes.map(|size| gemm(a, b, size, Beta::General)));
        }
    }
    // Stock MAGMA agrees with BLAS on beta = 0 only if C is finite, and on k = 0 only if beta is 1.
    list.add(None, [gemm(N, N, GEMM_SIZES[1], Beta::Zero), gemm(N, N, [7, 5, 0], Beta::One)]);
    list.add(None, [gemm(N, N, [1025, 1023, 515], Beta::General)]);
    list.add(None, TRANSPOSES.map(|a| gemv(a, Beta::General)));
    // The eigensolver calls this kernel only from order 3000.
    list.add(None, [L, U].map(|half| Operation::Product(Product::Hemv(half), [ORDER, 1, ORDER], Beta::General)));
}

/// The last tiles are partial, and the diagonal leaves through the side of one matrix and the bottom of the other.
fn copies(list: &mut List) {
    for size in [[ORDER, 163], [163, ORDER]] {
        list.add(None, [None, Some(L), Some(U)].map(|part| Operation::Copy(part, size)));
    }
}

fn triangular_solves(list: &mut List) {
    for (batch, order) in [(None, ORDER), (BATCH, 67)] {
        for (side, size) in [(Side::L, [order, 19]), (Side::R, [19, order])] {
            let kinds = [(N, Diagonal::N), (N, Diagonal::U), (T, Diagonal::N), (C, Diagonal::N), (C, Diagonal::U)];
            for triangle in [L, U] {
                list.add(batch, kinds.map(|(op, diagonal)| Operation::Trsm(Trsm(side, triangle, op, diagonal), size)));
            }
        }
    }
}

fn factorizations(list: &mut List) {
    use Factorization::{BunchKaufman, Cholesky, Lu, LuWithoutPivots};
    let square = |kind, order| Operation::Factor(kind, [order; 2]);
    list.add(None, [Lu, Cholesky(L), Cholesky(U)].map(|kind| square(kind, HYBRID_ORDER)));
    list.add(None, [square(Lu, ORDER), Operation::Factor(Lu, [163, ORDER])]);
    // These two need more than one block of up to 256.
    list.add(None, [LuWithoutPivots, BunchKaufman(L), BunchKaufman(U)].map(|kind| square(kind, 307)));
    for kind in [Lu, LuWithoutPivots, Cholesky(L)] {
        list.add(BATCH, BATCHED_ORDERS.map(|order| square(kind, order)));
    }
    list.add(BATCH, [Operation::Factor(Lu, [67, 35])]);
    list.add(Some(2), [square(Cholesky(L), LARGE_BATCHED_ORDER)]);
}

/// One right-hand side takes another path than several do.
fn solves(solver: Solver, order: usize) -> [Operation; 2] {
    [1, 3].map(|columns| Operation::Solve(solver, [order, columns]))
}

fn solvers(list: &mut List) {
    use Solver::{Gesv, Getrs, Posv, Potrs};
    for solver in [Getrs(N), Getrs(T), Getrs(C), Potrs(L), Potrs(U), Gesv, Posv(L), Posv(U)] {
        list.add(None, solves(solver, ORDER));
    }
    for solver in [Getrs(N), Potrs(L), Potrs(U), Gesv, Posv(L)] {
        list.add(BATCH, solves(solver, ORDER));
    }
    // `gesv_batched` has one kernel up to order 32, and another up to 53.
    list.add(BATCH, [7, 37].map(|order| Operation::Solve(Gesv, [order, 1])));
    list.add(None, [Operation::Inverse(ORDER)]);
    list.add(BATCH, [Operation::Inverse(37)]);
}

fn orthogonal(list: &mut List) {
    let tall = [263, ORDER];
    list.add(None, [Qr::InvertedBlocks, Qr::Plain].map(|layout| Operation::Qr(layout, tall)));
    // The two routines above factor their panels on the host, but the batched QR has kernels of its own.
    list.add(BATCH, [[7, 7], [67, 35]].map(|size| Operation::Qr(Qr::Plain, size)));
    list.add(None, [1, 3].map(|columns| Operation::LeastSquares([263, ORDER, columns])));
    for scaling in [Scaling::None, Scaling::Tiny] {
        list.add(None, [L, U].map(|triangle| Operation::HermitianEigen(triangle, ORDER, scaling)));
    }
    list.add(None, [Operation::GeneralEigen(ORDER)]);
    // A matrix this tall is reduced by QR first.
    list.add(None, [Operation::Svd(tall), Operation::Svd([ORDER, 163])]);
}

/// What stock MAGMA 2.9.0 gets wrong.
fn fixed_bugs(list: &mut List) {
    list.add(BATCH, [T, C].into_iter().flat_map(|transpose| solves(Solver::Getrs(transpose), ORDER)));

    let element_bytes = match list.precision {
        's' => 4,
        'z' => 16,
        _ => 8,
    };
    // One vector is just over the 48 kB of shared memory that a launch may have.
    let order = 48 * 1024 / element_bytes + 7;
    list.add(Some(1), [Solver::Getrs(N), Solver::Potrs(L)].map(|solver| Operation::LongSolve(solver, order)));

    list.add(Some(2), [Operation::Factor(Factorization::Cholesky(U), [LARGE_BATCHED_ORDER; 2])]);

    list.add(None, [gemm(N, N, GEMM_SIZES[1], Beta::ZeroOnNan), gemv(N, Beta::ZeroOnNan), gemv(C, Beta::ZeroOnNan)]);

    for batch in [None, BATCH] {
        list.add(batch, [gemm(N, N, [67, 35, 0], Beta::General)]);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn names_are_unique() {
        let names: BTreeSet<_> = cases().iter().map(ToString::to_string).collect();
        assert_eq!(names.len(), cases().len());
    }
}
