//! One run of one case: its operands, its call, and what is checked of every call.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::time::Instant;

use crate::check::Verdict;
use crate::device::{Batch, Handle, Queue};
use crate::gpu::Runtime;
use crate::matrix::Matrix;
use crate::number::{Int, Scalar};
use crate::padded::Padded;
use crate::{Case, Measurement, Result};

/// Calls the trial's routine, whose parameters must have the types of the arguments, and waits for the GPU.
macro_rules! call {
    (@type $argument:expr) => { _ };
    ($trial:expr, ($($argument:expr),*) $(-> $status:ty)?) => {{
        let function: unsafe extern "C" fn($(call!(@type $argument)),*) $(-> $status)? =
            $trial.queue.library.function(&$trial.routine)?;
        $trial.measure(|| function($($argument),*))?
    }};
}
pub(crate) use call;

/// Calls a routine twice, as LAPACK's convention is: to ask for the size of its workspace, and with that workspace.
pub(crate) fn workspace<I: Int, T: Scalar>(mut call: impl FnMut(*mut T, I) -> Result<I>) -> Result<I> {
    let mut size = T::default();
    call(&raw mut size, I::from(-1))?;
    let mut work = vec![T::default(); (size.widen().re as usize).max(1)];
    call(work.as_mut_ptr(), I::of(work.len()))
}

/// What `info` is before a call, so that a routine which never sets it fails.
pub(crate) const UNSET: i32 = -777;

pub(crate) struct Trial<'a, I, T> {
    pub queue: &'a Queue<'a, I>,
    pub case: &'a Case,
    pub routine: String,
    pub verdict: Verdict,
    random: fastrand::Rng,
    element: PhantomData<T>,
}

impl<'a, I: Int, T: Scalar> Trial<'a, I, T> {
    pub fn new(queue: &'a Queue<'a, I>, case: &'a Case) -> Self {
        let random = fastrand::Rng::with_seed(1);
        Self { queue, case, routine: case.routine(), verdict: Verdict::new::<T>(), random, element: PhantomData }
    }

    /// The last two arguments of a batched routine.
    pub fn batch(&self) -> Option<(I, Handle)> {
        self.case.batch.map(|count| (I::of(count), self.queue.handle))
    }

    /// One input for each matrix of the batch.
    pub fn each<V>(&mut self, mut make: impl FnMut(&mut fastrand::Rng) -> V) -> Vec<V> {
        (0..self.case.batch.unwrap_or(1)).map(|_| make(&mut self.random)).collect()
    }

    pub fn random(&mut self, [rows, columns]: [usize; 2]) -> Vec<Matrix> {
        self.each(|random| Matrix::random::<T>(rows, columns, random))
    }

    /// A matrix's name in messages.
    pub fn label(&self, name: &str, index: usize) -> String {
        if self.case.batch.is_some() { format!("{name}[{index}]") } else { name.to_owned() }
    }

    /// Copies matrices to the GPU. Each name has its own padding, to show a mixed-up leading dimension.
    pub fn upload(&self, name: char, matrices: &[Matrix]) -> Result<Operand<'a, I, T>> {
        let sent: Vec<_> = matrices.iter().map(|matrix| Padded::<T>::new(matrix, 2 + name as usize % 7)).collect();
        let on_gpu = self.queue.upload_batch(sent.iter().map(|matrix| matrix.values.as_slice()))?;
        let pointer = match self.case.batch {
            Some(_) => on_gpu.addresses.pointer.cast(),
            None => on_gpu.items[0].pointer.cast(),
        };
        Ok(Operand { name, pointer, leading: I::of(sent[0].leading), sent, on_gpu })
    }

    /// What the call left in an operand, whose padding it must not have touched.
    pub fn output(&mut self, operand: &Operand<I, T>) -> Vec<Matrix> {
        let received = operand.download().enumerate();
        received.map(|(index, matrix)| self.unpad(&self.label(&operand.name.to_string(), index), &matrix)).collect()
    }

    pub fn unpad(&mut self, name: &str, matrix: &Padded<T>) -> Matrix {
        if let Some((row, column)) = matrix.damage() {
            self.verdict.fail(format!("the padding of {name} was overwritten at ({row}, {column})"));
        }
        matrix.matrix()
    }

    pub fn check_input(&mut self, operand: &Operand<I, T>) {
        if !operand.download().eq(operand.sent.iter().cloned()) {
            self.verdict.fail(format!("the input {} was overwritten", operand.name));
        }
    }

    /// Pivots or reflectors' factors, one array for each matrix.
    pub fn arrays<V: Copy>(&self, mut on_host: Vec<Vec<V>>) -> Result<Arrays<'a, I, V>> {
        let on_gpu = self.case.batch.map(|_| self.queue.upload_batch(on_host.iter().map(Vec::as_slice))).transpose()?;
        let pointer = on_gpu.as_ref().map_or(on_host[0].as_mut_ptr().cast(), |batch| batch.addresses.pointer.cast());
        Ok(Arrays { pointer, on_host, on_gpu })
    }

    /// `info`, which is one array for the whole batch.
    pub fn infos(&self, initial: i32) -> Result<Arrays<'a, I, I>> {
        let mut infos = self.arrays(vec![vec![I::from(initial); self.case.batch.unwrap_or(1)]])?;
        if let Some(batch) = &infos.on_gpu {
            infos.pointer = batch.items[0].pointer.cast();
        }
        Ok(infos)
    }

    pub fn check_status(&mut self, status: I, infos: Arrays<I, I>) {
        let info = infos.read()[0].iter().map(|&info| info.into()).find(|&info: &i64| info != 0);
        match (status.into(), info.unwrap_or(0)) {
            (0, 0) => {}
            (status, info) if info == i64::from(UNSET) => {
                self.verdict.reject(format!("the routine returned {status}, and did not set info"));
            }
            (status, info) => self.verdict.reject(format!("the routine returned {status}, with info {info}")),
        }
    }

    pub fn measure<R>(&mut self, call: impl FnOnce() -> R) -> Result<R> {
        let (library, runtime) = (self.queue.library, Runtime(self.queue.library));
        runtime.synchronize()?;
        let (before, start) = (library.launches(), Instant::now());
        let status = call();
        runtime.synchronize()?;
        self.verdict.time = start.elapsed();
        self.verdict.measurement.launches = library.launches().zip(before).map(|(after, before)| after - before);
        Ok(status)
    }

    /// `multiply_adds` is the count for one matrix.
    pub fn finish(self, multiply_adds: usize) -> Result<Measurement> {
        let operations = (multiply_adds * self.case.batch.unwrap_or(1)) as f64 * T::FLOPS;
        if self.queue.library.is_emulated() {
            return self.finish_untimed();
        }
        let gflops = operations / self.verdict.time.as_nanos().max(1) as f64;
        Ok(Measurement { gflops, ..self.verdict.measurement })
    }

    pub fn finish_untimed(self) -> Result<Measurement> {
        Ok(self.verdict.measurement)
    }
}

/// A matrix on the GPU, or a batch of them.
pub(crate) struct Operand<'a, I, T> {
    name: char,
    /// The array of addresses for a batched routine, or else the one matrix.
    pub pointer: *mut c_void,
    pub leading: I,
    sent: Vec<Padded<T>>,
    on_gpu: Batch<'a, I, T>,
}

impl<I: Int, T: Scalar> Operand<'_, I, T> {
    fn download(&self) -> impl Iterator<Item = Padded<T>> {
        self.on_gpu.items.iter().zip(&self.sent).map(|(item, sent)| sent.with_values(item.download()))
    }
}

/// Arrays that batched routines keep on the GPU, and the others on the host.
pub(crate) struct Arrays<'a, I, V> {
    pub pointer: *mut c_void,
    on_host: Vec<Vec<V>>,
    on_gpu: Option<Batch<'a, I, V>>,
}

impl<I: Int, V: Copy + Default> Arrays<'_, I, V> {
    pub fn read(self) -> Vec<Vec<V>> {
        self.on_gpu.map_or(self.on_host, |batch| batch.items.iter().map(|item| item.download()).collect())
    }
}
