//! Calls MAGMA as far as that needs no GPU, and links one of its kernels.

use magma_sys::*;

fn version() -> String {
    let (mut major, mut minor, mut micro) = (0, 0, 0);
    // SAFETY: MAGMA writes three integers.
    unsafe { magma_version(&mut major, &mut minor, &mut micro) };
    format!("{major}.{minor}.{micro}")
}

fn main() {
    std::hint::black_box(magmablas_dgemm as *const ());
    // SAFETY: it takes nothing. It calls the GPU's runtime, so that must have been loaded.
    std::hint::black_box(unsafe { magma_init() });
    println!("MAGMA {} {BACKEND} {}", version(), magma_int_t::BITS);
}

#[test]
fn the_library_is_of_the_headers_version() {
    assert_eq!(version(), format!("{MAGMA_VERSION_MAJOR}.{MAGMA_VERSION_MINOR}.{MAGMA_VERSION_MICRO}"));
}
