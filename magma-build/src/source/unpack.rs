//! From an archive or a folder to a private copy of MAGMA's tree.

use std::path::Path;

use rayon::prelude::*;

use crate::support::tarball::{self, Content};
use crate::support::{digest, files, text};
use crate::{Cancel, Error, ErrorKind, Result};

/// The file that marks the top of a MAGMA tree.
pub(super) const LANDMARK: &str = "include/magma_types.h";

/// A server that has no such file often answers with a page that says so.
pub(super) fn check_is_archive(file: &Path, cancel: &Cancel) -> Result<()> {
    tarball::read(file, ErrorKind::Source, cancel, |_| Ok(false)).map_err(|error| match error.kind() {
        ErrorKind::Source => {
            Error::new(ErrorKind::Source, "what came is not a whole tar archive; it may be an error page")
        }
        _ => error,
    })
}

/// `checksum` is the one that `origin` had when it was fetched, unless a git commit stands for it.
pub(super) fn unpack(origin: &Path, checksum: Option<&str>, root: &Path, cancel: &Cancel) -> Result<()> {
    let (unpacked, archive) = (root.with_extension("unpacked"), root.with_extension("archive"));
    fs_err::create_dir_all(&unpacked)?;
    // The copy is checked, since the user's own files can change at any moment.
    let found = if origin.is_dir() {
        for file in files::list(origin)? {
            cancel.check()?;
            files::write(&unpacked.join(&file), fs_err::read(origin.join(&file))?)?;
        }
        digest::of_folder(&unpacked)?
    } else {
        fs_err::copy(origin, &archive)?;
        digest::of_file(&archive)?
    };
    if checksum.is_some_and(|checksum| checksum != found) {
        return Err(Error::new(ErrorKind::Source, format!("{} changed while the build ran", origin.display()))
            .with_hint("run the same command again"));
    }
    if archive.exists() {
        let [copy, original] = [&archive, origin].map(|path| path.display().to_string());
        extract(&archive, &unpacked, cancel).map_err(|error| error.replacing(&copy, &original))?;
        fs_err::remove_file(archive)?;
    }
    use_unix_line_ends(&unpacked)?;
    let mut tops =
        std::iter::once(unpacked.clone()).chain(fs_err::read_dir(&unpacked)?.flatten().map(|entry| entry.path()));
    let top = tops.find(|top| top.join(LANDMARK).is_file()).ok_or_else(|| {
        Error::new(ErrorKind::Source, format!("{} is not MAGMA's source: it has no {LANDMARK}", origin.display()))
            .with_hint("give --source a release archive, or the folder that it unpacks to")
    })?;
    fs_err::rename(top, root)?;
    // One left by an earlier `make` would be found before ours.
    let _ = std::fs::remove_file(root.join("include/magma_config.h"));
    Ok(files::remove_folder(&unpacked)?)
}

/// A checkout made on Windows then takes the same patches, and gives the same headers, as any other.
fn use_unix_line_ends(root: &Path) -> Result<()> {
    let line_end = text::pattern("\r\n");
    files::list(root)?.par_iter().try_for_each(|file| {
        let content = fs_err::read(root.join(file))?;
        if line_end.is_match(&content) && !content.contains(&0) {
            fs_err::write(root.join(file), line_end.replace_all(&content, b"\n"))?;
        }
        Ok(())
    })
}

/// Links become copies, so that nothing in the tree can lead out of it.
fn extract(archive: &Path, into: &Path, cancel: &Cancel) -> Result<()> {
    let mut links = Vec::new();
    tarball::read(archive, ErrorKind::Source, cancel, |entry| {
        match entry.content {
            Content::Folder => {}
            Content::File { data, executable } => tarball::extract_file(data, executable, &into.join(entry.path))?,
            Content::HardLink(original) => links.push((into.join(original), into.join(entry.path))),
            Content::Symlink(original) => {
                links.push((into.join(entry.path.with_file_name(original)), into.join(entry.path)))
            }
        }
        Ok(true)
    })?;
    let top = fs_err::canonicalize(into)?;
    for (original, link) in links {
        if original.canonicalize().is_ok_and(|real| real.starts_with(&top) && real.is_file()) {
            files::write(&link, fs_err::read(original)?)?;
        }
    }
    Ok(())
}
