//! The one gateway to child processes, on the host or in a container.

mod container;
mod jobs;
mod process;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use container::Container;
pub(crate) use jobs::JobPool;
use process::Stream;

use crate::cache::Cache;
use crate::{Cancel, Error, Result};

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

/// A program with its arguments. Paths in it are as the program sees them: see [`Runner::inside`].
#[derive(Debug, Clone)]
pub(crate) struct Tool {
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(String, OsString)>,
    folder: Option<PathBuf>,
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

/// What a finished tool left.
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
    let reports_error = |line: &&str| line.starts_with("E: ") || MARKS.iter().any(|m| line.to_lowercase().contains(m));
    lines().find(reports_error).or_else(|| lines().next_back()).map(|line| line.chars().take(500).collect())
}

#[derive(Clone)]
pub(crate) struct Runner {
    container: Option<Container>,
    cancel: Cancel,
}

impl Runner {
    pub fn host(cancel: &Cancel) -> Self {
        Self { container: None, cancel: cancel.clone() }
    }

    /// A runner for `container`, an image or a root directory, or for the host if there is none.
    pub fn new(container: Option<&str>, cache: &Cache, offline: bool, cancel: &Cancel) -> Result<Self> {
        let host = Self::host(cancel);
        let container = container.map(|name| Container::open(name, cache, offline, &host)).transpose()?;
        Ok(Self { container, ..host })
    }

    /// Where tools see a path of the cache.
    pub fn inside(&self, path: &Path) -> PathBuf {
        self.container.as_ref().map_or_else(|| path.to_owned(), |container| container.inside(path))
    }

    /// The program that runs the container, if there is one.
    pub fn engine(&self) -> Option<&'static str> {
        self.container.as_ref().map(Container::engine)
    }

    /// Where the tools run, for messages.
    pub fn place(&self) -> String {
        self.container.as_ref().map_or("on this machine".into(), |container| format!("in {}", container.name()))
    }

    /// Runs a tool to its end. Only a failure to start it is an error.
    pub fn run(&self, tool: &Tool) -> Result<Output> {
        self.stream(tool, |_| Ok(()))
    }

    /// The standard output of a tool that succeeds, and nothing for one that is missing or fails.
    pub fn answer(&self, tool: &Tool) -> Result<Option<String>> {
        let output = self.run(tool).ok().filter(|output| output.status.success());
        self.cancel.check()?;
        Ok(output.map(|output| output.stdout))
    }

    /// The standard output of a tool that must succeed.
    pub fn require(&self, tool: &Tool, purpose: &str) -> Result<String> {
        let output = self.run(tool)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(Error::toolchain(format!("{purpose} failed {}: {}", self.place(), output.complaint())))
    }

    /// Like [`run`](Self::run), showing `on_line` each line of standard output as it comes.
    pub fn stream(&self, tool: &Tool, mut on_line: impl FnMut(&str) -> Result<()>) -> Result<Output> {
        self.cancel.check()?;
        let tool = tool.clone().env("LC_ALL", "C").env("TZ", "UTC");
        let (tool, stop) = match &self.container {
            Some(container) => container.wrap(tool),
            None => (tool, None),
        };
        let (mut stdout, mut stderr) = (String::new(), String::new());
        let status = process::run(command(&tool), stop.as_ref().map(command), &self.cancel, |stream, line| {
            let text = if stream == Stream::Out { &mut stdout } else { &mut stderr };
            text.extend([line, "\n"]);
            if stream == Stream::Out { on_line(line) } else { Ok(()) }
        })?;
        Ok(Output { status, stdout, stderr })
    }

    /// Those of `names` that are on the PATH, each with its path.
    pub fn which(&self, names: &[impl AsRef<OsStr>]) -> Result<Vec<(String, PathBuf)>> {
        let script = r#"for name; do if path=$(command -v "$name"); then printf '%s\t%s\n' "$name" "$path"; fi; done"#;
        let found = self.require(&Tool::shell(script).args(names), "looking for tools")?;
        Ok(found.lines().filter_map(|line| line.split_once('\t')).map(|(n, path)| (n.into(), path.into())).collect())
    }

    /// The first of `paths` that exists.
    pub fn first_existing(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<PathBuf>> {
        let script = r#"for path; do if [ -e "$path" ]; then printf '%s\n' "$path"; break; fi; done"#;
        let found = self.require(&Tool::shell(script).args(paths), "looking for files")?;
        Ok(found.lines().next().map(PathBuf::from))
    }
}

fn command(tool: &Tool) -> Command {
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
