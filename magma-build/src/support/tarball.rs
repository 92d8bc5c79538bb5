//! Reading compressed tar archives. Every archive goes through [`read`].
//!
//! The `tar` crate parses them, but its `unpack` is not used. That function has no limit on what it writes, skips an entry
//! with a bad path without an error, and cannot compare an entry with a manifest before writing it.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use crate::support::tracked::Tracked;
use crate::support::{files, text};
use crate::{Cancel, Error, ErrorKind, Result};

/// The most that an archive may hold once unpacked.
pub(crate) const MAX_BYTES: u64 = 64_000_000_000;
pub(crate) const MAX_ENTRIES: usize = 100_000;
/// The most that an entry's name and extended headers may take, which are held in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// An entry of an archive, with a path that stays inside the destination.
pub(crate) struct Entry<'a> {
    pub path: PathBuf,
    /// The bytes of a file's content, which are known before any of them is read.
    pub size: u64,
    pub content: Content<'a>,
}

pub(crate) enum Content<'a> {
    Folder,
    File { data: &'a mut dyn Read, executable: bool },
    Symlink(PathBuf),
    HardLink(PathBuf),
}

fn decompress(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::with_capacity(1 << 16, fs_err::File::open(path)?);
    Ok(match file.fill_buf()? {
        [b'B', b'Z', b'h', ..] => {
            Box::new(pbz2::ParallelDecoder::with_threads(file, crate::support::resources::codec_threads()))
        }
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(file)?),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(lzma_rust2::XzReader::new(file, true)),
        start if start.get(257..262) == Some(b"ustar") => Box::new(file),
        _ => return Err(io::Error::new(io::ErrorKind::InvalidData, "not a tar archive (bz2, gz, xz, zst or plain)")),
    })
}

/// A reader with an allowance that can be changed while `tar` holds it.
struct Metered<'a, R>(R, &'a std::cell::Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(count as u64);
        self.1.set(left.ok_or_else(|| io::Error::other("a header or the padding is over the limit of 1 MiB"))?);
        Ok(count)
    }
}

/// Hands each entry to `visit` until that returns false. Damage is reported as `kind`.
pub(crate) fn read(
    archive: &Path,
    kind: ErrorKind,
    cancel: &Cancel,
    mut visit: impl FnMut(Entry) -> Result<bool>,
) -> Result<()> {
    let refuse = |cause: String| {
        cancel.check().err().unwrap_or_else(|| {
            Error::new(kind, format!("{}: {cause}", archive.display())).with_hint("get the file again from its origin")
        })
    };
    let damaged = |error: io::Error| refuse(error.to_string()).caused_by(error);
    let allowance = std::cell::Cell::new(MAX_HEADER_BYTES);
    let mut tar = tar::Archive::new(Metered(cancel.guard(decompress(archive).map_err(damaged)?), &allowance));
    let mut total = 0u64;
    for (index, entry) in tar.entries().map_err(damaged)?.enumerate() {
        let mut entry = entry.map_err(damaged)?;
        total = total.saturating_add(entry.size());
        if index >= MAX_ENTRIES || total > MAX_BYTES {
            return Err(refuse(format!("over the limit of {MAX_ENTRIES} entries or {}", text::size(MAX_BYTES))));
        }
        allowance.set(entry.size() + MAX_HEADER_BYTES);
        let name = entry.path().map_err(damaged)?.into_owned();
        let path = confined(&name).ok_or_else(|| refuse(format!("{} lies outside the archive", name.display())))?;
        let link = entry.link_name().map_err(damaged)?.unwrap_or_default().into_owned();
        let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
        let (entry_type, size) = (entry.header().entry_type(), entry.size());
        let mut data = Tracked::new(&mut entry);
        let content = match entry_type {
            tar::EntryType::Directory => Content::Folder,
            tar::EntryType::Regular => Content::File { data: &mut data, executable },
            tar::EntryType::Symlink => Content::Symlink(link),
            tar::EntryType::Link => Content::HardLink(link),
            tar::EntryType::XGlobalHeader => continue,
            _ => return Err(refuse(format!("{} is neither a file, a folder nor a link", name.display()))),
        };
        let outcome = visit(Entry { path, size, content });
        let is_cut_short = data.has_ended && data.bytes < size;
        if let Some(damage) = data.failure.or(is_cut_short.then(|| "the archive is cut short".into())) {
            return Err(refuse(damage));
        }
        if !outcome? {
            return Ok(());
        }
    }
    // The compressor's checksum comes after the last entry.
    io::copy(&mut tar.into_inner(), &mut io::sink()).map_err(damaged)?;
    Ok(())
}

/// `path` without its `.` parts, unless it is absolute or climbs.
pub(crate) fn confined(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
}

/// Writes a file of an archive to a path that must be new.
pub(crate) fn extract_file(data: &mut dyn Read, executable: bool, path: &Path) -> Result<()> {
    files::create_parent(path)?;
    let mut file = io::BufWriter::with_capacity(1 << 16, fs_err::File::create_new(path)?);
    io::copy(data, &mut file)?;
    let file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
    Ok(file.set_permissions(PermissionsExt::from_mode(if executable { 0o755 } else { 0o644 }))?)
}
