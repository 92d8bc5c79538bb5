//! The lease: an object in the bucket that one job keeps rewriting while it builds a package.
//!
//! A waiter takes over once it has itself seen the object stand still for the lease's length, so no
//! two clocks are compared. The lease only stops two jobs from building the same package. The conditional write of the
//! claim, in `upload.rs`, is what prevents an overwrite.

use std::hash::BuildHasher;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::s3::Client;
use crate::Result;

const RENEWALS_PER_LEASE: u32 = 6;
const LONGEST_POLL: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Record {
    holder: String,
    /// Makes each renewal's ETag a new one.
    renewals: u64,
    seconds: f64,
}

pub(super) struct Lease {
    client: Client,
    name: String,
    record: Record,
    /// The object's last known ETag, and when that was first seen.
    seen: Option<(String, Instant)>,
}

impl Lease {
    pub fn on(package: &str, client: &Client) -> Self {
        let holder = format!("{:016x}", std::hash::RandomState::new().hash_one(std::process::id()));
        let record = Record { holder, renewals: 0, seconds: client.remote.lease.as_secs_f64() };
        Self { client: client.clone(), name: format!("{package}.lease"), record, seen: None }
    }

    /// How long to pause between two calls of [`try_take`](Self::try_take).
    pub fn poll(&self) -> Duration {
        LONGEST_POLL.min(self.client.remote.lease / RENEWALS_PER_LEASE)
    }

    pub fn try_take(&mut self) -> Result<bool> {
        let Some(reply) = self.client.read(&self.name)? else { return self.write(("if-none-match", "*".into())) };
        let theirs = serde_json::from_slice(&reply.body).ok();
        let length = theirs.and_then(|record: Record| Duration::try_from_secs_f64(record.seconds).ok());
        let since = match &self.seen {
            Some((etag, since)) if *etag == reply.etag() => *since,
            _ => self.seen.insert((reply.etag(), Instant::now())).1,
        };
        let is_taken =
            since.elapsed() > length.unwrap_or(self.client.remote.lease) && self.write(("if-match", reply.etag()))?;
        if is_taken {
            self.client
                .transfer
                .events
                .warn("the job that was building this package has stopped renewing its lease; taking over");
        }
        Ok(is_taken)
    }

    /// Whether the lease is this process's afterwards.
    fn write(&mut self, condition: (&'static str, String)) -> Result<bool> {
        self.record.renewals += 1;
        let body = serde_json::to_vec(&self.record).map_err(std::io::Error::other)?;
        let etag = match self.client.write(&self.name, &body, vec![condition])? {
            Some(etag) => Some(etag),
            // An attempt whose answer was lost may have gone through.
            None => self.etag_if_held(&self.client)?,
        };
        let is_held = etag.is_some();
        self.seen = etag.map(|etag| (etag, Instant::now()));
        Ok(is_held)
    }

    fn etag_if_held(&self, client: &Client) -> Result<Option<String>> {
        let is_ours = |body| serde_json::from_slice(body).is_ok_and(|found: Record| found.holder == self.record.holder);
        let reply = client.read(&self.name)?;
        Ok(reply.as_ref().filter(|reply| is_ours(&reply.body)).map(|reply| reply.etag()))
    }

    /// Renews the lease while `work` runs, and then gives it up, so that a failure costs no wait.
    pub fn hold<T>(mut self, work: impl FnOnce() -> T) -> T {
        let outcome = std::thread::scope(|scope| {
            let (_working, finished) = mpsc::channel::<()>();
            let lease = &mut self;
            scope.spawn(move || lease.renew_until(&finished));
            work()
        });
        // A lease that cannot be deleted runs out.
        let client = self.client.unstoppable();
        if self.etag_if_held(&client).is_ok_and(|etag| etag.is_some()) {
            let _ = client.delete(&self.name);
        }
        outcome
    }

    fn renew_until(&mut self, finished: &mpsc::Receiver<()>) {
        let (pause, events) = (self.client.remote.lease / RENEWALS_PER_LEASE, self.client.transfer.events.clone());
        while let (Err(RecvTimeoutError::Timeout), Some((etag, _))) = (finished.recv_timeout(pause), self.seen.clone())
        {
            match self.write(("if-match", etag)) {
                Ok(true) => {}
                Ok(false) => events.warn("another job has taken over the lease, so both are now building this package"),
                Err(_) if self.client.transfer.cancel.is_cancelled() => return,
                Err(error) => events.warn(format!("cannot renew the lease: {error}")),
            }
        }
    }
}
