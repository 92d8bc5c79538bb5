//! A step: a few commands whose outputs depend only on their text and their inputs' content.

/// A source file to compile. Paths are relative to the build folder.
#[derive(Debug, Clone)]
pub(crate) struct Unit {
    pub source: String,
    /// The start of the path of everything that is made from it.
    pub base: String,
    pub is_kernel: bool,
    pub is_sparse: bool,
    pub traits: Traits,
}

/// What a file's text shows about the shortcuts that it allows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Traits {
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
    pub twin: Option<Box<Step>>,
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
            twin: None,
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

/// Shell commands in which every word is quoted, so that a user's flag stays one word of text.
#[derive(Debug, Default, Clone)]
pub(crate) struct Script(String);

impl Script {
    pub fn of(command: &[impl AsRef<str>]) -> Self {
        Self::default().then(command)
    }

    pub fn then(self, command: &[impl AsRef<str>]) -> Self {
        self.then_shell(&Self::quote(command))
    }

    /// A line of shell syntax; what it holds of the user's must have been through [`Self::quote`].
    pub fn then_shell(mut self, line: &str) -> Self {
        self.0.extend([line, "\n"]);
        self
    }

    pub fn quote(words: &[impl AsRef<str>]) -> String {
        let quoter = shlex::Quoter::new().allow_nul(true);
        let is_plain =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+,-./:=_@".contains(c));
        let quote = |word: &'_ str| {
            if is_plain(word) { word.to_owned() } else { quoter.quote(word).unwrap_or_default().into_owned() }
        };
        crate::text::join(words.iter().map(|word| quote(word.as_ref())), " ")
    }
}

/// Builds a `Vec<String>` from words, and from lists marked with `..`.
macro_rules! words {
    (@ $all:ident) => {};
    (@ $all:ident ..$list:expr $(, $($rest:tt)*)?) => {
        $all.extend($list.into_iter().map(|word| word.to_string()));
        $crate::toolchain::words!(@ $all $($($rest)*)?);
    };
    (@ $all:ident $word:expr $(, $($rest:tt)*)?) => {
        $all.extend([$word.to_string()]);
        $crate::toolchain::words!(@ $all $($($rest)*)?);
    };
    ($($items:tt)*) => {{
        let mut all = Vec::<String>::new();
        $crate::toolchain::words!(@ all $($items)*);
        all
    }};
}
pub(crate) use words;
