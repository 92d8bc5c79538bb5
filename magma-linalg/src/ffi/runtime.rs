//! The few calls of CUDA's or HIP's runtime that MAGMA does not pass on. MAGMA drops the runtime's errors.

use std::ffi::{CStr, c_char, c_int, c_void};

use magma_sys::magma_queue_t;

use crate::{Error, Result};

/// The kind of GPU that a MAGMA was built for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    /// NVIDIA's GPUs, through CUDA.
    Cuda,
    /// AMD's GPUs, through HIP.
    Hip,
    /// No GPU. The kernels run on magma-build's emulator, which is for tests.
    Cpu,
}

impl Backend {
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "hip" => Self::Hip,
            "cpu" | "cpu-hip" => Self::Cpu,
            _ => Self::Cuda,
        }
    }
}

pub struct Runtime {
    pub backend: Backend,
    pub get_device_count: unsafe extern "C" fn(*mut c_int) -> c_int,
    pub get_last_error: unsafe extern "C" fn() -> c_int,
    pub get_error_string: unsafe extern "C" fn(c_int) -> *const c_char,
    pub get_blas_handle: unsafe extern "C" fn(magma_queue_t) -> *mut c_void,
}

// CUDA and HIP number these errors alike.
const OUT_OF_MEMORY: c_int = 2;
/// "Not found" and "not ready" answer a library's question, and are no failure.
const ANSWERS: [c_int; 2] = [500, 600];
/// An invalid value, an invalid configuration, and too few resources.
pub const REFUSED_LAUNCH: [c_int; 3] = [1, 9, 701];

impl Runtime {
    pub fn device_count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: it writes one `int`.
        match unsafe { (self.get_device_count)(&mut count) } {
            0 if count > 0 => Ok(count as usize),
            0 => Err(Error::NoGpu("the runtime counts none".into())),
            code => Err(Error::NoGpu(self.text(code))),
        }
    }

    /// Takes the last error of this thread's calls, if there was one.
    pub fn take_error(&self) -> Result<()> {
        // SAFETY: it has no contract.
        match unsafe { (self.get_last_error)() } {
            code if code == 0 || ANSWERS.contains(&code) => Ok(()),
            OUT_OF_MEMORY => Err(Error::OutOfMemory { on_device: true, bytes: None }),
            code => Err(Error::Device { code, message: self.text(code) }),
        }
    }

    fn text(&self, code: c_int) -> String {
        // SAFETY: both runtimes give a static string for any code.
        unsafe { CStr::from_ptr((self.get_error_string)(code)) }.to_string_lossy().into_owned()
    }
}
