//! The options of a run of MAGMA's testers.

use std::path::Path;
use std::time::Duration;

use crate::support::shell::words;
use crate::{Error, Options, Result, SmokeOptions};

const SIZE_CLASSES: [&str; 4] = ["xsmall", "small", "medium", "large"];

/// How [`Builder::test`](crate::Builder::test) runs.
#[derive(Debug, Clone)]
#[must_use]
pub struct TestOptions {
    pub(super) machine: Options,
    pub(super) smoke: SmokeOptions,
    pub(super) filters: Vec<String>,
    pub(super) sizes: Vec<String>,
    pub(super) batch: Option<u32>,
    pub(super) timeout: Duration,
    pub(super) time_limit: Option<Duration>,
    pub(super) runs: bool,
}

impl Default for TestOptions {
    fn default() -> Self {
        let (machine, smoke, filters, sizes, batch, time_limit) = Default::default();
        Self { machine, smoke, filters, sizes, batch, timeout: Duration::from_secs(600), time_limit, runs: true }
    }
}

impl TestOptions {
    /// Every command, at MAGMA's small sizes, or on a `cpu` package at a few that suit its emulator.
    pub fn new() -> Self {
        Self::default()
    }

    /// The folder of the CUDA or ROCm whose headers and libraries to use.
    pub fn toolkit(self, folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref();
        // A bare number would be read as a version.
        let machine = self.machine.toolkit(Path::new(".").join(folder));
        Self { machine, smoke: self.smoke.toolkit(folder), ..self }
    }

    /// Where the package's source is, as [`Options::source`] takes it. The default is where its recipe says.
    pub fn source(self, source: &str) -> Self {
        Self { machine: self.machine.source(source), ..self }
    }

    /// How many compilers, and then testers, run at once; by default one for each core.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { machine: self.machine.jobs(jobs), ..self }
    }

    /// Whether to fail instead of downloading anything.
    pub fn offline(self, offline: bool) -> Self {
        Self { machine: self.machine.offline(offline), ..self }
    }

    /// Runs only the commands whose names contain `text`. Call it again to add more commands.
    pub fn case(mut self, text: &str) -> Self {
        self.filters.push(text.to_owned());
        self
    }

    /// Adds one of MAGMA's classes of sizes (`xsmall`, `small`, `medium`, `large`), or one size as `M[,N[,K]]`.
    pub fn size(mut self, size: &str) -> Self {
        self.sizes.push(size.trim().to_lowercase());
        self
    }

    /// The number of matrices in a batch. The default is MAGMA's 100, or 3 on a `cpu` package.
    pub fn batch(self, matrices: u32) -> Self {
        Self { batch: Some(matrices), ..self }
    }

    /// The longest that one command may take; ten minutes by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Starts no command once the first has been under way for this long. The rest are reported as not reached.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Only builds the testers, which needs no GPU. Every command that could run is reported as not reached.
    pub fn no_run(self, no_run: bool) -> Self {
        Self { runs: !no_run, ..self }
    }

    /// The program that looks for a GPU: see [`SmokeOptions::worker`].
    pub fn worker(self, program: impl AsRef<Path>) -> Self {
        Self { smoke: self.smoke.worker(program), ..self }
    }

    /// Makes the emulator refuse the launches that this package's real kernels could not make.
    pub fn limits_from(self, gpu_package: crate::Package) -> Self {
        Self { smoke: self.smoke.limits_from(gpu_package), ..self }
    }

    /// Sets whether the emulator looks for races on shared memory, which is several times slower.
    pub fn races(self, races: bool) -> Self {
        Self { smoke: self.smoke.races(races), ..self }
    }

    /// The sizes as `run_tests.py` takes them.
    pub(super) fn size_flags(&self) -> Result<Vec<String>> {
        let is_class = |size: &String| SIZE_CLASSES.contains(&size.as_str());
        let is_numbers =
            |size: &String| size.split(',').count() <= 3 && size.split(',').all(|n| n.parse::<u32>().is_ok());
        let hint = format!("give some of {}; or numbers, such as 100 or 200,100,50", SIZE_CLASSES.join(", "));
        match self.sizes.iter().find(|size| !is_class(size) && !is_numbers(size)) {
            Some(size) => Err(Error::usage(format!("`{size}` is no size")).with_hint(hint)),
            None if self.sizes.is_empty() => Ok(words!["--small"]),
            None if self.sizes.iter().all(is_class) => Ok(self.sizes.iter().map(|size| format!("--{size}")).collect()),
            // Some commands keep the class's sizes, so the smallest class goes with the numbers.
            None if self.sizes.iter().all(is_numbers) => {
                Ok(words!["--xsmall", ..self.sizes.iter().flat_map(|size| ["-n", size])])
            }
            None => Err(Error::usage("named sizes such as `small` cannot be mixed with numeric ones").with_hint(hint)),
        }
    }
}
