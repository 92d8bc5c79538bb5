//! What can go wrong.

use std::fmt::{self, Debug, Display, Formatter};

/// The result of any call of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. Its text names the cause and the remedy, with `Debug` too, which is how `main` prints it.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No MAGMA was found, or the one that was found does not fit this program.
    Load(String),
    /// There is no GPU, or no driver that can serve it. The text is the runtime's message.
    NoGpu(String),
    /// There are GPUs, but none with this number.
    NoSuchDevice {
        /// The number that was asked for.
        device: usize,
        /// How many there are.
        count: usize,
    },
    /// The operands of a call are on these two GPUs.
    DifferentDevices(usize, usize),
    /// The package was built without this routine, which is spelled as `--routines` takes it.
    MissingRoutine(&'static str),
    /// MAGMA would give a wrong answer, since it lacks this patch of magma-build's.
    MissingPatch(&'static str),
    /// Shapes, ranges or lengths do not fit each other.
    Shape(String),
    /// A size is too large for MAGMA's integers.
    TooLarge {
        /// What is counted.
        what: &'static str,
        /// How many the call needs, or `usize::MAX` if it is more.
        size: usize,
        /// The most that MAGMA can count.
        limit: usize,
    },
    /// Memory ran out.
    OutOfMemory {
        /// Whether it is the GPU's memory, and not the host's.
        on_device: bool,
        /// How much was needed, unless it ran out inside MAGMA.
        bytes: Option<usize>,
    },
    /// A triangular matrix or factor has an exact zero on its diagonal, or the matrix of `least_squares` lacks full rank.
    Singular {
        /// The first such place, counted from 0.
        index: usize,
    },
    /// Cholesky's factorisation met a pivot that is not positive.
    NotPositiveDefinite {
        /// That pivot's place on the diagonal, counted from 0.
        index: usize,
    },
    /// Some matrices of a batch failed. It lists the index and the error of each. The other matrices' results are
    /// valid.
    Batch(Vec<(usize, Error)>),
    /// A matrix whose eigenvalues or singular values are wanted holds a number whose magnitude is NaN or infinite.
    NotFinite,
    /// The iteration for eigenvalues or singular values did not converge.
    NoConvergence,
    /// Another library's memory or stream cannot be used.
    Foreign(String),
    /// CUDA or HIP reported an error, or refused to launch a kernel.
    Device {
        /// Its `cudaError_t` or `hipError_t`.
        code: i32,
        /// The runtime's message for that code.
        message: String,
    },
    /// A routine returned a code that has no other variant.
    Magma {
        /// The routine, as `--routines` spells it.
        routine: &'static str,
        /// Its negative `info`.
        code: i64,
    },
}

/// `cudaErrorInvalidDeviceFunction` and `cudaErrorNoKernelImageForDevice`. HIP has the same numbers.
const NO_CODE_FOR_GPU: [i32; 2] = [98, 209];

impl Display for Error {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Load(text) | Self::Shape(text) | Self::Foreign(text) => f.write_str(text),
            Self::NoGpu(cause) => write!(
                f,
                "there is no GPU that MAGMA can use ({cause}); check the driver, or for tests use a MAGMA from \
                 `magma-build build --arch cpu`"
            ),
            Self::NoSuchDevice { device, count } => write!(f, "there is no GPU {device}; give a number below {count}"),
            Self::DifferentDevices(one, other) => {
                write!(f, "the operands are on GPUs {one} and {other}; upload them with queues of one GPU")
            }
            Self::MissingRoutine(name) => {
                write!(f, "this MAGMA was built without {name}; add `--routines {name}` to its `magma-build build`")
            }
            Self::MissingPatch(name) => write!(
                f,
                "this MAGMA lacks the patch {name}, without which this call goes wrong; use one from \
                 `magma-build build`, which applies it"
            ),
            Self::TooLarge { what, size, limit } => {
                write!(f, "MAGMA counts {what} up to {limit}, and this needs {size}; split the problem")
            }
            Self::OutOfMemory { on_device, bytes } => {
                write!(f, "the {}'s memory ran out", if *on_device { "GPU" } else { "host" })?;
                bytes.map_or(Ok(()), |bytes| write!(f, ", where {bytes} bytes were needed"))?;
                f.write_str("; drop other matrices, or split the problem")
            }
            Self::Singular { index } => {
                write!(f, "the matrix is singular, as its pivot at index {index} is 0; its SVD shows its rank")
            }
            Self::NotPositiveDefinite { index } => {
                write!(f, "the matrix is not positive definite, as its pivot at index {index} shows; use its LU")
            }
            Self::Batch(failures) => {
                write!(f, "{} of the batch's matrices failed", failures.len())?;
                failures.first().map_or(Ok(()), |(place, error)| write!(f, ", first the one at index {place}: {error}"))
            }
            Self::NotFinite => f.write_str("the matrix holds a NaN or an infinity; replace those first"),
            Self::NoConvergence => f.write_str("the iteration did not converge; scale the matrix, or use f64"),
            Self::Device { code, message } if NO_CODE_FOR_GPU.contains(code) => {
                write!(f, "this MAGMA has no code for this GPU ({message}); build one with `--arch native`")
            }
            Self::Device { code, message } => {
                write!(f, "the GPU reported error {code} ({message}); check the package with `magma-build smoke`")
            }
            Self::Magma { routine, code } => {
                write!(f, "MAGMA's {routine} returned {code}; check the package with `magma-build smoke`")
            }
        }
    }
}

impl Debug for Error {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Returns [`Error::Shape`] with this text unless the condition holds.
macro_rules! ensure_shape {
    ($condition:expr, $($text:tt)*) => {
        let fits: bool = $condition;
        if !fits {
            return Err($crate::Error::Shape(format!($($text)*)));
        }
    };
}
pub(crate) use ensure_shape;
