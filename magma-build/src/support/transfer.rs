//! Every HTTP request. A request that fails for a transient reason is tried again, with back-off.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use ureq::http::{self, HeaderMap};

use crate::support::event::Events;
use crate::support::http::{Paced, sending_limit};
use crate::support::tracked::Tracked;
use crate::support::{tarball, text};
use crate::{Cancel, Error, ErrorKind, Result};

const DEFAULT_ATTEMPTS: usize = 5;
/// Each attempt that runs out of time costs a minute, and a build that cannot download can compile instead.
const TIMED_OUT_DOWNLOADS: usize = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// The most that is read of an answer that is not saved to a file.
const MAX_REPLY_BYTES: u64 = 1 << 16;

enum Failure {
    Transient(Error),
    Lasting(Error),
}

#[derive(Clone)]
pub(crate) struct Transfer {
    agent: ureq::Agent,
    pub cancel: Cancel,
    pub events: Events,
}

pub(crate) struct Request<'a> {
    pub method: &'static str,
    pub headers: Vec<(&'static str, String)>,
    pub body: &'a [u8],
    /// The file for the body of a success.
    pub save_to: Option<&'a Path>,
    /// The most bytes that may be saved.
    pub limit: u64,
    pub follows_redirects: bool,
    pub uses_proxy: bool,
}

impl Request<'_> {
    pub fn new(method: &'static str) -> Self {
        Self {
            method,
            headers: Vec::new(),
            body: &[],
            save_to: None,
            limit: tarball::MAX_BYTES,
            follows_redirects: false,
            uses_proxy: true,
        }
    }
}

pub(crate) struct Reply {
    pub status: u16,
    #[cfg_attr(not(feature = "s3"), expect(dead_code, reason = "only S3's headers matter"))]
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    /// The code of an S3 error. The rest of such an answer can repeat the request's credentials.
    pub fn code(&self) -> Option<&str> {
        let (_, error) = str::from_utf8(&self.body).ok()?.split_once("<Error>")?;
        let (code, _) = error.split_once("<Code>")?.1.split_once("</Code>")?;
        code.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(code)
    }

    /// S3 can report a failure after it has sent 200.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status) && self.code().is_none()
    }

    pub fn describe(&self) -> String {
        let reason = || http::StatusCode::from_u16(self.status).ok()?.canonical_reason();
        format!("the server answered {} {}", self.status, self.code().or_else(reason).unwrap_or_default())
    }

    fn is_transient(&self) -> bool {
        const CODES: [&str; 5] =
            ["BadDigest", "ConditionalRequestConflict", "InternalError", "RequestTimeout", "SlowDown"];
        matches!(self.status, 408 | 429 | 500 | 502..=504) || self.code().is_some_and(|code| CODES.contains(&code))
    }
}

impl Transfer {
    pub fn new(cancel: &Cancel, events: &Events) -> Self {
        Self { agent: crate::support::http::agent(), cancel: cancel.clone(), events: events.clone() }
    }

    /// Gives the first answer that another attempt would not change. Messages call the URL `name`.
    pub fn send(&self, name: &str, url: impl Fn() -> Result<String>, request: &Request) -> Result<Reply> {
        let chosen = std::env::var("AWS_MAX_ATTEMPTS").ok().and_then(|text| text.trim().parse().ok());
        let attempts = chosen.unwrap_or(DEFAULT_ATTEMPTS).max(1);
        let (made, mut timeouts) = (std::cell::Cell::new(0), 0);
        let attempt = || {
            made.set(made.get() + 1);
            self.cancel.check().map_err(Failure::Lasting)?;
            match self.attempt(&url().map_err(Failure::Lasting)?, request) {
                Ok(reply) if reply.is_transient() => {
                    Err(Failure::Transient(Error::new(ErrorKind::Network, reply.describe())))
                }
                Err(error) if error.kind() == ErrorKind::Network => Err(Failure::Transient(error)),
                Err(error) => Err(Failure::Lasting(self.cancel.check().err().unwrap_or(error.at(name)))),
                Ok(reply) => Ok(reply),
            }
        };
        // With jitter, since jobs that failed together should not come back together.
        let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_delay(LONGEST_PAUSE).with_jitter();
        let cancel = self.cancel.clone();
        let outcome = attempt
            .retry(pauses.with_max_times(attempts - 1))
            .sleep(move |pause| drop(cancel.sleep(pause)))
            .when(|failure| {
                let Failure::Transient(error) = failure else { return false };
                timeouts += usize::from(request.method == "GET" && is_timeout(error));
                timeouts < TIMED_OUT_DOWNLOADS
            })
            .notify(|(Failure::Transient(error) | Failure::Lasting(error)), _| {
                self.events.warn(format!("{name}: {error}; trying again"))
            })
            .call();
        let made = made.get();
        outcome.map_err(|failure| match failure {
            Failure::Lasting(error) => error,
            Failure::Transient(error) => Error::outage(format!("{name}: {error} (attempt {made} of {attempts})"))
                .with_hint("check the address and the network, and run the command again")
                .caused_by(error),
        })
    }

    /// Sends the request once, for a caller that has other places to try.
    pub fn attempt(&self, url: &str, request: &Request) -> Result<Reply> {
        let start = http::Request::builder().method(request.method).uri(url);
        let head = request.headers.iter().fold(start, |head, (name, value)| head.header(*name, value));
        let response = match request.method {
            "PUT" | "POST" => self.run(head.body(request.body), request)?,
            _ => self.run(head.body(()), request)?,
        };
        let (head, body) = response.into_parts();
        let mut reply = Reply { status: head.status.as_u16(), headers: head.headers, body: Vec::new() };
        let body: Box<dyn Read> = match request.method {
            // While S3 joins the parts of an upload, it sends a space now and then to keep the connection open.
            "POST" => Box::new(body.into_reader()),
            _ => Box::new(Paced::new(body.into_reader())),
        };
        match request.save_to.filter(|_| reply.is_success()) {
            Some(path) => self.copy(body, &mut fs_err::File::create(path)?, request.limit)?,
            None => self.copy(body.take(MAX_REPLY_BYTES), &mut reply.body, MAX_REPLY_BYTES)?,
        }
        Ok(reply)
    }

    fn run(
        &self,
        message: http::Result<http::Request<impl ureq::AsSendBody>>,
        request: &Request,
    ) -> Result<http::Response<ureq::Body>> {
        let malformed = || Error::usage("this cannot be sent as a request").with_hint("check the URL's spelling");
        let message = message.map_err(|_| malformed())?;
        let proxy = if request.uses_proxy { crate::support::proxy::for_url(&message.uri().to_string())? } else { None };
        let config = self.agent.configure_request(message).http_status_as_error(false).proxy(proxy);
        let config = config.timeout_send_body(Some(sending_limit(request.body.len())));
        let config = if request.follows_redirects { config } else { config.max_redirects(0) };
        self.agent.run(config.build()).map_err(|error| match error {
            // Their texts can hold the URL.
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => malformed(),
            error => Error::new(ErrorKind::Network, error.to_string()).caused_by(error),
        })
    }

    fn copy(&self, body: impl Read, into: &mut impl Write, limit: u64) -> Result<()> {
        let mut body = Tracked::new(self.cancel.guard(body).take(limit + 1));
        let copied = io::copy(&mut BufReader::with_capacity(1 << 16, &mut body), into);
        self.cancel.check()?;
        match copied {
            Err(error) if body.failure.is_some() => {
                let message = format!("cut short after {} bytes ({error})", body.bytes);
                Err(Error::new(ErrorKind::Network, message).caused_by(error))
            }
            Ok(bytes) if bytes > limit => Err(Error::audit(format!("over the limit of {}", text::size(limit)))),
            other => Ok(other.map(drop)?),
        }
    }
}

fn is_timeout(error: &Error) -> bool {
    let cause = std::error::Error::source(error);
    let of_body = cause.and_then(|cause| cause.downcast_ref::<std::io::Error>());
    let of_ureq = of_body.and_then(|error| error.get_ref()?.downcast_ref()).or_else(|| cause?.downcast_ref());
    matches!(of_ureq, Some(ureq::Error::Timeout(_)))
        || of_body.is_some_and(|error| error.kind() == std::io::ErrorKind::TimedOut)
}
