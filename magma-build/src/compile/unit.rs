//! A source file to compile, and the shortcuts that were proven for it.

use std::collections::{BTreeMap, BTreeSet};

use super::hip_back_end::BackEnd;
use super::prelude::Prelude;
use crate::inputs::Role;
use crate::spec::{Arch, CudaArch};
use crate::steps::step::{Step, StepKind};
use crate::support::shell::Script;

/// Paths are relative to the build folder.
#[derive(Debug, Clone)]
pub(crate) struct Unit {
    pub source: String,
    /// The start of the path of everything that is made from it.
    pub base: String,
    pub is_kernel: bool,
    pub is_sparse: bool,
    pub shortcuts: Shortcuts,
}

/// The shortcuts that a unit may take. By default it takes none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shortcuts {
    /// For each compiler run that may take the file's prelude precompiled, the digest of the files in that.
    pub precompiled: BTreeMap<String, (Prelude, String)>,
    /// The flags that leave out headers which it does not use.
    pub lean_flags: Vec<String>,
    /// The architectures whose machine code is made from the PTX of their family's first.
    pub shared_front_end: BTreeSet<CudaArch>,
    /// The AMD architectures whose code is made from optimised IR that several of them share.
    pub shared_ir: BTreeMap<Arch, SharedIr>,
    /// Its host code reads the list of architectures, which only a single nvcc run for all of them gives it.
    pub needs_one_run: bool,
}

/// How one architecture's code is made from shared IR.
#[derive(Debug, Clone)]
pub(crate) struct SharedIr {
    /// The architecture that the optimiser runs for, which may be this one.
    pub first: Arch,
    /// The sed commands that put this architecture's attributes in place of the first's.
    pub edits: Vec<String>,
    pub back_end: BackEnd,
    /// What this architecture's own front-end run read, and what it printed.
    pub files: BTreeSet<String>,
    pub warnings: String,
}

impl Unit {
    pub fn object(&self) -> String {
        self.output("o")
    }

    pub fn output(&self, extension: &str) -> String {
        format!("{}.{extension}", self.base)
    }

    pub fn step(&self, kind: StepKind, action: impl ToString, script: Script) -> Step {
        Step::new(kind, if self.is_kernel { Role::Device } else { Role::Host }, &self.source, action, script)
    }
}
