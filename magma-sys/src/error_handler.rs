//! `magma_build_set_error_handler`, which only a MAGMA from magma-build has.

use core::ffi::{c_char, c_int};

/// Is called when the GPU refuses a kernel of a routine that returns no status, on the thread that launched it.
///
/// `code` is the `cudaError_t` or `hipError_t`. If the handler returns, the routine goes on, and its results are invalid.
/// `None` stands for the default, which prints the message and ends the program.
pub type magma_build_error_handler_t =
    Option<unsafe extern "C" fn(kernel: *const c_char, code: c_int, message: *const c_char)>;

type Function = unsafe extern "C" fn(magma_build_error_handler_t) -> magma_build_error_handler_t;

/// Sets the handler for all threads, and gives the previous one.
///
/// It does nothing and gives `None` unless the MAGMA is from magma-build 0.2 or later, because no other MAGMA checks
/// its launches.
pub unsafe fn magma_build_set_error_handler(
    handler: magma_build_error_handler_t,
) -> Option<magma_build_error_handler_t> {
    // SAFETY: the caller vouches for the handler.
    optional_function!(magma_build_set_error_handler: Function).map(|function| unsafe { function(handler) })
}
