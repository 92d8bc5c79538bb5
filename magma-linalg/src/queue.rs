//! Where calls run.

use std::fmt;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError};

use magma_sys::{self as sys, magma_event_t, magma_queue_t};

use crate::ffi::launches;
use crate::ffi::runtime::REFUSED_LAUNCH;
use crate::{Error, Magma, Result};

/// Streams on one GPU. It makes matrices, and runs the calls that write to them.
///
/// Every call waits for its kernels before it returns. A clone is the same queue, and calls on one queue take turns.
/// To overlap calls, give each thread a queue of its own.
#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    handles: Mutex<Handles>,
    device: usize,
    magma: Magma,
    foreign: Option<WaitForStream>,
}

/// Waits for another library's stream, and keeps it alive.
pub(crate) type WaitForStream = Box<dyn Fn() -> Result<()> + Send + Sync>;

/// The factorisations overlap their panels and updates on two of MAGMA's queues.
pub(crate) struct Handles {
    pub queues: [magma_queue_t; 2],
    pub events: [magma_event_t; 2],
}

// SAFETY: streams, events and BLAS handles belong to a device, not to a thread. The mutex keeps users apart.
unsafe impl Send for Handles {}

/// For the queues and pointer arrays that MAGMA's routines make for themselves.
const SPARE_BYTES: usize = 64 << 20;

impl Magma {
    /// A new queue on the GPU with this number, counted from 0.
    pub fn queue(&self, device: usize) -> Result<Queue> {
        // SAFETY: the device is selected by then.
        Queue::new(self, device, None, |queue| unsafe { sys::magma_queue_create(device as _, queue) })
    }
}

impl Queue {
    /// `create` makes the queue on which most calls run.
    pub(crate) fn new(
        magma: &Magma,
        device: usize,
        foreign: Option<WaitForStream>,
        create: impl FnOnce(&mut magma_queue_t),
    ) -> Result<Self> {
        magma.select(device)?;
        let mut handles = Handles { queues: [null_mut(); 2], events: [null_mut(); 2] };
        create(&mut handles.queues[0]);
        // SAFETY: each call writes one handle, and MAGMA's queues exist even if their parts could not be made.
        let has_blas = unsafe {
            sys::magma_queue_create(device as _, &mut handles.queues[1]);
            handles.events.iter_mut().for_each(|event| sys::magma_event_create_untimed(event));
            handles.queues.iter().all(|&queue| !(magma.runtime().get_blas_handle)(queue).is_null())
        };
        let queue = Self(Arc::new(Shared { handles: handles.into(), device, magma: magma.clone(), foreign }));
        magma.runtime().take_error()?;
        if has_blas { Ok(queue) } else { Err(Error::OutOfMemory { on_device: true, bytes: None }) }
    }

    /// The number of its GPU.
    pub fn device(&self) -> usize {
        self.0.device
    }

    /// The library that it came from.
    pub fn magma(&self) -> &Magma {
        &self.0.magma
    }

    /// The bytes that are free on its GPU.
    pub fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes the two numbers.
        self.on_device(|| unsafe { sys::magma_mem_info(&mut free, &mut total) })?;
        Ok(free)
    }

    /// For routines that allocate for themselves, since many go on with a null pointer when that fails.
    pub(crate) fn require_memory(&self, bytes: usize) -> Result<()> {
        let bytes = bytes.saturating_add(SPARE_BYTES);
        if self.free_memory()? < bytes {
            Err(Error::OutOfMemory { on_device: true, bytes: Some(bytes) })
        } else {
            Ok(())
        }
    }

    pub(crate) fn require_same_device(&self, other: &Queue) -> Result<()> {
        if self.device() == other.device() {
            Ok(())
        } else {
            Err(Error::DifferentDevices(self.device(), other.device()))
        }
    }

    /// Makes calls that need the device, but no queue.
    pub(crate) fn on_device<R>(&self, calls: impl FnOnce() -> R) -> Result<R> {
        self.magma().select(self.device())?;
        // A launch is judged by its own result, since HIP before 7 clears the last error at the next call.
        let result = launches::watch(calls)?;
        self.magma().runtime().take_error().map(|()| result)
    }

    /// Makes calls on the queue, and waits for them. Nothing stays queued, so Rust's borrows cover all that they use.
    pub(crate) fn run<R>(&self, calls: impl FnOnce(&mut Handles) -> R) -> Result<R> {
        let mut handles = self.0.handles.lock().unwrap_or_else(PoisonError::into_inner);
        // MAGMA also uses streams of its own, which would not wait for what that one holds.
        self.0.foreign.as_ref().map_or(Ok(()), |wait| wait())?;
        self.on_device(|| {
            let result = calls(&mut handles);
            // SAFETY: both queues exist.
            handles.queues.iter().for_each(|&queue| unsafe { sys::magma_queue_sync(queue) });
            result
        })
    }

    /// Makes calls of the batched factorisations, which try a kernel, and use another if the GPU refuses it.
    pub(crate) fn run_with_fallback<R>(&self, call: impl FnOnce(magma_queue_t) -> R) -> Result<R> {
        self.run(|handles| {
            // They clear memory on the default stream. Our own stream waits for that, and a foreign one may not.
            let result = call(handles.queues[1]);
            match self.magma().runtime().take_error() {
                Err(Error::Device { code, .. }) if REFUSED_LAUNCH.contains(&code) => Ok(result),
                other => other.map(|()| result),
            }
        })?
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let _ = self.magma.select(self.device);
        let handles = self.handles.get_mut().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: nothing is queued, and both functions take a null handle.
        unsafe {
            handles.events.iter().for_each(|&event| sys::magma_event_destroy(event));
            handles.queues.iter().for_each(|&queue| sys::magma_queue_destroy(queue));
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Queue").field("device", &self.device()).finish_non_exhaustive()
    }
}
