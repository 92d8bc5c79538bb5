//! QR of batches.

use magma_info::Trigger;

use super::chunks::{Infos, pointers};
use super::{Batch, BatchRef};
use crate::buffer::{Buffer, host_vec};
use crate::dense::qr::factor;
use crate::ffi::block::{Block, Direction};
use crate::ffi::integer::{Int, bytes, outcome};
use crate::{Backend, Borrowed, Owned, Qr, Result, Scalar, Storage, StorageMut};

/// The QR factors of each matrix of a batch, in its memory. [`Batch::qr`] makes it.
///
/// MAGMA has no batched solve for them, so [`get`](Self::get) gives each as a [`Qr`].
pub struct BatchQr<T, S = Owned> {
    factors: Batch<T, S>,
    /// The reflectors' scales of each matrix in turn.
    tau: Vec<T>,
}

/// MAGMA pads its workspace's pointers to this many bytes.
const PADDING: usize = 128;

impl<T: Scalar, S: StorageMut> Batch<T, S> {
    /// Factors each matrix in place. It needs `geqrf_batched`, or past 2,048 rows or columns `geqrf2_gpu`.
    pub fn qr(mut self) -> Result<BatchQr<T, S>> {
        let steps = self.first.rows().min(self.first.cols());
        let mut tau = host_vec(self.count * steps, T::ZERO)?;
        if self.has_large_matrices() {
            for (place, tau) in tau.chunks_mut(steps).enumerate() {
                tau.copy_from_slice(&factor(&mut self.matrix_mut(place)?)?);
            }
        } else {
            self.geqrf_at_once(steps, &mut tau)?;
        }
        Ok(BatchQr { factors: self, tau })
    }

    fn geqrf_at_once(&mut self, steps: usize, tau: &mut [T]) -> Result<()> {
        let (block_size, geqrf) = (T::GEQRF_BATCHED_NB.get()?, T::GEQRF_BATCHED.get()?);
        let ((m, n), queue) = (self.first.raw_shape(), self.queue());
        if m < n && !self.is_empty() {
            T::GEQRF_BATCHED.require_fixes(Trigger::Wide)?;
        }
        // Without the fix, the kernel for these sizes divides by zero. A GPU goes on, but the emulator crashes.
        if m > 1024 && !self.is_empty() && queue.magma().backend() == Backend::Cpu {
            T::GEQRF_BATCHED.require_fixes(Trigger::Tall)?;
        }
        // SAFETY: it only reads the device's properties.
        let nb = queue.on_device(|| unsafe { block_size(m) })? as usize;
        // MAGMA asks for no workspace if it means to use a fused kernel, but needs this one if the GPU refuses that.
        let scratch = bytes::<T>(&[&[2, nb.min(steps), nb.min(steps)], &[2, nb, n as usize]]) + 4 * size_of::<usize>();
        for chunk in self.chunks(scratch + PADDING) {
            let ((a, ld), infos, count) = (self.pointers(&chunk)?, Infos::new(queue, &chunk)?, chunk.len());
            let scales = Buffer::zeroed(queue, bytes::<T>(&[&[count, steps]]))?;
            let each = pointers::<T>(queue, scales.at(0), steps, &(0..count))?;
            let mut length = (scratch * count + PADDING) as Int;
            let work = Buffer::device(queue, length as usize)?;
            queue.require_memory(0)?;
            // SAFETY: each matrix has its scales, its `info` and its share of the workspace.
            let status = queue.run_with_fallback(|queue| unsafe {
                geqrf(m, n, a.at(0), ld, each.at(0), infos.as_ptr(), work.at(0), &mut length, count as Int, queue)
            })?;
            outcome(T::GEQRF_BATCHED.name, status)?;
            let to = Block::packed(tau[chunk.start * steps..chunk.end * steps].as_mut_ptr(), steps, count);
            // SAFETY: both hold the scales of this chunk.
            unsafe { Block::packed(scales.at(0), steps, count).copy_to(to, Direction::ToHost, queue)? };
        }
        Ok(())
    }
}

impl<T: Scalar, S: Storage> BatchQr<T, S> {
    /// In each matrix, R on and above the diagonal, and below it the reflectors that make Q.
    pub fn factors(&self) -> BatchRef<'_, T> {
        self.factors.as_ref()
    }

    /// The factorisation of one matrix.
    pub fn get(&self, place: usize) -> Result<Qr<T, Borrowed<'_>>> {
        let factors = self.factors.matrix(place)?;
        let steps = factors.rows().min(factors.cols());
        Ok(Qr { factors, tau: self.tau[place * steps..][..steps].to_vec() })
    }
}

debug_factors!(BatchQr);
