//! From a failed step's output to an error that a person can act on.

use std::path::Path;

use super::step::display;
use super::step::{Step, StepKind};
use crate::support::error::DISK_FULL_HINT;
use crate::support::runner::first_error;
use crate::support::{resources, text};
use crate::{Error, ErrorKind};

const KILLED: &[&str] =
    &["Killed", "signal 9", "out of memory", "Out of memory", "Cannot allocate memory", "bad_alloc"];
const STATUS_KILLED: i32 = 128 + 9;

/// A tool that fails deletes what it wrote, which can be this much.
const NEARLY_FULL_BYTES: u64 = 100_000_000;

const HINTS: &[(&str, &str)] = &[
    (
        "relocation truncated",
        "the library is too large to link: split the architectures over several packages, or choose --routines",
    ),
    (
        "relocation overflow",
        "the library is too large to link: split the architectures over several packages, or choose --routines",
    ),
    ("cannot find -l", "install that library's development package, or add its folder with --link-flag=-L"),
    ("undefined reference", "nothing defines that symbol: check your patches, or name its library with --link-flag"),
    (
        "No such file or directory",
        "a header is missing: install its development package, or add its folder with --cxx-flag=-I",
    ),
    ("clockRate", "this source needs the built-in cuda-13-clock-rate patch, or a CUDA 12 toolkit"),
];

pub(crate) struct Failure {
    pub error: Error,
    /// The kernel's answer to too little memory.
    pub was_killed: bool,
}

/// Tools fail on a full disk in many ways, and what they say of it is often lost with the rest.
pub(crate) fn blame_disk(error: Error, folder: &Path) -> Error {
    match resources::free_disk(folder).filter(|free| *free < NEARLY_FULL_BYTES && error.kind() == ErrorKind::Compile) {
        Some(free) => {
            let message = format!("{error}\n  the cache's disk has only {} free", text::size(free));
            let full = Error::new(ErrorKind::Resources, message).with_hint(DISK_FULL_HINT);
            error.log().into_iter().fold(full, Error::with_log).caused_by(error)
        }
        None => error,
    }
}

pub(crate) fn diagnose(step: &Step, status: i32, output: &str, log: &Path) -> Failure {
    let was_killed = status == STATUS_KILLED || KILLED.iter().any(|sign| output.contains(sign));
    let complaint = first_error(output).unwrap_or_else(|| format!("exit status {status}"));
    let (kind, hint) = match HINTS.iter().find(|(sign, _)| complaint.contains(sign)) {
        _ if output.contains("No space left") => (ErrorKind::Resources, DISK_FULL_HINT),
        _ if was_killed => (
            ErrorKind::Resources,
            "the compiler was killed, most likely for memory: free some, or use a larger machine",
        ),
        Some((_, hint)) => (ErrorKind::Compile, *hint),
        None => (
            ErrorKind::Compile,
            "check your patches and flags; after mending, the same command compiles only what is left",
        ),
    };
    let verb = if step.kind == StepKind::Link { "link" } else { "compile" };
    let message = format!("cannot {verb} {} ({}):\n  {}", display(&step.file), step.action, display(&complaint));
    Failure { error: Error::new(kind, message).with_hint(hint).with_log(log), was_killed }
}
