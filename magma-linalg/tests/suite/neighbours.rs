//! To and from ndarray, nalgebra and faer, in every memory order. Each test needs its feature.

#![allow(unused, reason = "with none of the features, nothing is left")]

use fastrand::Rng;
use magma_linalg::{AsHost, Complex64, HostMatrix, Queue, Result};

pub const TESTS: &[(&str, crate::Test)] = &[
    #[cfg(feature = "faer")]
    ("faer", faer),
    #[cfg(feature = "nalgebra")]
    ("nalgebra", nalgebra),
    #[cfg(feature = "ndarray")]
    ("ndarray", ndarray),
];

const SHAPES: [(usize, usize); 6] = [(0, 0), (0, 3), (3, 0), (1, 4), (4, 1), (5, 7)];

fn element(row: usize, col: usize) -> Complex64 {
    Complex64::new(row as f64, col as f64)
}

/// Uploads `$view`, and compares that with what the view's own indexing gives.
macro_rules! check_upload {
    ($gpu:expr, $view:expr) => {{
        let view = $view;
        let expected = HostMatrix::from_fn(view.nrows(), view.ncols(), |row, col| view[(row, col)])?;
        assert_eq!($gpu.upload(&view)?.download()?, expected);
        assert_eq!(HostMatrix::copy_of(&view)?, expected);
    }};
}

/// Downloads into `$view`, and reads that back with the view's own indexing.
macro_rules! check_download {
    ($gpu:expr, $view:expr) => {{
        let mut view = $view;
        let sent = HostMatrix::from_fn(view.nrows(), view.ncols(), |row, col| -element(row + 1, col + 1))?;
        $gpu.upload(&sent)?.download_into(&mut view)?;
        assert_eq!(HostMatrix::from_fn(view.nrows(), view.ncols(), |row, col| view[(row, col)])?, sent);
    }};
}

#[cfg(feature = "faer")]
fn faer(gpu: &Queue, _: &mut Rng) -> Result<()> {
    for (m, n) in SHAPES {
        let mut a = faer::Mat::from_fn(m, n, element);
        assert_eq!(gpu.upload(&a)?.to_faer()?, a);
        assert_eq!(gpu.upload(&a)?.download()?.as_faer(), a.as_ref());
        check_upload!(gpu, a.transpose());
        check_upload!(gpu, a.as_ref().reverse_rows_and_cols());
        check_upload!(gpu, a.as_ref().reverse_cols());
        check_upload!(gpu, a.submatrix(m / 2, n / 2, m / 2, n / 2));
        check_upload!(gpu, faer::MatRef::from_repeated_ref(&Complex64::I, m, n));
        check_download!(gpu, a.as_mut().transpose_mut());
        check_download!(gpu, a.as_mut().reverse_rows_mut());
        check_download!(gpu, a.as_mut().submatrix_mut(m / 2, n / 2, m / 2, n / 2));
    }
    Ok(())
}

#[cfg(feature = "nalgebra")]
fn nalgebra(gpu: &Queue, _: &mut Rng) -> Result<()> {
    for (m, n) in SHAPES {
        let a = nalgebra::DMatrix::from_fn(m, n, element);
        assert_eq!(gpu.upload(&a)?.to_nalgebra()?, a);
        assert_eq!(gpu.upload(&a)?.download()?.as_nalgebra(), a);
    }
    let mut a = nalgebra::DMatrix::from_fn(6, 9, element);
    check_upload!(gpu, nalgebra::Matrix2x3::from_fn(element));
    check_upload!(gpu, a.view((1, 2), (3, 4)));
    check_upload!(gpu, a.row(2));
    check_upload!(gpu, a.view_with_steps((0, 1), (3, 3), (1, 2)));
    check_download!(gpu, a.view_with_steps_mut((0, 1), (3, 3), (1, 2)));
    assert_eq!(a[(1, 1)], element(1, 1), "what lies between the steps should be untouched");
    check_download!(gpu, a.view_mut((1, 2), (3, 4)));
    Ok(())
}

#[cfg(feature = "ndarray")]
fn ndarray(gpu: &Queue, _: &mut Rng) -> Result<()> {
    use ndarray::{Array1, Array2, Array3, s};

    for (m, n) in SHAPES {
        let mut a = Array2::from_shape_fn((m, n), |(row, col)| element(row, col));
        assert_eq!(gpu.upload(&a)?.to_ndarray()?, a);
        assert_eq!(gpu.upload(&*a)?.download()?.as_ndarray()?, a);
        check_upload!(gpu, a.t());
        check_upload!(gpu, a.slice(s![..;-1, ..;2]));
        check_upload!(gpu, a.t().slice_move(s![.., ..;-1]));
        let column = Array2::from_shape_fn((m, 1), |(row, col)| element(row, col));
        check_upload!(gpu, column.broadcast((m, n)).unwrap());
        // An array that shares its memory must get its own before it is written.
        let shared = a.to_shared();
        check_download!(gpu, shared.clone().slice_move(s![..;3, ..;2]));
        assert_eq!(shared, a);
        check_download!(gpu, a.view_mut());
        check_download!(gpu, a.view_mut().reversed_axes());
        check_download!(gpu, a.slice_mut(s![..;-2, ..;-1]));
    }
    let (vector, mut back) = (Array1::from_iter((0..6).map(f64::from)), Array1::zeros(3));
    gpu.upload(&vector.slice(s![..;-2]))?.download_into(&mut back)?;
    assert_eq!(back.to_vec(), [5.0, 3.0, 1.0]);
    let stack = Array3::from_shape_fn((2, 3, 4), |(place, row, col)| (100 * place + 10 * row + col) as f32);
    assert_eq!(gpu.upload_batch(stack.outer_iter())?.to_ndarray()?, stack);
    Ok(())
}
