//! The one error type of the library.

use crate::support::option_names::OUT;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that react to some failures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad option, environment variable or configuration file.
    Usage,
    /// MAGMA's source could not be had, or is not what was asked for.
    Source,
    /// A patch does not apply.
    Patch,
    /// A download or an upload failed.
    Network,
    /// A tool is missing or does not work.
    Toolchain,
    /// Too little disk or memory.
    Resources,
    /// A file did not compile, or a library did not link.
    Compile,
    /// A package is unreadable, or failed its audit.
    Audit,
    /// A published name, or a path in a prefix, is taken by something else.
    Conflict,
    /// A file could not be read or written.
    Io,
    /// The work was stopped through [`Cancel`](crate::Cancel).
    Cancelled,
}

/// A failure: what happened and, where known, the remedy and a log.
///
/// Its text is complete by itself. [`source`](std::error::Error::source) gives the error beneath it, such as an
/// [`std::io::Error`], to callers that want to look at that.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    log: Option<PathBuf>,
    /// A server is down, as opposed to refusing what it was asked.
    pub(crate) is_outage: bool,
    #[source]
    cause: Option<Cause>,
}

/// Shared, so that an [`Error`] can be cloned.
#[derive(Debug, Clone)]
struct Cause(Arc<dyn std::error::Error + Send + Sync>);

// `source` then gives the cause itself, which a caller can downcast, and not the `Arc` around it.
impl std::ops::Deref for Cause {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

// The cause is only ever read, so a panic cannot leave it half changed.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, log: None, is_outage: false, cause: None }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn toolchain(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Toolchain, message)
    }

    pub(crate) fn audit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Audit, message)
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn with_log(mut self, log: &Path) -> Self {
        self.log = Some(log.to_owned());
        self
    }

    pub(crate) fn outage(message: impl Into<String>) -> Self {
        Self { is_outage: true, ..Self::new(ErrorKind::Network, message) }
    }

    pub(crate) fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.cause = Some(Cause(Arc::new(cause)));
        self
    }

    /// Calls a file of the build's own by the name that the user knows.
    pub(crate) fn replacing(mut self, name: &str, known_as: &str) -> Self {
        self.message = self.message.replace(name, known_as);
        self
    }

    /// Puts the place where it happened before the message.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// The class of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The file that holds the tools' whole output.
    pub fn log(&self) -> Option<&Path> {
        self.log.as_deref()
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        let plain = |kind| Self::new(kind, error.to_string());
        let ours = match error.kind() {
            StorageFull | QuotaExceeded => plain(ErrorKind::Resources).with_hint(DISK_FULL_HINT),
            PermissionDenied | ReadOnlyFilesystem => plain(ErrorKind::Io).with_hint(format!(
                "check the path's permissions; MAGMA_BUILD_CACHE moves the cache, and {OUT} moves the packages"
            )),
            _ => plain(ErrorKind::Io),
        };
        ours.caused_by(error)
    }
}

pub(crate) const DISK_FULL_HINT: &str = "free some space, run `magma-build cache prune`, or set \
    MAGMA_BUILD_CACHE to a folder on a larger disk; what was compiled so far is kept";
