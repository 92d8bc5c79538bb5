//! Finding the paths of the machine that a package was built on.

use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::spec::Backend;
use crate::support::text::pattern;
use crate::toolchain::vendor;

const CHUNK_BYTES: u64 = 1 << 20;
/// Enough for a path that straddles two chunks.
const OVERLAP_BYTES: usize = 4096;
/// Where a library may name a header: the same place on every machine.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/", "/opt/rocm", "/proc/self/cwd/"];

/// A string of its own that is the absolute path of a source file.
static SOURCE_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\x00(/[\w.+@-]+/[\w.+@/ -]*\w{3}\.(?:cpp|cu|cuh|hpp|h))\x00"));
/// A word that is an absolute path, or a flag that takes one.
static ABSOLUTE_WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m-u)(?:^|[\s="';,]|-[IL])(/[\w.+@-][\w.+@/-]*)"#));

/// The first build path in a package's file `name`.
pub(super) fn find(path: &Path, name: &str, build_paths: &[String]) -> io::Result<Option<String>> {
    // The recipe quotes the user's flags and patches as they were given.
    if name.starts_with("info/recipe/") {
        return Ok(None);
    }
    let toolkits = [Backend::Cuda, Backend::Hip].map(|backend| vendor(backend).facts());
    let is_usual = |found: &str| {
        let is_lib = |root: &str, lib| found.strip_prefix(root).and_then(|rest| rest.strip_prefix('/')) == Some(lib);
        toolkits
            .iter()
            .any(|facts| found == facts.toolkit.usual_root || is_lib(facts.toolkit.usual_root, facts.usual_lib))
    };
    let is_text = name.ends_with(".pc") || name.ends_with(".cmake");
    let is_allowed = |found: &str| {
        if is_text { is_usual(found) } else { SYSTEM_FOLDERS.iter().any(|s| found.starts_with(s)) }
    };
    let shape = if is_text { &ABSOLUTE_WORD } else { &SOURCE_PATH };

    let mut file = fs_err::File::open(path)?;
    let mut window = Vec::new();
    while file.by_ref().take(CHUNK_BYTES).read_to_end(&mut window)? > 0 {
        let known = build_paths.iter().find(|path| memchr::memmem::find(&window, path.as_bytes()).is_some()).cloned();
        let mut by_shape = shape.captures_iter(&window).map(|found| String::from_utf8_lossy(&found[1]).into_owned());
        if let Some(leak) = known.or_else(|| by_shape.find(|found| !is_allowed(found))) {
            return Ok(Some(leak));
        }
        window.drain(..window.len().saturating_sub(OVERLAP_BYTES));
    }
    Ok(None)
}
