//! A step: a few commands whose outputs depend only on their text, the tools and the files that they read.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Result;
use crate::inputs::Role;
use crate::support::shell::Script;

/// What a step does, which decides what it is expected to cost.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum StepKind {
    /// Finds out whether a shortcut may be taken. If it leaves no list of what it read, the answer is no.
    Evidence,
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
    /// The first part of that, to optimised IR.
    HipOptimise,
    /// The second part, from that IR.
    HipBackEnd,
    /// A HIP kernel file to its host object.
    HipHost,
    /// A translated kernel file to an object for the CPU.
    Emulated,
    /// A part of the emulator's runtime.
    Runtime,
    /// Compresses this many CUDA architectures' code, and puts it into the host object.
    FatBinary(usize),
    /// The same for HIP's; and the last step of a file for the CPU.
    Bundle,
    /// One of the quick steps that put wrappers in front of the routines that return a status.
    Wrap,
    /// Compiles a file of MAGMA's testers. If it leaves no list of what it read, it failed, and the others go on.
    Tester,
    Link,
}

impl StepKind {
    /// Whether a header is precompiled for this step of every kernel file.
    pub fn has_own_header(self) -> bool {
        matches!(self, Self::HipDevice | Self::HipHost | Self::Emulated)
    }

    /// Whether it is the last of a kernel file's steps, which puts the others' outputs together.
    pub fn assembles(self) -> bool {
        matches!(self, Self::FatBinary(_) | Self::Bundle)
    }
}

/// Work that this process does after a step's script, in the build folder: it checks or makes the outputs. Ninja does
/// not wait for it, so it must not change an output that another step reads.
pub(crate) type Finish = fn(&Step, &Path) -> Result<()>;

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub kind: StepKind,
    pub role: Role,
    /// The file that it works on.
    pub file: String,
    pub action: String,
    pub script: String,
    /// Outputs of other steps.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// Where the script leaves the list of what it read. A step without one reads only its `inputs`.
    pub depfile: Option<String>,
    /// Files that are recorded as read although a check read them, since the `equivalent` step would read them.
    pub read_before: BTreeSet<String>,
    /// The digest of the files that it reads through a precompiled header, which its own list leaves out.
    pub evidence: String,
    /// A command that prints the file as the preprocessor leaves it. It is run only where the file may hand
    /// `.incbin` or `.include` to the assembler.
    pub preprocess: Option<String>,
    pub finish: Option<Finish>,
    /// A step that would make one of the outputs with the same bytes, and which is recorded as having run too.
    pub equivalent: Option<Box<Step>>,
}

impl Step {
    pub fn new(kind: StepKind, role: Role, file: &str, action: impl ToString, script: Script) -> Self {
        let (file, action, script) = (file.to_owned(), action.to_string(), script.0);
        let (inputs, outputs, depfile, read_before, evidence, preprocess, finish, equivalent) = Default::default();
        Self {
            kind,
            role,
            file,
            action,
            script,
            inputs,
            outputs,
            depfile,
            read_before,
            evidence,
            preprocess,
            finish,
            equivalent,
        }
    }

    pub fn reporting(self, depfile: &str) -> Self {
        Self { depfile: Some(depfile.to_owned()), ..self }
    }

    pub fn preprocessed_by(self, command: &[String]) -> Self {
        Self { preprocess: Some(Script::quote(command)), ..self }
    }

    pub fn finishing(self, finish: Finish) -> Self {
        Self { finish: Some(finish), ..self }
    }

    /// Whether our own code writes an output, such as a verdict. Machine code is only checked.
    pub fn has_outputs_of_ours(&self) -> bool {
        self.finish.is_some() && self.kind != StepKind::MachineCode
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
