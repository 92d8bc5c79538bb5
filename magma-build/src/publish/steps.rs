//! The steps in a bucket: fetched side by side, and stored in the background as they end.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::s3::Client;
use crate::steps::bucket::Bucket;
use crate::support::cache::Store;
use crate::support::cancel::POLL;
use crate::support::event::Events;
use crate::support::files::Partial;
use crate::support::http::CONNECTIONS;
use crate::support::transfer::Request;
use crate::{Cancel, Error, ErrorKind, Result};

/// How long a cancelled build goes on storing. A CI runner kills it some seconds after it has asked it to stop.
const GRACE: Duration = Duration::from_secs(5);

type Entries = Vec<(String, PathBuf)>;

pub(crate) struct Steps {
    client: Client,
    events: Events,
    /// Set once the bucket could not be read. Thousands of requests would each wait for the same answer.
    unreadable: OnceLock<Error>,
    unwritable: Arc<OnceLock<Error>>,
    queue: Sender<Entries>,
    writers: Vec<JoinHandle<()>>,
}

pub(super) const FOLDER: &str = "steps/";

fn name_of(key: &str) -> String {
    format!("{FOLDER}{key}")
}

impl Steps {
    /// `on_failure` is cancelled as soon as a step cannot be stored.
    pub(super) fn new(client: &Client, on_failure: &Cancel) -> Self {
        let mut client = client.clone();
        // There are thousands of requests, so a retry is not worth a warning.
        let events = std::mem::take(&mut client.transfer.events);
        let (queue, waiting) = mpsc::channel::<Entries>();
        let (waiting, unwritable) = (Arc::new(Mutex::new(waiting)), Arc::new(OnceLock::new()));
        let start_writer = |_| {
            let (client, waiting, failure) = (client.unstoppable(), waiting.clone(), unwritable.clone());
            let on_failure = on_failure.clone();
            std::thread::spawn(move || {
                while let Some(entries) = waiting.lock().ok().and_then(|waiting| waiting.recv().ok())
                    && failure.get().is_none()
                {
                    if let Err(error) = entries.iter().try_for_each(|entry| write(&client, entry)) {
                        let _ = failure.set(error);
                        on_failure.cancel();
                    }
                }
            })
        };
        let writers = (0..if client.remote.publish { CONNECTIONS } else { 0 }).map(start_writer).collect();
        Self { client, events, unreadable: OnceLock::new(), unwritable, queue, writers }
    }

    /// Asks for no steps, since the bucket is known not to answer.
    pub(super) fn give_up(&self, cause: Error) {
        let _ = self.unreadable.set(cause);
    }

    pub fn into_unreadable(self) -> Option<Error> {
        self.unreadable.into_inner()
    }

    /// Waits until all that was sent is stored, and fails if some is not.
    pub fn finish(self) -> Result<()> {
        drop(self.queue);
        let mut patient_until = Instant::now() + GRACE;
        while !self.writers.iter().all(JoinHandle::is_finished) {
            match self.client.transfer.cancel.check() {
                Ok(()) => patient_until = Instant::now() + GRACE,
                Err(cancelled) if Instant::now() > patient_until => return Err(cancelled),
                Err(_) => {}
            }
            std::thread::sleep(POLL);
        }
        let failure = Arc::into_inner(self.unwritable).and_then(OnceLock::into_inner);
        failure.map_or(Ok(()), |error| Err(error.at("not every step is stored in the bucket")))
    }

    fn read(&self, key: &str, into: &Store) -> Result<()> {
        let (name, partial) = (name_of(key), Partial::new(&into.entry(key))?);
        let reply = self.client.get(&name, &Request { save_to: Some(partial.path()), ..Request::new("GET") })?;
        if reply.is_denied() || self.client.found(&name, reply)?.is_none() {
            return Ok(());
        }
        partial.commit()
    }
}

fn write(client: &Client, (key, entry): &(String, PathBuf)) -> Result<()> {
    client.write(&name_of(key), &fs_err::read(entry)?, client.acl()).map(drop)
}

impl Bucket for Steps {
    fn fetch(&self, keys: &[&String], into: &Store) -> Result<()> {
        let waiting = Mutex::new(keys.iter());
        let read_on = || {
            while let Some(key) = waiting.lock().ok().and_then(|mut keys| keys.next())
                && self.unreadable.get().is_none()
            {
                match self.read(key, into) {
                    // Steps only save time, so a build can do without them.
                    Err(error) if error.kind() == ErrorKind::Network => {
                        let warning = format!("{error}; no more steps will be downloaded from the bucket");
                        if self.unreadable.set(error).is_ok() {
                            self.events.warn(warning);
                        }
                    }
                    other => other?,
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let readers: Vec<_> = (0..keys.len().min(CONNECTIONS)).map(|_| scope.spawn(read_on)).collect();
            readers
                .into_iter()
                .try_for_each(|reader| reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn is_writable(&self) -> bool {
        self.client.remote.publish
    }

    fn send(&self, entries: Entries) {
        // The writers leave after a failure, which `finish` reports.
        let _ = self.queue.send(entries);
    }
}
