//! What calls allocate and copy, as the emulator counts it, and what they do when memory runs out.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use magma_linalg::{Diagonal, Error, HostMatrix, Matrix, Op, Queue, Result, Side, Triangle, Vectors};
use magma_sys as sys;

use crate::reference::failure;

crate::tests!(
    each: ;
    once: calls_in_place_cost_what_magmas_own_do, other_calls_cost_only_their_results, running_out_of_memory_is_an_error
);

struct Counting;

static HEAP_BYTES: AtomicU64 = AtomicU64::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size() as u64, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// # Safety
///
/// `F` must be the function's type.
unsafe fn emulator<F>(name: &str) -> F {
    unsafe { std::mem::transmute_copy(&sys::loader::load().unwrap().symbol(name).unwrap()) }
}

fn set_free_bytes(bytes: usize) {
    // SAFETY: docs/cpu.md gives its type.
    unsafe { emulator::<extern "C" fn(usize)>("magma_cpu_set_free_bytes")(bytes) }
}

const N: usize = 600;

/// What a call allocated on the device or pinned, what it copied, and what it took from Rust's heap, each in units
/// of an N × N matrix.
fn cost<R>(call: impl FnOnce() -> Result<R>) -> Result<[f64; 3]> {
    // SAFETY: docs/cpu.md gives their type.
    let [allocated, copied] = ["magma_cpu_allocated_bytes", "magma_cpu_copied_bytes"]
        .map(|name| unsafe { emulator::<extern "C" fn() -> u64>(name) });
    let counts = || [allocated(), copied(), HEAP_BYTES.load(Relaxed)];
    let before = counts();
    call()?;
    Ok([0, 1, 2].map(|which| (counts()[which] - before[which]) as f64 / (N * N * size_of::<f64>()) as f64))
}

/// Pivots, diagonals and the like come to less than a twentieth of a matrix.
#[track_caller]
fn assert_within(found: [f64; 3], allowed: [f64; 3]) {
    assert!(found.iter().zip(allowed).all(|(found, allowed)| *found < allowed + 0.05), "{found:?} is over {allowed:?}");
}

fn element(row: usize, col: usize) -> f64 {
    if row == col { N as f64 + row as f64 } else { ((row * col) % 7) as f64 / 7.0 }
}

fn calls_in_place_cost_what_magmas_own_do(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let (a, n) = (gpu.matrix_from_fn(N, N, element)?, N as sys::magma_int_t);
    let (mut pivots, mut numbers, mut info) = (vec![0; N], vec![0.0; N], 0);
    let mut compare = |ours: &dyn Fn(Matrix<f64>) -> Result<()>, heap, own: &mut dyn FnMut(*mut f64, &mut _) -> _| {
        let (first, mut second) = (a.copy()?, a.copy()?);
        let (found, [allocated, copied, _]) =
            (cost(|| ours(first))?, cost(|| Ok(own(second.as_mut_ptr(), &mut info)))?);
        assert!(info == 0 && copied > 0.0);
        assert_within(found, [allocated, copied, heap]);
        Ok::<_, Error>(())
    };
    let (mut b, mut own_b, mut work) = (a.copy()?, a.copy()?, gpu.zeros::<f64>(N, 64)?);
    let mut host = vec![0.0; 3 * N * N + 6 * N + 1];
    // SAFETY: each routine gets N × N matrices, and the workspaces of its manual.
    unsafe {
        let pivots = pivots.as_mut_ptr();
        compare(&|a| a.lu().map(drop), 0.0, &mut |a, info| sys::magma_dgetrf_gpu(n, n, a, n, pivots, info))?;
        compare(&|a| a.inverse().map(drop), 0.0, &mut |a, info| {
            let _same_as_work = gpu.zeros::<f64>(N, 64);
            sys::magma_dgetrf_gpu(n, n, a, n, pivots, info);
            sys::magma_dgetri_gpu(n, a, n, pivots, work.as_mut_ptr(), 64 * n, info)
        })?;
        compare(&|a| a.cholesky(Triangle::Lower).map(drop), 0.0, &mut |a, info| {
            sys::magma_dpotrf_gpu(sys::MagmaLower, n, a, n, info)
        })?;
        compare(&|a| a.qr().map(drop), 0.0, &mut |a, info| {
            sys::magma_dgeqrf2_gpu(n, n, a, n, numbers.as_mut_ptr(), info)
        })?;
        // The routine's `wA` is one matrix on the host, and its `work` two.
        compare(&|a| a.self_adjoint_eigen(Triangle::Lower).map(drop), 3.0, &mut |a, info| {
            let ((copy, work), mut integers) = (host.split_at_mut(N * N), vec![0; 5 * N + 3]);
            let (values, copy, length, work) =
                (numbers.as_mut_ptr(), copy.as_mut_ptr(), work.len() as _, work.as_mut_ptr());
            let (job, lower) = (sys::MagmaVec, sys::MagmaLower);
            sys::magma_dsyevd_gpu(
                job,
                lower,
                n,
                a,
                n,
                values,
                copy,
                n,
                work,
                length,
                integers.as_mut_ptr(),
                5 * n + 3,
                info,
            )
        })?;

        // MAGMA swaps the rows of B in a copy on the host, which it takes from C's heap and we from Rust's.
        let (lu, mut factors) = (a.copy()?.lu()?, a.copy()?);
        sys::magma_dgetrf_gpu(n, n, factors.as_mut_ptr(), n, pivots, &mut 0);
        let (factors, own_b) = (factors.as_mut_ptr(), own_b.as_mut_ptr());
        let own = cost(|| Ok(sys::magma_dgetrs_gpu(sys::MagmaNoTrans, n, n, factors, n, pivots, own_b, n, &mut 0)))?;
        assert_within(cost(|| lu.solve_in_place(Op::None, &mut b))?, [own[0], own[1], 1.0]);

        // These two get their matrix on the host, and there they return their results.
        let input = HostMatrix::from_fn(N, N, element)?;
        let (mut copy, mut imaginary, mut integers) = (input.clone(), vec![0.0; N], vec![0; 8 * N]);
        let (values, length, work, none) = (numbers.as_mut_ptr(), host.len() as _, host.as_mut_ptr(), sys::MagmaNoVec);
        let (matrix, imaginary) = (copy.as_mut_slice().as_mut_ptr(), imaginary.as_mut_ptr());
        let own = cost(|| {
            Ok(sys::magma_dgeev(
                none,
                none,
                n,
                matrix,
                n,
                values,
                imaginary,
                null_mut(),
                1,
                null_mut(),
                1,
                work,
                length,
                &mut 0,
            ))
        })?;
        let ours = input.clone();
        assert_within(cost(|| ours.eigenvalues(gpu))?, [own[0], own[1], 0.25]);
        let mut copy = input.clone();
        let (matrix, integers) = (copy.as_mut_slice().as_mut_ptr(), integers.as_mut_ptr());
        let own = cost(|| {
            Ok(sys::magma_dgesdd(
                none,
                n,
                n,
                matrix,
                n,
                values,
                null_mut(),
                1,
                null_mut(),
                1,
                work,
                length,
                integers,
                &mut 0,
            ))
        })?;
        assert_within(cost(|| input.singular_values(gpu))?, [own[0], own[1], 0.25]);
    }
    Ok(())
}

fn other_calls_cost_only_their_results(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let mut host = HostMatrix::from_fn(N, N, element)?;
    let (a, mut c, mut b) = (gpu.upload(&host)?, gpu.zeros(N, N)?, gpu.zeros(N, 2)?);
    assert_within(cost(|| gpu.upload(&host))?, [1.0, 1.0, 0.0]);
    assert_within(cost(|| a.download_into(&mut host))?, [0.0, 1.0, 0.0]);
    // Another order takes one tile of a megabyte, whatever the matrix's size.
    let rows = vec![[1.0; N]; 4 * N];
    assert_within(cost(|| gpu.upload(rows.as_slice()))?, [4.0, 4.0, 0.37]);
    assert_within(cost(|| c.gemm(1.0, &a, Op::Adjoint, &a, Op::Transpose, 0.0))?, [0.0; 3]);
    assert_within(cost(|| a.view(1.., ..)?.matmul(&a))?, [1.0, 0.0, 0.0]);
    assert_within(cost(|| c.trsm(1.0, &a, Op::None, Side::Left, Triangle::Upper, Diagonal::Stored))?, [0.0; 3]);
    let (cholesky, qr) = (a.copy()?.cholesky(Triangle::Lower)?, a.copy()?.qr()?);
    assert_within(cost(|| cholesky.solve_in_place(&mut c))?, [0.0; 3]);
    // For each panel of 64 columns, four squares of 64 × 64 go to or from the host.
    let squares = 4.0 * 64.0 / N as f64;
    assert_within(cost(|| qr.solve_in_place(&mut b))?, [0.0, squares, squares]);

    // As many elements as one matrix above. Each matrix of a batch adds its address and its pivots.
    let a = gpu.batch_from_fn(16, N / 4, N / 4, |_, row, col| element(row, col))?;
    let (mut c, mut b, [first, second]) = (a.copy()?, gpu.batch_of_zeros(16, N / 4, 2)?, [a.copy()?, a.copy()?]);
    assert_within(cost(|| c.gemm(1.0, &a, Op::None, &a, Op::None, 0.0))?, [0.0; 3]);
    // MAGMA gives each of its queues arrays of pointers, when a batched routine first needs them.
    a.copy()?.cholesky()?;
    a.copy()?.lu()?.solve_in_place(Op::None, &mut b)?;
    assert_within(cost(|| first.cholesky()?.solve_in_place(&mut b))?, [0.0; 3]);
    assert_within(cost(|| second.lu()?.solve_in_place(Op::None, &mut b))?, [0.0; 3]);
    Ok(())
}

fn running_out_of_memory_is_an_error(gpu: &Queue, _: &mut Rng) -> Result<()> {
    struct Restore;
    impl Drop for Restore {
        fn drop(&mut self) {
            set_free_bytes(usize::MAX);
        }
    }
    let free = gpu.free_memory()?;
    for spare in [0, 100, 5000] {
        let _restore = Restore;
        let (a, mut c) = (gpu.matrix_from_fn(N, N, element)?, gpu.identity::<f64>(N, N)?);
        let batch = || gpu.batch_from_fn(300, 40, 40, |_, row, col| element(row, col));
        let (mut batch, qr, mut x) = (batch()?, gpu.identity::<f64>(N, 9)?.qr()?, gpu.batch_of_zeros(300, 3, 1)?);
        let small = batch.view(.., ..3, ..3)?.copy()?;
        let (lu, cholesky) = (small.copy()?.lu()?, small.cholesky()?);
        set_free_bytes(spare);
        let errors = [
            failure(a.copy())?,
            failure(c.as_mut().lu())?,
            failure(c.as_mut().qr())?,
            failure(qr.apply_q(&mut c))?,
            failure(c.as_mut().self_adjoint_eigen(Triangle::Lower))?,
            failure(a.eigenvalues())?,
            failure(a.svd(Vectors::Thin))?,
            failure(batch.as_mut().lu())?,
            failure(batch.as_mut().cholesky())?,
            failure(batch.as_mut().qr())?,
            failure(x.trsm(1.0, &lu.factors(), Op::None, Side::Left, Triangle::Upper, Diagonal::Stored))?,
            failure(lu.solve_in_place(Op::None, &mut x))?,
            failure(cholesky.solve_in_place(&mut x))?,
        ];
        assert!(errors.iter().all(|error| matches!(error, Error::OutOfMemory { on_device: true, .. })), "{errors:#?}");
    }
    assert_eq!(gpu.free_memory()?, free, "every matrix and workspace should have been freed");
    Ok(())
}
