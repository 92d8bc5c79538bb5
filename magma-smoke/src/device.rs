//! A MAGMA queue, and memory on the GPU.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use crate::gpu::Runtime;
use crate::matrix::Padded;
use crate::number::{Int, Scalar};
use crate::{Error, Library, Result};

/// The functions of MAGMA that this file calls.
pub(crate) const FUNCTIONS: [&str; 8] = [INIT, FINALIZE, CREATE, DESTROY, MALLOC, FREE, SET, GET];
const INIT: &str = "magma_init";
const FINALIZE: &str = "magma_finalize";
const CREATE: &str = "magma_queue_create_internal";
const DESTROY: &str = "magma_queue_destroy_internal";
const MALLOC: &str = "magma_malloc";
const FREE: &str = "magma_free_internal";
const SET: &str = "magma_setvector_internal";
const GET: &str = "magma_getvector_internal";

pub(crate) type Handle = *mut c_void;
type Text = *const c_char;
type Transfer<I> = unsafe extern "C" fn(I, I, *const c_void, I, *mut c_void, I, Handle, Text, Text, c_int);

/// For `__func__` and `__FILE__`, which MAGMA's macros pass.
const HERE: Text = c"magma-smoke".as_ptr();

pub(crate) struct Queue<'a, I> {
    pub library: &'a Library,
    pub handle: Handle,
    finalize: unsafe extern "C" fn() -> I,
    destroy: unsafe extern "C" fn(Handle, Text, Text, c_int),
    malloc: unsafe extern "C" fn(&mut *mut c_void, usize) -> I,
    free: unsafe extern "C" fn(*mut c_void, Text, Text, c_int) -> I,
    set: Transfer<I>,
    get: Transfer<I>,
}

impl<'a, I: Int> Queue<'a, I> {
    pub fn open(library: &'a Library) -> Result<Self> {
        // SAFETY: the types are those of magma_auxiliary.h and magma_copy.h.
        unsafe {
            let init: unsafe extern "C" fn() -> I = library.function(INIT)?;
            let create: unsafe extern "C" fn(I, &mut Handle, Text, Text, c_int) = library.function(CREATE)?;
            let mut queue = Self {
                library,
                handle: null_mut(),
                finalize: library.function(FINALIZE)?,
                destroy: library.function(DESTROY)?,
                malloc: library.function(MALLOC)?,
                free: library.function(FREE)?,
                set: library.function(SET)?,
                get: library.function(GET)?,
            };
            succeeded(INIT, init())?;
            create(I::of(0), &mut queue.handle, HERE, HERE, 0);
            Ok(queue)
        }
    }

    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<'_, I, T>> {
        let mut pointer = null_mut();
        // SAFETY: MAGMA writes one pointer.
        succeeded(MALLOC, unsafe { (self.malloc)(&mut pointer, size_of_val(values)) })?;
        let buffer = Buffer { queue: self, pointer: pointer.cast(), length: values.len() };
        // SAFETY: both sides have this length.
        unsafe { self.transfer(self.set, values.as_ptr(), buffer.pointer, values.len()) };
        Ok(buffer)
    }

    unsafe fn transfer<T>(&self, direction: Transfer<I>, from: *const T, to: *mut T, length: usize) {
        let (length, size, step) = (I::of(length), I::of(size_of::<T>()), I::of(1));
        // SAFETY: the caller vouches for the pointers, and MAGMA waits for the copy.
        unsafe { direction(length, size, from.cast(), step, to.cast(), step, self.handle, HERE, HERE, 0) }
    }

    /// Uploads several arrays, and the array of their addresses that batched routines take.
    pub fn upload_batch<'v, T: Copy + 'v>(&self, arrays: impl IntoIterator<Item = &'v [T]>) -> Result<Batch<'_, I, T>> {
        let items: Vec<_> = arrays.into_iter().map(|values| self.upload(values)).collect::<Result<_>>()?;
        let addresses = self.upload(&items.iter().map(|item| item.pointer).collect::<Vec<_>>())?;
        Ok(Batch { items, addresses })
    }

    pub fn upload_matrices<T: Scalar>(&self, matrices: &[Padded<T>]) -> Result<Batch<'_, I, T>> {
        self.upload_batch(matrices.iter().map(|matrix| matrix.values.as_slice()))
    }

    /// How long the GPU takes over what `call` starts.
    pub fn time(&self, call: impl FnOnce()) -> Result<Duration> {
        let runtime = Runtime(self.library);
        runtime.synchronize()?;
        let start = Instant::now();
        call();
        runtime.synchronize()?;
        Ok(start.elapsed())
    }
}

impl<I> Drop for Queue<'_, I> {
    fn drop(&mut self) {
        // SAFETY: the queue is this value's own, and MAGMA counts each `magma_init`, even a failed one.
        unsafe {
            if !self.handle.is_null() {
                (self.destroy)(self.handle, HERE, HERE, 0);
            }
            (self.finalize)();
        }
    }
}

fn succeeded(function: &str, status: impl Int) -> Result<()> {
    match status.into() {
        0 => Ok(()),
        status => Err(Error::Runtime(format!("{function} returned {status}"))),
    }
}

pub(crate) struct Buffer<'a, I, T> {
    queue: &'a Queue<'a, I>,
    pub pointer: *mut T,
    length: usize,
}

impl<I: Int, T: Copy + Default> Buffer<'_, I, T> {
    pub fn download(&self) -> Vec<T> {
        let mut values = vec![T::default(); self.length];
        // SAFETY: both sides have this length.
        unsafe { self.queue.transfer(self.queue.get, self.pointer, values.as_mut_ptr(), self.length) };
        values
    }
}

impl<I, T> Drop for Buffer<'_, I, T> {
    fn drop(&mut self) {
        // SAFETY: the memory is this value's own.
        unsafe { (self.queue.free)(self.pointer.cast(), HERE, HERE, 0) };
    }
}

pub(crate) struct Batch<'a, I, T> {
    pub items: Vec<Buffer<'a, I, T>>,
    pub addresses: Buffer<'a, I, *mut T>,
}

impl<I: Int, T: Scalar> Batch<'_, I, T> {
    /// What has become of the `matrices` that were uploaded.
    pub fn download(&self, matrices: &[Padded<T>]) -> Vec<Padded<T>> {
        self.items.iter().zip(matrices).map(|(item, matrix)| matrix.with_values(item.download())).collect()
    }

    /// The argument for a routine: the array of addresses if it is batched, or else the one matrix.
    pub fn argument(&self, batch: Option<usize>) -> *mut c_void {
        if batch.is_some() { self.addresses.pointer.cast() } else { self.items[0].pointer.cast() }
    }
}
