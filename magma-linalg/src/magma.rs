//! The initialised library.

use std::fmt;
use std::sync::Arc;

use crate::ffi::integer::outcome;
use crate::ffi::runtime::{Backend, Runtime};
use crate::ffi::{launches, library};
use crate::{Error, Result};

/// MAGMA, loaded and initialised. It is finalised when this, its clones and all their queues and matrices are gone.
///
/// ```
/// use magma_linalg::{Error, Magma};
///
/// match Magma::new() {
///     Ok(magma) => println!("{} devices of {:?}", magma.device_count(), magma.backend()),
///     Err(error @ (Error::Load(_) | Error::NoGpu(_))) => println!("staying on the CPU, since {error}"),
///     Err(error) => panic!("{error}"),
/// }
/// ```
#[derive(Clone)]
pub struct Magma(Arc<Initialised>);

struct Initialised {
    runtime: Runtime,
    device_count: usize,
}

impl Magma {
    /// Finds MAGMA and the GPUs. A program may call it many times, on any thread.
    pub fn new() -> Result<Self> {
        let runtime = library::runtime()?;
        // This comes first, since a `magma_init` that fails still counts as done, and cannot be undone safely.
        let device_count = runtime.device_count()?;
        // SAFETY: it has a lock of its own, and counts its callers.
        outcome("magma_init", unsafe { magma_sys::magma_init() })?;
        launches::set_handler();
        Ok(Self(Arc::new(Initialised { runtime, device_count })))
    }

    /// The kind of GPU that this MAGMA was built for.
    pub fn backend(&self) -> Backend {
        self.0.runtime.backend
    }

    /// The number of GPUs, which is at least 1.
    pub fn device_count(&self) -> usize {
        self.0.device_count
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }

    /// Makes a GPU this thread's current one, and forgets the errors of whatever the thread did before.
    pub(crate) fn select(&self, device: usize) -> Result<()> {
        if device >= self.device_count() {
            return Err(Error::NoSuchDevice { device, count: self.device_count() });
        }
        let _ = self.runtime().take_error();
        // SAFETY: the device exists.
        unsafe { magma_sys::magma_setdevice(device as _) };
        self.runtime().take_error()
    }
}

impl Drop for Initialised {
    fn drop(&mut self) {
        // SAFETY: it matches one `magma_init`, and every queue holds on to this value.
        unsafe { magma_sys::magma_finalize() };
    }
}

impl fmt::Debug for Magma {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Magma").field("backend", &self.backend()).field("device_count", &self.device_count()).finish()
    }
}
