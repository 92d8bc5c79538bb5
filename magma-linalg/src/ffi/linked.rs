//! A MAGMA that is linked into the program.

use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;

use magma_info::BuildInfo;
#[cfg(not(magma_hip))]
use magma_sys::magma_queue_get_cublas_handle as get_blas_handle;
#[cfg(magma_hip)]
use magma_sys::magma_queue_get_hipblas_handle as get_blas_handle;

use super::runtime::{Backend, Runtime};
use crate::Result;

// magma-sys links the runtime.
unsafe extern "C" {
    #[cfg_attr(magma_hip, link_name = "hipGetDeviceCount")]
    fn cudaGetDeviceCount(count: *mut c_int) -> c_int;
    #[cfg_attr(magma_hip, link_name = "hipGetLastError")]
    fn cudaGetLastError() -> c_int;
    #[cfg_attr(magma_hip, link_name = "hipGetErrorString")]
    fn cudaGetErrorString(code: c_int) -> *const c_char;
}

pub fn runtime() -> Result<Runtime> {
    Ok(Runtime {
        backend: Backend::named(env!("MAGMA_LINKED_BACKEND")),
        get_device_count: cudaGetDeviceCount,
        get_last_error: cudaGetLastError,
        get_error_string: cudaGetErrorString,
        get_blas_handle,
    })
}

/// The linker has found every routine that the program can call.
pub fn has_symbol(_: &str) -> bool {
    true
}

pub fn has_fix(name: &str) -> bool {
    static RECORD: LazyLock<Option<BuildInfo>> = LazyLock::new(|| {
        let json = magma_sys::magma_build_info();
        // SAFETY: where it is not null, it is a constant string.
        BuildInfo::parse((!json.is_null()).then(|| unsafe { CStr::from_ptr(json) })?.to_bytes()).ok()
    });
    match &*RECORD {
        Some(info) => info.has_fix(name),
        // The `info/` folder is trusted only for a package from before release 0.2.0, whose library has no record.
        None => !cfg!(magma_record) && env!("MAGMA_LINKED_FIXES").split(',').any(|fix| fix == name),
    }
}
