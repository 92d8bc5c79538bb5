//! What the batched routines share: the parts in which a batch goes to MAGMA, and how failures come back.

use std::ops::Range;

use super::Batch;
use crate::buffer::Buffer;
use crate::ffi::block::steps;
use crate::ffi::integer::{INDEX_LIMIT, Int};
use crate::{Error, Queue, Result, Scalar, Storage};

/// A grid has at most 65,535 layers, and some routines use two for each matrix.
const MOST_MATRICES: usize = 32_000;

/// Past this many rows or columns, MAGMA's batched factorisations print a warning or outgrow shared memory, and it
/// recommends the routines for one matrix. So those are called in turn.
const MOST_ROWS: usize = 2048;

impl<T: Scalar, S: Storage> Batch<T, S> {
    /// The ranges of matrices for one call each, which needs up to `scratch_bytes` for each matrix. If there is nothing
    /// to compute, there are none.
    pub(super) fn chunks(&self, scratch_bytes: usize) -> impl Iterator<Item = Range<usize>> + use<T, S> {
        let fitting = INDEX_LIMIT / scratch_bytes.max(1);
        steps(if self.is_empty() { 0 } else { self.count }, fitting.clamp(1, MOST_MATRICES))
    }

    pub(super) fn has_large_matrices(&self) -> bool {
        !self.is_empty() && self.first.rows().max(self.first.cols()) > MOST_ROWS
    }

    /// These matrices' addresses, on the device, and their leading dimension.
    pub(super) fn pointers(&self, chunk: &Range<usize>) -> Result<(Buffer, Int)> {
        let (first, ld) = self.first.raw();
        Ok((pointers(self.queue(), first, self.stride, chunk)?, ld))
    }
}

/// The addresses of some arrays that start `stride` apart, on the device.
pub(super) fn pointers<E>(queue: &Queue, first: *mut E, stride: usize, chunk: &Range<usize>) -> Result<Buffer> {
    Buffer::from_slice(queue, &chunk.clone().map(|place| first.wrapping_add(place * stride)).collect::<Vec<_>>())
}

/// Where a batched routine writes each matrix's `info`.
pub(super) struct Infos(Buffer, Range<usize>);

impl Infos {
    pub fn new(queue: &Queue, chunk: &Range<usize>) -> Result<Self> {
        Ok(Self(Buffer::zeroed(queue, chunk.len() * size_of::<Int>())?, chunk.clone()))
    }

    pub fn as_ptr(&self) -> *mut Int {
        self.0.at(0)
    }

    /// The position in the batch of each matrix that failed, and the index of the pivot at which it did.
    pub fn failures(self) -> Result<impl Iterator<Item = (usize, usize)>> {
        // SAFETY: `new` made it that long.
        let infos = unsafe { self.0.to_vec::<Int>(self.1.len())? };
        Ok(self.1.zip(infos).filter(|&(_, info)| info > 0).map(|(place, info)| (place, info as usize - 1)))
    }
}

pub(super) fn singular(found: impl IntoIterator<Item = (usize, usize)>) -> Vec<(usize, Error)> {
    found.into_iter().map(|(place, index)| (place, Error::Singular { index })).collect()
}

pub(super) fn require_none(failures: &[(usize, Error)]) -> Result<()> {
    if failures.is_empty() { Ok(()) } else { Err(Error::Batch(failures.to_vec())) }
}

/// `failures` are sorted by their position in the batch.
pub(super) fn require_success(failures: &[(usize, Error)], place: usize) -> Result<()> {
    failures.binary_search_by_key(&place, |failure| failure.0).map_or(Ok(()), |found| Err(failures[found].1.clone()))
}
