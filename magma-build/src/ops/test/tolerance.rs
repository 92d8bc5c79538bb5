//! The commands whose default tolerance, 30 times the machine's epsilon, is too tight for LAPACK itself.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::commands::Command;
use crate::support::shell::words;
use crate::support::text::pattern;

/// Patterns for the commands' names, and their tolerances. docs/testers.md has the measurements.
static WIDER: LazyLock<[(Regex, u32); 2]> = LazyLock::new(|| {
    [
        // `?heevr` does not orthogonalise its vectors against each other, as the other solvers do.
        (pattern("(?-u)^testing_.heevd(_gpu)? --version 3 .*-JV"), 200),
        // The testers do not divide the residual of A B x = lambda x by the norm of B, which is about its order. They
        // take no larger tolerance than this.
        (pattern(r"(?-u)^testing_.(he|sy)gvd\w* .*-JV --itype [23]"), 1000),
    ]
});

/// The flag goes after the sizes, so the command keeps its name.
pub(super) fn widen(command: &mut Command) {
    if let Some((_, tolerance)) = WIDER.iter().find(|(names, _)| names.is_match(command.name().as_bytes())) {
        command.arguments.extend(words!["--tol", tolerance]);
    }
}
