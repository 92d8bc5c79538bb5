//! Sums, multiples, dot products, norms and the products with one matrix, against faer.

use fastrand::Rng;
use magma_linalg::{Complex64, Error, Norm, Op, Queue, Result, Triangle};

use crate::blas::{Product, factors};
use crate::reference::*;

crate::tests!(each: sums_and_multiples, dot_and_norms, extreme_norms, gemv, syrk_and_herk; once: wrong_shapes_are_refused);

const NORMS: [Norm; 4] = [Norm::Frobenius, Norm::One, Norm::Infinity, Norm::Max];

fn sums_and_multiples<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for [m, n, _] in sizes(rng, 12, 40) {
        let (a, b, alpha) = (random::<T>(rng, m, n), random::<T>(rng, m, n), number::<T>(rng));
        let (mut x, mut y) = (Framed::<T>::new(gpu, rng, &a)?, Framed::<T>::new(gpu, rng, &b)?);
        x.with(|mut x| {
            y.with(|y| {
                assert_close::<T>(&download(&x.add(&y)?)?, &(&a + &b));
                assert_close::<T>(&download(&x.sub(&y)?)?, &(&a - &b));
                x.axpy(T::narrow(alpha), &y)?;
                let sum = &a + scaled(alpha, &b);
                assert_close::<T>(&download(&x)?, &sum);
                x.scale(T::narrow(alpha))?;
                assert_close::<T>(&download(&x)?, &scaled(alpha, &sum));
                x.add_to_diagonal(T::narrow(alpha))?;
                assert_close::<T>(&download(&x)?, &scaled(alpha, &(sum + Mat::identity(m, n))));
                Ok(())
            })
        })?;
    }
    Ok(())
}

fn dot_and_norms<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for [m, n, _] in sizes(rng, 12, 80) {
        let (a, b) = (random::<T>(rng, m, n), random::<T>(rng, m, n));
        let (mut x, mut y) = (Framed::<T>::new(gpu, rng, &a)?, Framed::<T>::new(gpu, rng, &b)?);
        let products = apply(Op::Adjoint, &a) * &b;
        let dot: Complex64 = (0..n).map(|at| products[(at, at)]).sum();
        assert_close::<T>(&column(&[x.with(|x| y.with(|y| x.dot(&y)))?]), &column(&[dot]));

        let most = |a: &Mat| a.col_iter().map(|col| col.iter().map(|z| z.norm()).sum()).fold(0.0, f64::max);
        let largest = a.col_iter().flat_map(|col| col.iter().map(|z| z.norm())).fold(0.0, f64::max);
        for (norm, expected) in NORMS.into_iter().zip([a.norm_l2(), most(&a), most(&apply(Op::Adjoint, &a)), largest]) {
            assert_close::<T>(&column(&[x.with(|x| x.norm(norm))?]), &column(&[expected]));
        }
    }
    Ok(())
}

/// The squares of these numbers overflow or vanish.
fn extreme_norms<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    let huge = if T::EPSILON > 1e-10 { 2_f64.powi(100) } else { 2_f64.powi(900) };
    for size in [huge, 1.0 / huge] {
        let mut a = Framed::<T>::new(gpu, rng, &Mat::from_fn(2, 2, |_, _| size.into()))?;
        for (norm, expected) in NORMS.into_iter().zip([2.0, 2.0, 2.0, 1.0]) {
            let found: f64 = a.with(|a| a.norm(norm))?.into();
            assert!((found / size - expected).abs() < 1e-6, "{norm:?} is {found} for {size}");
        }
    }
    let with_nan = upload::<T>(gpu, &Mat::from_fn(3, 2, |row, col| if (row, col) == (1, 0) { NAN } else { ONE }))?;
    NORMS.into_iter().try_for_each(|norm| with_nan.norm(norm).map(|found| assert!(found.into().is_nan(), "{norm:?}")))
}

fn gemv<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for (index, [m, _, k]) in sizes(rng, 12, 40).into_iter().enumerate() {
        let (op, [alpha, beta]) = (OPS[index % 3], factors::<T>(rng));
        let Product { inputs, expected } = Product::new::<T>(rng, [m, 1, k], [op, Op::None], [alpha, beta]);
        let [a, x, y] = inputs.each_ref().map(|input| Framed::<T>::new(gpu, rng, input));
        let (mut a, mut x, mut y) = (a?, x?, y?);
        y.with(|mut y| y.gemv(T::narrow(alpha), &a.batch().matrix(0)?, op, &x.batch().matrix(0)?, T::narrow(beta)))?;
        assert_close::<T>(&y.download(0)?, &expected);
    }
    Ok(())
}

fn syrk_and_herk<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for (index, [n, _, k]) in sizes(rng, 16, 40).into_iter().enumerate() {
        for flip in [Op::Transpose, Op::Adjoint] {
            let (op, triangle) = ([Op::None, flip][index % 2], TRIANGLES[index / 2 % 2]);
            let real = |factor: Complex64| if flip == Op::Adjoint { factor.re.into() } else { factor };
            let ([alpha, beta], a) = (factors::<T>(rng).map(real), random::<T>(rng, n, k));
            let c = hermitian(&random::<T>(rng, n, n));
            let expected = scaled(alpha, &(&a * apply(flip, &a))) + scaled(beta, &c);
            // The other triangle must keep its ones, and with beta = 0 this one must not be read.
            let before = triangle_of(&if beta == ZERO { scaled(NAN, &c) } else { c }, triangle, ONE);
            let (mut a, mut c) = (Framed::<T>::new(gpu, rng, &apply(op, &a))?, Framed::<T>::new(gpu, rng, &before)?);
            let (alpha, beta) = (T::narrow(alpha), T::narrow(beta));
            c.with(|mut c| match flip {
                Op::Adjoint => c.herk(alpha.parts().0, &a.batch().matrix(0)?, op, triangle, beta.parts().0),
                _ => c.syrk(alpha, &a.batch().matrix(0)?, op, triangle, beta),
            })?;
            assert_close::<T>(&c.download(0)?, &triangle_of(&expected, triangle, ONE));
        }
    }
    Ok(())
}

fn wrong_shapes_are_refused(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let (mut square, wide) = (gpu.zeros::<Complex64>(2, 2)?, gpu.zeros::<Complex64>(2, 3)?);
    let refusals = [
        (failure(square.add(&wide))?, "2 × 2 and 2 × 3"),
        (failure(square.dot(&wide))?, "2 × 2 and 2 × 3"),
        (failure(square.gemv(ONE, &wide, Op::Adjoint, &wide, ZERO))?, "use gemm"),
        (failure(square.syrk(ONE, &wide, Op::Transpose, Triangle::Lower, ZERO))?, "the product is 3 × 3"),
        (failure(square.syrk(ONE, &wide, Op::Adjoint, Triangle::Lower, ZERO))?, "use herk"),
        (failure(square.herk(1.0, &wide, Op::Transpose, Triangle::Lower, 0.0))?, "use Op::Adjoint"),
    ];
    for (error, words) in refusals {
        assert!(matches!(&error, Error::Shape(text) if text.contains(words)), "{error}");
    }
    Ok(())
}
