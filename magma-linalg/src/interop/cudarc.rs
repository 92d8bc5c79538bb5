//! cudarc's streams and device memory, with no copy.
//!
//! Our calls have finished when they return. So it is enough to wait for cudarc's work when its memory is borrowed.

use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DeviceSlice, DriverError, sys};

use crate::batch::check_batch_shape;
use crate::error::ensure_shape;
use crate::ffi::block::Block;
use crate::matrix::check_shape;
use crate::{
    Backend, Batch, BatchMut, BatchRef, Borrowed, BorrowedMut, Error, Magma, Matrix, MatrixMut, MatrixRef, Queue,
    Result, Scalar, Storage,
};

fn failed(error: DriverError) -> Error {
    Error::Device { code: error.0 as i32, message: format!("{:?}", error.0) }
}

fn require(condition: bool, complaint: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Foreign(complaint.into())) }
}

fn check_context(magma: &Magma, context: &CudaContext) -> Result<()> {
    require(magma.backend() != Backend::Hip, "this MAGMA is for HIP, and cudarc is for CUDA; use a MAGMA for CUDA")?;
    require(context.is_primary(), "MAGMA works in a GPU's primary context; make this one with `CudaContext::new`")
}

impl Magma {
    /// A queue on cudarc's stream. Each call on it starts after the work that the stream holds.
    pub fn queue_on(&self, stream: &Arc<CudaStream>) -> Result<Queue> {
        check_context(self, stream.context())?;
        let (device, kept) = (stream.context().ordinal(), stream.clone());
        // SAFETY: the queue keeps the stream alive, and MAGMA makes its own handles in place of the null ones.
        Queue::new(self, device, Some(Box::new(move || kept.synchronize().map_err(failed))), |queue| unsafe {
            magma_sys::magma_queue_create_from_cuda(
                device as _,
                stream.cu_stream().cast(),
                null_mut(),
                null_mut(),
                queue,
            );
        })
    }
}

impl Queue {
    /// cudarc's memory as a matrix whose columns start `ld` elements apart. It waits for the work that writes there.
    ///
    /// cudarc has no complex types, so a complex element is two of the slice's: the real part, then the imaginary.
    ///
    /// ```no_run
    /// let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
    /// let (a, mut b) = (stream.clone_htod(&[2.0, 0.0, 0.0, 4.0])?, stream.clone_htod(&[2.0, 2.0])?);
    ///
    /// let gpu = magma_linalg::Magma::new()?.queue_on(&stream)?;
    /// let lu = gpu.view_cuda::<f64>(a.as_view(), 2, 2, 2)?.copy()?.lu()?;
    /// lu.solve_in_place(magma_linalg::Op::None, &mut gpu.view_cuda_mut(b.as_view_mut(), 2, 1, 2)?)?;
    /// assert_eq!(stream.clone_dtoh(&b)?, [1.0, 0.5]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn view_cuda<'a, T: Scalar>(
        &'a self,
        memory: CudaView<'a, T::Real>,
        rows: usize,
        cols: usize,
        ld: usize,
    ) -> Result<MatrixRef<'a, T>> {
        let pointer = self.borrow(memory, span(rows, cols, ld)?)?;
        Ok(Matrix { block: Block { pointer, rows, cols, ld: ld.max(1) }, storage: Borrowed(self) })
    }

    /// Like [`view_cuda`](Self::view_cuda), for writing. It also waits for the work that reads the memory.
    pub fn view_cuda_mut<'a, T: Scalar>(
        &'a self,
        memory: CudaViewMut<'a, T::Real>,
        rows: usize,
        cols: usize,
        ld: usize,
    ) -> Result<MatrixMut<'a, T>> {
        let pointer = self.borrow_mut(memory, span(rows, cols, ld)?)?;
        Ok(Matrix { block: Block { pointer, rows, cols, ld: ld.max(1) }, storage: BorrowedMut::new(self) })
    }

    /// cudarc's memory as a batch: matrix by matrix, and each column by column, with no gaps.
    pub fn view_cuda_batch<'a, T: Scalar>(
        &'a self,
        memory: CudaView<'a, T::Real>,
        count: usize,
        rows: usize,
        cols: usize,
    ) -> Result<BatchRef<'a, T>> {
        check_batch_shape(count, rows, cols)?;
        let block = Block::packed(self.borrow(memory, count * rows * cols)?, rows, cols);
        Ok(Batch { first: Matrix { block, storage: Borrowed(self) }, count, stride: rows * cols })
    }

    /// cudarc's memory as a batch that can be written, in the same layout.
    pub fn view_cuda_batch_mut<'a, T: Scalar>(
        &'a self,
        memory: CudaViewMut<'a, T::Real>,
        count: usize,
        rows: usize,
        cols: usize,
    ) -> Result<BatchMut<'a, T>> {
        check_batch_shape(count, rows, cols)?;
        let block = Block::packed(self.borrow_mut(memory, count * rows * cols)?, rows, cols);
        Ok(Batch { first: Matrix { block, storage: BorrowedMut::new(self) }, count, stride: rows * cols })
    }

    fn borrow<T: Scalar>(&self, memory: CudaView<T::Real>, elements: usize) -> Result<*mut T> {
        let (stream, bytes) = (memory.stream().clone(), memory.num_bytes());
        self.adopt(&stream, memory.view_ptr(&stream).0, bytes, elements)
    }

    fn borrow_mut<T: Scalar>(&self, memory: CudaViewMut<T::Real>, elements: usize) -> Result<*mut T> {
        let (stream, bytes) = (memory.stream().clone(), memory.num_bytes());
        self.adopt(&stream, memory.view_ptr_mut(&stream).0, bytes, elements)
    }

    /// Taking the address has made `stream` wait for the other streams that use the memory.
    fn adopt<T: Scalar>(&self, stream: &CudaStream, address: u64, bytes: usize, elements: usize) -> Result<*mut T> {
        self.check_stream(stream)?;
        let room = bytes / size_of::<T>();
        ensure_shape!(elements <= room, "this shape spans {elements} elements, and the slice has room for {room}");
        stream.synchronize().map_err(failed)?;
        if elements > 0 {
            let is_aligned = (address as usize).is_multiple_of(size_of::<T>());
            require(is_aligned, "a complex number must be aligned to its size; start the slice at an even index")?;
            let is_reachable = self.magma().backend() != Backend::Cpu || is_on_host(address);
            require(is_reachable, "this MAGMA runs on the CPU, which cannot read a GPU's memory; use one for CUDA")?;
        }
        Ok(address as *mut T)
    }

    fn check_stream(&self, stream: &CudaStream) -> Result<()> {
        check_context(self.magma(), stream.context())?;
        let device = stream.context().ordinal();
        if device == self.device() { Ok(()) } else { Err(Error::DifferentDevices(self.device(), device)) }
    }
}

/// The elements from a matrix's first to its last.
fn span(rows: usize, cols: usize, ld: usize) -> Result<usize> {
    check_shape(rows, cols, ld)?;
    Ok(if rows == 0 || cols == 0 { 0 } else { ld * (cols - 1) + rows })
}

fn is_on_host(address: u64) -> bool {
    let (mut kind, wanted) = (0_u32, sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
    // SAFETY: this attribute is one `unsigned int`.
    let status = unsafe { sys::cuPointerGetAttribute((&raw mut kind).cast(), wanted, address) };
    status.result().is_ok() && kind == sys::CUmemorytype::CU_MEMORYTYPE_HOST as u32
}

/// Our memory in cudarc's type. It is never freed by cudarc, even after a panic.
struct Loan<E>(Option<CudaSlice<E>>);

impl<E> Drop for Loan<E> {
    fn drop(&mut self) {
        if let Some(slice) = self.0.take() {
            // The borrower may have used any stream.
            slice.context().record_err(slice.context().synchronize());
            slice.leak();
        }
    }
}

/// # Safety
///
/// `first` must start `elements` that nothing else is using.
unsafe fn lend<T: Scalar, R>(
    first: &Matrix<T, impl Storage>,
    elements: usize,
    stream: &Arc<CudaStream>,
    work: impl FnOnce(CudaViewMut<T::Real>) -> R,
) -> Result<R> {
    first.queue().check_stream(stream)?;
    let reals = elements * (size_of::<T>() / size_of::<T::Real>());
    // SAFETY: the caller vouches for the memory, and the loan ends before this returns.
    let mut loan = Loan(Some(unsafe { stream.upgrade_device_ptr(first.as_ptr() as u64, reals) }));
    let result = loan.0.as_mut().map(|slice| work(slice.as_view_mut())).expect("the loan has just begun");
    drop(loan);
    stream.context().check_err().map_err(failed)?;
    Ok(result)
}

impl<T: Scalar> Matrix<T> {
    /// Lends its memory to cudarc, and then waits for the GPU. Its columns start
    /// [`leading_dimension`](Self::leading_dimension) elements apart.
    pub fn with_cuda<R>(
        &mut self,
        stream: &Arc<CudaStream>,
        work: impl FnOnce(CudaViewMut<T::Real>) -> R,
    ) -> Result<R> {
        // SAFETY: it owns all that it spans, and is borrowed.
        unsafe { lend(self, span(self.rows(), self.cols(), self.leading_dimension())?, stream, work) }
    }
}

impl<T: Scalar> Batch<T> {
    /// Lends its memory to cudarc, and then waits for the GPU. The elements lie as [`to_vec`](Self::to_vec) gives them.
    pub fn with_cuda<R>(
        &mut self,
        stream: &Arc<CudaStream>,
        work: impl FnOnce(CudaViewMut<T::Real>) -> R,
    ) -> Result<R> {
        // SAFETY: it owns all that it spans, and is borrowed.
        unsafe { lend(&self.first, self.count * self.stride, stream, work) }
    }
}
