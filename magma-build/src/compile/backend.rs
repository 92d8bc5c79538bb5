//! Which steps a unit takes, on each back end.

use super::unit::{Shortcuts, Unit};
use super::{cuda, hip};
use crate::spec::{Arch, Backend};
use crate::steps::step::{Step, StepKind};
use crate::toolchain::Toolchain;

/// The steps that make a unit's object, each after those that it needs.
pub(super) fn steps(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    match toolchain.target.backend() {
        _ if !unit.is_kernel => toolchain.host_steps(unit),
        Backend::Cuda => cuda::kernel(toolchain, unit),
        Backend::Hip => hip::kernel(toolchain, unit),
    }
}

/// The kinds of a kernel file's steps, for an estimate that is made with no tools.
pub(crate) fn kernel_step_kinds(backend: Backend, archs: &[Arch], traits: &Shortcuts) -> Vec<StepKind> {
    match backend {
        Backend::Cuda => cuda::kinds(archs, traits),
        Backend::Hip => hip::kinds(archs),
    }
}
