//! cudarc's streams and slices. They need a CUDA driver, or beside a `cpu` package, tests/fixtures/lazy-driver.c.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream, DevicePtr};
use fastrand::Rng;
use magma_linalg::{Complex64, Error, Op, Queue, Result};

use crate::reference::failure;

crate::tests!(
    each: ;
    once: a_slice_is_solved_where_it_lies, a_queue_waits_for_its_stream,
        batches_and_complex_numbers, our_memory_is_lent, slices_that_do_not_fit
);

fn stream() -> Result<Arc<CudaStream>> {
    // SAFETY: it only tries to open the driver.
    if !unsafe { cudarc::driver::sys::is_culib_present() } {
        return Err(Error::NoGpu("there is no CUDA driver".into()));
    }
    Ok(CudaContext::new(0).map_err(|error| Error::NoGpu(format!("{:?}", error.0)))?.new_stream().unwrap())
}

fn a_slice_is_solved_where_it_lies(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let stream = stream()?;
    for gpu in [gpu.clone(), gpu.magma().queue_on(&stream)?] {
        // The matrix is [0 2; 4 0], with a row between its columns. Nothing waits for these copies but our views.
        let (mut a, mut b) =
            (stream.clone_htod(&[0.0, 4.0, 9.0, 2.0, 0.0]).unwrap(), stream.clone_htod(&[6.0, 8.0]).unwrap());
        let address = a.device_ptr(&stream).0;
        let view = gpu.view_cuda::<f64>(a.as_view(), 2, 2, 3)?;
        assert_eq!((view.as_ptr() as u64, view.to_vec()?), (address, vec![0.0, 4.0, 2.0, 0.0]));
        let lu = gpu.view_cuda_mut::<f64>(a.as_view_mut(), 2, 2, 3)?.lu()?;
        lu.solve_in_place(Op::None, &mut gpu.view_cuda_mut(b.as_view_mut(), 2, 1, 2)?)?;
        assert_eq!(stream.clone_dtoh(&b).unwrap(), [2.0, 3.0]);
        assert_eq!(stream.clone_dtoh(&a).unwrap(), [4.0, 0.0, 9.0, 0.0, 2.0]);
    }
    Ok(())
}

fn a_queue_waits_for_its_stream(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let stream = stream()?;
    let (mut a, three) = (gpu.magma().queue_on(&stream)?.zeros::<f64>(1, 1)?, [3.0]);
    // SAFETY: the matrix has room for one number, and both outlive the copy.
    unsafe { cudarc::driver::result::memcpy_htod_async(a.as_mut_ptr() as u64, &three, stream.cu_stream()).unwrap() };
    assert_eq!(a.matmul(&a)?.to_vec()?, [9.0]);
    Ok(())
}

fn batches_and_complex_numbers(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let stream = stream()?;
    let gpu = gpu.magma().queue_on(&stream)?;
    let (a, mut b) = (stream.clone_htod(&[2.0, 4.0]).unwrap(), stream.clone_htod(&[6.0, 8.0]).unwrap());
    assert_eq!(gpu.view_cuda::<Complex64>(a.as_view(), 1, 1, 1)?.to_vec()?, [Complex64::new(2.0, 4.0)]);
    let lu = gpu.view_cuda_batch::<f64>(a.as_view(), 2, 1, 1)?.copy()?.lu()?;
    lu.solve_in_place(Op::None, &mut gpu.view_cuda_batch_mut(b.as_view_mut(), 2, 1, 1)?)?;
    assert_eq!(stream.clone_dtoh(&b).unwrap(), [3.0, 2.0]);
    Ok(())
}

fn our_memory_is_lent(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let (stream, mut matrix, mut batch) =
        (stream()?, gpu.zeros::<Complex64>(1, 2)?, gpu.batch_of_zeros::<f32>(3, 1, 1)?);
    matrix.with_cuda(&stream, |mut slice| stream.memcpy_htod(&[1.0, 2.0, 3.0, 4.0], &mut slice).unwrap())?;
    assert_eq!(matrix.to_vec()?, [Complex64::new(1.0, 2.0), Complex64::new(3.0, 4.0)]);
    batch.with_cuda(&stream, |mut slice| stream.memcpy_htod(&[5.0], &mut slice.slice_mut(2..)).unwrap())?;
    assert_eq!(batch.to_vec()?, [0.0, 0.0, 5.0]);
    Ok(())
}

fn slices_that_do_not_fit(gpu: &Queue, _: &mut Rng) -> Result<()> {
    let slice = stream()?.clone_htod(&[0.0; 6]).unwrap();
    for (error, words) in [
        (failure(gpu.view_cuda::<f64>(slice.as_view(), 2, 2, 5))?, "spans 7 elements, and the slice has room for 6"),
        (failure(gpu.view_cuda::<f64>(slice.as_view(), 2, 2, 1))?, "overlap"),
        (failure(gpu.view_cuda::<f64>(slice.as_view(), 2, 2, usize::MAX))?, "MAGMA counts rows"),
        (failure(gpu.view_cuda::<Complex64>(slice.as_view(), 2, 2, 2))?, "room for 3"),
        (failure(gpu.view_cuda::<Complex64>(slice.slice(1..), 1, 1, 1))?, "start the slice at an even index"),
        (failure(gpu.view_cuda_batch::<f64>(slice.as_view(), 2, 2, 2))?, "spans 8"),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
    Ok(())
}
