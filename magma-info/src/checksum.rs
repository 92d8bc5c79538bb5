//! SHA-256 checksums, as magma-build writes them beside a package and into its manifest.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read};

use digest_io::IoWrapper;
use sha2::{Digest, Sha256};

/// The SHA-256 of all that `content` yields, as 64 lower-case digits.
pub fn sha256(content: impl Read) -> io::Result<String> {
    let mut hasher = IoWrapper(Sha256::new());
    io::copy(&mut BufReader::with_capacity(1 << 16, content), &mut hasher)?;
    Ok(hasher.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// The SHA-256 that a checksum file of any tool gives for `file`: the one on the line that names the file, or else the
/// only one in the text.
pub fn find_in(bytes: &[u8], file: &str) -> Option<String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let digest = |line: &str| {
        let is_digest = |word: &&str| word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        line.split(|c: char| !c.is_ascii_alphanumeric()).find(is_digest).map(str::to_lowercase)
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
