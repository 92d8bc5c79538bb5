//! A folder in a bucket, and how it is to be used.

use std::time::Duration;

use crate::support::{http, text};
use crate::{Error, Result};

const CANNED_ACLS: [&str; 7] = [
    "private",
    "public-read",
    "public-read-write",
    "authenticated-read",
    "aws-exec-read",
    "bucket-owner-read",
    "bucket-owner-full-control",
];

/// A folder in an S3 bucket, for [`Builder::upload`](crate::Builder::upload) and
/// [`Builder::remote`](crate::Builder::remote). Nothing is written to it without
/// [`publish`](Self::publish).
///
/// Credentials, region and endpoint come from the standard `AWS_` variables.
///
/// ```
/// let remote = magma_build::Remote::new("s3://my-bucket/magma")?.acl("public-read")?.publish(true);
/// # Ok::<(), magma_build::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Remote {
    pub(super) bucket: String,
    /// Empty, or ending in `/`.
    prefix: String,
    pub(super) publish: bool,
    pub(super) force: bool,
    pub(super) acl: Option<String>,
    pub(super) instance_role: bool,
    pub(super) lease: Duration,
}

impl Remote {
    /// Reads `s3://BUCKET` or `s3://BUCKET/PREFIX`.
    pub fn new(url: &str) -> Result<Self> {
        let place = url.trim().strip_prefix("s3://").unwrap_or_default();
        let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
        let folders = || prefix.split('/').filter(|folder| !folder.is_empty());
        let is_bucket = bucket.starts_with(|c: char| c.is_ascii_alphanumeric())
            && bucket.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
        // An HTTP client would resolve the dots, and so name another object.
        if !is_bucket || folders().any(|folder| matches!(folder, "." | "..") || folder.contains(char::is_control)) {
            return Err(Error::usage(format!("`{}` is not a folder in a bucket", http::public_url(url))).with_hint(
                "write s3://BUCKET/PREFIX; a server other than AWS goes in AWS_ENDPOINT_URL, and keys in \
                 AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        }
        Ok(Self {
            bucket: bucket.to_owned(),
            prefix: folders().flat_map(|folder| [folder, "/"]).collect(),
            publish: false,
            force: false,
            acl: None,
            instance_role: false,
            lease: Duration::from_secs(120),
        })
    }

    /// Whether to write to it. If not, an upload is a dry run, and a build only reads.
    pub fn publish(self, publish: bool) -> Self {
        Self { publish, ..self }
    }

    /// Whether [`Builder::upload`](crate::Builder::upload) replaces a different package that has the same
    /// name. A build never does.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// The canned ACL of what is published, such as `public-read`.
    pub fn acl(self, acl: &str) -> Result<Self> {
        if !CANNED_ACLS.contains(&acl) {
            return Err(Error::usage(format!("unknown ACL `{acl}`")).with_hint(text::did_you_mean(acl, CANNED_ACLS)));
        }
        Ok(Self { acl: Some(acl.to_owned()), ..self })
    }

    /// Whether to ask EC2's metadata service for credentials where the environment has none.
    pub fn instance_role(self, instance_role: bool) -> Self {
        Self { instance_role, ..self }
    }

    /// How long this process may stop responding before another one takes over its build. It is two
    /// minutes unless set, and at least a second.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease: lease.max(Duration::from_secs(1)), ..self }
    }

    pub(super) fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub(super) fn url(&self, name: &str) -> String {
        format!("s3://{}/{}", self.bucket, self.key(name))
    }
}

#[cfg(test)]
mod tests {
    use super::Remote;

    #[test]
    fn slashes_are_tidied_and_all_else_is_refused() {
        let url = |text| Remote::new(text).map(|remote| remote.url("f")).map_err(|error| error.to_string());
        assert_eq!(url("s3://b").unwrap(), "s3://b/f");
        assert_eq!(url("s3://b//nightly/é x/").unwrap(), "s3://b/nightly/é x/f");
        for wrong in ["b/p", "s3://", "s3:///p", "https://b/p", "s3://b/../c", "s3://key:secret@b/p"] {
            assert!(!url(wrong).unwrap_err().contains("secret"), "{wrong}");
        }
    }
}
