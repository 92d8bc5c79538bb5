//! Memory that frees itself: on the device, pinned, or the host's own.

use std::ffi::c_void;
use std::ptr::null_mut;

use magma_sys as sys;

use crate::ffi::block::{Block, Direction};
use crate::{Error, Queue, Result};

/// Bytes from MAGMA's allocator. They start unset.
pub(crate) struct Buffer {
    pointer: *mut c_void,
    on_device: bool,
    pub queue: Queue,
}

// SAFETY: any thread may use or free the memory, and a buffer gives out only its address.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn device(queue: &Queue, bytes: usize) -> Result<Self> {
        Self::new(queue, bytes, true)
    }

    pub fn pinned(queue: &Queue, bytes: usize) -> Result<Self> {
        Self::new(queue, bytes, false)
    }

    pub fn zeroed(queue: &Queue, bytes: usize) -> Result<Self> {
        let buffer = Self::device(queue, bytes)?;
        if bytes > 0 {
            // SAFETY: it has that many bytes.
            queue.run(|on| unsafe { sys::magma_memset_async(buffer.pointer, 0, bytes, on.queues[0]) })?;
        }
        Ok(buffer)
    }

    pub fn from_slice<E: Copy>(queue: &Queue, elements: &[E]) -> Result<Self> {
        let buffer = Self::device(queue, size_of_val(elements))?;
        let column = |start: *const E| Block::packed(start, elements.len(), 1);
        // SAFETY: the buffer is as long as the slice.
        unsafe { column(elements.as_ptr()).copy_to(column(buffer.at(0)), Direction::ToDevice, queue)? };
        Ok(buffer)
    }

    fn new(queue: &Queue, bytes: usize, on_device: bool) -> Result<Self> {
        let out_of_memory = Error::OutOfMemory { on_device, bytes: Some(bytes) };
        let mut buffer = Self { pointer: null_mut(), on_device, queue: queue.clone() };
        if bytes == 0 {
            return Ok(buffer);
        }
        if isize::try_from(bytes).is_err() {
            return Err(out_of_memory);
        }
        let allocate = if on_device { sys::magma_malloc } else { sys::magma_malloc_pinned };
        // SAFETY: it writes one pointer.
        match queue.on_device(|| unsafe { allocate(&mut buffer.pointer, bytes) }) {
            Ok(sys::MAGMA_SUCCESS) => Ok(buffer),
            Ok(_) | Err(Error::OutOfMemory { .. }) => Err(out_of_memory),
            Err(error) => Err(error),
        }
    }

    /// The address of an element. An empty buffer gives one that must not be read.
    pub fn at<E>(&self, index: usize) -> *mut E {
        self.pointer.cast::<E>().wrapping_add(index)
    }

    /// # Safety
    ///
    /// The buffer must be on the device, and start with this many values of `E`.
    pub unsafe fn to_vec<E: Copy + Default>(&self, count: usize) -> Result<Vec<E>> {
        let mut elements = host_vec(count, E::default())?;
        let column = |start: *mut E| Block::packed(start, count, 1);
        // SAFETY: the caller vouches for the length.
        unsafe { column(self.at(0)).copy_to(column(elements.as_mut_ptr()), Direction::ToHost, &self.queue)? };
        Ok(elements)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if !self.pointer.is_null() {
            let _ = self.queue.magma().select(self.queue.device());
            // SAFETY: every call that used it has finished.
            unsafe {
                if self.on_device { sys::magma_free(self.pointer) } else { sys::magma_free_pinned(self.pointer) }
            };
        }
    }
}

/// `vec![value; count]`, with an error in place of an abort.
pub(crate) fn host_vec<E: Clone>(count: usize, value: E) -> Result<Vec<E>> {
    let mut elements = Vec::new();
    let out_of_memory = Error::OutOfMemory { on_device: false, bytes: Some(count.saturating_mul(size_of::<E>())) };
    elements.try_reserve_exact(count).map_err(|_| out_of_memory)?;
    elements.resize(count, value);
    Ok(elements)
}
