//! The one gateway to child processes, on the host or in a container.

mod container;
mod jobs;
mod process;
mod tool;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use container::Container;
pub(crate) use container::FileSystem;
pub(crate) use jobs::JobPool;
pub(crate) use tool::{Output, Tool, first_error, quotes_source};

use crate::support::cache::Cache;
use crate::support::cancel::POLL;
use crate::{Cancel, Error, Result};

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
        let container = container.map(|name| Container::open(name, cache, offline, cancel)).transpose()?;
        Ok(Self { container, cancel: cancel.clone() })
    }

    /// Where tools see a path of the cache.
    pub fn inside(&self, path: &Path) -> PathBuf {
        self.container.as_ref().map_or_else(|| path.to_owned(), |container| container.inside(path))
    }

    /// The reverse of [`inside`](Self::inside). Nothing for a path of the container's own.
    pub fn outside(&self, path: &Path) -> Option<PathBuf> {
        self.container.as_ref().map_or_else(|| Some(path.to_owned()), |container| container.outside(path))
    }

    pub fn file_system(&self) -> FileSystem<'_> {
        self.container.as_ref().map_or(FileSystem::Folder(Path::new("/")), Container::file_system)
    }

    pub fn container_name(&self) -> Option<&str> {
        self.container.as_ref().map(Container::name)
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

    /// Like [`run`](Self::run), but stops the tool and gives `None` once `timeout` has passed. The time starts again
    /// whenever the number that `progress` returns changes.
    pub fn run_within(
        &self,
        tool: &Tool,
        timeout: Duration,
        progress: impl Fn() -> u64 + Sync,
    ) -> Result<Option<Output>> {
        let stop = self.cancel.child();
        let output = std::thread::scope(|scope| {
            let timer = scope.spawn(|| {
                let (mut seen, mut since) = (progress(), Instant::now());
                while !stop.is_cancelled() && since.elapsed() < timeout {
                    std::thread::park_timeout(POLL);
                    let now = progress();
                    if now != seen {
                        (seen, since) = (now, Instant::now());
                    }
                }
                stop.cancel();
            });
            let output = Self { cancel: stop.clone(), ..self.clone() }.run(tool);
            let timed_out = stop.is_cancelled();
            stop.cancel();
            timer.thread().unpark();
            if timed_out && output.is_err() { Ok(None) } else { output.map(Some) }
        });
        self.cancel.check()?;
        output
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
    pub fn stream(&self, tool: &Tool, on_line: impl FnMut(&str) -> Result<()>) -> Result<Output> {
        let tool = tool.clone().env("LC_ALL", "C").env("TZ", "UTC");
        let (tool, stop) = match &self.container {
            Some(container) => container.wrap(tool),
            None => (tool, None),
        };
        process::capture(&tool, stop.as_ref(), &self.cancel, on_line)
    }

    /// Those of `names` that are on the PATH, each with its path.
    pub fn which(&self, names: &[impl AsRef<OsStr>]) -> Result<Vec<(String, PathBuf)>> {
        let script = r#"for name; do if path=$(command -v "$name"); then printf '%s\t%s\n' "$name" "$path"; fi; done"#;
        let found = self.require(&Tool::shell(script).args(names), "looking for tools")?;
        Ok(found.lines().filter_map(|line| line.split_once('\t')).map(|(n, path)| (n.into(), path.into())).collect())
    }

    pub fn is_host(&self) -> bool {
        self.container.is_none()
    }

    /// The first of `paths` that exists.
    pub fn first_existing(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<PathBuf>> {
        let script = r#"for path; do if [ -e "$path" ]; then printf '%s\n' "$path"; break; fi; done"#;
        let found = self.require(&Tool::shell(script).args(paths), "looking for files")?;
        Ok(found.lines().next().map(PathBuf::from))
    }
}
