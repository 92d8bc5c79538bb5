//! What each step took on the reference machine, which orders the work, weighs the progress and
//! feeds the estimates. The constants here are fitted to the benchmark's runs.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::compile::kernel_step_kinds;
use crate::spec::{Arch, Backend, index};
use crate::steps::step::{Step, StepKind};

/// A kernel file's processor seconds and sizes, for one architecture.
#[derive(Clone, Copy)]
pub(crate) struct KernelCost {
    front_end: f64,
    machine_code: f64,
    hip_device: f64,
    cuda: Sizes,
    hip: Sizes,
}

/// The bytes of an object.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub host: f64,
    /// Compressed.
    pub device: f64,
}

const SMALL: Sizes = Sizes { host: 1e4, device: 1e4 };
/// For a file that was never measured: a small one, as most are.
pub(crate) const TYPICAL: KernelCost =
    KernelCost { front_end: 1.0, machine_code: 0.2, hip_device: 0.7, cuda: SMALL, hip: SMALL };

static KERNELS: LazyLock<HashMap<&str, KernelCost>> = LazyLock::new(|| {
    let row = |row: &'static str| {
        let (file, numbers) = row.split_once('\t').filter(|_| !row.starts_with('#'))?;
        let numbers: Vec<f64> = numbers.split('\t').filter_map(|number| number.parse().ok()).collect();
        let [front_end, machine_code, hip_device, cuda_host, cuda_device, hip_host, hip_code] = numbers[..] else {
            return None;
        };
        let sizes = |host_kb: f64, device_kb: f64| Sizes { host: host_kb * 1e3, device: device_kb * 1e3 };
        let (cuda, hip) = (sizes(cuda_host, cuda_device), sizes(hip_host, hip_code));
        Some((file, KernelCost { front_end, machine_code, hip_device, cuda, hip }))
    };
    include_str!("../../data/costs.tsv").lines().filter_map(row).collect()
});

/// Nothing for a host-only file.
pub(crate) fn kernel(stem: &str) -> Option<KernelCost> {
    KERNELS.get(stem).copied()
}

pub(crate) fn seconds(step: &Step) -> f64 {
    kernel(index::stem(&step.file)).unwrap_or(TYPICAL).seconds(step.kind)
}

pub(crate) const HOST_SECONDS: f64 = 0.12;
pub(crate) const HEADER_SECONDS: f64 = 1.2;
/// What precompiling a header takes, which all but the smallest builds do.
pub(crate) const LEAST_JOB_BYTES: f64 = 170e6;

impl KernelCost {
    pub fn seconds(&self, kind: StepKind) -> f64 {
        match kind {
            StepKind::Header | StepKind::Link | StepKind::Runtime => HEADER_SECONDS,
            StepKind::Evidence | StepKind::Tester => 0.3,
            StepKind::Host => HOST_SECONDS,
            StepKind::FrontEnd => self.front_end,
            StepKind::Ptx => 0.85 * self.front_end,
            StepKind::MachineCode => self.machine_code,
            StepKind::FatBinary(archs) => 0.02 + 0.09 * self.machine_code * archs as f64,
            StepKind::WholeKernel(front_ends, archs) => {
                self.front_end * front_ends as f64 + self.machine_code * archs as f64
            }
            StepKind::HipDevice => self.hip_device,
            StepKind::HipOptimise => 0.31 * self.hip_device,
            StepKind::HipBackEnd => 0.69 * self.hip_device,
            StepKind::HipHost => 0.3,
            StepKind::Emulated => 0.18 + 0.13 * self.front_end,
            StepKind::Bundle | StepKind::Wrap => 0.03,
        }
    }

    /// The memory that the step's largest process takes, which grows with its time.
    pub fn memory_bytes(&self, kind: StepKind) -> f64 {
        LEAST_JOB_BYTES.max(match kind {
            StepKind::MachineCode => 30e6 + 15e6 * self.machine_code,
            StepKind::FrontEnd | StepKind::Ptx => 150e6 + 3e6 * self.front_end,
            StepKind::HipDevice | StepKind::HipOptimise | StepKind::HipBackEnd => 150e6 + 3.5e6 * self.hip_device,
            _ => 0.0,
        })
    }

    /// The bytes of the step's output, which lie on disk until the file's object is made.
    pub fn intermediate_bytes(&self, kind: StepKind) -> f64 {
        match kind {
            StepKind::FrontEnd | StepKind::Ptx => 30.0 * self.cuda.device,
            StepKind::MachineCode => 10.0 * self.cuda.device,
            StepKind::HipDevice | StepKind::HipBackEnd => 8.0 * self.hip.device,
            StepKind::HipOptimise => 0.6e6 * self.hip_device,
            _ => 0.0,
        }
    }

    /// The steps that the file is expected to take.
    pub fn kinds(&self, backend: Backend, archs: &[Arch]) -> Vec<StepKind> {
        kernel_step_kinds(backend, archs, self.has_launch_bounds(), self.hip_device)
    }

    /// This is a guess, because the source is not read here. Most of the long files have launch bounds.
    fn has_launch_bounds(&self) -> bool {
        self.front_end >= 6.0
    }

    pub fn sizes(&self, backend: Backend) -> Sizes {
        match backend {
            Backend::Cuda => self.cuda,
            Backend::Hip => self.hip,
            Backend::Cpu | Backend::CpuHip => Sizes { host: self.cuda.host, device: 0.0 },
        }
    }
}
