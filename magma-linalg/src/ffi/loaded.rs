//! A MAGMA that is loaded when the program runs.

use magma_sys::loader::{self, Library};

use super::runtime::{Backend, Runtime};
use crate::{Error, Result};

pub fn runtime() -> Result<Runtime> {
    let library = loader::load().map_err(|error| Error::Load(error.to_string()))?;
    let backend = Backend::named(library.backend());
    let (prefix, blas) = if library.backend().ends_with("hip") { ("hip", "hipblas") } else { ("cuda", "cublas") };
    // SAFETY: the fields have the types that both vendors' headers give these functions.
    unsafe {
        Ok(Runtime {
            backend,
            get_device_count: function(library, &format!("{prefix}GetDeviceCount"))?,
            get_last_error: function(library, &format!("{prefix}GetLastError"))?,
            get_error_string: function(library, &format!("{prefix}GetErrorString"))?,
            get_blas_handle: function(library, &format!("magma_queue_get_{blas}_handle"))?,
        })
    }
}

/// # Safety
///
/// `F` must be the function's type.
unsafe fn function<F>(library: &Library, name: &str) -> Result<F> {
    let complaint = || format!("this MAGMA hides {name}, so errors would go unseen; use one from `magma-build build`");
    let address = library.symbol(name).ok_or_else(|| Error::Load(complaint()))?;
    // SAFETY: a pointer to a function has the size of any other.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

pub fn has_symbol(name: &str) -> bool {
    loader::load().is_ok_and(|library| library.symbol(name).is_some())
}

pub fn has_fix(name: &str) -> bool {
    loader::load().is_ok_and(|library| library.build_info().is_some_and(|info| info.has_fix(name)))
}
