//! The compile steps for a source file (a unit) on each back end.

use super::pass::Pass;
use super::unit::Unit;
use super::{cpu, cuda, hip};
use crate::spec::{Arch, Backend};
use crate::steps::step::{Step, StepKind};
use crate::toolchain::Toolchain;

/// The steps that make a unit's object, each after those that it needs.
pub(super) fn steps(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    match toolchain.target.backend() {
        Backend::Cpu | Backend::CpuHip if unit.source == cpu::RUNTIME_SOURCE => cpu::runtime(toolchain, unit),
        _ if !unit.is_kernel => Pass::host_only(toolchain, unit).steps(toolchain, unit),
        Backend::Cuda => cuda::kernel(toolchain, unit),
        Backend::Hip => hip::kernel(toolchain, unit),
        Backend::Cpu | Backend::CpuHip => cpu::kernel(toolchain, unit),
    }
}

/// The compiler runs of a unit that can use a precompiled header. nvcc cannot use one.
pub(super) fn passes(toolchain: &Toolchain, unit: &Unit) -> Vec<Pass> {
    match toolchain.target.backend() {
        _ if !unit.is_kernel => vec![Pass::host_only(toolchain, unit)],
        Backend::Cuda => Vec::new(),
        Backend::Hip => hip::passes(toolchain, unit),
        Backend::Cpu | Backend::CpuHip => vec![cpu::pass(toolchain, unit)],
    }
}

/// The kinds of a kernel file's steps, for an estimate that is made with no tools.
pub(crate) fn kernel_step_kinds(
    backend: Backend,
    archs: &[Arch],
    has_launch_bounds: bool,
    hip_seconds: f64,
) -> Vec<StepKind> {
    match backend {
        Backend::Cuda => cuda::kinds(archs, has_launch_bounds),
        Backend::Hip => hip::kinds(archs, hip_seconds),
        Backend::Cpu | Backend::CpuHip => cpu::kinds(),
    }
}
