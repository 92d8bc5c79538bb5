//! The shortcuts that a file's text allows: which headers it can take precompiled or do without,
//! and whether architectures can share its PTX.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::unit::Shortcuts;
use crate::support::text::pattern;

static INTERNAL_HEADER_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?s-u)\A(?:\s|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/|#include [<"]hip/hip_runtime\.h[>"])*#include "magma_internal\.h""#,
    )
});
static NEEDS_LARGE_HEADERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)\b(?:cublas|cusparse)[A-Z]|\b(?:CUBLAS|CUSPARSE)_|magmaHalf|__half|half2|f77_|cooperative_groups|mma\.h",
    )
});
static LAUNCH_BOUNDS: LazyLock<Regex> = LazyLock::new(|| pattern("launch_bounds|__maxnreg__"));
/// The headers that do nothing but declare one precision's routines.
static PRECISION_HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\Asrc/include/magma(?:blas)?_[sdcz](?:v?batched)?\.h\z"));
static GUARD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m-u)^#ifndef (\w+)\s+#define "));
static DECLARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m-u)^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)|\b(magma\w+)\s*\("));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b(?:magma|MAGMA)\w+"));

/// What one file's text shows.
pub(super) struct TextFacts {
    starts_with_internal_header: bool,
    needs_large_headers: bool,
    has_launch_bounds: bool,
    /// It may use a name that its text does not spell.
    pastes_tokens: bool,
    /// If it is a per-precision header.
    guard: Option<String>,
    /// MAGMA's names that such a header declares, or that any other kernel file or header mentions.
    names: HashSet<Vec<u8>>,
}

impl TextFacts {
    pub fn read(path: &Path, text: &[u8]) -> Self {
        let is_per_precision = PRECISION_HEADER.is_match(path.as_os_str().as_encoded_bytes());
        let guard = is_per_precision.then(|| GUARD.captures(text)).flatten();
        let names: HashSet<_> = match is_per_precision {
            true => DECLARED.captures_iter(text).flat_map(|c| c.get(1).or(c.get(2))).map(|n| n.as_bytes()).collect(),
            // Host-only files have a precompiled header instead.
            false if is_common(path) || path.extension().is_some_and(|end| end == "cpp") => HashSet::new(),
            false => NAME.find_iter(text).map(|name| name.as_bytes()).collect(),
        };
        Self {
            starts_with_internal_header: INTERNAL_HEADER_FIRST.is_match(text),
            needs_large_headers: NEEDS_LARGE_HEADERS.is_match(text),
            has_launch_bounds: LAUNCH_BOUNDS.is_match(text),
            pastes_tokens: memchr::memmem::find(text, b"##").is_some(),
            // A macro of another name, which only a patch would add, could be tested for unseen.
            guard: guard
                .filter(|_| names.iter().all(|name| NAME.is_match(name)))
                .map(|found| String::from_utf8_lossy(&found[1]).into_owned()),
            names: names.into_iter().map(<[u8]>::to_vec).collect(),
        }
    }
}

/// These mention names only in declarations, which fail to compile if something is missing.
fn is_common(path: &Path) -> bool {
    path.starts_with("src/include") || path.ends_with("control/magma_internal.h")
}

/// `reached` is the file and all that it includes, if that is known.
pub(super) fn allowed(file: &TextFacts, reached: Option<&[(&Path, &TextFacts)]>) -> Shortcuts {
    let traits = Shortcuts { starts_with_internal_header: file.starts_with_internal_header, ..Shortcuts::default() };
    let Some(reached) = reached else { return traits };
    let own = || reached.iter().filter(|(path, _)| !is_common(path));
    let names_are_known =
        own().all(|(path, clues)| !clues.pastes_tokens && path.extension().is_none_or(|e| e != "cpp"));
    let is_unused =
        |header: &TextFacts| names_are_known && own().all(|(_, clues)| clues.names.is_disjoint(&header.names));
    Shortcuts {
        is_self_contained: own().all(|(_, clues)| !clues.needs_large_headers),
        lacks_launch_bounds: reached.iter().all(|(_, clues)| !clues.has_launch_bounds),
        unused_headers: reached
            .iter()
            .filter_map(|(_, header)| header.guard.as_ref().filter(|_| is_unused(header)).cloned())
            .collect(),
        ..traits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str =
        "#ifndef MAGMA_Z_H\n#define MAGMA_Z_H\n#define MAGMA_COMPLEX\nvoid\nmagma_zfoo( magma_int_t n );\n";

    fn traits_with(header: &str, source: &str) -> Shortcuts {
        let paths = ["src/magmablas/f.cu", "src/include/magma_z.h"].map(Path::new);
        let (file, header) =
            (TextFacts::read(paths[0], source.as_bytes()), TextFacts::read(paths[1], header.as_bytes()));
        allowed(&file, Some(&[(paths[0], &file), (paths[1], &header)]))
    }

    #[test]
    fn shortcuts_are_allowed_only_where_the_text_allows_them() {
        let traits = |source| traits_with(HEADER, source);
        assert!(traits("/* a ** b */\n// c\n#include \"magma_internal.h\"\n").starts_with_internal_header);
        assert!(!traits("/* a */\n#define X\n/* b */\n#include \"magma_internal.h\"\n").starts_with_internal_header);
        assert!(traits("__global__ void k();").lacks_launch_bounds);
        assert!(!traits("__global__ __launch_bounds__(32) void k();").lacks_launch_bounds);
        assert!(traits("// like cublas").is_self_contained);
        assert!(!traits("cublasIdamax();").is_self_contained);
    }

    #[test]
    fn a_precisions_header_is_left_out_only_if_nothing_can_use_it() {
        assert_eq!(traits_with(HEADER, "void magma_dfoo( magma_int_t n ) {}").unused_headers, ["MAGMA_Z_H"]);
        for source in ["void magma_zfoo( int n ) {}", "#define MAGMA_COMPLEX", "#define NAME(p) magma_##p##foo"] {
            assert_eq!(traits_with(HEADER, source).unused_headers, [""; 0], "{source}");
        }
        assert_eq!(traits_with(&format!("{HEADER}#define FAST 1\n"), "").unused_headers, [""; 0]);
    }
}
