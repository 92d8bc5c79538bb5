//! Calls MAGMA through C++; magma-sys does the linking.

use std::ffi::CStr;

unsafe extern "C" {
    fn describe_magma(text: *mut u8, size: usize);
}

fn main() {
    let mut text = [0; 100];
    // SAFETY: the buffer has this size.
    unsafe { describe_magma(text.as_mut_ptr(), text.len()) };
    let text = CStr::from_bytes_until_nul(&text).expect("snprintf ends it").to_string_lossy();
    println!("{text} in C++, {} in Rust", magma_sys::magma_int_t::BITS);
}
