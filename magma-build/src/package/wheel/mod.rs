//! A package as a Python wheel: its files inside a module's folder, in a zip archive.

mod metadata;
mod tag;

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use base64::Engine;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::Manifest;
use crate::spec::python::{self, MODULE};
use crate::support::{digest, files, tarball};
use crate::{Cancel, Error, Result};
pub(crate) use tag::external_libraries;

pub(crate) fn file_name(manifest: &Manifest) -> Result<String> {
    Ok(python::file_name(&manifest.name, &manifest.magma_version, manifest.build_number, &tag::platform(manifest)?))
}

fn open(path: &Path) -> Result<ZipArchive<BufReader<fs_err::File>>> {
    ZipArchive::new(BufReader::new(fs_err::File::open(path)?)).map_err(|error| damaged(path, error))
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::audit(format!("{}: {cause}", path.display())).with_hint("get the file again from its origin")
}

/// By its content, since a download has no name yet.
pub(crate) fn is_ours(path: &Path) -> bool {
    let mut start = [0; 2];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PK"
        && open(path).is_ok_and(|zip| zip.index_for_name(&format!("{MODULE}/{}", Manifest::PATH)).is_some())
}

/// A line of `RECORD`, which is CSV.
fn record_line(name: &str, sha256: &str, size: u64) -> String {
    let bytes: Vec<_> =
        (0..sha256.len()).step_by(2).flat_map(|at| u8::from_str_radix(&sha256[at..at + 2], 16)).collect();
    let name = if name.contains([',', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.to_owned() };
    format!("{name},sha256={},{size}", base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes))
}

/// Every entry has zip's earliest date.
pub(super) fn write(stage: &Path, manifest: &Manifest, into: impl Write + Seek, cancel: &Cancel) -> Result<()> {
    let (mut zip, mut record) = (ZipWriter::new(into), Vec::new());
    let mut add = |name: &str, content: &mut dyn Read| -> io::Result<()> {
        let mode = if name.ends_with(".so") { 0o755 } else { 0o644 };
        zip.start_file(
            name,
            SimpleFileOptions::default().last_modified_time(Default::default()).unix_permissions(mode),
        )?;
        io::copy(&mut cancel.guard(content), &mut zip).map(drop)
    };
    for file in files::list(stage)? {
        let (name, path) = (format!("{MODULE}/{}", file.display()), stage.join(&file));
        record.push(record_line(&name, &digest::of_file(&path)?, fs_err::metadata(&path)?.len()));
        add(&name, &mut fs_err::File::open(path)?)?;
    }
    for (name, text) in metadata::files(manifest)? {
        record.push(record_line(&name, &digest::of_bytes(&text), text.len() as u64));
        add(&name, &mut text.as_bytes())?;
    }
    let name = format!("{}/RECORD", metadata::folder(manifest));
    add(&name, &mut format!("{}\n{name},,\n", record.join("\n")).as_bytes())?;
    Ok(zip.finish().map_err(io::Error::from)?.flush()?)
}

/// One small file of the package in it.
pub(super) fn read_file(wheel: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let (mut zip, mut bytes) = (open(wheel)?, Vec::new());
    let Ok(entry) = zip.by_name(&format!("{MODULE}/{name}")) else { return Ok(None) };
    entry.take(Manifest::MAX_BYTES).read_to_end(&mut bytes).map_err(|error| damaged(wheel, error))?;
    Ok(Some(bytes))
}

/// Unpacks the package's files, and checks the wheel's own: no others, each as `RECORD` has it, and the true tag.
pub(super) fn extract(wheel: &Path, manifest: &Manifest, into: &Path, cancel: &Cancel) -> Result<()> {
    let (mut zip, folder) = (open(wheel)?, metadata::folder(manifest));
    let [record_name, wheel_name] = ["RECORD", "WHEEL"].map(|name| format!("{folder}/{name}"));
    let mut own: BTreeSet<_> = metadata::files(manifest)?.into_iter().map(|(name, _)| name).collect();
    own.insert(record_name.clone());
    let (mut lines, mut record) = (BTreeSet::from([format!("{record_name},,")]), String::new());
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(|error| damaged(wheel, error))?;
        let name = entry.name().map_err(|error| damaged(wheel, error))?.into_owned();
        let file = name.strip_prefix(MODULE).and_then(|rest| rest.strip_prefix('/')).unwrap_or_default();
        let size = manifest
            .files
            .get(file)
            .map(|known| known.size)
            .or((file == Manifest::PATH).then_some(Manifest::MAX_BYTES));
        if let (Some(size), Some(path), true) = (size, tarball::confined(Path::new(file)), entry.is_file()) {
            let (path, mut data) = (into.join(path), cancel.guard(entry.take(size.saturating_add(1))));
            tarball::extract_file(&mut data, file.ends_with(".so"), &path)
                .map_err(|error| error.at(wheel.display()))?;
            lines.insert(record_line(&name, &digest::of_file(&path)?, fs_err::metadata(&path)?.len()));
        } else if own.remove(&name) {
            let mut text = String::new();
            entry.take(Manifest::MAX_BYTES).read_to_string(&mut text).map_err(|error| damaged(wheel, error))?;
            let tag = metadata::tag_line(manifest)?;
            if name == wheel_name && !text.lines().filter(|line| line.starts_with("Tag:")).eq([tag.as_str()]) {
                return Err(damaged(wheel, format!("its library needs `{tag}`, which {name} does not say")));
            } else if name == record_name {
                record = text;
            } else {
                lines.insert(record_line(&name, &digest::of_bytes(&text), text.len() as u64));
            }
        } else {
            return Err(damaged(wheel, format!("{name} is not in the manifest")));
        }
    }
    let listed = record.lines().map(str::to_owned).collect();
    match (own.first(), lines.symmetric_difference(&listed).next()) {
        (Some(name), _) => Err(damaged(wheel, format!("{name} is missing"))),
        (_, Some(line)) => {
            Err(damaged(wheel, format!("{} is not as RECORD has it", line.split(',').next().unwrap_or(line))))
        }
        _ => Ok(()),
    }
}
