//! Sizes at which MAGMA leaves the host's LAPACK for its blocked code, or this crate takes another way.
//!
//! Unoptimised, faer would take minutes here. So each result is multiplied out, by the `gemm` that `blas` tests.

use fastrand::Rng;
use magma_linalg::{Batch, Error, HostMatrix, Matrix, Op, Queue, Result, Storage, Triangle, Vectors};

use crate::reference::*;
use crate::spectra::times_diagonal;

crate::tests!(
    each: lu_and_inverse, cholesky, least_squares, self_adjoint_eigen, eigen, svd, blocked_batches, tall_batches,
        long_batches_of_many_shapes;
    once: more_matrices_than_one_launch_takes, more_columns_than_one_launch_takes, batches_of_large_matrices
);

/// Hermitian and positive definite. Its elements are cheap to make, and the same for the same `salt`.
fn element<T: Number>(order: usize, salt: usize, row: usize, col: usize) -> T {
    let hash = ((row.max(col) * 7919 + row.min(col) * 104_729 + salt).pow(2) % 1009) as f64 / 1009.0 - 0.5;
    let imaginary = if row > col { hash * hash } else { -hash * hash };
    T::narrow(if row == col {
        (2.0 + hash).into()
    } else {
        magma_linalg::Complex64::new(hash, imaginary) / order as f64
    })
}

fn definite<T: Number>(gpu: &Queue, rng: &mut Rng, order: usize) -> Result<Matrix<T>> {
    let salt = rng.usize(..1000);
    gpu.matrix_from_fn(order, order, |row, col| element(order, salt, row, col))
}

/// Well conditioned, with its large elements off the diagonal.
fn rotated<T: Number>(gpu: &Queue, rng: &mut Rng, rows: usize, cols: usize) -> Result<Matrix<T>> {
    let salt = rng.usize(..1000);
    gpu.matrix_from_fn(rows, cols, |row, col| element(rows.max(cols), salt, (row + 3) % rows, col))
}

#[track_caller]
fn assert_product<T: Number>(a: &Matrix<T, impl Storage>, x: &Matrix<T, impl Storage>, b: &Mat) -> Result<()> {
    assert_close::<T>(&download(&a.matmul(x)?)?, b);
    Ok(())
}

fn lu_and_inverse<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    // Past four panels, which are 256 wide in single precision and 128 in double.
    let n = if T::EPSILON > 1e-10 { 1031 } else { 531 };
    let (a, b) = (rotated::<T>(gpu, rng, n, n)?, random::<T>(rng, n, 2));
    let mut wider = gpu.zeros::<T>(n + 3, n + 1)?;
    let mut view = wider.view_mut(2..n + 2, 1..)?;
    view.copy_from(&a)?;
    let lu = view.lu()?;
    assert_product(&a, &lu.solve(&upload(gpu, &b)?)?, &b)?;
    assert_product(&a, &lu.inverse()?.matmul(&upload(gpu, &b)?)?, &b)?;

    let mut singular = a;
    singular.view_mut(.., n - 200..n - 199)?.copy_from(&gpu.zeros(n, 1)?)?;
    assert_eq!(failure(singular.lu())?, Error::Singular { index: n - 200 });
    Ok(())
}

fn cholesky<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    let n = 1031;
    let (mut a, b) = (definite::<T>(gpu, rng, n)?, random::<T>(rng, n, 2));
    for triangle in TRIANGLES {
        assert_product(&a, &a.copy()?.cholesky(triangle)?.solve(&upload(gpu, &b)?)?, &b)?;
    }
    a.view_mut(700.., 700..)?.set_diagonal(-T::ONE)?;
    assert_eq!(failure(a.cholesky(Triangle::Lower))?, Error::NotPositiveDefinite { index: 700 });
    Ok(())
}

fn least_squares<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    let (a, x) = (rotated::<T>(gpu, rng, 301, 203)?, random::<T>(rng, 203, 3));
    assert_close::<T>(&download(&a.copy()?.least_squares(&a.matmul(&upload(gpu, &x)?)?)?)?, &x);
    let wide = a.adjoint()?;
    assert_product(&wide, &wide.copy()?.least_squares(&upload(gpu, &x)?)?, &x)
}

fn self_adjoint_eigen<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    let a = download(&definite::<T>(gpu, rng, 141)?)?;
    for triangle in TRIANGLES {
        let mut stored = Framed::<T>::new(gpu, rng, &triangle_of(&a, triangle, NAN))?;
        let values = stored.with(|view| view.copy()?.self_adjoint_eigenvalues(triangle))?;
        stored.with(|view| {
            let eigen = view.self_adjoint_eigen(triangle)?;
            assert_close::<T>(&column(&values), &column(&eigen.values));
            assert_product(&eigen.vectors.adjoint()?, &eigen.vectors, &Mat::identity(141, 141))?;
            assert_product(&upload(gpu, &a)?, &eigen.vectors, &times_diagonal(&download(&eigen.vectors)?, &values))
        })?;
    }
    Ok(())
}

fn eigen<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    let a = rotated::<T>(gpu, rng, 141, 141)?;
    let (eigen, probe) = (a.eigen()?, random::<T>(rng, 141, 1));
    let vectors = from_host(&eigen.vectors);
    assert_close::<T>(&(download(&a)? * (&vectors * &probe)), &(times_diagonal(&vectors, &eigen.values) * &probe));
    assert!(vectors.col_iter().all(|vector| (vector.norm_l2() - 1.0).abs() < 1e-4));
    Ok(())
}

fn svd<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for (m, n, vectors) in [(150, 141, Vectors::Thin), (133, 290, Vectors::Thin), (290, 70, Vectors::Full)] {
        let a = rotated::<T>(gpu, rng, m, n)?;
        let (svd, short) = (a.svd(vectors)?, m.min(n));
        let (u, v) = (gpu.upload(&svd.u)?, gpu.upload(&svd.v_adjoint)?.adjoint()?);
        assert_product(&a, &v.view(.., ..short)?, &times_diagonal(&from_host(&svd.u), &svd.values))?;
        assert_product(&u.adjoint()?, &u, &Mat::identity(u.cols(), u.cols()))?;
    }
    Ok(())
}

/// Solves with each matrix by LU and by Cholesky, for `cols` right-hand sides.
fn check_solves<T: Number>(gpu: &Queue, count: usize, n: usize, cols: &[usize]) -> Result<()> {
    let definite = gpu.batch_from_fn(count, n, n, |place, row, col| element::<T>(n, place, row, col))?;
    let rotated = gpu.batch_from_fn(count, n, n, |place, row, col| element::<T>(n, place, (row + 1) % n, col))?;
    let (lu, cholesky) = (rotated.copy()?.lu()?, definite.copy()?.cholesky()?);
    for &cols in cols {
        let b = gpu.batch_from_fn(count, n, cols, |place, row, col| element::<T>(1, place, row, col))?;
        let check = |a: &Batch<T>, op, x: Batch<T>| {
            for place in [0, count / 2, count - 1] {
                let mut product = gpu.zeros(n, cols)?;
                product.gemm(T::ONE, &a.matrix(place)?, op, &x.matrix(place)?, Op::None, T::ZERO)?;
                assert_close::<T>(&download(&product)?, &download(&b.matrix(place)?)?);
            }
            Ok(())
        };
        check(&definite, Op::None, cholesky.solve(&b)?)?;
        for op in [Op::None, Op::Adjoint] {
            let mut x = b.copy()?;
            lu.solve_in_place(op, &mut x)?;
            check(&rotated, op, x)?;
        }
    }
    Ok(())
}

fn check_qr<T: Number>(gpu: &Queue, count: usize, m: usize, n: usize) -> Result<()> {
    let a = gpu.batch_from_fn(count, m, n, |place, row, col| element::<T>(m, place, row, col))?;
    let all = a.copy()?.qr()?;
    let last = all.get(count - 1)?;
    assert_product(&last.thin_q()?, &last.r()?, &download(&a.matrix(count - 1)?)?)
}

fn blocked_batches<T: Number>(gpu: &Queue, _: &mut Rng) -> Result<()> {
    check_solves::<T>(gpu, 2, 263, &[1, 2])?;
    check_qr::<T>(gpu, 2, 131, 70)
}

/// The first matrix is zero, and the second needs pivoting.
fn check_lu<T: Number>(gpu: &Queue, m: usize, n: usize) -> Result<()> {
    let short = m.min(n);
    let a = HostMatrix::from_fn(m, n, |row, col| element::<T>(m.max(n), 0, m - 1 - row, col))?;
    let all = gpu.upload_batch([&HostMatrix::zeros(m, n)?, &a])?.lu()?;
    assert_eq!(all.failures(), [(0, Error::Singular { index: 0 })], "{m} × {n}");
    let (lu, rows) = (all.get(1)?, all.get(1)?.permutation()?);
    assert_eq!(rows[..short], Vec::from_iter((m - short..m).rev()), "{m} × {n}");
    assert_product(&lu.l()?, &lu.u()?, &Mat::from_fn(m, n, |row, col| widen(a[(rows[row], col)])))
}

/// On both sides of the height from which the matrices are factored in turn.
fn tall_batches<T: Number>(gpu: &Queue, _: &mut Rng) -> Result<()> {
    for m in [2048, 2049] {
        check_qr::<T>(gpu, 2, m, 3)?;
        check_lu::<T>(gpu, m, 3)?;
    }
    Ok(())
}

/// MAGMA chooses among many kernels by the shape.
fn long_batches_of_many_shapes<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for long in [33, 65, 129, 257, 385, 513, 769, 1024, 1025, 1537, 2048] {
        for short in [1, rng.usize(2..=8), rng.usize(9..=32), rng.usize(33..=40)] {
            for (m, n) in [(long, short), (short, long)] {
                check_lu::<T>(gpu, m, n)?;
                check_qr::<T>(gpu, 1, m, n)?;
            }
        }
    }
    for n in (1..=33).chain([63, 64, 97, 129, 161, 225, 385, 513, 673]) {
        check_solves::<T>(gpu, 1, n, &[1, 3])?;
        let index = rng.usize(..n);
        let mut a = gpu.batch_from_fn(1, n, n, |_, row, col| element::<T>(n, 0, row, col))?;
        if n < 300 {
            assert_product(&a.matrix(0)?, &a.copy()?.lu()?.inverse()?.matrix(0)?, &Mat::identity(n, n))?;
            check_qr::<T>(gpu, 1, n, n)?;
        }
        a.matrix_mut(0)?.view_mut(index.., index..)?.set_diagonal(-T::ONE)?;
        assert_eq!(a.cholesky()?.failures(), [(0, Error::NotPositiveDefinite { index })], "{n}");
    }
    Ok(())
}

fn more_matrices_than_one_launch_takes(gpu: &Queue, _: &mut Rng) -> Result<()> {
    check_solves::<f64>(gpu, 32_003, 1, &[1])?;
    check_qr::<f64>(gpu, 32_003, 2, 2)?;
    let zero_at_the_end = gpu.batch_from_fn(32_003, 1, 1, |place, _, _| (32_002 - place) as f64)?;
    assert_eq!(zero_at_the_end.lu()?.failures(), [(32_002, Error::Singular { index: 0 })]);
    Ok(())
}

fn more_columns_than_one_launch_takes(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let elements: Vec<_> = (0..2_100_000).map(f64::from).collect();
    assert!(gpu.matrix_from_slice(1, elements.len(), &elements)?.adjoint()?.to_vec()? == elements);
    Ok(())
}

fn batches_of_large_matrices(gpu: &Queue, _: &mut Rng) -> Result<()> {
    check_solves::<f64>(gpu, 1, 2049, &[1])
}
