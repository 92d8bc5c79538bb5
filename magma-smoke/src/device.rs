//! A MAGMA queue, and memory on the GPU.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use crate::number::Int;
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

    pub fn allocate<T>(&self, length: usize) -> Result<Buffer<'_, I, T>> {
        let mut pointer = null_mut();
        // SAFETY: MAGMA writes one pointer.
        succeeded(MALLOC, unsafe { (self.malloc)(&mut pointer, length * size_of::<T>()) })?;
        Ok(Buffer { queue: self, pointer: pointer.cast(), length })
    }

    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<'_, I, T>> {
        self.allocate(values.len()).inspect(|buffer| buffer.write(0, values))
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

impl<I: Int, T: Copy> Buffer<'_, I, T> {
    pub fn write(&self, start: usize, values: &[T]) {
        assert!(start + values.len() <= self.length);
        // SAFETY: both sides have this length.
        unsafe { self.queue.transfer(self.queue.set, values.as_ptr(), self.pointer.wrapping_add(start), values.len()) };
    }

    pub fn download(&self) -> Vec<T>
    where
        T: Default,
    {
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
