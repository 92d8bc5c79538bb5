//! The list of cases.

use std::fmt;

/// One call of one routine. It displays as its name, such as `dgemm-NT-131x101x67`.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    /// `s`, `d`, `c` or `z`.
    pub(crate) precision: char,
    pub(crate) operation: Operation,
    /// The number of matrices, for a batched routine.
    pub(crate) batch: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    Gemm(Gemm),
    Factor(Factorization, usize),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Gemm {
    pub transposes: [Transpose; 2],
    /// m, n and k.
    pub size: [usize; 3],
    pub beta: Beta,
}

/// The values are `magma_trans_t`'s.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Transpose {
    N = 111,
    T = 112,
    C = 113,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Beta {
    General,
    Zero,
    One,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Factorization {
    Lu,
    CholeskyLower,
    CholeskyUpper,
}

/// Less than one of the kernels' tiles, and more than one, in every dimension.
const GEMM_SIZES: [[usize; 3]; 2] = [[7, 5, 3], [131, 101, 67]];
const LARGE_GEMM: [usize; 3] = [1025, 1023, 515];
/// Up to four blocks of 256, `getrf_gpu` and `potrf_gpu` leave the whole matrix to the CPU's LAPACK.
const HYBRID_ORDER: usize = 1031;
/// Batched routines have kernels of their own for square matrices up to 32.
const BATCHED_ORDERS: [usize; 2] = [7, 131];
const BATCH: usize = 5;

/// Every case, in the order to run them.
pub fn cases() -> Vec<Case> {
    use Transpose::{C, N, T};
    let gemm = |transposes, size, beta| Operation::Gemm(Gemm { transposes, size, beta });
    let pairs = || [N, T, C].into_iter().flat_map(|a| [N, T, C].map(|b| [a, b]));

    let mut products: Vec<_> =
        pairs().flat_map(|pair| GEMM_SIZES.map(|size| gemm(pair, size, Beta::General))).collect();
    // Unlike BLAS, MAGMA's kernel reads C when beta is 0, and does not scale C when k is 0. So C
    // is always finite, and k = 0 goes with beta = 1, where the two agree.
    products.push(gemm([N, N], GEMM_SIZES[1], Beta::Zero));
    products.push(gemm([N, N], [7, 5, 0], Beta::One));
    products.push(gemm([N, N], LARGE_GEMM, Beta::General));

    let small_square = [BATCHED_ORDERS[0]; 3];
    let batched_products =
        pairs().flat_map(|pair| [small_square, [67, 35, 19]].map(|size| gemm(pair, size, Beta::General)));
    let hybrid = [Factorization::Lu, Factorization::CholeskyLower, Factorization::CholeskyUpper];
    let hybrid = hybrid.map(|kind| Operation::Factor(kind, HYBRID_ORDER));
    // MAGMA has no batched Cholesky of the upper triangle.
    let batched = [Factorization::Lu, Factorization::CholeskyLower];
    let batched = batched.into_iter().flat_map(|kind| BATCHED_ORDERS.map(|order| Operation::Factor(kind, order)));

    let groups = [
        (products, None),
        (batched_products.collect(), Some(BATCH)),
        (hybrid.into(), None),
        (batched.collect(), Some(BATCH)),
    ];
    let mut cases = Vec::new();
    for (operations, batch) in groups {
        for precision in ['s', 'd', 'c', 'z'] {
            cases.extend(operations.iter().map(|&operation| Case { precision, operation, batch }));
        }
    }
    cases
}

impl Case {
    /// The function under test.
    pub fn routine(&self) -> String {
        let prefix = if self.is_gemm() { "magmablas" } else { "magma" };
        format!("{prefix}_{}", self.short_routine())
    }

    /// Whether it is a matrix product. Only those link without the host's LAPACK.
    pub fn is_gemm(&self) -> bool {
        matches!(self.operation, Operation::Gemm(_))
    }

    /// The wrapper of the vendor's BLAS that gives a second opinion.
    pub(crate) fn vendor_routine(&self) -> Option<String> {
        // `magma_?gemm_batched` is no second opinion: at some sizes it calls MAGMA's kernel.
        (self.is_gemm() && self.batch.is_none()).then(|| format!("magma_{}", self.short_routine()))
    }

    fn short_routine(&self) -> String {
        let (stem, unbatched) = match self.operation {
            Operation::Gemm(_) => ("gemm", ""),
            Operation::Factor(Factorization::Lu, _) => ("getrf", "_gpu"),
            Operation::Factor(..) => ("potrf", "_gpu"),
        };
        format!("{}{stem}{}", self.precision, if self.batch.is_some() { "_batched" } else { unbatched })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let detail = match self.operation {
            Operation::Gemm(Gemm { transposes: [a, b], size: [m, n, k], beta }) => {
                let beta = match beta {
                    Beta::General => "",
                    Beta::Zero => "-beta0",
                    Beta::One => "-beta1",
                };
                format!("{a:?}{b:?}-{m}x{n}x{k}{beta}")
            }
            Operation::Factor(Factorization::Lu, order) => order.to_string(),
            Operation::Factor(Factorization::CholeskyLower, order) => format!("L-{order}"),
            Operation::Factor(Factorization::CholeskyUpper, order) => format!("U-{order}"),
        };
        f.pad(&format!("{}-{detail}", self.short_routine()))
    }
}
