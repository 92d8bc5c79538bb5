//! Eigenvalues and singular values, against faer.

use fastrand::Rng;
use magma_linalg::{Complex64, Error, HostMatrix, Op, Queue, Result, Scalar, Triangle, Vectors};

use crate::reference::*;

crate::tests!(
    each: self_adjoint_eigen, eigen, svd, what_is_not_finite_is_refused, extreme_scales_keep_their_values;
    once:
);

pub fn times_diagonal<V: Scalar>(a: &Mat, values: &[V]) -> Mat {
    Mat::from_fn(a.nrows(), values.len(), |row, col| a[(row, col)] * widen(values[col]))
}

#[track_caller]
fn assert_orthonormal<T: Number>(columns: &Mat) {
    assert_close::<T>(&(apply(Op::Adjoint, columns) * columns), &Mat::identity(columns.ncols(), columns.ncols()));
}

fn self_adjoint_eigen<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for (index, [n, _, _]) in sizes(rng, 4, 30).into_iter().enumerate() {
        let (a, triangle) = (hermitian(&random::<T>(rng, n, n)), TRIANGLES[index % 2]);
        let expected =
            column(&if n == 0 { Vec::new() } else { a.self_adjoint_eigenvalues(faer::Side::Lower).unwrap() });
        let mut stored = || Framed::<T>::new(gpu, rng, &triangle_of(&a, triangle, NAN));
        assert_close::<T>(&column(&stored()?.with(|view| view.self_adjoint_eigenvalues(triangle))?), &expected);
        stored()?.with(|view| {
            let eigen = view.self_adjoint_eigen(triangle)?;
            let vectors = download(&eigen.vectors)?;
            assert_close::<T>(&column(&eigen.values), &expected);
            assert_close::<T>(&(&a * &vectors), &times_diagonal(&vectors, &eigen.values));
            assert_orthonormal::<T>(&vectors);
            Ok(())
        })?;
    }
    Ok(())
}

/// `found`, in the order of the nearest `expected` values. Each is used once.
fn matched<V: Scalar>(found: &[V], expected: &[Complex64]) -> Mat {
    let mut left: Vec<_> = found.iter().copied().map(widen).collect();
    assert_eq!(left.len(), expected.len());
    Mat::from_fn(expected.len(), 1, |row, _| {
        let distance = |index: &usize| (left[*index] - expected[row]).norm();
        left.swap_remove((0..left.len()).min_by(|one, other| distance(one).total_cmp(&distance(other))).unwrap())
    })
}

fn eigen<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for [n, _, _] in sizes(rng, 4, 24) {
        let a = random::<T>(rng, n, n);
        let expected = if n == 0 { Vec::new() } else { a.eigenvalues().unwrap() };
        let (eigen, values) = Framed::<T>::new(gpu, rng, &a)?.with(|view| Ok((view.eigen()?, view.eigenvalues()?)))?;
        assert_close::<T>(&matched(&values, &expected), &column(&expected));
        assert_close::<T>(&matched(&eigen.values, &expected), &column(&expected));
        let vectors = from_host(&eigen.vectors);
        assert_close::<T>(&(&a * &vectors), &times_diagonal(&vectors, &eigen.values));
        let lengths: Vec<_> = vectors.col_iter().map(|vector| vector.norm_l2()).collect();
        assert_close::<T>(&column(&lengths), &column(&vec![1.0; n]));
    }
    Ok(())
}

fn svd<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    // MAGMA takes other paths as the longer side passes 5/3 and 17/9 of the shorter.
    for [m, n, _] in sizes(rng, 3, 24).into_iter().chain([[16, 9, 0], [9, 16, 0], [31, 7, 0], [7, 31, 0], [8, 8, 0]]) {
        let (a, short) = (with_zero_column(&random::<T>(rng, m, n), 2), m.min(n));
        let expected = column(&if short == 0 { Vec::new() } else { a.singular_values().unwrap() });
        let mut stored = Framed::<T>::new(gpu, rng, &a)?;
        assert_close::<T>(&column(&stored.with(|view| view.singular_values())?), &expected);
        for (vectors, left, right) in [(Vectors::Thin, short, short), (Vectors::Full, m, n)] {
            let svd = stored.with(|view| view.svd(vectors))?;
            let (u, v_adjoint) = (from_host(&svd.u), from_host(&svd.v_adjoint));
            assert_eq!((u.shape(), v_adjoint.shape()), ((m, left), (right, n)));
            assert_close::<T>(&column(&svd.values), &expected);
            assert_close::<T>(&(times_diagonal(&u, &svd.values) * v_adjoint.subrows(0, short).to_owned()), &a);
            assert_orthonormal::<T>(&u);
            assert_orthonormal::<T>(&apply(Op::Adjoint, &v_adjoint));
        }
    }
    Ok(())
}

fn what_is_not_finite_is_refused<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for (n, bad) in [(1, NAN), (9, NAN), (9, f64::INFINITY.into()), (140, NAN)] {
        let (mut a, row) = (random::<T>(rng, n, n), rng.usize(..n));
        a[(row, rng.usize(..=row))] = bad;
        let a = upload::<T>(gpu, &a)?;
        assert_eq!(failure(a.eigen())?, Error::NotFinite);
        assert_eq!(failure(a.svd(Vectors::Thin))?, Error::NotFinite);
        assert_eq!(failure(a.adjoint()?.self_adjoint_eigenvalues(Triangle::Upper))?, Error::NotFinite);
        assert_eq!(failure(a.self_adjoint_eigen(Triangle::Lower))?, Error::NotFinite);
    }
    Ok(())
}

fn extreme_scales_keep_their_values<T: Number>(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let exponent = if T::EPSILON > 1e-10 { 120 } else { 1000 };
    for scale in [2_f64.powi(exponent), 2_f64.powi(-exponent)] {
        // Its eigenvalues and its singular values are 1 and 3.
        let a = HostMatrix::from_fn(2, 2, |row, col| T::narrow((if row == col { 2.0 * scale } else { scale }).into()))?;
        let general = a.clone().eigenvalues(gpu)?.into_iter().map(|value| value.parts().0).collect();
        for values in [gpu.upload(&a)?.self_adjoint_eigenvalues(Triangle::Lower)?, a.singular_values(gpu)?, general] {
            let unscaled: Vec<_> = values.into_iter().map(|value| value.into() / scale).collect();
            assert_close::<T>(&matched(&unscaled, &[ONE, 3.0 * ONE]), &column(&[1.0, 3.0]));
        }
    }
    Ok(())
}
