//! Sizes as MAGMA's integers. MAGMA checks none of its own products for overflow.

use crate::{Error, Result};

pub type Int = magma_sys::magma_int_t;

/// Kernels and cuBLAS index with a C `int`, even where MAGMA's own integers have 64 bits.
pub const INDEX_LIMIT: usize = i32::MAX as usize;

/// The most rows, columns or matrices. MAGMA rounds these up to whole blocks, which must not overflow.
pub const COUNT_LIMIT: usize = 1 << 30;

pub fn within(limit: usize, what: &'static str, size: usize) -> Result<usize> {
    if size <= limit { Ok(size) } else { Err(Error::TooLarge { what, size, limit }) }
}

/// Checks the elements of a workspace, which are the sum of these products.
pub fn workspace_elements(terms: &[&[usize]]) -> Result<usize> {
    within(Int::MAX as usize, "the elements of a workspace", sum(terms))
}

/// The same for the routines that count their workspace in bytes.
pub fn workspace_bytes<T>(terms: &[&[usize]]) -> Result<usize> {
    within(Int::MAX as usize, "the bytes of a workspace", bytes::<T>(terms))
}

pub fn bytes<T>(terms: &[&[usize]]) -> usize {
    sum(terms).saturating_mul(size_of::<T>())
}

fn sum(terms: &[&[usize]]) -> usize {
    let product = |factors: &&[usize]| factors.iter().copied().fold(1, usize::saturating_mul);
    terms.iter().map(product).fold(0, usize::saturating_add)
}

/// Interprets a routine's `info`. Zero gives nothing, a positive one an index from 0, and a negative one an error.
pub fn outcome(routine: &'static str, info: Int) -> Result<Option<usize>> {
    match info {
        0 => Ok(None),
        1.. => Ok(Some(info as usize - 1)),
        magma_sys::MAGMA_ERR_DEVICE_ALLOC => Err(Error::OutOfMemory { on_device: true, bytes: None }),
        magma_sys::MAGMA_ERR_HOST_ALLOC => Err(Error::OutOfMemory { on_device: false, bytes: None }),
        #[allow(clippy::useless_conversion, reason = "MAGMA's integers may have 32 bits")]
        _ => Err(Error::Magma { routine, code: info.into() }),
    }
}
