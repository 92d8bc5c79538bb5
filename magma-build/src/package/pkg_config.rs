//! The lines of `magma.pc` that an install changes.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Result;
use crate::support::{digest, text};
use crate::toolchain::Provider;

pub(super) const PATH: &str = "lib/pkgconfig/magma.pc";
/// Starts the comment that keeps a line as it was, for the audit.
const PACKED: &str = "# as packed: ";
/// Stands for a colon in that comment. Some projects take any line that has `Libs:` in it.
const COLON: &str = "(colon)";
/// The starts of the lines that may have been changed. Release 0.1.1 changed `toolkit_libs`.
const CHANGED: [&str; 4] = ["toolkit=", "toolkit_libs=", "Cflags:", "Libs:"];
/// Starts the last line, whose digest of the lines above tells the next install whether somebody has edited them.
const INSTALLED: &str = "# as installed: ";

/// Points `magma.pc` at the toolkit, since such a file cannot search. Those of release 0.1.0 stay as they are.
pub(crate) fn configure(prefix: &Path, provider: &Provider) -> Result<()> {
    let path = prefix.join(PATH);
    let text = fs_err::read_to_string(&path)?;
    let root = escaped(&provider.root);
    let by_variable = |folder: &Path| match escaped(folder).strip_prefix(&format!("{root}/")) {
        Some(within) => format!("${{toolkit}}/{within}"),
        None => escaped(folder),
    };
    // CMake refuses a folder that does not exist.
    let roots = [provider.root.as_path()].into_iter().chain(provider.folders.iter().filter_map(|lib| lib.parent()));
    let includes = roots.map(|root| root.join("include")).filter(|folder| folder.is_dir());
    let includes: BTreeSet<_> = includes.map(|folder| format!("-I{}", by_variable(&folder))).collect();
    // Some projects read the line as text, with no variables and no escapes.
    let spelled_out = provider.folders.iter().map(|folder| escaped(folder)).filter(|folder| !folder.contains('\\'));
    let libraries = provider.folders.iter().map(|folder| by_variable(folder)).chain(spelled_out);
    let libraries = text::join(libraries.map(|folder| format!("-L{folder}")), " ");
    let line = |line: &str| {
        let rest = other_words(line).into_iter().skip(1).collect::<Vec<_>>().join(" ");
        let new = match CHANGED.iter().find(|start| line.starts_with(*start)) {
            Some(&"toolkit=") => format!("toolkit={root}"),
            Some(&"Cflags:") => format!("Cflags: -I${{includedir}} {} {rest}", text::join(&includes, " ")),
            Some(&"Libs:") => format!("Libs: -L${{libdir}} {libraries} {rest}"),
            _ => return format!("{line}\n"),
        };
        format!("{PACKED}{}\n{new}\n", line.replace(':', COLON))
    };
    let can_be_written = [&provider.root]
        .into_iter()
        .chain(&provider.folders)
        .all(|folder| folder.to_str().is_some_and(|text| !text.contains(|c: char| c == '$' || c.is_control())));
    if can_be_written && text.contains("\ntoolkit_libdir=") && text.contains("\n# `magma-build install` writes") {
        let text: String = text.lines().map(line).collect();
        fs_err::write(&path, format!("{text}{}", seal(&text)))?;
    }
    Ok(())
}

/// A line's words without the folders to search.
fn other_words(line: &str) -> Vec<String> {
    let is_folder = |word: &String| word.starts_with("-I") || word.starts_with("-L") || word == "${toolkit_libs}";
    shlex::Shlex::new(line).filter(|word| !is_folder(word)).collect()
}

fn seal(text: &str) -> String {
    format!("{INSTALLED}{}\n", &digest::of_bytes(text)[..16])
}

/// The text before the last line, and that line, if it is a seal.
fn split_seal(text: &str) -> (&str, Option<&str>) {
    let last = text.split_inclusive('\n').next_back().filter(|line| line.starts_with(INSTALLED));
    (&text[..text.len() - last.map_or(0, str::len)], last)
}

/// As [`as_packed`], but nothing if somebody has changed the lines that name the toolkit, which that one passes over.
pub(super) fn as_packed_if_unedited(text: &str) -> Option<String> {
    let (sealed, found) = split_seal(text);
    found.is_none_or(|found| found == seal(sealed)).then(|| as_packed(text))
}

/// Undoes [`configure`].
pub(super) fn as_packed(text: &str) -> String {
    let (mut lines, mut packed) = (split_seal(text).0.split_inclusive('\n').peekable(), String::new());
    while let Some(line) = lines.next() {
        let original = line.strip_prefix(PACKED).map(|line| line.replace(COLON, ":")).filter(|original| {
            let is_its_change = |next: &&str| {
                let mut starts =
                    CHANGED.iter().filter(|start| original.starts_with(*start) && next.starts_with(*start));
                starts.any(|start| start.ends_with('=') || other_words(next) == other_words(original))
            };
            lines.next_if(is_its_change).is_some()
        });
        packed += original.as_deref().unwrap_or(line);
    }
    packed
}

fn escaped(path: &Path) -> String {
    let special = |c: char| " \"'\\#".contains(c).then_some('\\');
    path.to_string_lossy().chars().flat_map(|c| special(c).into_iter().chain([c])).collect()
}
