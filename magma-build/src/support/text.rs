//! Reading what people wrote, and writing what they read.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// Reads a text file as if it had no byte-order mark, Unix line ends and a final newline.
pub(crate) fn read_clean(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::usage(error.to_string()).with_hint("check the path").caused_by(error))?;
    if bytes.len() as u64 > limit {
        return Err(Error::usage(format!("{} is over the limit of {}", path.display(), size(limit)))
            .with_hint("check that this is the file you meant"));
    }
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged {
        let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
        return Err(
            Error::usage(format!("{}: line {line} is not UTF-8 text", path.display())).with_hint("save it as UTF-8")
        );
    }
    let mut text = text.replace("\r\n", "\n");
    if !text.ends_with('\n') {
        text.push('\n');
    }
    Ok(text)
}

/// The items of a list written with commas, semicolons, spaces, quotes or brackets.
pub(crate) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || ",;\"'[]\\".contains(c)).filter(|item| !item.is_empty())
}

/// Up to three candidates that are closest to `word`.
pub(crate) fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Vec<String> {
    let word: String = word.chars().take(100).collect();
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, candidate.as_ref()), candidate.as_ref().to_owned()))
        .collect();
    scored.sort();
    scored.dedup();
    let best = scored.first().map_or(0, |(distance, _)| *distance);
    scored.into_iter().take(3).filter(|(distance, _)| *distance == best).map(|(_, name)| name).collect()
}

pub(crate) fn did_you_mean<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> String {
    format!("did you mean {}?", join(nearest(word, candidates).iter().map(|name| format!("`{name}`")), " or "))
}

pub(crate) fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

pub(crate) fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string().replace(".0 ", " ")
}

/// Writes a path into JSON even if it is not UTF-8.
pub(crate) fn lossy_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Fills each `@NAME@` in one pass, so that a value is never read as a placeholder.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let parts = template.split('@').enumerate();
    parts
        .map(|(index, part)| match values.iter().find(|(name, _)| index % 2 == 1 && *name == part) {
            Some((_, value)) => value,
            None => part,
        })
        .collect()
}

/// A pattern that is written in the code.
pub(crate) fn pattern(text: &str) -> regex::bytes::Regex {
    regex::bytes::Regex::new(text).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_files_read_as_clean_ones() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let utf16 = "\u{feff}a\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        for bytes in [b"\xef\xbb\xbfa\r\nb".as_slice(), b"a\nb\n", &utf16] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(read_clean(file.path(), 100).unwrap(), "a\nb\n");
        }
        assert!(read_clean(file.path(), 3).unwrap_err().to_string().contains("over the limit"));
    }

    #[test]
    fn a_value_is_not_filled_again() {
        assert_eq!(fill("@A@ and @B@", &[("A", "@B@"), ("B", "b")]), "@B@ and b");
    }
}
