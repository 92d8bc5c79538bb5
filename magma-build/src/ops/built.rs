//! The result of a build.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, ErrorKind, Manifest, Result, Target};

/// Where a build's package came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It was made, from steps that were run or taken from the cache.
    Made,
    /// It was there already, from the same inputs.
    UpToDate,
    /// It was taken from a remote, where it was built from the same inputs.
    Downloaded,
    /// One shard was compiled into the cache, and there is no package yet.
    Shard,
}

/// A finished build.
#[derive(Debug, Clone)]
pub struct Built {
    pub(super) package: PathBuf,
    pub(super) outcome: Outcome,
    pub(super) elapsed: Duration,
    pub(super) manifest: Option<Box<Manifest>>,
    pub(super) files_read: Vec<PathBuf>,
    pub(super) toolkit: Option<PathBuf>,
}

impl Built {
    /// The package's path.
    pub fn package(&self) -> &Path {
        &self.package
    }

    /// The package's manifest. A [shard](Outcome::Shard) has none.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_deref()
    }

    /// The programs, headers and libraries on this machine that the package was made from. With
    /// [`Target::local_inputs`](crate::Target::local_inputs), they are what a build script should watch.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.files_read
    }

    /// The folder of the CUDA or ROCm that it was built with, unless that is in a container.
    pub fn toolkit(&self) -> Option<&Path> {
        self.toolkit.as_deref()
    }

    /// Where the package came from.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// How long the build took.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

/// What became of each target of [`Builder::build_all`](crate::Builder::build_all), in the order of the targets.
#[derive(Debug, Clone)]
#[must_use = "some of the targets may have failed"]
pub struct Builds {
    pub(super) results: Vec<(Target, Result<Built>)>,
}

impl Builds {
    /// Each target, with its package or its error.
    pub fn iter(&self) -> impl Iterator<Item = (&Target, Result<&Built, &Error>)> {
        self.results.iter().map(|(target, result)| (target, result.as_ref()))
    }

    /// The builds that succeeded.
    pub fn succeeded(&self) -> impl Iterator<Item = &Built> {
        self.iter().filter_map(|(_, result)| result.ok())
    }

    /// Why the run failed, if it did. A target that was only stopped because another one failed is not the cause.
    pub fn error(&self) -> Option<&Error> {
        self.iter().filter_map(|(_, result)| result.err()).min_by_key(|error| error.kind() == ErrorKind::Cancelled)
    }

    /// Every build, or else the [`error`](Self::error).
    pub fn into_result(self) -> Result<Vec<Built>> {
        self.error().cloned().map_or_else(|| self.results.into_iter().map(|(_, result)| result).collect(), Err)
    }
}
