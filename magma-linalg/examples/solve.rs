//! Solves A x = b on the GPU, and checks the residual. It needs the routines `dgemm,dgesv_gpu`.

use magma_linalg::{Magma, Op, Result};

fn main() -> Result<()> {
    let gpu = Magma::new()?.queue(0)?;
    let a = gpu.upload(&[[4.0, 1.0, 2.0], [1.0, -3.0, 0.5], [2.0, 5.0, 6.0]])?;
    let mut b = gpu.upload(&[12.0, -3.5, 30.0])?;

    let x = a.copy()?.lu()?.solve(&b)?;
    b.gemm(-1.0, &a, Op::None, &x, Op::None, 1.0)?; // b - A x
    let residual = b.to_vec()?.into_iter().fold(0.0, f64::hypot);

    println!("x = {:.3?}, residual = {residual:.1e}", x.to_vec()?);
    assert!(residual < 1e-12);
    Ok(())
}
