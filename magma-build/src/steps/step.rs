//! A step: a few commands whose outputs depend only on their text and their inputs' content.

use crate::support::shell::Script;

/// What a step does, which decides what it is expected to cost.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum StepKind {
    /// Precompiles a header. The result is large and quick to make, so it is never cached.
    Header,
    Host,
    /// A CUDA kernel file to its host object, and to PTX.
    FrontEnd,
    /// The same to PTX alone.
    Ptx,
    /// PTX to one architecture's code.
    MachineCode,
    /// A CUDA kernel file to its object, with this many front-end runs and architectures.
    WholeKernel(usize, usize),
    /// A HIP kernel file to one architecture's code.
    HipDevice,
    /// The same to its host object.
    HipHost,
    /// Compresses this many CUDA architectures' code, and puts it into the host object.
    FatBinary(usize),
    /// The same for HIP's.
    Bundle,
    Link,
}

impl StepKind {
    /// Whether a header is precompiled for this step of every kernel file.
    pub fn has_own_header(self) -> bool {
        matches!(self, Self::HipDevice | Self::HipHost)
    }

    /// Whether it is the last of a kernel file's steps, which puts the others' outputs together.
    pub fn assembles(self) -> bool {
        matches!(self, Self::FatBinary(_) | Self::Bundle)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub kind: StepKind,
    /// The file that it works on.
    pub file: String,
    /// Whether `file` and what that includes are inputs.
    pub reads_source: bool,
    pub action: String,
    pub script: String,
    /// Outputs of other steps.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// A step that would make one of the outputs with the same bytes, and whose key that one takes.
    pub equivalent: Option<Box<Step>>,
}

impl Step {
    pub fn new(kind: StepKind, file: &str, action: impl ToString, script: Script) -> Self {
        let reads_source = kind == StepKind::Header;
        let (inputs, outputs) = (Vec::new(), Vec::new());
        Self {
            kind,
            file: file.to_owned(),
            reads_source,
            action: action.to_string(),
            script: script.0,
            inputs,
            outputs,
            equivalent: None,
        }
    }

    pub fn needing(mut self, inputs: impl IntoIterator<Item = String>) -> Self {
        self.inputs.extend(inputs);
        self
    }

    pub fn making(mut self, output: String) -> Self {
        self.outputs.push(output);
        self
    }
}

/// A file as people know it: by its path within MAGMA.
pub(crate) fn display(source: &str) -> &str {
    source.strip_prefix("src/").unwrap_or(source)
}
