//! Sending a file, in parts where it is large. The object appears whole or not at all.

use std::io::Read;
use std::path::Path;

use rusty_s3::actions::CreateMultipartUpload;
use sha2::{Digest, Sha256};

use super::{Client, Headers, put, sign};
use crate::support::digest;
use crate::support::resources::MIB;
use crate::support::transfer::Request;
use crate::{Error, ErrorKind, Result};

/// One part is in memory at a time. S3's 10,000 parts of this size hold the largest package.
const PART_BYTES: u64 = 8 * MIB;

/// Reads a file part by part, and fails at its end unless it is still the one that was audited.
struct Parts<'a> {
    file: fs_err::File,
    hasher: Sha256,
    sha256: &'a str,
    is_finished: bool,
    left: u64,
}

impl Parts<'_> {
    fn next(&mut self) -> Result<Vec<u8>> {
        let (mut part, size) = (Vec::new(), self.left.min(PART_BYTES));
        (&mut self.file).take(size).read_to_end(&mut part)?;
        self.hasher.update(&part);
        self.left -= size;
        self.is_finished = self.left == 0;
        if self.is_finished && digest::hex(&self.hasher.clone().finalize()) != self.sha256 {
            return Err(Error::audit(format!("{} changed while it was sent", self.file.path().display()))
                .with_hint("let its build finish, and upload it again"));
        }
        Ok(part)
    }
}

impl Client {
    pub fn send_file(&self, name: &str, path: &Path, sha256: &str, headers: Headers) -> Result<()> {
        let file = fs_err::File::open(path)?;
        let left = file.metadata()?.len();
        let mut parts = Parts { file, hasher: Sha256::new(), sha256, is_finished: false, left };
        if left <= PART_BYTES {
            return self.write(name, &parts.next()?, headers).map(drop);
        }
        let request = Request { headers, ..Request::new("POST") };
        let reply =
            self.send(name, &request, |keys, key| sign(self.bucket.create_multipart_upload(keys, key), &request))?;
        let started = CreateMultipartUpload::parse_response(&String::from_utf8_lossy(&self.require(name, reply)?.body));
        let started = started.map_err(|_| {
            Error::new(ErrorKind::Network, format!("{}: the server's answer is not S3's", self.url(name)))
                .with_hint("check AWS_ENDPOINT_URL")
        })?;
        let id = started.upload_id();
        self.send_parts(name, id, parts).inspect_err(|_| {
            // The parts are invisible, but their storage is paid for.
            let request = Request::new("DELETE");
            let _ = self
                .unstoppable()
                .send(name, &request, |keys, key| sign(self.bucket.abort_multipart_upload(keys, key, id), &request));
        })
    }

    fn send_parts(&self, name: &str, id: &str, mut parts: Parts) -> Result<()> {
        let mut etags = Vec::new();
        while !parts.is_finished {
            let (part, number) = (parts.next()?, etags.len() as u16 + 1);
            let request = put(&part, Vec::new());
            let reply =
                self.send(name, &request, |keys, key| sign(self.bucket.upload_part(keys, key, number, id), &request))?;
            etags.push(self.require(name, reply)?.etag());
        }
        let etags = || etags.iter().map(String::as_str);
        let list = self.bucket.complete_multipart_upload(None, name, id, etags()).body();
        let request = Request { body: list.as_bytes(), ..Request::new("POST") };
        let reply = self.send(name, &request, |keys, key| {
            sign(self.bucket.complete_multipart_upload(keys, key, id, etags()), &request)
        })?;
        // If the answer to an earlier attempt was lost, the upload is over and the server no longer knows it.
        if reply.code() == Some("NoSuchUpload") && self.sha256_of(name).is_ok_and(|found| found == parts.sha256) {
            return Ok(());
        }
        self.require(name, reply).map(drop)
    }
}
