//! Building once across jobs: a package is taken from the bucket, or waited for, or built for all.

use super::lease::Lease;
use super::s3::Client;
use super::transfer::{self, Request, Transfer};
use super::{Remote, download, upload};
use crate::context::Context;
use crate::files::{self, Partial};
use crate::pipeline::Job;
use crate::{Built, Error, ErrorKind, Outcome, Package, Result, Target, digest, package};

enum Lookup {
    /// It is in the folder for packages now.
    Taken,
    Missing,
    /// What has its name is not the package that is wanted.
    Unusable(Error),
}

/// Builds `target` unless `remote` has it.
pub(crate) fn build(target: &Target, remote: &Remote, context: &Context) -> Result<Built> {
    if let Some(flag) = [(target.offline, "--offline"), (target.shard.is_some(), "--shard")].iter().find(|f| f.0) {
        return Err(Error::usage(format!("--remote cannot be used with {}", flag.1)).with_hint("leave one of them out"));
    }
    let client = &Client::new(remote, Transfer::new(&context.cancel, &context.events))?;
    let job = &Job::prepare(target, context)?;
    let name = &job.plan.package;
    if !remote.publish {
        match look_up(job, client, context)? {
            Lookup::Taken => return Ok(job.finished(Outcome::Downloaded)),
            Lookup::Missing => context.events.status(format!("{} is not published", client.url(name))),
            Lookup::Unusable(error) => context.events.warn(format!("{error}; building it here")),
        }
        return job.run();
    }
    // A name that is taken is refused before the compilers run, not after.
    let take = || match look_up(job, client, context)? {
        Lookup::Taken => Ok(Some(job.finished(Outcome::Downloaded))),
        Lookup::Missing => Ok(None),
        Lookup::Unusable(error) => Err(error),
    };
    let (mut lease, mut is_waiting) = (Lease::on(name, client), false);
    loop {
        if let Some(built) = take()? {
            return Ok(built);
        }
        if lease.try_take()? {
            // The last holder may have finished since the look above.
            return lease.hold(|| take()?.map_or_else(|| build_and_publish(job, client), Ok));
        }
        if !std::mem::replace(&mut is_waiting, true) {
            context.events.status(format!("waiting for another job, which is building {}", client.url(name)));
        }
        transfer::sleep(lease.poll(), &context.cancel)?;
    }
}

fn build_and_publish(job: &Job, client: &Client) -> Result<Built> {
    let outcome = job.run()?.outcome();
    let package = Package::open(&job.plan.path)?;
    upload::publish(client, &package, &package.sha256()?, false)
        .map_err(|error| error.at(format!("{} is built, but not published", package.path().display())))?;
    Ok(job.finished(outcome))
}

fn look_up(job: &Job, client: &Client, context: &Context) -> Result<Lookup> {
    let (name, path) = (&job.plan.package, &job.plan.path);
    let checksum = format!("{name}.sha256");
    let reply = client.get(&checksum, &Request::new("GET"))?;
    if reply.status == 403 && client.is_anonymous() {
        // This is also how S3 says "missing" to those who may not list the bucket.
        return Ok(Lookup::Unusable(Error::usage(format!("{} is missing or not public", client.url(name)))));
    }
    let published = client.found(&checksum, reply)?;
    let Some(object) = client.head(name)? else { return Ok(Lookup::Missing) };
    let other_inputs = || Ok(Lookup::Unusable(upload::taken(client, name, "was built from other inputs")));
    if object.header(upload::INPUTS_HEADER).is_some_and(|inputs| inputs != job.inputs) {
        return other_inputs();
    }
    let Some(published) = published else { return Ok(Lookup::Missing) };
    let sha256 = download::checksum_of(&client.url(&checksum), &published)?;

    let is_here = digest::of_file(path).is_ok_and(|found| found == sha256);
    path.parent().into_iter().for_each(files::remove_abandoned);
    let mut partial = Partial::new(path)?;
    if !is_here {
        context.events.status(format!("downloading {}", client.url(name)));
        client.download(name, partial.path())?;
    }
    match audit(if is_here { path } else { partial.path() }, &sha256, context) {
        Ok(inputs) if inputs.as_ref() != Some(&job.inputs) => return other_inputs(),
        Ok(_) => {}
        Err(error) if error.kind() == ErrorKind::Audit => {
            return Ok(Lookup::Unusable(upload::taken(client, name, &format!("is damaged: {error}"))));
        }
        Err(error) => return Err(error),
    }
    if !is_here {
        if path.exists() {
            context.events.warn(format!("replacing {}, which has other bytes", path.display()));
        }
        partial.writer().as_file().sync_all()?;
        // No moment may pair the new tarball with the old checksum.
        let _ = std::fs::remove_file(package::checksum_path(path));
        partial.commit()?;
    }
    package::write_checksum_file(path, &sha256)?;
    Ok(Lookup::Taken)
}

/// The `inputs` of a sound package; nothing for a tarball that has no manifest.
fn audit(file: &std::path::Path, sha256: &str, context: &Context) -> Result<Option<String>> {
    if digest::of_file(file)? != sha256 {
        return Err(Error::audit("it does not have the SHA-256 that is published beside it"));
    }
    let Some(package) = Package::with_manifest(file, &context.cancel)? else { return Ok(None) };
    package.unpack_and_audit(&context.cache.scratch()?.path().join("package"), &[], &context.cancel)?;
    Ok(Some(package.manifest().inputs.clone()))
}
