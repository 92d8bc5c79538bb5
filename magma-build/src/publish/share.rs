//! Building a package only once across jobs. A job downloads it from the bucket, waits for another job, or builds and
//! uploads it.

use std::path::Path;

use super::lease::Lease;
use super::s3::Client;
use super::steps::{self, Steps};
use super::{Remote, download, upload};
use crate::support::context::Context;
use crate::support::digest;
use crate::support::files::Partial;
use crate::support::option_names::{OFFLINE, REMOTE};
use crate::support::transfer::{Request, Transfer};
use crate::{Cancel, Error, ErrorKind, Manifest, Package, Result, package};

enum Lookup {
    /// It is in the folder for packages now.
    Taken(Box<Manifest>),
    Missing,
    /// It is missing or may not be read. S3 tells the two apart only for those who may list the bucket.
    Denied(Error),
    /// The bucket has a different package under this name.
    Unusable(Error),
}

/// The package that a target would make.
pub(crate) trait Wanted {
    type Built;

    fn path(&self) -> &Path;

    /// As its manifest will give them.
    fn declared_inputs(&self) -> String;

    /// Whether a package, which is unpacked in `unpacked`, has the inputs that a build would have now.
    fn is(&mut self, manifest: &Manifest, unpacked: &Path) -> Result<bool>;

    fn build(&mut self, steps: &Steps) -> Result<Self::Built>;
}

pub(crate) enum Shared<T> {
    Taken(Box<Manifest>),
    Built(T),
}

fn name_of(wanted: &impl Wanted) -> String {
    let last = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    // A package's folder is named after its platform.
    upload::in_bucket(&last(wanted.path()), &wanted.path().parent().map(last).unwrap_or_default())
}

/// A bucket in which jobs share what they build.
pub(crate) struct Share<'a> {
    client: Client,
    context: &'a Context,
}

impl<'a> Share<'a> {
    pub fn open(remote: &Remote, context: &'a Context) -> Result<Self> {
        if context.offline {
            return Err(
                Error::usage(format!("{REMOTE} cannot be used with {OFFLINE}")).with_hint("leave one of them out")
            );
        }
        Ok(Self { client: Client::new(remote, Transfer::new(&context.cancel, &context.events))?, context })
    }

    pub fn steps(&self) -> Steps {
        Steps::new(&self.client, &Cancel::new())
    }

    /// A shard's steps are its only result. So this fails at once if the bucket accepts none, and it cancels `stop`
    /// if the bucket refuses one later, as when the keys expire.
    pub fn steps_of_shard(&self, stop: &Cancel) -> Result<Steps> {
        if self.client.remote.publish {
            let place = "nothing was compiled, since a shard's work is lost if not every step is stored in the bucket";
            self.client.check_writable(steps::FOLDER).map_err(|error| error.at(place))?;
        }
        Ok(Steps::new(&self.client, stop))
    }

    pub fn take_or_build<W: Wanted>(&self, wanted: &mut W, steps: &Steps) -> Result<Shared<W::Built>> {
        let Self { client, context } = self;
        let name = &name_of(wanted);
        if !client.remote.publish {
            match look_up(wanted, client, context) {
                Ok(Lookup::Taken(manifest)) => return Ok(Shared::Taken(manifest)),
                Ok(Lookup::Missing) => context.events.status(format!("{} is not published", client.url(name))),
                Ok(Lookup::Denied(_)) => {
                    let readable = if client.is_anonymous() { "public" } else { "readable with these keys" };
                    context.events.status(format!("{} is missing or not {readable}", client.url(name)));
                }
                Err(error) if !error.is_outage => return Err(error),
                // If the job only reads the bucket, it can build without it, so a failure is a warning.
                Ok(Lookup::Unusable(error)) | Err(error) => {
                    context.events.warn(format!("{error}; building it here"));
                    if error.is_outage {
                        steps.give_up(error);
                    }
                }
            }
            return wanted.build(steps).map(Shared::Built);
        }
        // A name that is taken is refused before the compilers run, not after.
        let take = |wanted: &mut W| match look_up(wanted, client, context)? {
            Lookup::Taken(manifest) => Ok(Some(Shared::Taken(manifest))),
            Lookup::Missing => Ok(None),
            // A publisher must know that the name is free.
            Lookup::Denied(error) | Lookup::Unusable(error) => Err(error),
        };
        let (mut lease, mut is_waiting) = (Lease::on(name, client), false);
        loop {
            if let Some(taken) = take(wanted)? {
                return Ok(taken);
            }
            if lease.try_take()? {
                // The last holder may have finished since the look above.
                return lease.hold(|| take(wanted)?.map_or_else(|| self.build_and_publish(wanted, steps), Ok));
            }
            if !std::mem::replace(&mut is_waiting, true) {
                context.events.status(format!("waiting for another job, which is building {}", client.url(name)));
            }
            context.cancel.sleep(lease.poll())?;
        }
    }

    /// For a wheel, which cannot be asked for: its name is known only once it is linked. Its steps are shared.
    pub fn build_unnamed<W: Wanted>(&self, wanted: &mut W, steps: &Steps) -> Result<Shared<W::Built>> {
        if self.client.remote.publish {
            // Publishing it will need to tell a missing object from a forbidden one.
            self.client.read(&format!("{}.sha256", name_of(wanted)))?;
            self.build_and_publish(wanted, steps)
        } else {
            wanted.build(steps).map(Shared::Built)
        }
    }

    fn build_and_publish<W: Wanted>(&self, wanted: &mut W, steps: &Steps) -> Result<Shared<W::Built>> {
        self.client
            .check_writable("")
            .map_err(|error| error.at("nothing was compiled, since it could not be published"))?;
        let built = wanted.build(steps)?;
        let package = Package::open(wanted.path())?;
        upload::publish(&self.client, &package, &package.sha256()?, false)
            .map_err(|error| error.at(format!("{} is built, but not published", wanted.path().display())))?;
        Ok(Shared::Built(built))
    }
}

fn look_up(wanted: &mut impl Wanted, client: &Client, context: &Context) -> Result<Lookup> {
    let (name, path) = (&name_of(wanted), &wanted.path().to_owned());
    let checksum = format!("{name}.sha256");
    let reply = client.get(&checksum, &Request::new("GET"))?;
    if reply.is_denied() {
        return Ok(Lookup::Denied(client.failure(&client.url(&checksum), &reply)));
    }
    let published = client.found(&checksum, reply)?;
    let reply = client.ask_head(name)?;
    if reply.is_denied() {
        return Ok(Lookup::Denied(client.failure(&client.url(name), &reply)));
    }
    let Some(object) = client.found(name, reply)? else { return Ok(Lookup::Missing) };
    let other_inputs = || Ok(Lookup::Unusable(upload::taken(client, name, "was built from other inputs")));
    if object.header(upload::DECLARED_INPUTS_HEADER).is_some_and(|inputs| inputs != wanted.declared_inputs()) {
        return other_inputs();
    }
    let Some(published) = published else { return Ok(Lookup::Missing) };
    let sha256 = download::checksum_of(&client.url(&checksum), &published)?;

    let is_here = digest::of_file(path).is_ok_and(|found| found == sha256);
    let partial = Partial::new(path)?;
    if !is_here {
        context.events.status(format!("downloading {}", client.url(name)));
        client.download(name, partial.path())?;
    }
    let manifest = match audit(if is_here { path } else { partial.path() }, &sha256, wanted, context) {
        Ok(Some(manifest)) => manifest,
        Ok(None) => return other_inputs(),
        Err(error) if error.kind() == ErrorKind::Audit => {
            return Ok(Lookup::Unusable(upload::taken(client, name, &format!("is damaged: {error}"))));
        }
        Err(error) => return Err(error),
    };
    if is_here {
        package::write_checksum_file(path, &sha256)?;
    } else {
        if path.exists() {
            context.events.warn(format!("replacing {}, which has other bytes", path.display()));
        }
        package::commit_with_checksum(partial, &sha256)?;
    }
    Ok(Lookup::Taken(Box::new(manifest)))
}

/// The manifest of a package that passes the audit, if it is the package that is wanted.
fn audit(file: &Path, sha256: &str, wanted: &mut impl Wanted, context: &Context) -> Result<Option<Manifest>> {
    if digest::of_file(file)? != sha256 {
        return Err(Error::audit("it does not have the SHA-256 that is published beside it"));
    }
    let Some(package) = Package::with_manifest(file, &context.cancel)? else { return Ok(None) };
    let scratch = context.cache.scratch()?;
    let unpacked = scratch.path().join("package");
    package.unpack_and_audit(&unpacked, &[], &context.cancel)?;
    Ok(wanted.is(package.manifest(), &unpacked)?.then(|| package.manifest().clone()))
}
