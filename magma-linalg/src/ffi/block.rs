//! A matrix as a bare address, and copies between two of them.

use std::ops::Range;

use magma_sys as sys;

use super::integer::{INDEX_LIMIT, Int};
use crate::{Queue, Result};

/// Columns of `rows` elements that start `ld` apart, on the host or on the device.
pub struct Block<E> {
    pub pointer: *mut E,
    pub rows: usize,
    pub cols: usize,
    pub ld: usize,
}

impl<E> Clone for Block<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Block<E> {}

#[derive(Clone, Copy)]
pub enum Direction {
    ToDevice,
    ToHost,
    WithinDevice,
}

/// The most rows or columns in one transfer, since MAGMA counts a row's bytes with an `int`.
const MOST_AT_ONCE: usize = 1 << 24;

/// `0..length`, in ranges of at most `step`.
pub fn steps(length: usize, step: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    (0..length).step_by(step).map(move |start| start..length.min(start + step))
}

impl<E> Block<E> {
    pub fn packed(pointer: *const E, rows: usize, cols: usize) -> Self {
        Self { pointer: pointer.cast_mut(), rows, cols, ld: rows.max(1) }
    }

    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.cols == 0
    }

    pub fn is_packed(self) -> bool {
        self.ld == self.rows || self.cols <= 1
    }

    pub fn part(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let pointer = self.pointer.wrapping_add(rows.start + cols.start * self.ld);
        Self { pointer, rows: rows.len(), cols: cols.len(), ld: self.ld }
    }

    /// Its diagonal, as a row.
    pub fn diagonal(self) -> Self {
        Self { rows: 1, cols: self.rows.min(self.cols), ld: self.ld + 1, ..self }
    }

    /// # Safety
    ///
    /// Both must have one shape, lie where `direction` says, and not overlap. Nothing else may be using `to`.
    pub unsafe fn copy_to(self, to: Self, direction: Direction, queue: &Queue) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let transfer = match direction {
            Direction::ToDevice => sys::magma_setmatrix,
            Direction::ToHost => sys::magma_getmatrix,
            Direction::WithinDevice => sys::magma_copymatrix,
        };
        queue.run(|on| {
            let copy = |from: Self, to: Self| {
                let [rows, cols, size, from_ld, to_ld] =
                    [from.rows, from.cols, size_of::<E>(), from.ld, to.ld].map(|number| number as Int);
                // SAFETY: these are parts of the caller's blocks.
                unsafe {
                    transfer(rows, cols, size, from.pointer.cast(), from_ld, to.pointer.cast(), to_ld, on.queues[0])
                }
            };
            let copy_run = |from: *mut E, to: *mut E, length: usize| {
                for run in steps(length, MOST_AT_ONCE) {
                    let column = |start: *mut E| Self::packed(start.wrapping_add(run.start), run.len(), 1);
                    copy(column(from), column(to));
                }
            };
            if self.is_packed() && to.is_packed() {
                copy_run(self.pointer, to.pointer, self.rows * self.cols);
            } else if self.ld.max(to.ld) <= INDEX_LIMIT / size_of::<E>() {
                steps(self.cols, MOST_AT_ONCE)
                    .for_each(|cols| copy(self.part(0..self.rows, cols.clone()), to.part(0..self.rows, cols)));
            } else {
                let start = |block: Self, col: usize| block.pointer.wrapping_add(col * block.ld);
                (0..self.cols).for_each(|col| copy_run(start(self, col), start(to, col), self.rows));
            }
        })
    }
}
