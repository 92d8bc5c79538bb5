//! Which testers are not worth compiling, since they call a routine that the package lacks.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::spec::index::{self, INDEX};
use crate::support::text::pattern;

/// Host-only files that the testers use around the routine that they test: timers, options' names, printing, NaN
/// and dot products.
pub(super) const UTILITIES: [&str; 20] = [
    "control/cprint.cpp",
    "control/dprint.cpp",
    "control/magma_cnan_inf.cpp",
    "control/magma_dnan_inf.cpp",
    "control/magma_snan_inf.cpp",
    "control/magma_znan_inf.cpp",
    "control/sprint.cpp",
    "control/zprint.cpp",
    "control/abs.cpp",
    "control/auxiliary.cpp",
    "control/constants.cpp",
    "control/magma_threadsetting.cpp",
    "control/magma_timer.cpp",
    "control/sqrt.cpp",
    "control/strlcpy.cpp",
    "control/xerbla.cpp",
    "src/cblas_s.cpp",
    "src/cblas_d.cpp",
    "src/cblas_c.cpp",
    "src/cblas_z.cpp",
];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let skipped = r#"//[^\n]*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*""#;
    pattern(&format!(r"(?m-u){skipped}|^[ \t]*#[ \t]*(?<directive>\w+)(?:\\\r?\n|[^\n])*|\b(?<call>magma\w+)\s*\("))
});

/// A routine that the tester calls outside every `#if`, and that is not among `defined`. For the others, the linker
/// has the last word.
pub(super) fn missing_routine(tester: &str, text: &[u8], defined: &BTreeSet<String>) -> Option<String> {
    // A utility's own tester must test the package's copy.
    let is_tested = |file: &str| tester == format!("testing_{}", file.trim_start_matches("magma_"));
    let is_utility = |file: &str| !is_tested(file) && UTILITIES.iter().any(|path| index::stem(path) == file);
    let mut depth = 0_usize;
    for token in TOKEN.captures_iter(text) {
        match token.name("directive").map(|name| name.as_bytes()) {
            Some(b"if" | b"ifdef" | b"ifndef") => depth += 1,
            Some(b"endif") => depth = depth.saturating_sub(1),
            _ => {}
        }
        let Some(call) = token.name("call").filter(|_| depth == 0) else { continue };
        let name = call.as_bytes().escape_ascii().to_string();
        if !defined.contains(&name) && INDEX.definer(&name).is_some_and(|file| !is_utility(file)) {
            return Some(name);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_call_that_is_always_compiled_counts() {
        let missing = |text: &str| {
            super::missing_routine("testing_constants", text.as_bytes(), &["magma_dgemm".to_owned()].into())
        };
        assert_eq!(
            missing("magma_dgemm(); magma_wtime();\n#if X\n#endif\n magma_dgesv ( n );").unwrap(),
            "magma_dgesv"
        );
        let never =
            "// magma_dgesv()\nputs(\"magma_dgesv()\");\n #ifdef X\nmagma_dgesv();\n#endif\nmagma_own_helper();";
        assert_eq!(missing(never), None);
        assert_eq!(missing("magma_uplo_const('L');").unwrap(), "magma_uplo_const");
    }
}
