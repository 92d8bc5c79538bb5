//! Multiplies two matrices on the GPU with MAGMA's own kernel.

use std::ffi::CStr;
use std::process::ExitCode;
use std::ptr::null_mut;

use magma_sys::*;

fn main() -> ExitCode {
    // Column-major: A is 2 by 3, and B is 3 by 2.
    let a = [1.0, 4.0, 2.0, 5.0, 3.0, 6.0];
    let b = [7.0, 9.0, 11.0, 8.0, 10.0, 12.0];
    match multiply(&a, &b) {
        Ok(c) => {
            println!("{} {}\n{} {}", c[0], c[2], c[1], c[3]);
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn multiply(a: &[f64; 6], b: &[f64; 6]) -> Result<[f64; 4], String> {
    let (m, n, k) = (2, 2, 3);
    let mut c = [0.0; 4];
    // SAFETY: every buffer has the size that MAGMA is told.
    unsafe {
        let mut gpus = 0;
        if magma_init() == MAGMA_SUCCESS {
            magma_getdevices([0].as_mut_ptr(), 1, &mut gpus);
        }
        if gpus == 0 {
            return Err("MAGMA found no GPU that it can use".into());
        }
        let mut queue = null_mut();
        magma_queue_create(0, &mut queue);
        let (da, db, dc) = (allocate(a.len())?, allocate(b.len())?, allocate(c.len())?);
        magma_dsetmatrix(m, k, a.as_ptr(), m, da, m, queue);
        magma_dsetmatrix(k, n, b.as_ptr(), k, db, k, queue);
        // The kernel reads C even when beta is 0, so C must hold numbers.
        magma_dsetmatrix(m, n, c.as_ptr(), m, dc, m, queue);

        magmablas_dgemm(MagmaNoTrans, MagmaNoTrans, m, n, k, 1.0, da, m, db, k, 0.0, dc, m, queue);

        magma_dgetmatrix(m, n, dc, m, c.as_mut_ptr(), m, queue);
        for matrix in [da, db, dc] {
            magma_free(matrix.cast());
        }
        magma_queue_destroy(queue);
        magma_finalize();
    }
    Ok(c)
}

fn allocate(length: usize) -> Result<*mut f64, String> {
    let mut matrix = null_mut();
    // SAFETY: MAGMA writes one pointer, and its error texts are static.
    unsafe {
        match magma_dmalloc(&mut matrix, length) {
            MAGMA_SUCCESS => Ok(matrix),
            status => Err(CStr::from_ptr(magma_strerror(status)).to_string_lossy().into_owned()),
        }
    }
}
