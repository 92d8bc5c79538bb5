//! The objects in one folder of a bucket. rusty-s3 signs the requests.

mod credentials;
mod parts;

use std::collections::BTreeSet;
use std::time::Duration;

use base64::Engine;
use md5::{Digest, Md5};
use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Bucket, S3Action, UrlStyle};

use super::Remote;
use crate::support::http;
use crate::support::option_names::ACL;
use crate::support::transfer::{Reply, Request, Transfer};
use crate::{Error, ErrorKind, Result};
use credentials::{Keys, variable};

/// Each attempt is signed anew, so this only has to cover a clock that is off.
const SIGNATURE_LIFE: Duration = Duration::from_secs(3600);

pub(super) type Headers = Vec<(&'static str, String)>;

#[derive(Clone)]
pub(super) struct Client {
    pub remote: Remote,
    pub transfer: Transfer,
    bucket: Bucket,
    keys: Keys,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn etag(&self) -> String {
        self.header("etag").unwrap_or_default().to_owned()
    }

    /// S3 gives this answer for a missing object to those who may not list the bucket. Wrong or expired keys have
    /// other codes.
    pub fn is_denied(&self) -> bool {
        self.status == 403 && self.code().is_none_or(|code| code == "AccessDenied")
    }

    fn is_missing(&self) -> bool {
        self.status == 404 && self.code() != Some("NoSuchBucket")
    }
}

impl Client {
    /// Sends nothing yet.
    pub fn new(remote: &Remote, transfer: Transfer) -> Result<Self> {
        let keys = Keys::find(remote.instance_role)?;
        if remote.publish && keys.is_anonymous() {
            return Err(Error::usage(format!("publishing to {} needs credentials", remote.url("")))
                .with_hint(credentials::how_to_give()));
        }
        Ok(Self { remote: remote.clone(), transfer, bucket: bucket(&remote.bucket, variable)?, keys })
    }

    pub fn url(&self, name: &str) -> String {
        self.remote.url(name)
    }

    /// `action` makes the signed URL from the credentials and the object's key.
    fn send(
        &self,
        name: &str,
        request: &Request,
        action: impl Fn(Option<&rusty_s3::Credentials>, &str) -> String,
    ) -> Result<Reply> {
        let url = || Ok(action(self.keys.current(&self.transfer)?.as_ref(), &self.remote.key(name)));
        self.transfer.send(&self.url(name), url, request)
    }

    /// Gives the server's answer without checking its status.
    pub fn get(&self, name: &str, request: &Request) -> Result<Reply> {
        self.send(name, request, |keys, key| sign(self.bucket.get_object(keys, key), request))
    }

    /// A small object, if it exists.
    pub fn read(&self, name: &str) -> Result<Option<Reply>> {
        self.found(name, self.get(name, &Request::new("GET"))?)
    }

    /// An object's headers, if it exists.
    pub fn head(&self, name: &str) -> Result<Option<Reply>> {
        self.found(name, self.ask_head(name)?)
    }

    /// Gives the server's answer without checking its status.
    pub fn ask_head(&self, name: &str) -> Result<Reply> {
        let request = Request::new("HEAD");
        self.send(name, &request, |keys, key| sign(self.bucket.head_object(keys, key), &request))
    }

    pub fn download(&self, name: &str, file: &std::path::Path) -> Result<()> {
        self.require(name, self.get(name, &Request { save_to: Some(file), ..Request::new("GET") })?).map(drop)
    }

    pub fn download_start(&self, name: &str, bytes: u64, file: &std::path::Path) -> Result<()> {
        let headers = vec![("range", format!("bytes=0-{}", bytes - 1))];
        self.require(name, self.get(name, &Request { headers, save_to: Some(file), ..Request::new("GET") })?).map(drop)
    }

    /// The names of the objects directly in `folder`, which is empty or ends in `/`.
    pub fn list(&self, folder: &str) -> Result<BTreeSet<String>> {
        let (page, top) = (tempfile::NamedTempFile::new()?, self.remote.key(""));
        let (mut names, mut next) = (BTreeSet::new(), None::<String>);
        loop {
            let request = Request { save_to: Some(page.path()), ..Request::new("GET") };
            let reply = self.send(folder, &request, |keys, key| {
                let mut action = self.bucket.list_objects_v2(keys);
                action.with_prefix(key);
                action.with_delimiter("/");
                next.iter().for_each(|token| action.with_continuation_token(token));
                sign(action, &request)
            })?;
            self.require(folder, reply)?;
            let listed = ListObjectsV2::parse_response(&fs_err::read_to_string(page.path())?).map_err(|error| {
                Error::new(ErrorKind::Network, format!("{}: the listing cannot be read: {error}", self.url(folder)))
                    .with_hint("check that AWS_ENDPOINT_URL names an S3 server")
            })?;
            names.extend(listed.contents.iter().filter_map(|object| Some(object.key.strip_prefix(&top)?.to_owned())));
            next = listed.next_continuation_token;
            if next.is_none() {
                return Ok(names);
            }
        }
    }

    pub fn sha256_of(&self, name: &str) -> Result<String> {
        let copy = tempfile::NamedTempFile::new()?;
        self.download(name, copy.path())?;
        Ok(crate::support::digest::of_file(copy.path())?)
    }

    /// Gives the object's new ETag, or nothing if an `if-` header among `headers` does not hold.
    pub fn write(&self, name: &str, body: &[u8], headers: Headers) -> Result<Option<String>> {
        let is_conditional = headers.iter().any(|(name, _)| name.starts_with("if-"));
        let request = put(body, headers);
        let reply = self.send(name, &request, |keys, key| sign(self.bucket.put_object(keys, key), &request))?;
        if is_conditional && (reply.status == 412 || reply.is_missing()) {
            return Ok(None);
        }
        Ok(Some(self.require(name, reply)?.etag()))
    }

    /// The header that gives an object the ACL that the user asked for.
    pub fn acl(&self) -> Headers {
        self.remote.acl.iter().map(|acl| ("x-amz-acl", acl.clone())).collect()
    }

    /// Gives an object that exists that ACL.
    pub fn set_acl(&self, name: &str) -> Result<()> {
        let request = Request { headers: self.acl(), ..Request::new("PUT") };
        let reply = self.send(name, &request, |keys, key| {
            let mut action = self.bucket.put_object(keys, key);
            action.query_mut().insert("acl", "");
            sign(action, &request)
        })?;
        self.require(name, reply).map(drop)
    }

    /// Writes a small object into `folder` as a package or a step would be written, to learn early of a bucket that
    /// refuses the keys or the ACL.
    pub fn check_writable(&self, folder: &str) -> Result<()> {
        // Publishers may delete names with this ending. One that cannot be deleted is written again the next time.
        let name = format!("{folder}write-check.lease");
        self.write(&name, b"{}", self.acl())?;
        let _ = self.delete(&name);
        Ok(())
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        let request = Request::new("DELETE");
        let reply = self.send(name, &request, |keys, key| sign(self.bucket.delete_object(keys, key), &request))?;
        self.found(name, reply).map(drop)
    }

    /// A client for clearing up, which goes on when the work was cancelled.
    pub fn unstoppable(&self) -> Self {
        let mut client = self.clone();
        client.transfer.cancel = crate::Cancel::new();
        client
    }

    pub fn is_anonymous(&self) -> bool {
        self.keys.is_anonymous()
    }

    pub fn found(&self, name: &str, reply: Reply) -> Result<Option<Reply>> {
        if reply.is_missing() { Ok(None) } else { self.require(name, reply).map(Some) }
    }

    fn require(&self, name: &str, reply: Reply) -> Result<Reply> {
        if reply.is_success() { Ok(reply) } else { Err(self.failure(&self.url(name), &reply)) }
    }

    pub fn failure(&self, url: &str, reply: &Reply) -> Error {
        let elsewhere = reply.header("x-amz-bucket-region").filter(|region| *region != self.bucket.region());
        let hint = match (elsewhere, reply.code().unwrap_or_default()) {
            (Some(region), _) => format!("the bucket is in another region: set AWS_REGION={region}"),
            (_, "NoSuchBucket") => "check the bucket's name, and AWS_ENDPOINT_URL".into(),
            (_, "AccessControlListNotSupported") => format!("this bucket takes no ACLs: leave {ACL} out"),
            (_, "ExpiredToken") => "the credentials have expired: renew them, and run the command again".into(),
            _ if reply.status == 404 => "check the name, and that the package was published".into(),
            _ if reply.status == 403 && self.is_anonymous() => {
                format!("it is missing or not public; for a private one, {}", credentials::how_to_give())
            }
            _ if reply.status == 501 => "the server must support conditional writes".into(),
            _ => "check the credentials, AWS_REGION and the clock, and that the keys may list the bucket \
                  and get and put its objects"
                .into(),
        };
        Error::new(ErrorKind::Network, format!("{url}: {}", reply.describe())).with_hint(hint)
    }
}

/// With a digest, by which the server refuses a body that was damaged on its way.
fn put(body: &[u8], mut headers: Headers) -> Request<'_> {
    headers.push(("content-md5", base64::engine::general_purpose::STANDARD.encode(Md5::digest(body))));
    Request { headers, body, ..Request::new("PUT") }
}

fn sign<'a>(mut action: impl S3Action<'a>, request: &Request) -> String {
    request.headers.iter().for_each(|(name, value)| action.headers_mut().insert(*name, value.clone()));
    action.sign(SIGNATURE_LIFE).into()
}

fn bucket(name: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Bucket> {
    let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")).unwrap_or("us-east-1".into());
    if !region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(Error::usage(format!("`{region}` is not a region")).with_hint("set AWS_REGION, as in us-east-1"));
    }
    let chosen = variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"));
    // AWS's certificate does not cover a host name made from a bucket with dots.
    let is_host_name = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    let style = if chosen.is_none() && is_host_name { UrlStyle::VirtualHost } else { UrlStyle::Path };
    let country = if region.starts_with("cn-") { ".cn" } else { "" };
    let endpoint = chosen.unwrap_or_else(|| format!("https://s3.{region}.amazonaws.com{country}"));
    endpoint.parse().ok().and_then(|url| Bucket::new(url, style, name.to_owned(), region).ok()).ok_or_else(|| {
        Error::usage(format!("`{}` is not an S3 endpoint", http::public_url(&endpoint)))
            .with_hint("set AWS_ENDPOINT_URL to a URL that starts with https:// or http://")
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_address_follows_the_standard_variables() {
        let address = |name, set: &[(&str, &str)]| {
            let variable = |wanted: &str| set.iter().find(|(name, _)| *name == wanted).map(|(_, v)| (*v).to_owned());
            super::bucket(name, variable).ok().map(|bucket| bucket.base_url().to_string())
        };
        assert_eq!(address("b", &[]).unwrap(), "https://b.s3.us-east-1.amazonaws.com/");
        let regions = [("AWS_DEFAULT_REGION", "us-west-2"), ("AWS_REGION", "eu-west-1")];
        assert_eq!(address("a.b", &regions).unwrap(), "https://s3.eu-west-1.amazonaws.com/a.b/");
        let endpoints = [("AWS_ENDPOINT_URL", "http://127.0.0.1:1"), ("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:2")];
        assert_eq!(address("b", &endpoints).unwrap(), "http://127.0.0.1:2/b/");
        assert_eq!(address("b", &[("AWS_ENDPOINT_URL", "localhost:9000")]), None);
        assert_eq!(address("b", &[("AWS_REGION", "example.org/")]), None);
    }
}
