//! Reading a wheel back, and the audit of the files that it has beside a package's.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

use super::identity::{self, Identity};
use super::metadata::{self, record_line};
use crate::spec::python::MODULE;
use crate::support::{digest, tarball};
use crate::{Cancel, Error, Manifest, Result};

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

/// One small file of the package in it.
pub(in crate::package) fn read_file(wheel: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let (mut zip, mut bytes) = (open(wheel)?, Vec::new());
    let Ok(entry) = zip.by_name(&format!("{MODULE}/{name}")) else { return Ok(None) };
    entry.take(Manifest::MAX_BYTES).read_to_end(&mut bytes).map_err(|error| damaged(wheel, error))?;
    Ok(Some(bytes))
}

/// Unpacks the package's files and checks the wheel's own. Those follow from the manifest, so each must have exactly
/// the text that magma-build writes for it. `RECORD` alone proves nothing, since anybody can write it again.
pub(in crate::package) fn extract(wheel: &Path, manifest: &Manifest, into: &Path, cancel: &Cancel) -> Result<()> {
    let mut zip = open(wheel)?;
    // Otherwise an installer could read another entry under a name than the one that is audited here.
    zip.validate_header_consistency().map_err(|error| damaged(wheel, error))?;
    let record_name = format!("{}/RECORD", Identity::of(manifest).info_folder());
    let mut own: BTreeMap<_, _> =
        metadata::files(manifest).map_err(|error| error.at(wheel.display()))?.into_iter().collect();
    let (mut lines, mut record) = (BTreeSet::from([format!("{record_name},,")]), None);
    let mut changed = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(|error| damaged(wheel, error))?;
        let name = entry.name().map_err(|error| damaged(wheel, error))?.into_owned();
        if !entry.is_file() {
            return Err(damaged(wheel, format!("{name} is not a plain file")));
        }
        let expected = own.remove(&name);
        if expected.is_some() || name == record_name {
            let mut text = String::new();
            let read = entry.take(Manifest::MAX_BYTES).read_to_string(&mut text);
            read.map_err(|error| damaged(wheel, format!("{name}: {error}")))?;
            match expected {
                Some(expected) if expected != text => changed.push(describe_change(&name, &expected, &text)),
                Some(_) => drop(lines.insert(record_line(&name, &digest::of_bytes(&text), text.len() as u64))),
                None => record = Some(text),
            }
            continue;
        }
        let file = name.strip_prefix(MODULE).and_then(|rest| rest.strip_prefix('/')).unwrap_or_default();
        let listed = manifest.files.get(file).map(|known| known.size);
        let size = listed.or((file == Manifest::PATH).then_some(Manifest::MAX_BYTES));
        let (Some(size), Some(path)) = (size, tarball::confined(Path::new(file))) else {
            return Err(damaged(wheel, format!("{name} is not in the manifest")));
        };
        let (path, mut data) = (into.join(path), cancel.guard(entry.take(size.saturating_add(1))));
        tarball::extract_file(&mut data, file.ends_with(".so"), &path).map_err(|error| error.at(wheel.display()))?;
        lines.insert(record_line(&name, &digest::of_file(&path)?, fs_err::metadata(&path)?.len()));
    }
    if !changed.is_empty() {
        let (generator, changed) = (identity::generator(manifest), changed.join("\n  "));
        return Err(damaged(wheel, format!("it is not as magma-build {generator} writes it:\n  {changed}")).with_hint(
            "do not use this wheel; if a newer magma-build than this one made it, verify it with that one",
        ));
    }
    let (Some(record), true) = (record, own.is_empty()) else {
        return Err(damaged(wheel, format!("{} is missing", own.keys().next().unwrap_or(&record_name))));
    };
    let listed = record.lines().map(str::to_owned).collect();
    match lines.symmetric_difference(&listed).next() {
        Some(line) => Err(damaged(
            wheel,
            format!("{} does not match its entry in RECORD", line.split(',').next().unwrap_or(line)),
        )),
        None => Ok(()),
    }
}

fn describe_change(name: &str, expected: &str, found: &str) -> String {
    const LONGEST_QUOTE: usize = 100;
    let only_in = |text: &str, other: &str| {
        let line = text.lines().find(|line| !other.lines().any(|known| known == *line))?;
        Some(line.chars().take(LONGEST_QUOTE).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect::<String>())
    };
    match (only_in(expected, found), only_in(found, expected)) {
        (Some(lost), _) if lost.starts_with("Tag: ") => {
            format!("its library needs `{lost}`, which {name} does not say")
        }
        (_, Some(added)) => format!("{name} has the added line `{added}`"),
        (Some(lost), None) => format!("{name} lacks the line `{lost}`"),
        (None, None) => format!("{name} was changed"),
    }
}
