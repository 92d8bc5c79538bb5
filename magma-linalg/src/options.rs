//! The choices that routines take.

use magma_sys as sys;

/// Whether a matrix is transposed before it is used. That copies nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    /// A itself.
    None,
    /// Aᵀ.
    Transpose,
    /// Aᴴ, the conjugate transpose. For a real matrix it is Aᵀ.
    Adjoint,
}

/// The half of a matrix that is read, with the diagonal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above the diagonal.
    Upper,
}

/// The side on which a triangular matrix multiplies the unknowns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// A X = B.
    Left,
    /// X A = B.
    Right,
}

/// The diagonal of a triangular matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Diagonal {
    /// It is read from the matrix.
    Stored,
    /// It is taken to hold ones.
    Unit,
}

/// How many singular vectors of an m × n matrix are computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vectors {
    /// min(m, n) on each side.
    Thin,
    /// m on the left and n on the right.
    Full,
}

/// A measure of a matrix's size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    /// The square root of the sum of the squared magnitudes. For a vector it is the Euclidean length.
    Frobenius,
    /// The largest sum of magnitudes in a column.
    One,
    /// The largest sum of magnitudes in a row.
    Infinity,
    /// The largest magnitude.
    Max,
}

impl Op {
    pub(crate) fn raw(self) -> sys::magma_trans_t {
        match self {
            Self::None => sys::MagmaNoTrans,
            Self::Transpose => sys::MagmaTrans,
            Self::Adjoint => sys::MagmaConjTrans,
        }
    }

    pub(crate) fn shape(self, (rows, cols): (usize, usize)) -> (usize, usize) {
        if self == Self::None { (rows, cols) } else { (cols, rows) }
    }
}

impl Triangle {
    pub(crate) fn raw(self) -> sys::magma_uplo_t {
        if self == Self::Lower { sys::MagmaLower } else { sys::MagmaUpper }
    }
}

impl Side {
    pub(crate) fn raw(self) -> sys::magma_side_t {
        if self == Self::Left { sys::MagmaLeft } else { sys::MagmaRight }
    }
}

impl Diagonal {
    pub(crate) fn raw(self) -> sys::magma_diag_t {
        if self == Self::Unit { sys::MagmaUnit } else { sys::MagmaNonUnit }
    }
}
