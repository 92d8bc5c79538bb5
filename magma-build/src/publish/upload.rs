//! Uploading a package so that a published name never changes its content.
//!
//! Three objects are written, in this order: `NAME.claim`, which only the first writer can create,
//! the tarball, and `NAME.sha256`, which tells readers that the tarball is whole.

use serde::Serialize;

use super::s3::Client;
use super::{Remote, download};
use crate::platform::Platform;
use crate::support::digest;
use crate::support::event::Events;
use crate::support::option_names::{BUILD_NUMBER, FORCE, NAME};
use crate::support::transfer::Transfer;
use crate::{Cancel, Error, ErrorKind, Package, Result, package};

/// The headers that give the manifest's `inputs` and `declared_inputs` without a download.
const INPUTS_HEADER: &str = "x-amz-meta-inputs";
pub(super) const DECLARED_INPUTS_HEADER: &str = "x-amz-meta-declared-inputs";

/// What became of a package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum UploadOutcome {
    /// It passed the audit, and nothing was sent.
    DryRun,
    /// It is published now.
    Uploaded,
    /// The same bytes were published before.
    AlreadyThere,
}

/// One package of an upload. The fields are the keys of `upload --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Uploaded {
    /// The package's file name, after its platform's folder unless that is `linux-64`.
    pub package: String,
    /// Its `s3://` URL.
    pub url: String,
    /// Its SHA-256.
    pub sha256: String,
    /// What became of it.
    pub outcome: UploadOutcome,
}

pub(crate) fn upload(packages: &[Package], remote: &Remote, cancel: &Cancel, events: &Events) -> Result<Vec<Uploaded>> {
    let mut uploads: Vec<Uploaded> = Vec::new();
    for package in packages {
        cancel.check()?;
        let (name, sha256) = (object_name(package)?, package.sha256()?);
        if uploads.iter().any(|earlier| earlier.package == name && earlier.sha256 != sha256) {
            return Err(Error::usage(format!("two different packages are named {name}"))
                .with_hint(format!("build one of them with another {BUILD_NUMBER} or {NAME}")));
        }
        events.status(format!("auditing {name}"));
        package.verify()?;
        uploads.push(Uploaded { url: remote.url(&name), package: name, sha256, outcome: UploadOutcome::DryRun });
    }
    if remote.publish {
        let client = Client::new(remote, Transfer::new(cancel, events))?;
        for (upload, package) in uploads.iter_mut().zip(packages) {
            upload.outcome = publish(&client, package, &upload.sha256, remote.force)?;
        }
    }
    Ok(uploads)
}

fn object_name(package: &Package) -> Result<String> {
    let name = package.path().file_name().and_then(|name| name.to_str());
    name.filter(|name| !name.contains(char::is_control))
        .map(|name| in_bucket(name, &package.manifest().platform))
        .ok_or_else(|| Error::usage(format!("{:?} cannot name an object", package.path())).with_hint("rename the file"))
}

/// Packages of every platform have the same names, and those of linux-64 lie at the top.
pub(super) fn in_bucket(file: &str, platform: &str) -> String {
    if platform == Platform::default().row().name { file.to_owned() } else { format!("{platform}/{file}") }
}

/// The checksum in the small object `name`, if that exists.
fn read_checksum(client: &Client, name: &str) -> Result<Option<String>> {
    client.read(name)?.map(|reply| download::checksum_of(&client.url(name), &reply)).transpose()
}

/// `package` has been audited, and has the checksum `sha256`.
pub(super) fn publish(client: &Client, package: &Package, sha256: &str, force: bool) -> Result<UploadOutcome> {
    let name = &object_name(package)?;
    let (claim, checksum) = (format!("{name}.claim"), format!("{name}.sha256"));
    let line = package::checksum_line(package.path(), sha256);
    let mut is_sent = false;
    if force {
        client.write(&claim, line.as_bytes(), Vec::new())?;
    } else {
        let published = read_checksum(client, &checksum)?;
        if published.as_ref().is_some_and(|published| published != sha256) {
            return Err(taken(client, name, "is published with other bytes"));
        }
        if let Some(object) = client.head(name)? {
            let size = fs_err::metadata(package.path())?.len().to_string();
            // With no checksum beside it, it is another tool's, or an upload that was cut off.
            is_sent = object.header("content-length") == Some(&size)
                && (published.is_some() || client.sha256_of(name)? == sha256);
            if !is_sent {
                return Err(taken(client, name, "is published with other bytes"));
            }
            // Otherwise a package that was public would stay so, although the command succeeded.
            if client.remote.acl.as_deref() == Some("private") {
                [name]
                    .into_iter()
                    .chain(published.as_ref().map(|_| &checksum))
                    .try_for_each(|name| client.set_acl(name))?;
            }
            if published.is_some() {
                return Ok(UploadOutcome::AlreadyThere);
            }
        }
        // Two writers of the same bytes may both go on, since neither can harm the other.
        if client.write(&claim, line.as_bytes(), vec![("if-none-match", "*".into())])?.is_none()
            && read_checksum(client, &claim)?.as_deref() != Some(sha256)
        {
            return Err(taken(client, name, "is claimed by another upload, for other bytes"));
        }
    }
    if !is_sent {
        client.transfer.events.status(format!("uploading {}", client.url(name)));
        let manifest = package.manifest();
        let declared = manifest.declared_inputs.clone().unwrap_or_default();
        let inputs = [(INPUTS_HEADER, manifest.inputs.clone()), (DECLARED_INPUTS_HEADER, declared)];
        let inputs = inputs.into_iter().filter(|(_, inputs)| digest::is_hex(inputs, 64));
        let headers = client.acl().into_iter().chain(inputs).collect();
        client.send_file(name, package.path(), sha256, headers)?;
    }
    client.write(&checksum, line.as_bytes(), client.acl())?;
    Ok(UploadOutcome::Uploaded)
}

pub(super) fn taken(client: &Client, name: &str, how: &str) -> Error {
    Error::new(ErrorKind::Conflict, format!("{} {how}", client.url(name))).with_hint(format!(
        "raise {BUILD_NUMBER} to publish under a new name, or upload it with {FORCE} to replace that one"
    ))
}
