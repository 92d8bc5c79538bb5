//! Products and triangular solves, against faer.

use fastrand::Rng;
use magma_linalg::{Complex64, Diagonal, Error, Op, Queue, Result, Side, Triangle};

use crate::reference::*;

crate::tests!(each: gemm, trsm, a_singular_triangle_is_named, adjoint_and_triangles; once: );

/// The inputs of a product, and faer's result.
pub struct Product {
    pub inputs: [Mat; 3],
    pub expected: Mat,
}

impl Product {
    /// What must not be read is NaN.
    pub fn new<T: Number>(rng: &mut Rng, [m, n, k]: [usize; 3], ops: [Op; 2], [alpha, beta]: [Complex64; 2]) -> Self {
        let (a, b, c) = (random::<T>(rng, m, k), random::<T>(rng, k, n), random::<T>(rng, m, n));
        let expected = scaled(alpha, &(&a * &b)) + scaled(beta, &c);
        Self {
            inputs: [apply(ops[0], &a), apply(ops[1], &b), if beta == ZERO { scaled(NAN, &c) } else { c }],
            expected,
        }
    }
}

pub fn factors<T: Number>(rng: &mut Rng) -> [Complex64; 2] {
    [(); 2].map(|()| if rng.u8(..3) == 0 { pick(rng, &[ZERO, ZERO, ONE]) } else { number::<T>(rng) })
}

fn gemm<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for (index, size) in sizes(rng, 18, 40).into_iter().enumerate() {
        let (ops, [alpha, beta]) = ([OPS[index % 3], OPS[index / 3 % 3]], factors::<T>(rng));
        let Product { inputs, expected } = Product::new::<T>(rng, size, ops, [alpha, beta]);
        let [a, b, c] = inputs.each_ref().map(|input| Framed::<T>::new(gpu, rng, input));
        let (mut a, mut b, mut c, alpha, beta) = (a?, b?, c?, T::narrow(alpha), T::narrow(beta));
        c.with(|mut c| c.gemm(alpha, &a.batch().matrix(0)?, ops[0], &b.batch().matrix(0)?, ops[1], beta))?;
        assert_close::<T>(&c.download(0)?, &expected);

        let (a, b) = (apply(ops[0], &inputs[0]), apply(ops[1], &inputs[1]));
        assert_close::<T>(&download(&upload::<T>(gpu, &a)?.matmul(&upload(gpu, &b)?)?)?, &(a * b));
    }
    Ok(())
}

/// Each of the 24 kinds of triangular solve, as `index` counts up.
pub fn kind(index: usize) -> (Op, Side, Triangle, Diagonal) {
    let (side, diagonal) =
        ([Side::Left, Side::Right][index / 3 % 2], [Diagonal::Stored, Diagonal::Unit][index / 12 % 2]);
    (OPS[index % 3], side, TRIANGLES[index / 6 % 2], diagonal)
}

/// A triangle with NaN where it must not be read, a right-hand side, and faer's solution.
pub fn triangular_system<T: Number>(rng: &mut Rng, [m, n]: [usize; 2], index: usize, alpha: Complex64) -> [Mat; 3] {
    let (op, side, triangle, diagonal) = kind(index);
    let order = if side == Side::Left { m } else { n };
    let (a, b) = (dominant::<T>(rng, order, order), random::<T>(rng, m, n));
    let (mut stored, mut meant) = (triangle_of(&a, triangle, NAN), triangle_of(&a, triangle, ZERO));
    for at in (0..order).filter(|_| diagonal == Diagonal::Unit) {
        (stored[(at, at)], meant[(at, at)]) = (NAN, ONE);
    }
    let flip = |a: &Mat| apply(if side == Side::Left { Op::None } else { Op::Transpose }, a);
    let x = flip(&solve(&flip(&apply(op, &meant)), &flip(&scaled(alpha, &b))));
    [stored, b, x]
}

fn trsm<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for (index, [m, n, _]) in sizes(rng, 24, 40).into_iter().enumerate() {
        let (alpha, (op, side, triangle, diagonal)) = (number::<T>(rng), kind(index));
        let [a, b, x] = triangular_system::<T>(rng, [m, n], index, alpha);
        let (mut a, mut b) = (Framed::<T>::new(gpu, rng, &a)?, Framed::<T>::new(gpu, rng, &b)?);
        b.with(|mut b| b.trsm(T::narrow(alpha), &a.batch().matrix(0)?, op, side, triangle, diagonal))?;
        assert_close::<T>(&b.download(0)?, &x);
    }
    Ok(())
}

fn a_singular_triangle_is_named<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    let (a, b) = (with_zero_column(&dominant::<T>(rng, 7, 7), 4), random::<T>(rng, 7, 2));
    let (a, mut x) = (upload::<T>(gpu, &a)?, upload::<T>(gpu, &b)?);
    let error = failure(x.trsm(T::ONE, &a, Op::None, Side::Left, Triangle::Upper, Diagonal::Stored))?;
    assert_eq!((error, download(&x)?), (Error::Singular { index: 4 }, b));
    x.trsm(T::ONE, &a, Op::None, Side::Left, Triangle::Upper, Diagonal::Unit)
}

fn adjoint_and_triangles<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for [m, n, _] in sizes(rng, 6, 80) {
        let a = random::<T>(rng, m, n);
        Framed::<T>::new(gpu, rng, &a)?.with(|view| {
            assert_eq!(download(&view.adjoint()?)?, apply(Op::Adjoint, &a));
            for triangle in TRIANGLES {
                assert_eq!(download(&view.triangle(triangle)?)?, triangle_of(&a, triangle, ZERO));
            }
            Ok(())
        })?;
    }
    Ok(())
}
