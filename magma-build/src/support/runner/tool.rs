//! A program to run, and its output.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

/// Variables through which the caller's shell would change what the tools make, unrecorded.
const HIDDEN_VARIABLES: &[&str] = &[
    "CARGO_MAKEFLAGS",
    "CCC_OVERRIDE_OPTIONS",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "CUDAFE_FLAGS",
    "C_INCLUDE_PATH",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIPCC_LINK_FLAGS_APPEND",
    "HIP_PATH",
    "HIP_PLATFORM",
    "INCLUDES",
    "LD_RUN_PATH",
    "LIBRARIES",
    "MAKEFLAGS",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "NVCC_PREPEND_FLAGS",
    "PTXAS_FLAGS",
    "ROCM_PATH",
    "SOURCE_DATE_EPOCH",
];

/// A program with its arguments. Paths in it are as the program sees them: see `Runner::inside`.
#[derive(Debug, Clone)]
pub(crate) struct Tool {
    pub(super) program: OsString,
    pub(super) args: Vec<OsString>,
    pub(super) env: Vec<(String, OsString)>,
    pub(super) folder: Option<PathBuf>,
}

impl Tool {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { program: program.as_ref().to_owned(), args: Vec::new(), env: Vec::new(), folder: None }
    }

    /// A shell script; arguments added later are its `$1`, `$2` and so on.
    pub fn shell(script: &str) -> Self {
        Self::new("sh").args(["-ec", script, "sh"])
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// The working directory, as a path on the host.
    pub fn within(mut self, folder: &Path) -> Self {
        self.folder = Some(folder.to_owned());
        self
    }
}

/// The exit status and the output of a finished tool.
pub(crate) struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The line that best says why the tool failed.
    pub fn complaint(&self) -> String {
        first_error(&format!("{}{}", self.stderr, self.stdout)).unwrap_or_else(|| self.status.to_string())
    }
}

/// The first line of a tool's output that reports an error, or else its last line.
pub(crate) fn first_error(output: &str) -> Option<String> {
    const MARKS: &[&str] =
        &["error:", "error #", "error   :", "fatal", "undefined reference", "cannot find", "multiple definition"];
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut own_words = output.lines().filter(|line| !quotes_source(line)).map(str::trim);
    let reports_error = |line: &&str| line.starts_with("E: ") || MARKS.iter().any(|m| line.to_lowercase().contains(m));
    let error = own_words.find(reports_error).or_else(|| lines().find(reports_error));
    error.or_else(|| lines().next_back()).map(|line| line.chars().take(500).collect())
}

/// Whether a line of a compiler's output is a warning or an excerpt of the source, which may hold any words.
pub(crate) fn quotes_source(line: &str) -> bool {
    let is_numbered = line.split_once(" | ").is_some_and(|(number, _)| number.bytes().all(|b| b.is_ascii_digit()));
    line.starts_with([' ', '\t'])
        || is_numbered
        || [": warning", ": note:", ": In "].iter().any(|mark| line.contains(mark))
}

pub(super) fn command(tool: &Tool) -> Command {
    let mut command = Command::new(&tool.program);
    for name in HIDDEN_VARIABLES {
        command.env_remove(name);
    }
    command.args(&tool.args).envs(tool.env.iter().cloned());
    if let Some(folder) = &tool.folder {
        command.current_dir(folder);
    }
    command
}
