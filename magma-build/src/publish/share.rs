//! Building once across jobs: a package is taken from the bucket, or waited for, or built for all.

use std::path::Path;

use super::lease::Lease;
use super::s3::Client;
use super::transfer::{self, Request, Transfer};
use super::{Remote, download, upload};
use crate::support::context::Context;
use crate::support::digest;
use crate::support::files::{self, Partial};
use crate::{Error, ErrorKind, Package, Result, package};

enum Lookup {
    /// It is in the folder for packages now.
    Taken,
    Missing,
    /// What has its name is not the package that is wanted.
    Unusable(Error),
}

/// The package that a target would make.
pub(crate) struct Wanted<'a> {
    pub name: &'a str,
    pub path: &'a Path,
    pub inputs: &'a str,
}

/// A bucket in which jobs share what they build.
pub(crate) struct Share<'a> {
    client: Client,
    context: &'a Context,
}

impl<'a> Share<'a> {
    pub fn open(remote: &Remote, context: &'a Context) -> Result<Self> {
        Ok(Self { client: Client::new(remote, Transfer::new(&context.cancel, &context.events))?, context })
    }

    /// Gives what `build` gave, or nothing if the package was downloaded instead.
    pub fn take_or<T>(&self, wanted: &Wanted, build: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        let Self { client, context } = self;
        let name = wanted.name;
        if !client.remote.publish {
            match look_up(wanted, client, context)? {
                Lookup::Taken => return Ok(None),
                Lookup::Missing => context.events.status(format!("{} is not published", client.url(name))),
                Lookup::Unusable(error) => context.events.warn(format!("{error}; building it here")),
            }
            return build().map(Some);
        }
        // A name that is taken is refused before the compilers run, not after.
        let take = || match look_up(wanted, client, context)? {
            Lookup::Taken => Ok(true),
            Lookup::Missing => Ok(false),
            Lookup::Unusable(error) => Err(error),
        };
        let (mut lease, mut is_waiting) = (Lease::on(name, client), false);
        while !take()? {
            if lease.try_take()? {
                // The last holder may have finished since the look above.
                return lease.hold(|| if take()? { Ok(None) } else { self.build_and_publish(wanted, build).map(Some) });
            }
            if !std::mem::replace(&mut is_waiting, true) {
                context.events.status(format!("waiting for another job, which is building {}", client.url(name)));
            }
            transfer::sleep(lease.poll(), &context.cancel)?;
        }
        Ok(None)
    }

    fn build_and_publish<T>(&self, wanted: &Wanted, build: impl FnOnce() -> Result<T>) -> Result<T> {
        let built = build()?;
        let package = Package::open(wanted.path)?;
        upload::publish(&self.client, &package, &package.sha256()?, false)
            .map_err(|error| error.at(format!("{} is built, but not published", wanted.path.display())))?;
        Ok(built)
    }
}

fn look_up(wanted: &Wanted, client: &Client, context: &Context) -> Result<Lookup> {
    let Wanted { name, path, .. } = *wanted;
    let checksum = format!("{name}.sha256");
    let reply = client.get(&checksum, &Request::new("GET"))?;
    if reply.status == 403 && client.is_anonymous() {
        // This is also how S3 says "missing" to those who may not list the bucket.
        return Ok(Lookup::Unusable(Error::usage(format!("{} is missing or not public", client.url(name)))));
    }
    let published = client.found(&checksum, reply)?;
    let Some(object) = client.head(name)? else { return Ok(Lookup::Missing) };
    let other_inputs = || Ok(Lookup::Unusable(upload::taken(client, name, "was built from other inputs")));
    if object.header(upload::INPUTS_HEADER).is_some_and(|inputs| inputs != wanted.inputs) {
        return other_inputs();
    }
    let Some(published) = published else { return Ok(Lookup::Missing) };
    let sha256 = download::checksum_of(&client.url(&checksum), &published)?;

    let is_here = digest::of_file(path).is_ok_and(|found| found == sha256);
    path.parent().into_iter().for_each(files::remove_abandoned);
    let partial = Partial::new(path)?;
    if !is_here {
        context.events.status(format!("downloading {}", client.url(name)));
        client.download(name, partial.path())?;
    }
    match audit(if is_here { path } else { partial.path() }, &sha256, context) {
        Ok(inputs) if inputs.as_deref() != Some(wanted.inputs) => return other_inputs(),
        Ok(_) => {}
        Err(error) if error.kind() == ErrorKind::Audit => {
            return Ok(Lookup::Unusable(upload::taken(client, name, &format!("is damaged: {error}"))));
        }
        Err(error) => return Err(error),
    }
    if is_here {
        package::write_checksum_file(path, &sha256)?;
    } else {
        if path.exists() {
            context.events.warn(format!("replacing {}, which has other bytes", path.display()));
        }
        package::commit_with_checksum(partial, &sha256)?;
    }
    Ok(Lookup::Taken)
}

/// The `inputs` of a sound package; nothing for a tarball that has no manifest.
fn audit(file: &Path, sha256: &str, context: &Context) -> Result<Option<String>> {
    if digest::of_file(file)? != sha256 {
        return Err(Error::audit("it does not have the SHA-256 that is published beside it"));
    }
    let Some(package) = Package::with_manifest(file, &context.cancel)? else { return Ok(None) };
    package.unpack_and_audit(&context.cache.scratch()?.path().join("package"), &[], &context.cancel)?;
    Ok(Some(package.manifest().inputs.clone()))
}
