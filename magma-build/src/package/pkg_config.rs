//! The two lines of `magma.pc` that an install changes.

use std::path::Path;

use crate::Result;
use crate::toolchain::Provider;

pub(super) const PATH: &str = "lib/pkgconfig/magma.pc";
/// Starts the comment that keeps a line as it was, for the audit.
const PACKED: &str = "# as packed: ";

/// Points `magma.pc` at the toolkit, since such a file cannot search. Those of release 0.1.0 stay as they are.
pub(crate) fn configure(prefix: &Path, provider: &Provider) -> Result<()> {
    let path = prefix.join(PATH);
    let text = fs_err::read_to_string(&path)?;
    let folders: Vec<_> = provider.folders.iter().map(|folder| escaped(folder)).collect();
    let line = |line: &str| match line.split_once('=') {
        Some(("toolkit", _)) => format!("{PACKED}{line}\ntoolkit={}\n", escaped(&provider.root)),
        Some(("toolkit_libs", _)) => {
            let root = escaped(&provider.root);
            let flag = |folder: &String| match folder.strip_prefix(&format!("{root}/")) {
                Some(within) => format!("-L${{toolkit}}/{within}"),
                None => format!("-L{folder}"),
            };
            format!("{PACKED}{line}\ntoolkit_libs={}\n", folders.iter().map(flag).collect::<Vec<_>>().join(" "))
        }
        _ => format!("{line}\n"),
    };
    let can_be_written = [&provider.root]
        .into_iter()
        .chain(&provider.folders)
        .all(|folder| folder.to_str().is_some_and(|text| !text.contains(|c: char| c == '$' || c.is_control())));
    if can_be_written && text.contains("\ntoolkit_libs=") {
        fs_err::write(&path, text.lines().map(line).collect::<String>())?;
    }
    Ok(())
}

/// Undoes [`configure`].
pub(super) fn as_packed(text: &str) -> String {
    let (mut lines, mut packed) = (text.split_inclusive('\n').peekable(), String::new());
    while let Some(line) = lines.next() {
        let original = line.strip_prefix(PACKED).filter(|original| {
            let mut names = ["toolkit=", "toolkit_libs="].into_iter().filter(|name| original.starts_with(name));
            names.any(|name| lines.next_if(|next| next.starts_with(name)).is_some())
        });
        packed += original.unwrap_or(line);
    }
    packed
}

fn escaped(path: &Path) -> String {
    let special = |c: char| " \"'\\#".contains(c).then_some('\\');
    path.to_string_lossy().chars().flat_map(|c| special(c).into_iter().chain([c])).collect()
}
