//! The back ends.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The GPU programming platform.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA's CUDA.
    Cuda,
    /// AMD's HIP, from ROCm.
    Hip,
    /// MAGMA's CUDA kernels, compiled for the CPU and run by an emulator. It is for tests, and uses no GPU.
    Cpu,
    /// The same for MAGMA's HIP kernels, compiled against ROCm's headers.
    #[serde(rename = "cpu-hip")]
    CpuHip,
}

impl Backend {
    /// The toolkit's name in prose.
    pub(crate) fn toolkit(self) -> &'static str {
        match self {
            Self::Cuda | Self::Cpu => "CUDA",
            Self::Hip | Self::CpuHip => "ROCm",
        }
    }

    /// The back end whose toolkit and whose copy of MAGMA's source it is built from.
    pub(crate) fn built_from(self) -> Self {
        match self {
            Self::Cuda | Self::Cpu => Self::Cuda,
            Self::Hip | Self::CpuHip => Self::Hip,
        }
    }

    /// Whether its kernels run on the CPU emulator, and on no GPU.
    pub fn is_emulated(self) -> bool {
        self != self.built_from()
    }

    /// Its word in the names of packages and targets.
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "rocm",
            Self::Cpu => "cpu",
            Self::CpuHip => "cpu-hip",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Cpu => "cpu",
            Self::CpuHip => "cpu-hip",
        })
    }
}
