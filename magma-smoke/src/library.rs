//! Loading a MAGMA, and finding its functions by name.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_int};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};
use num_complex::{Complex32, Complex64};

use crate::case::Operation;
use crate::device::{self, Queue};
use crate::gpu::Runtime;
use crate::number::{Int, Scalar};
use crate::trial::Trial;
use crate::{Case, Error, Gpu, Measurement, Result, copy, factor, long_solve, product, qr, solve, spectrum};

/// Only a MAGMA from magma-build 0.2 or later has it.
const SET_HANDLER: &str = "magma_build_set_error_handler";
// Only the CPU emulator has these functions.
const LAUNCH_COUNT: &str = "magma_cpu_launch_count";
const REVERSE_THREADS: &str = "magma_cpu_reverse_threads";

/// How a MAGMA was built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Abi {
    pub(crate) hip: bool,
    ilp64: bool,
}

impl Abi {
    /// CUDA, with 32-bit integers.
    pub fn cuda() -> Self {
        Self { hip: false, ilp64: false }
    }

    /// HIP, with 32-bit integers.
    pub fn hip() -> Self {
        Self { hip: true, ilp64: false }
    }

    /// Sets whether integers have 64 bits.
    #[must_use]
    pub fn ilp64(self, ilp64: bool) -> Self {
        Self { ilp64, ..self }
    }
}

/// The functions of MAGMA that `cases` look up. A link from `libmagma.a` must keep and export them.
pub fn symbols<'a>(cases: impl IntoIterator<Item = &'a Case>) -> BTreeSet<String> {
    let routines = cases.into_iter().flat_map(|case| [Some(case.routine()), case.second_routine()]).flatten();
    device::FUNCTIONS
        .iter()
        .chain(&["magma_version", SET_HANDLER, LAUNCH_COUNT, REVERSE_THREADS])
        .map(ToString::to_string)
        .chain(routines)
        .collect()
}

/// A loaded MAGMA.
#[derive(Debug)]
pub struct Library {
    /// Never closed: GPU runtimes have threads and exit handlers that outlive a `dlclose`.
    handle: std::mem::ManuallyDrop<unix::Library>,
    pub(crate) abi: Abi,
}

impl Library {
    /// Loads a shared library, and resolves all that it imports.
    ///
    /// # Safety
    ///
    /// The file must be a MAGMA 2 built as `abi` says.
    pub unsafe fn open(path: &Path, abi: Abi) -> Result<Self> {
        // SAFETY: the caller vouches for the library's initialisers.
        let handle = unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| {
            Error::Load(std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
        })?;
        Ok(Self { handle: std::mem::ManuallyDrop::new(handle), abi })
    }

    /// The MAGMA that this program is linked to. A static one must export [`symbols`].
    ///
    /// # Safety
    ///
    /// That MAGMA must be built as `abi` says.
    pub unsafe fn linked(abi: Abi) -> Self {
        Self { handle: std::mem::ManuallyDrop::new(unix::Library::this()), abi }
    }

    /// # Safety
    ///
    /// `F` must be the function's type.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller gives the type, and the library is never unloaded.
        let found = unsafe { self.handle.get::<F>(name) };
        found.map(|function| *function).map_err(|_| Error::Load(format!("the library has no {name}")))
    }

    /// What `magma_version` answers. It needs no GPU.
    pub fn version(&self) -> Result<String> {
        if self.abi.ilp64 { self.version_with::<i64>() } else { self.version_with::<i32>() }
    }

    fn version_with<I: Int>(&self) -> Result<String> {
        let [mut major, mut minor, mut micro] = [I::default(); 3];
        // SAFETY: this is the declaration in magma_auxiliary.h.
        unsafe {
            let version: unsafe extern "C" fn(&mut I, &mut I, &mut I) = self.function("magma_version")?;
            version(&mut major, &mut minor, &mut micro);
        }
        Ok(format!("{}.{}.{}", major.into(), minor.into(), micro.into()))
    }

    /// The GPU that cases run on: the first that the runtime shows. See also [`is_emulated`](Self::is_emulated).
    pub fn gpu(&self) -> Result<Gpu> {
        Runtime(self).gpu()
    }

    /// Whether this is a `cpu` build, whose kernels run on the CPU emulator and on no GPU.
    pub fn is_emulated(&self) -> bool {
        self.launches().is_some()
    }

    /// How many kernels the emulator has run in this process.
    pub(crate) fn launches(&self) -> Option<u64> {
        // SAFETY: this is the declaration in the emulator's runtime.h.
        unsafe { self.function::<unsafe extern "C" fn() -> u64>(LAUNCH_COUNT).ok().map(|count| count()) }
    }

    /// Whether the library has the case's routine, which a subset of MAGMA may not.
    pub fn has(&self, case: &Case) -> bool {
        self.defines(&case.routine())
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        // SAFETY: the function is not called.
        unsafe { self.function::<unsafe extern "C" fn()>(name) }.is_ok()
    }

    /// Runs a case on the GPU and checks its result.
    pub fn run(&self, case: &Case) -> Result<Measurement> {
        // MAGMA itself checks nothing, and would crash with no GPU.
        Runtime(self).require_gpu()?;
        let run = || {
            self.noting_refusals(
                || if self.abi.ilp64 { self.run_with::<i64>(case) } else { self.run_with::<i32>(case) },
            )
        };
        let mut measurement = run()?;
        // The first call also loads the kernels, so the second is the one timed.
        if measurement.fault.is_none() && measurement.gflops > 0.0 {
            measurement = run()?;
        }
        // A missing barrier shows only if the thread that reads has its turn before the one that writes.
        if measurement.fault.is_none() && measurement.launches.is_some_and(|count| count > 0) {
            let reversed = self.with_threads_reversed(run)?;
            if let Some(fault) = &reversed.fault {
                let fault = Some(format!("{fault}; only with the threads in reverse order, so suspect a race"));
                measurement = Measurement { fault, ..reversed };
            }
        }
        // MAGMA tries launches that may be refused and then falls back, so the runtime's last
        // error only explains a wrong result.
        if let (Some(error), Some(fault)) = (Runtime(self).take_last_error()?, &mut measurement.fault) {
            *fault = format!("{fault}; the runtime says: {error}");
        }
        Ok(measurement)
    }

    /// Makes a refused launch fail the case. By default, a library that checks its launches would end the program.
    fn noting_refusals(&self, run: impl FnOnce() -> Result<Measurement>) -> Result<Measurement> {
        type Handler = Option<unsafe extern "C" fn(*const c_char, c_int, *const c_char)>;
        static REFUSAL: Mutex<Option<String>> = Mutex::new(None);
        unsafe extern "C" fn note(_: *const c_char, _: c_int, message: *const c_char) {
            // SAFETY: the library gives a string that lasts until the handler returns.
            let message = unsafe { CStr::from_ptr(message) }.to_string_lossy().trim_end_matches('.').to_owned();
            REFUSAL.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(message);
        }
        // SAFETY: this is the declaration in magma_config.h.
        let Ok(set) = (unsafe { self.function::<extern "C" fn(Handler) -> Handler>(SET_HANDLER) }) else {
            return run();
        };
        let earlier = set(Some(note));
        let measurement = run();
        set(earlier);
        let refusal = REFUSAL.lock().unwrap_or_else(PoisonError::into_inner).take();
        measurement.map(|measurement| Measurement { fault: refusal.or(measurement.fault), ..measurement })
    }

    fn with_threads_reversed(&self, run: impl Fn() -> Result<Measurement>) -> Result<Measurement> {
        // SAFETY: this is the declaration in the emulator's runtime.h.
        let reverse: extern "C" fn(bool) = unsafe { self.function(REVERSE_THREADS)? };
        reverse(true);
        let measurement = run();
        reverse(false);
        measurement
    }

    fn run_with<I: Int>(&self, case: &Case) -> Result<Measurement> {
        fn run<I: Int, T: Scalar>(queue: &Queue<I>, case: &Case) -> Result<Measurement> {
            let trial = Trial::<I, T>::new(queue, case);
            match case.operation {
                Operation::Product(kind, size, beta) => product::run(trial, kind, size, beta),
                Operation::Copy(part, size) => copy::run(trial, part, size),
                Operation::Trsm(kind, size) => solve::triangular(trial, kind, size),
                Operation::Factor(kind, size) => factor::run(trial, kind, size),
                Operation::Solve(solver, size) => solve::system(trial, solver, size),
                Operation::LongSolve(solver, order) => long_solve::run(trial, solver, order),
                Operation::Inverse(order) => solve::inverse(trial, order),
                Operation::Qr(layout, size) => qr::factor(trial, layout, size),
                Operation::LeastSquares(size) => qr::least_squares(trial, size),
                Operation::HermitianEigen(triangle, order, scaling) => {
                    spectrum::hermitian(trial, triangle, order, scaling)
                }
                Operation::GeneralEigen(order) => spectrum::general(trial, order),
                Operation::Svd(size) => spectrum::singular(trial, size),
            }
        }
        let queue = Queue::open(self)?;
        match case.precision {
            's' => run::<I, f32>(&queue, case),
            'd' => run::<I, f64>(&queue, case),
            'c' => run::<I, Complex32>(&queue, case),
            _ => run::<I, Complex64>(&queue, case),
        }
    }
}
