//! The routines for one matrix.

mod arithmetic;
pub(crate) mod blas;
pub(crate) mod cholesky;
mod eigen;
pub(crate) mod lu;
pub(crate) mod qr;
mod reflectors;
mod self_adjoint;
mod svd;

pub use cholesky::Cholesky;
pub use eigen::Eigen;
pub use lu::Lu;
pub use qr::Qr;
pub use self_adjoint::SelfAdjointEigen;
pub use svd::Svd;
