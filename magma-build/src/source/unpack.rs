//! From an archive or a folder to a private copy of MAGMA's tree.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::spec::Version;
use crate::support::option_names::SOURCE;
use crate::support::tarball::{self, Content};
use crate::support::{digest, files, resources, text};
use crate::{Cancel, Error, ErrorKind, Result};

/// The file that marks the top of a MAGMA tree.
pub(super) const LANDMARK: &str = "include/magma_types.h";

/// The version that the text of [`LANDMARK`] states.
pub(super) fn version_in(landmark: &[u8]) -> Option<Version> {
    let version = Version::from_macros(&String::from_utf8_lossy(landmark), "MAGMA_VERSION_", "MICRO")?;
    Some(Version { patch: version.patch.or(Some(0)), ..version })
}

pub(super) fn version(root: &Path) -> Option<Version> {
    version_in(&std::fs::read(root.join(LANDMARK)).ok()?)
}

/// The top of the MAGMA tree that is `folder` or lies directly in it.
pub(super) fn top(folder: &Path) -> Option<PathBuf> {
    let mut within: Vec<_> = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).collect();
    within.sort();
    std::iter::once(folder.to_owned()).chain(within).find(|top| top.join(LANDMARK).is_file())
}

pub(super) fn not_magma(source: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Source, format!("{source} is not MAGMA's source: it has no {LANDMARK}")).with_hint(format!(
        "give {SOURCE} a release archive of MAGMA, the folder that it unpacks to, or a git checkout"
    ))
}

/// A server that has no such file often answers with a page that says so.
pub(super) fn check_is_archive(file: &Path, cancel: &Cancel) -> Result<()> {
    tarball::read(file, ErrorKind::Source, cancel, |_| Ok(false)).map_err(|error| match error.kind() {
        ErrorKind::Source => {
            Error::new(ErrorKind::Source, "the download is not a whole tar archive; it may be an error page")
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
            copy(&origin.join(&file), &unpacked.join(&file))?;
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
    let top = top(&unpacked).ok_or_else(|| not_magma(origin.display()))?;
    fs_err::rename(top, root)?;
    // One left by an earlier `make` would be found before ours.
    let _ = std::fs::remove_file(root.join("include/magma_config.h"));
    Ok(files::remove_folder(&unpacked)?)
}

/// Copies only the content, so that the copy can be written even where the original cannot.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    files::create_parent(to)?;
    io::copy(fs_err::File::open(from)?.file_mut(), fs_err::File::create(to)?.file_mut()).map(drop)
}

/// A checkout made on Windows then takes the same patches, and gives the same headers, as any other.
fn use_unix_line_ends(root: &Path) -> Result<()> {
    files::list(root)?.par_iter().map(|file| root.join(file)).try_for_each(|path| {
        if is_text_with_returns(&path)? {
            let mut converted = files::Partial::new(&path)?;
            without_returns(BufReader::new(fs_err::File::open(&path)?), BufWriter::new(converted.writer()))?;
            converted.writer().as_file().set_permissions(fs_err::metadata(&path)?.permissions())?;
            converted.commit()?;
        }
        Ok(())
    })
}

fn is_text_with_returns(path: &Path) -> io::Result<bool> {
    let (mut file, mut has_returns) = (BufReader::with_capacity(1 << 16, fs_err::File::open(path)?), false);
    loop {
        let chunk = file.fill_buf()?;
        if chunk.is_empty() || memchr::memchr(0, chunk).is_some() {
            return Ok(has_returns && chunk.is_empty());
        }
        has_returns |= memchr::memchr(b'\r', chunk).is_some();
        let length = chunk.len();
        file.consume(length);
    }
}

fn without_returns(from: impl BufRead, mut to: impl Write) -> io::Result<()> {
    let mut bytes = from.bytes().peekable();
    while let Some(byte) = bytes.next().transpose()? {
        if byte != b'\r' || !matches!(bytes.peek(), Some(Ok(b'\n'))) {
            to.write_all(&[byte])?;
        }
    }
    to.flush()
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
    // A link may name an earlier link, which is no file yet.
    let mut originals: HashMap<PathBuf, PathBuf> = HashMap::new();
    for (original, link) in &mut links {
        *original = originals.get(original).unwrap_or(&*original).clone();
        originals.insert(link.clone(), original.clone());
    }
    links.retain(|(original, _)| original.canonicalize().is_ok_and(|real| real.starts_with(&top) && real.is_file()));
    let size = |path: &Path| path.metadata().map_or(0, |file| file.len());
    let copied = links.iter().fold(0, |sum, (original, _)| size(original).saturating_add(sum));
    let written: u64 = files::list_all(into)?.iter().map(|file| size(&into.join(file))).sum();
    if copied.saturating_add(written) > tarball::MAX_BYTES {
        let limit = text::size(tarball::MAX_BYTES);
        let problem =
            format!("{}: with a copy for each of its links, it is over the limit of {limit}", archive.display());
        return Err(Error::new(ErrorKind::Source, problem).with_hint("check that this is MAGMA's source"));
    }
    resources::require_disk(into, copied, "the source")?;
    // A link that would replace a file is left out, since the copies were counted from the files as they are now.
    for (original, link) in links.iter().filter(|(_, link)| !link.exists()) {
        cancel.check()?;
        copy(original, link)?;
    }
    Ok(())
}
