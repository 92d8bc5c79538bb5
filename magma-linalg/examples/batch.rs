//! Solves 1,000 small systems in one call, of which one is singular. It needs the routines
//! `dgemm_batched,dgetrf_batched,dgetrs_batched`.

use magma_linalg::{Error, Magma, Op, Result};

fn main() -> Result<()> {
    let gpu = Magma::new()?.queue(0)?;
    let (count, n) = (1000, 4);
    // Matrix k is all ones, with k more on its diagonal. So the first is singular.
    let a = gpu.batch_from_fn(count, n, n, |k, row, col| if row == col { 1.0 + k as f64 } else { 1.0 })?;
    let mut b = gpu.batch_from_fn(count, n, 1, |_, row, _| row as f64)?;

    let mut x = b.copy()?;
    match a.copy()?.lu()?.solve_in_place(Op::None, &mut x) {
        Err(Error::Batch(failures)) => failures.iter().for_each(|(k, error)| println!("system {k}: {error}")),
        other => other?,
    }
    b.gemm(-1.0, &a, Op::None, &x, Op::None, 1.0)?; // b - A x
    let residual = b.view(1.., .., ..)?.to_vec()?.into_iter().fold(0.0, f64::hypot);

    println!("the other {} have a residual of {residual:.1e}", count - 1);
    assert!(residual < 1e-12);
    Ok(())
}
