//! SHA-256 of bytes, files, folders and lists of fields.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The SHA-256 that a checksum file of any tool gives for `file`: that on the line which names it, or else its only one.
pub(crate) fn find_in(bytes: &[u8], file: &str) -> Option<String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let digest = |line: &str| {
        line.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| is_hex(word, 64)).map(str::to_lowercase)
    };
    let names_it = |line: &&str| {
        let rest =
            line.match_indices(file).filter(|(start, _)| line[..*start].ends_with([' ', '\t', '*', '/', '\\', '(']));
        rest.map(|(start, _)| line[start + file.len()..].trim_end())
            .any(|after| after.is_empty() || after.starts_with(')'))
    };
    let named: BTreeSet<_> = text.lines().filter(names_it).filter_map(digest).collect();
    let all = if named.is_empty() { text.lines().filter_map(digest).collect() } else { named };
    all.first().filter(|_| all.len() == 1).cloned()
}

/// A checksum as a user gives it: bare, after `sha256:`, or as a line of `sha256sum`.
pub(crate) fn parse(text: &str) -> Result<String> {
    find_in(text.as_bytes(), "\n").ok_or_else(|| {
        Error::usage(format!("`{text}` is not a SHA-256")).with_hint("give the 64 digits that sha256sum prints")
    })
}

pub(crate) fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

pub(crate) fn of_file(path: &Path) -> io::Result<String> {
    let mut file = fs_err::File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

/// Each field goes in with its length, so that no two lists give one digest.
pub(crate) fn of_fields(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.as_ref().len() as u64).to_le_bytes());
        hasher.update(field);
    }
    hex(&hasher.finalize())
}

/// The names and contents of the files under `root`.
pub(crate) fn of_folder(root: &Path) -> Result<String> {
    let of_entry = |file: &PathBuf| {
        let content = of_file(&root.join(file))?;
        Ok(of_fields([file.as_os_str().as_encoded_bytes(), content.as_bytes()]))
    };
    let entries: Result<Vec<_>> = crate::support::files::list(root)?.par_iter().map(of_entry).collect();
    Ok(of_fields(entries?))
}
