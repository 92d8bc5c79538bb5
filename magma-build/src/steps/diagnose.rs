//! From a failed step's output to an error that a person can act on.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::step::display;
use super::step::{Step, StepKind};
use crate::support::error::DISK_FULL_HINT;
use crate::support::option_names::{CXX_FLAG, ILP64, LINK_FLAG, ROUTINES};
use crate::support::runner::{first_error, quotes_source};
use crate::support::text::pattern;
use crate::support::{resources, text};
use crate::{Error, ErrorKind};

/// The lines in which a shell, a driver or a tool says that it was killed or ran out of memory. They are matched from
/// their start, because a compile error may quote any of these words from the source.
static OUT_OF_MEMORY: LazyLock<Regex> = LazyLock::new(|| {
    let lines = [
        r"(?:\S+: line \d+: +\d+ )?Killed\b",
        r"[^\s:]+: (?:fatal |internal compiler )?error: (?:unable to execute command: )?Killed\b",
        r"(?:nvcc error +|collect2: fatal error): .*signal 9\b",
        r"(?:[^\s:]+|LLVM ERROR|Catastrophic error|\S+\(\d+\): catastrophic error): out of memory",
        r"terminate called after throwing an instance of '(?:std::|St9)bad_alloc'",
        r"ptxas fatal +: Memory allocation failure",
        r"(?:virtual memory exhausted|[^\s:]+): .*(?:Cannot allocate memory|memory exhausted)$",
    ];
    pattern(&format!("(?m-u)^(?:{})", lines.join("|")))
});
/// How gcc, nvcc and clang say that magma_types.h contradicts the build's `magma_config.h`.
static OTHER_WIDTH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)(?:conflicting declaration|invalid redeclaration|typedef redefinition.*\n).*\bmagma_int_t\b")
});
const STATUS_KILLED: i32 = 128 + 9;

/// A tool that fails deletes what it wrote, which can be this much.
const NEARLY_FULL_BYTES: u64 = 100_000_000;

/// The remedy for a complaint that compilers and linkers often make.
fn known_remedy(complaint: &str) -> Option<String> {
    let too_large = format!(
        "the library is too large to link: split the architectures over several packages, or build fewer {ROUTINES}"
    );
    let remedies = [
        ("relocation truncated", too_large.clone()),
        ("relocation overflow", too_large),
        (
            "cannot find -l",
            format!("install that library's development package, or add its folder with {LINK_FLAG}=-L"),
        ),
        (
            "undefined reference",
            format!("nothing defines that symbol: check your patches, or name its library with {LINK_FLAG}"),
        ),
        (
            "No such file or directory",
            format!("a header is missing: install its development package, or add its folder with {CXX_FLAG}=-I"),
        ),
        ("clockRate", "this source needs the built-in cuda-13-clock-rate patch, or a CUDA 12 toolkit".into()),
    ];
    remedies.into_iter().find(|(sign, _)| complaint.contains(sign)).map(|(_, remedy)| remedy)
}

pub(crate) struct Failure {
    pub error: Error,
    /// Whether the tool was killed, which is what Linux does when memory runs out.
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
    let was_killed = status == STATUS_KILLED || OUT_OF_MEMORY.is_match(output.as_bytes());
    let complaint = first_error(output).unwrap_or_else(|| format!("exit status {status}"));
    let (kind, hint) = match known_remedy(&complaint) {
        _ if output.lines().any(|line| line.contains("No space left on device") && !quotes_source(line)) => {
            (ErrorKind::Resources, DISK_FULL_HINT.into())
        }
        _ if was_killed => (
            ErrorKind::Resources,
            "the compiler was killed, most likely for memory: free some, or use a larger machine".into(),
        ),
        _ if OTHER_WIDTH.is_match(output.as_bytes()) => (
            ErrorKind::Compile,
            format!(
                "a flag, a header or a patch changes magma_int_t for this file; only {ILP64} may set the width of integers"
            ),
        ),
        Some(hint) => (ErrorKind::Compile, hint),
        None => (
            ErrorKind::Compile,
            "check your patches and flags; once that is fixed, the same command compiles only what is left".into(),
        ),
    };
    let verb = if step.kind == StepKind::Link { "link" } else { "compile" };
    let message = format!("cannot {verb} {} ({}):\n  {}", display(&step.file), step.action, display(&complaint));
    Failure { error: Error::new(kind, message).with_hint(hint).with_log(log), was_killed }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::Role;
    use crate::support::shell::Script;

    fn of(output: &str) -> Failure {
        let step = Step::new(StepKind::Host, Role::Host, "src/a.cpp", "host", Script::default());
        diagnose(&step, 1, output, Path::new("log"))
    }

    #[test]
    fn each_tools_way_to_run_out_of_memory_is_known() {
        for output in [
            "Killed",
            "steps/1.sh: line 2:  4711 Killed   g++ -c a.cpp",
            "g++: fatal error: Killed signal terminated program cc1plus\ncompilation terminated.",
            "clang++: error: unable to execute command: Killed",
            "nvcc error   : 'cicc' died due to signal 9 (Kill signal)",
            "collect2: fatal error: ld terminated with signal 9 [Killed]",
            "\ncc1plus: out of memory allocating 65536 bytes after a total of 1 bytes",
            "virtual memory exhausted: Cannot allocate memory",
            "LLVM ERROR: out of memory",
            "terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc",
            "ptxas fatal   : Memory allocation failure",
            "/usr/bin/ld: final link failed: memory exhausted",
        ] {
            assert!(of(output).was_killed, "{output}");
        }
    }

    #[test]
    fn an_error_that_only_mentions_such_words_is_a_compile_error() {
        for (context, error) in [
            ("src/a.cpp: In function 'void Killed()':", "src/a.cpp:3:9: error: 'bad_alloc' is not a member of 'foo'"),
            ("    7 |     puts(\"fatal: No space left on device\");", "src/a.cpp:9:2: error: #error out of memory"),
            (
                "      fatal(\"error: Cannot allocate memory\");",
                "src/a.cu(4): error: identifier \"Killed\" is undefined",
            ),
            (
                "src/a.cpp:1:5: warning: unused variable 'fatal'",
                "a.cpp:(.text+0x5): undefined reference to `bad_alloc'",
            ),
        ] {
            let failure = of(&format!("{context}\n{error}\n"));
            assert!(!failure.was_killed && failure.error.kind() == ErrorKind::Compile, "{error}");
            assert!(failure.error.to_string().ends_with(display(error)), "{}", failure.error);
        }
    }
}
