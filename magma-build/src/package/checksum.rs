//! The `.sha256` file beside a package.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::support::digest;
use crate::support::files::{self, Partial};
use crate::{Error, Result};

pub(super) const ENDING: &str = ".sha256";
const MAX_CHECKSUM_FILE_BYTES: u64 = 1_000_000;

pub(super) fn checksum_path(package: &Path) -> PathBuf {
    let mut path = package.as_os_str().to_owned();
    path.push(ENDING);
    path.into()
}

/// What the `.sha256` file beside `package` says, if there is one.
pub(crate) fn read_checksum_file(package: &Path) -> Result<Option<String>> {
    let (file, mut bytes) = (checksum_path(package), Vec::new());
    if !file.exists() {
        return Ok(None);
    }
    fs_err::File::open(&file)?.take(MAX_CHECKSUM_FILE_BYTES).read_to_end(&mut bytes)?;
    let name = package.file_name().unwrap_or_default().to_string_lossy();
    digest::find_in(&bytes, &name).map(Some).ok_or_else(|| {
        Error::audit(format!("{} holds no SHA-256 for {name}, or several", file.display()))
            .with_hint("get both files again from their origin")
    })
}

pub(crate) fn checksum_line(package: &Path, sha256: &str) -> String {
    format!("{sha256}  {}\n", package.file_name().unwrap_or_default().display())
}

pub(crate) fn write_checksum_file(package: &Path, sha256: &str) -> Result<()> {
    let line = checksum_line(package, sha256);
    if std::fs::read_to_string(checksum_path(package)).is_ok_and(|existing| existing == line) {
        return Ok(());
    }
    files::write_atomically(&checksum_path(package), line)
}

/// Renames a finished tarball to its final name, and then writes its checksum file.
pub(crate) fn commit_with_checksum(mut tarball: Partial, sha256: &str) -> Result<()> {
    let destination = tarball.destination().to_owned();
    tarball.writer().as_file().sync_all()?;
    // The old side files go first, so that the new tarball is never seen with the old checksum or provenance.
    let _ = std::fs::remove_file(checksum_path(&destination));
    let _ = std::fs::remove_file(super::provenance::path(&destination));
    tarball.commit()?;
    write_checksum_file(&destination, sha256)
}
