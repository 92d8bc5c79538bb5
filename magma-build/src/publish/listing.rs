//! The packages in a folder of a bucket.

use std::path::PathBuf;

use super::Remote;
use super::s3::Client;
use super::upload::in_bucket;
use crate::platform::Platform;
use crate::support::event::Events;
use crate::support::transfer::Transfer;
use crate::{Cancel, Error, Manifest, Package, Result};

/// The manifest is a package's first file. This much of any compression holds it, bzip2's first block included.
const START_BYTES: u64 = 256 << 10;
const MOST_PACKAGES: usize = 500;

/// The URL and the manifest of each package for this platform whose upload has finished. Only its start is downloaded.
pub(crate) fn packages(
    remote: &Remote,
    is_wanted: fn(&str) -> bool,
    cancel: &Cancel,
    events: &Events,
) -> Result<Vec<(PathBuf, Manifest)>> {
    let client = Client::new(remote, Transfer::new(cancel, events))?;
    let names = client.list(&in_bucket("", Platform::host().row().name))?;
    let is_whole = |name: &&String| is_wanted(name) && names.contains(&format!("{name}.sha256"));
    let tarballs: Vec<_> = names.iter().filter(is_whole).collect();
    if tarballs.len() > MOST_PACKAGES {
        return Err(Error::usage(format!("{} has over {MOST_PACKAGES} packages to choose from", remote.url("")))
            .with_hint("name the one to install, or keep each release in a folder of its own"));
    }
    let (start, mut packages) = (tempfile::NamedTempFile::new()?, Vec::new());
    for name in tarballs {
        client.download_start(name, START_BYTES, start.path())?;
        // Another maker's tarball has no manifest at its start, and so reads as cut short.
        let package = Package::with_manifest(start.path(), cancel).unwrap_or_default();
        packages.extend(package.map(|package| (client.url(name).into(), package.manifest().clone())));
    }
    cancel.check().map(|()| packages)
}
