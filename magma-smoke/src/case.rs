//! What a case is, and what it is called.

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
    /// Copies one triangle, or the whole matrix.
    Copy(Option<Triangle>, [usize; 2]),
    /// The sizes are m, n and k.
    Product(Product, [usize; 3], Beta),
    /// The sizes are those of B.
    Trsm(Trsm, [usize; 2]),
    Factor(Factorization, [usize; 2]),
    /// The sizes are those of B.
    Solve(Solver, [usize; 2]),
    /// Solves for one right-hand side of this length, with a matrix that is too large to hold twice.
    LongSolve(Solver, usize),
    Inverse(usize),
    Qr(Qr, [usize; 2]),
    /// The sizes are m, n and the number of right-hand sides.
    LeastSquares([usize; 3]),
    HermitianEigen(Triangle, usize, Scaling),
    GeneralEigen(usize),
    Svd([usize; 2]),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Product {
    Gemm(Transpose, Transpose),
    Gemv(Transpose),
    Hemv(Triangle),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Beta {
    General,
    Zero,
    /// Zero, with an output that is all NaN before the call.
    ZeroOnNan,
    One,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Trsm(pub Side, pub Triangle, pub Transpose, pub Diagonal);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Factorization {
    Lu,
    LuWithoutPivots,
    Cholesky(Triangle),
    BunchKaufman(Triangle),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Solver {
    Getrs(Transpose),
    Potrs(Triangle),
    Gesv,
    Posv(Triangle),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Qr {
    /// The result is laid out as LAPACK's.
    Plain,
    /// R's diagonal blocks are kept apart, inverted.
    InvertedBlocks,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Scaling {
    None,
    /// So small that the routine must scale the matrix up first.
    Tiny,
}

// The next four are passed to MAGMA, and have the values of magma_types.h.

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Transpose {
    N = 111,
    T = 112,
    C = 113,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Triangle {
    U = 121,
    L = 122,
}

/// Whether a triangular matrix's diagonal is read (`N`) or taken to hold ones (`U`).
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Diagonal {
    N = 131,
    U = 132,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Side {
    L = 141,
    R = 142,
}

impl Case {
    /// The function under test.
    pub fn routine(&self) -> String {
        let is_blas = matches!(self.operation, Operation::Copy(..) | Operation::Product(..) | Operation::Trsm(..));
        format!("{}_{}", if is_blas { "magmablas" } else { "magma" }, self.short_routine())
    }

    /// Whether it is a matrix product. Only those link without the host's LAPACK.
    pub fn is_gemm(&self) -> bool {
        matches!(self.operation, Operation::Product(Product::Gemm(..), ..))
    }

    /// The other function that the case calls, if any.
    pub(crate) fn second_routine(&self) -> Option<String> {
        match (self.operation, self.batch) {
            // `magma_?gemm` wraps the vendor's BLAS. `magma_?gemm_batched` cannot serve for that, because at some sizes
            // it calls MAGMA's own kernel.
            (Operation::Product(Product::Gemm(..), ..), None) => Some(format!("magma_{}", self.short_routine())),
            (Operation::Qr(Qr::InvertedBlocks, _), _) => Some(format!("magma_get_{}geqrf_nb", self.precision)),
            _ => None,
        }
    }

    fn short_routine(&self) -> String {
        let by_type = |real, complex| if matches!(self.precision, 's' | 'd') { real } else { complex };
        let (stem, unbatched) = match self.operation {
            Operation::Product(Product::Gemm(..), ..) => ("gemm", ""),
            Operation::Product(Product::Gemv(_), ..) => ("gemv", ""),
            Operation::Product(Product::Hemv(_), ..) => (by_type("symv", "hemv"), ""),
            Operation::Copy(..) => ("lacpy", ""),
            Operation::Trsm(..) => ("trsm", ""),
            Operation::Factor(Factorization::Lu, _) => ("getrf", "_gpu"),
            Operation::Factor(Factorization::LuWithoutPivots, _) => ("getrf_nopiv", "_gpu"),
            Operation::Factor(Factorization::Cholesky(_), _) => ("potrf", "_gpu"),
            Operation::Factor(Factorization::BunchKaufman(_), _) => (by_type("sytrf", "hetrf"), "_gpu"),
            Operation::Solve(solver, _) | Operation::LongSolve(solver, _) => match solver {
                Solver::Getrs(_) => ("getrs", "_gpu"),
                Solver::Potrs(_) => ("potrs", "_gpu"),
                Solver::Gesv => ("gesv", "_gpu"),
                Solver::Posv(_) => ("posv", "_gpu"),
            },
            Operation::Inverse(_) if self.batch.is_some() => ("getri_outofplace", ""),
            Operation::Inverse(_) => ("getri", "_gpu"),
            Operation::Qr(Qr::Plain, _) => ("geqrf", "2_gpu"),
            Operation::Qr(Qr::InvertedBlocks, _) => ("geqrf", "_gpu"),
            Operation::LeastSquares(_) => ("gels", "_gpu"),
            Operation::HermitianEigen(..) => (by_type("syevd", "heevd"), "_gpu"),
            Operation::GeneralEigen(_) => ("geev", ""),
            Operation::Svd(_) => ("gesdd", ""),
        };
        format!("{}{stem}{}", self.precision, if self.batch.is_some() { "_batched" } else { unbatched })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let solver = |solver, [n, columns]: [usize; 2]| match solver {
            Solver::Getrs(transpose) => format!("{transpose:?}-{n}x{columns}"),
            Solver::Potrs(triangle) | Solver::Posv(triangle) => format!("{triangle:?}-{n}x{columns}"),
            Solver::Gesv => format!("{n}x{columns}"),
        };
        let detail = match self.operation {
            Operation::Copy(Some(triangle), [m, n]) => format!("{triangle:?}-{m}x{n}"),
            Operation::Copy(None, [m, n]) => format!("{m}x{n}"),
            Operation::Product(product, [m, n, k], beta) => {
                let beta = match beta {
                    Beta::General => "",
                    Beta::Zero => "-beta0",
                    Beta::ZeroOnNan => "-nan-beta0",
                    Beta::One => "-beta1",
                };
                match product {
                    Product::Gemm(a, b) => format!("{a:?}{b:?}-{m}x{n}x{k}{beta}"),
                    Product::Gemv(a) => format!("{a:?}-{m}x{k}{beta}"),
                    Product::Hemv(triangle) => format!("{triangle:?}-{m}{beta}"),
                }
            }
            Operation::Trsm(Trsm(side, triangle, transpose, diagonal), [m, n]) => {
                format!("{side:?}{triangle:?}{transpose:?}{diagonal:?}-{m}x{n}")
            }
            Operation::Factor(Factorization::Cholesky(triangle) | Factorization::BunchKaufman(triangle), [n, _])
            | Operation::HermitianEigen(triangle, n, Scaling::None) => format!("{triangle:?}-{n}"),
            Operation::HermitianEigen(triangle, n, Scaling::Tiny) => format!("{triangle:?}-{n}-tiny"),
            Operation::Factor(_, [m, n]) | Operation::Qr(_, [m, n]) | Operation::Svd([m, n]) => match m == n {
                true => n.to_string(),
                false => format!("{m}x{n}"),
            },
            Operation::Solve(kind, size) => solver(kind, size),
            Operation::LongSolve(kind, n) => solver(kind, [n, 1]),
            Operation::LeastSquares([m, n, columns]) => format!("{m}x{n}x{columns}"),
            Operation::Inverse(n) | Operation::GeneralEigen(n) => n.to_string(),
        };
        f.pad(&format!("{}-{detail}", self.short_routine()))
    }
}
