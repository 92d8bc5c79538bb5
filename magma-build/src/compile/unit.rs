//! A translation unit.

use crate::steps::step::{Step, StepKind};
use crate::support::shell::Script;

/// A source file to compile. Paths are relative to the build folder.
#[derive(Debug, Clone)]
pub(crate) struct Unit {
    pub source: String,
    /// The start of the path of everything that is made from it.
    pub base: String,
    pub is_kernel: bool,
    pub is_sparse: bool,
    pub traits: Shortcuts,
}

/// What a file's text shows about the shortcuts that it allows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shortcuts {
    /// Nothing but the GPU runtime's header comes before `magma_internal.h`.
    pub starts_with_internal_header: bool,
    /// It names nothing from the vendor's BLAS or sparse library, half precision or LAPACK.
    pub is_self_contained: bool,
    /// No kernel in it has `__launch_bounds__`.
    pub lacks_launch_bounds: bool,
    /// The include guards of MAGMA's per-precision headers from which it names nothing.
    pub unused_headers: Vec<String>,
}

impl Unit {
    pub fn object(&self) -> String {
        self.output("o")
    }

    pub fn output(&self, extension: &str) -> String {
        format!("{}.{extension}", self.base)
    }

    pub fn step(&self, kind: StepKind, action: impl ToString, script: Script) -> Step {
        let reads_source = kind != StepKind::MachineCode && !kind.assembles();
        Step { reads_source, ..Step::new(kind, &self.source, action, script) }
    }
}
