//! Copies, views and threads.

use fastrand::Rng;
use magma_linalg::{HostMatrix, Magma, Op, Queue, Result};

use crate::reference::*;

crate::tests!(
    each: round_trips, batch_round_trips;
    once: tiles_cover_a_large_matrix, halves_are_written_apart, threads_share_factors_and_queues,
        a_matrix_keeps_its_library
);

fn round_trips<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for [m, n, _] in sizes(rng, 6, 40) {
        let a = random::<T>(rng, m, n);
        let host = HostMatrix::from_fn(m, n, |row, col| T::narrow(a[(row, col)]))?;
        assert_eq!(gpu.upload(&host)?.download()?, host);
        assert_eq!(gpu.matrix_from_slice(m, n, host.as_slice())?.to_vec()?, host.as_slice());
        assert_eq!(download(&gpu.identity::<T>(m, n)?)?, Mat::identity(m, n));
        Framed::<T>::new(gpu, rng, &Mat::zeros(m, n))?.with(|mut view| {
            view.upload_from(&host)?;
            assert_eq!(download(&view.copy()?)?, a);
            assert_eq!(view.diagonal()?, Vec::from_iter((0..m.min(n)).map(|at| host[(at, at)])));
            view.copy_from(&gpu.zeros(m, n)?)?;
            assert_eq!(download(&view)?, Mat::zeros(m, n));
            Ok(())
        })?;
    }
    Ok(())
}

fn batch_round_trips<T: Number>(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    for [m, n, count] in sizes(rng, 6, 9) {
        let matrices: Vec<_> = (0..count).map(|_| random::<T>(rng, m, n)).collect();
        let narrowed = |a: &Mat| HostMatrix::from_fn(m, n, |row, col| T::narrow(a[(row, col)]));
        let hosts = matrices.iter().map(narrowed).collect::<Result<Vec<_>>>()?;
        let flat: Vec<T> = hosts.iter().flat_map(HostMatrix::as_slice).copied().collect();
        assert_eq!(gpu.upload_batch(&hosts)?.to_vec()?, flat);
        assert_eq!(gpu.batch_from_slice(count, m, n, &flat)?.to_vec()?, flat);
        let mut framed = Framed::<T>::many(gpu, rng, &matrices, (m, n))?;
        assert_eq!((framed.batch().to_vec()?, framed.batch().copy()?.to_vec()?), (flat.clone(), flat));
    }
    Ok(())
}

fn tiles_cover_a_large_matrix(gpu: &Queue, _: &mut Rng) -> Result<()> {
    // A tile holds 131,072 of these, so this takes two down and three across.
    let rows: Vec<_> = (0..131_075).map(|row| [0.0, 0.25, 0.5].map(|part| f64::from(row) + part)).collect();
    let (matrix, mut back) = (gpu.upload(rows.as_slice())?, vec![[0.0; 3]; rows.len()]);
    assert_eq!(matrix.view(131_071..131_073, 1..)?.to_vec()?, [131_071.25, 131_072.25, 131_071.5, 131_072.5]);
    matrix.download_into(back.as_mut_slice())?;
    assert!(back == rows);
    Ok(())
}

fn halves_are_written_apart(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let mut augmented = gpu.upload(&[[0.0, 2.0, 6.0], [4.0, 0.0, 8.0]])?;
    let (a, mut b) = augmented.split_at_col_mut(2)?;
    a.lu()?.solve_in_place(Op::None, &mut b)?;
    let (top, mut bottom) = b.split_at_row_mut(1)?;
    assert_eq!((top.to_vec()?, bottom.to_vec()?), (vec![2.0], vec![3.0]));
    bottom.copy_from(&top)?;
    assert_eq!(augmented.view(.., 2..)?.to_vec()?, [2.0, 2.0]);
    Ok(())
}

fn threads_share_factors_and_queues(gpu: &Queue, rng: &mut Rng) -> Result<()> {
    let a = shuffled::<f64>(rng, 21, 21);
    let (lu, qr) = (upload::<f64>(gpu, &a)?.lu()?, upload::<f64>(gpu, &a)?.qr()?);
    let work = |queue: Queue, b: Mat| {
        let (expected, b) = (solve(&a, &b), upload::<f64>(&queue, &b)?);
        for _ in 0..10 {
            assert_close::<f64>(&download(&lu.solve(&b)?)?, &expected);
            assert_close::<f64>(&download(&qr.solve(&b)?)?, &expected);
        }
        b.adjoint()
    };
    let queues = [gpu.clone(), gpu.clone(), gpu.magma().queue(0)?, Magma::new()?.queue(0)?];
    std::thread::scope(|scope| {
        let inputs = queues.map(|queue| (queue, random::<f64>(rng, 21, 3)));
        let threads = inputs.map(|(queue, b)| (apply(Op::Adjoint, &b), scope.spawn(move || work(queue, b))));
        threads.into_iter().try_for_each(|(expected, thread)| {
            assert_eq!(download(&thread.join().unwrap()?)?, expected);
            Ok(())
        })
    })
}

fn a_matrix_keeps_its_library(_: &Queue, _: &mut Rng) -> Result<()> {
    let orphan = Magma::new()?.queue(0)?.upload(&[[3.0]])?;
    assert_eq!(orphan.matmul(&orphan)?.to_vec()?, [9.0]);
    Ok(())
}
