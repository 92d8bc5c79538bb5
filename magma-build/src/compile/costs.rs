//! What each step took on the reference machine, which orders the work and weighs the progress.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::index;
use crate::cache::Cache;
use crate::spec::Backend;
use crate::toolchain::{Step, StepKind};

pub(super) const HOST_SECONDS: f64 = 0.12;
pub(super) const HEADER_SECONDS: f64 = 1.0;
pub(super) const ASSEMBLE_SECONDS: f64 = 0.03;
/// A run that is shorter says too little about the machine.
const SHORTEST_CALIBRATION_SECONDS: f64 = 10.0;

/// A kernel file's processor seconds, and its object's size, for one architecture.
#[derive(Clone, Copy)]
pub(super) struct KernelCost {
    pub front_end: f64,
    pub machine_code: f64,
    pub hip_device: f64,
    pub cuda_bytes: f64,
    pub hip_bytes: f64,
}

/// For a file that was never measured: a small one, as most are.
const TYPICAL: KernelCost =
    KernelCost { front_end: 1.5, machine_code: 0.2, hip_device: 0.7, cuda_bytes: 3e4, hip_bytes: 3e4 };

static KERNELS: LazyLock<HashMap<&str, KernelCost>> = LazyLock::new(|| {
    let row = |row: &'static str| {
        let (file, numbers) = row.split_once('\t').filter(|_| !row.starts_with('#'))?;
        let numbers: Vec<f64> = numbers.split('\t').filter_map(|number| number.parse().ok()).collect();
        let [front_end, machine_code, hip_device, cuda_kb, hip_kb] = numbers[..] else { return None };
        Some((
            file,
            KernelCost { front_end, machine_code, hip_device, cuda_bytes: cuda_kb * 1e3, hip_bytes: hip_kb * 1e3 },
        ))
    };
    include_str!("../../data/costs.tsv").lines().filter_map(row).collect()
});

/// Nothing for a host-only file.
pub(super) fn kernel(stem: &str) -> Option<KernelCost> {
    KERNELS.get(stem).copied()
}

pub(super) fn seconds(step: &Step) -> f64 {
    let cost = kernel(index::stem(&step.file)).unwrap_or(TYPICAL);
    match step.kind {
        StepKind::Header | StepKind::Link => HEADER_SECONDS,
        StepKind::Host => HOST_SECONDS,
        StepKind::FrontEnd => cost.front_end,
        StepKind::MachineCode => cost.machine_code,
        StepKind::WholeKernel(front_ends, archs) => {
            cost.front_end * front_ends as f64 + cost.machine_code * archs as f64
        }
        StepKind::HipDevice => cost.hip_device,
        StepKind::Assemble => ASSEMBLE_SECONDS,
    }
}

/// Seconds that this machine took for the reference machine's, over its recent builds.
pub(super) struct Calibration {
    measured: f64,
    reference: f64,
}

impl Calibration {
    pub fn load(cache: &Cache, backend: Backend) -> Option<Self> {
        let note = cache.note(&format!("speed-{backend}"))?;
        let (measured, reference) = note.split_once(' ')?;
        let calibration = Self { measured: measured.parse().ok()?, reference: reference.parse().ok()? };
        calibration.factor().is_normal().then_some(calibration)
    }

    pub fn factor(&self) -> f64 {
        self.measured / self.reference
    }

    /// Earlier runs count for half as much each time.
    pub fn record(cache: &Cache, backend: Backend, measured: f64, reference: f64) -> crate::Result<()> {
        if reference < SHORTEST_CALIBRATION_SECONDS {
            return Ok(());
        }
        let earlier = Self::load(cache, backend).unwrap_or(Self { measured: 0.0, reference: 0.0 });
        let note = format!("{} {}", measured + earlier.measured / 2.0, reference + earlier.reference / 2.0);
        cache.write_note(&format!("speed-{backend}"), &note)
    }
}
