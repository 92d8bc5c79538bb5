//! A published tarball and its checksum, by URL.

use std::path::Path;

use crate::support::event::Events;
use crate::support::option_names::FORCE;
use crate::support::transfer::{Reply, Request, Transfer};
use crate::support::{digest, http};
use crate::{Cancel, Error, ErrorKind, Result};

/// Where one tarball is published.
pub(crate) struct Site(Kind);

enum Kind {
    Web {
        transfer: Transfer,
        url: String,
    },
    #[cfg(feature = "s3")]
    Bucket {
        client: Box<super::s3::Client>,
        name: String,
    },
}

impl Site {
    #[cfg_attr(not(feature = "s3"), expect(unused_variables, reason = "only S3 has roles"))]
    pub fn of(url: &str, instance_role: bool, cancel: &Cancel, events: &Events) -> Result<Self> {
        let transfer = Transfer::new(cancel, events);
        let refuse = |hint| Err(Error::usage(format!("cannot download {}", http::public_url(url))).with_hint(hint));
        match url.split_once("://").unwrap_or_default() {
            ("http" | "https", _) => Ok(Self(Kind::Web { transfer, url: url.to_owned() })),
            #[cfg(feature = "s3")]
            ("s3", place) => match place.rsplit_once('/').filter(|(_, name)| !name.is_empty()) {
                Some((folder, name)) => {
                    let remote = super::Remote::new(&format!("s3://{folder}"))?.instance_role(instance_role);
                    let client = Box::new(super::s3::Client::new(&remote, transfer)?);
                    Ok(Self(Kind::Bucket { client, name: name.to_owned() }))
                }
                None => refuse("name the tarball itself: s3://BUCKET/PREFIX/FILE"),
            },
            #[cfg(not(feature = "s3"))]
            ("s3", _) => refuse("turn on magma-build's feature `s3`"),
            _ => refuse("give a path, or an https:// or s3:// URL"),
        }
    }

    /// What the `.sha256` file beside the tarball says, if there is one.
    pub fn checksum(&self) -> Result<Option<String>> {
        let (name, reply) = self.get(".sha256", None)?;
        match reply.status {
            // S3 answers 403 for a missing object to those who may not list the bucket.
            403 | 404 | 410 => Ok(None),
            _ if reply.is_success() => checksum_of(&name, &reply).map(Some),
            _ => Err(self.failure(&name, &reply)),
        }
    }

    pub fn download(&self, file: &Path) -> Result<()> {
        let (name, reply) = self.get("", Some(file))?;
        if reply.is_success() { Ok(()) } else { Err(self.failure(&name, &reply)) }
    }

    /// The name for messages, and the answer, of the tarball's name with `suffix`.
    fn get(&self, suffix: &str, save_to: Option<&Path>) -> Result<(String, Reply)> {
        let request = Request { save_to, ..Request::new("GET") };
        match &self.0 {
            Kind::Web { transfer, url } => {
                let (path, rest) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
                let url = format!("{path}{suffix}{rest}");
                let name = http::public_url(&url);
                let reply =
                    transfer.send(&name, || Ok(url.clone()), &Request { follows_redirects: true, ..request })?;
                Ok((name, reply))
            }
            #[cfg(feature = "s3")]
            Kind::Bucket { client, name } => {
                let name = format!("{name}{suffix}");
                Ok((client.url(&name), client.get(&name, &request)?))
            }
        }
    }

    fn failure(&self, name: &str, reply: &Reply) -> Error {
        match &self.0 {
            Kind::Web { .. } => Error::new(ErrorKind::Network, format!("{name}: {}", reply.describe()))
                .with_hint("check the URL, and that the package was published and may be read"),
            #[cfg(feature = "s3")]
            Kind::Bucket { client, .. } => client.failure(name, reply),
        }
    }
}

/// `name` is the tarball's URL with one more extension.
pub(super) fn checksum_of(name: &str, reply: &Reply) -> Result<String> {
    let file = name.rsplit('/').next().and_then(|file| Some(file.rsplit_once('.')?.0)).unwrap_or(name);
    digest::find_in(&reply.body, file).ok_or_else(|| {
        Error::audit(format!("{name} holds no SHA-256 for {file}, or several"))
            .with_hint(format!("upload the package again with {FORCE}"))
    })
}
