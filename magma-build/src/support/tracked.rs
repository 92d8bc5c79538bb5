//! A reader that remembers how reading went.

use std::io::{self, Read};

/// `io::copy` returns the reader's errors and the writer's alike. This tells a damaged archive or a broken connection
/// from a full disk.
pub(crate) struct Tracked<R> {
    inner: R,
    pub bytes: u64,
    pub has_ended: bool,
    pub failure: Option<String>,
}

impl<R> Tracked<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, bytes: 0, has_ended: false, failure: None }
    }
}

impl<R: Read> Read for Tracked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer).inspect_err(|error| self.failure = Some(error.to_string()))?;
        self.bytes += count as u64;
        self.has_ended |= count == 0 && !buffer.is_empty();
        Ok(count)
    }
}
