//! The archive: the same files give the same bytes, with any number of threads.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::{Manifest, wheel};
use crate::support::tarball::{self, Content};
use crate::support::{files, resources};
use crate::{Cancel, Error, ErrorKind, Format, Result, Target};

const ZSTD_LEVEL: i32 = 9;

pub(super) fn write(
    stage: &Path,
    manifest: &Manifest,
    into: impl Write + Seek,
    target: &Target,
    cancel: &Cancel,
) -> Result<()> {
    let into = BufWriter::with_capacity(1 << 16, into);
    let (paths, epoch) = (files::list(stage)?, target.recipe.epoch);
    let finished = match target.format {
        Format::Whl => return wheel::write(stage, manifest, into, cancel),
        Format::Dir => unreachable!("a folder is not packed"),
        // One stream, unlike pbzip2's, which Python's tarfile cannot read while streaming.
        Format::Bz2 => {
            let encoder = pbz2::ParallelEncoder::with_threads(into, pbz2::Level::BEST, resources::codec_threads());
            tar(stage, paths, encoder, epoch, cancel).and_then(|encoder| encoder.finish())
        }
        Format::Gz => {
            let encoder = flate2::write::GzEncoder::new(into, flate2::Compression::default());
            tar(stage, paths, encoder, epoch, cancel).and_then(|encoder| encoder.finish())
        }
        Format::Zst => {
            let mut encoder = zstd::Encoder::new(into, ZSTD_LEVEL)?;
            encoder.include_checksum(true)?;
            tar(stage, paths, encoder, epoch, cancel).and_then(|encoder| encoder.finish())
        }
    };
    cancel.check()?;
    Ok(finished?.flush()?)
}

pub(super) fn mode_of(file: &Path) -> u32 {
    if file.extension().is_some_and(|end| end == "so") { 0o755 } else { 0o644 }
}

/// The manifest comes first, so that reading it takes no time.
fn tar<W: Write>(stage: &Path, mut paths: Vec<PathBuf>, into: W, epoch: u64, cancel: &Cancel) -> io::Result<W> {
    paths.sort_by_key(|path| path != Path::new(Manifest::PATH));
    let header = |kind, mode, size| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size);
        header.set_mtime(epoch);
        header.set_uid(0);
        header.set_gid(0);
        header
    };
    let mut builder = tar::Builder::new(into);
    let mut folders = BTreeSet::new();
    for path in &paths {
        let parents: Vec<_> = path.ancestors().skip(1).filter(|folder| *folder != "").collect();
        for folder in parents.into_iter().rev().filter(|folder| folders.insert(*folder)) {
            builder.append_data(&mut header(tar::EntryType::Directory, 0o755, 0), folder, io::empty())?;
        }
        let file = fs_err::File::open(stage.join(path))?;
        let mut header = header(tar::EntryType::Regular, mode_of(path), file.metadata()?.len());
        builder.append_data(&mut header, path, io::BufReader::with_capacity(1 << 16, cancel.guard(file)))?;
    }
    builder.into_inner()
}

/// One small file of a package, if it has it.
pub(super) fn read_file(package: &Path, name: &str, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
    if wheel::is_ours(package) {
        return wheel::read_file(package, name);
    }
    let mut bytes = None;
    tarball::read(package, ErrorKind::Audit, cancel, |entry| {
        if let (Content::File { data, .. }, true) = (entry.content, entry.path == Path::new(name)) {
            data.take(Manifest::MAX_BYTES).read_to_end(bytes.insert(Vec::new()))?;
        }
        Ok(bytes.is_none())
    })?;
    Ok(bytes)
}

/// Unpacks a package. It may hold only files and folders, and each file only once. A file that is larger than the
/// manifest says is not written.
pub(super) fn extract(package: &Path, manifest: &Manifest, into: &Path, cancel: &Cancel) -> Result<()> {
    if wheel::is_ours(package) {
        return wheel::extract(package, manifest, into, cancel);
    }
    tarball::read(package, ErrorKind::Audit, cancel, |entry| {
        let path = into.join(&entry.path);
        let refuse = |what| Err(Error::audit(format!("{}: {} {what}", package.display(), entry.path.display())));
        let fail_audit = |what| {
            let message = format!("{}: the audit failed:\n  {} {what}", manifest.name, entry.path.display());
            Err(Error::audit(message).with_hint("do not use this package; get the file again from its origin"))
        };
        let listed = entry.path.to_str().and_then(|name| manifest.files.get(name)).map(|file| file.size);
        let largest = listed.or((entry.path == *Manifest::PATH).then_some(Manifest::MAX_BYTES));
        match entry.content {
            Content::Folder
                if entry.path == *"" || manifest.files.keys().any(|file| Path::new(file).starts_with(&entry.path)) =>
            {
                Ok(true)
            }
            Content::Folder => refuse("is a folder that holds no file of the manifest"),
            Content::File { .. } if path.exists() => refuse("is in it twice"),
            Content::File { .. } if largest.is_none() => fail_audit("is not in the manifest"),
            Content::File { .. } if largest < Some(entry.size) => {
                fail_audit("does not have the size and SHA-256 that the manifest gives")
            }
            Content::File { data, executable } => tarball::extract_file(data, executable, &path).map(|()| true),
            Content::Symlink(_) | Content::HardLink(_) => refuse("is a link, and a package may not hold links"),
        }
    })
}
