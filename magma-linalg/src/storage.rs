//! Who owns the memory of a matrix or a batch.

use std::marker::PhantomData;

use crate::Queue;
use crate::buffer::Buffer;

/// Device memory that can be read: [`Owned`], [`Borrowed`] or [`BorrowedMut`].
pub trait Storage: Sealed {}

/// Device memory that can be written: [`Owned`] or [`BorrowedMut`].
pub trait StorageMut: Storage {}

pub trait Sealed {
    fn queue(&self) -> &Queue;
}

/// Memory that is freed with its matrix or batch.
pub struct Owned(pub(crate) Buffer);

/// Memory that is borrowed for reading, like `&'a [T]`.
#[derive(Clone, Copy)]
pub struct Borrowed<'a>(pub(crate) &'a Queue);

/// Memory that is borrowed for writing, like `&'a mut [T]`.
pub struct BorrowedMut<'a>(&'a Queue, PhantomData<&'a mut ()>);

impl<'a> BorrowedMut<'a> {
    pub(crate) fn new(queue: &'a Queue) -> Self {
        Self(queue, PhantomData)
    }
}

impl Sealed for Owned {
    fn queue(&self) -> &Queue {
        &self.0.queue
    }
}

impl Sealed for Borrowed<'_> {
    fn queue(&self) -> &Queue {
        self.0
    }
}

impl Sealed for BorrowedMut<'_> {
    fn queue(&self) -> &Queue {
        self.0
    }
}

impl Storage for Owned {}
impl Storage for Borrowed<'_> {}
impl Storage for BorrowedMut<'_> {}
impl StorageMut for Owned {}
impl StorageMut for BorrowedMut<'_> {}
