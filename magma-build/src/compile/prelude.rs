//! Preludes: the `#include` lines with which most of MAGMA's files begin.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::Result;
use crate::support::files;
use crate::support::text::pattern;
use crate::toolchain::cpu::DEVICE_HEADER;

const INTERNAL: &str = "magma_internal.h";
/// Stands between the two copies of the lines in a prelude's [`twice`](Prelude::twice) file.
pub(super) const SECOND_COPY: &str = "magma_build_second_copy";

/// `magma_internal.h`, after a runtime's header or alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Prelude {
    name: &'static str,
    runtime: Option<&'static str>,
}

const ALL: [Prelude; 3] = [
    Prelude::PLAIN,
    // A file named cuda.h would include itself.
    Prelude { name: "with-cuda", runtime: Some("cuda.h") },
    Prelude { name: "hip", runtime: Some("hip/hip_runtime.h") },
];

static SPLICE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)(?:\\|\?\?/)[ \t]*(?:\r\n|\r|\n)"));
/// Nothing but comments and white space, and then one whole `#include` line.
static NEXT_INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let (block, line) = (r"/\*(?:[^*]|\*+[^*/])*\*+/", r"//[^\r\n]*");
    pattern(&format!(
        r#"(?-u)\A(?:\xef\xbb\xbf)?(?:\s|{line}[\r\n]|{block})*#[ \t]*include[ \t]*("[^"\r\n]+"|<[^>\r\n]+>)[ \t]*(?:{line})?[\r\n]"#
    ))
});

/// The text with its continued lines joined, as the preprocessor reads it.
pub(super) fn spliced(text: &[u8]) -> Vec<u8> {
    SPLICE.replace_all(text, b"").into_owned()
}

impl Prelude {
    pub const PLAIN: Self = Self { name: "plain", runtime: None };

    /// The one that `text` begins with, before any other directive or code.
    pub fn of(text: &[u8]) -> Option<Self> {
        let text = spliced(text);
        let first = NEXT_INCLUDE.captures(&text)?;
        let second = NEXT_INCLUDE.captures(&text[first[0].len()..]);
        let is_internal = |name: &[u8]| name == format!("\"{INTERNAL}\"").as_bytes();
        ALL.into_iter().find(|prelude| match prelude.runtime {
            None => is_internal(&first[1]),
            Some(runtime) => {
                first[1][1..first[1].len() - 1] == *runtime.as_bytes()
                    && second.as_ref().is_some_and(|s| is_internal(&s[1]))
            }
        })
    }

    /// The headers that it names.
    pub fn headers(self) -> impl Iterator<Item = &'static str> {
        self.runtime.into_iter().chain([INTERNAL])
    }

    /// A file that holds just these lines.
    pub fn file(self) -> String {
        format!("prelude/{}.h", self.name)
    }

    /// The same after the emulator's header.
    pub fn emulated(self) -> String {
        format!("prelude/{}-emulated.h", self.name)
    }

    /// A copy of [`file`](Self::file) for HIP. clang would try to read the host compiler's `.gch` beside that one.
    pub fn for_hip(self) -> String {
        format!("prelude/{}-hipcc.h", self.name)
    }

    /// A file that holds them twice, as a compiler meets them when it is given them precompiled.
    pub fn twice(self) -> String {
        format!("prelude/{}-twice.h", self.name)
    }

    /// The start of the path of what is made from it.
    pub fn base(self) -> String {
        format!("obj/prelude/{}", self.name)
    }

    pub fn write_all(folder: &Path) -> Result<()> {
        for prelude in ALL {
            let lines: String = prelude.headers().map(|header| format!("#include \"{header}\"\n")).collect();
            files::write(&folder.join(prelude.twice()), format!("{lines}{SECOND_COPY}\n{lines}"))?;
            files::write(&folder.join(prelude.emulated()), format!("#include \"../{DEVICE_HEADER}\"\n{lines}"))?;
            files::write(&folder.join(prelude.for_hip()), &lines)?;
            files::write(&folder.join(prelude.file()), lines)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_but_comments_may_come_first() {
        let name =
            |before: &str| Prelude::of(format!("{before}#include \"magma_internal.h\"\r\n").as_bytes()).map(|p| p.name);
        assert_eq!(name("\u{feff}/* a ** b */\r\n// c\n"), Some("plain"));
        assert_eq!(name("#include <cuda.h>  // for CUDA_VERSION\n"), Some("with-cuda"));
        for before in
            ["#define X\n", "// continued \\\n", "/* a *\\\n/ int x; /* b */\n", "// a\rint x;\n", "#include <x.h>\n"]
        {
            assert_eq!(name(before), None, "{before}");
        }
    }
}
