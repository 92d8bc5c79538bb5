//! The HTTP client's settings and time limits. `transfer.rs` sends the requests.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::tls::{RootCerts, TlsConfig};

const DEFAULT_STALL_SECONDS: u64 = 60;

/// How long a connection may stay silent.
pub(crate) fn stall_limit() -> Duration {
    let chosen = std::env::var("MAGMA_BUILD_HTTP_TIMEOUT").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(chosen.unwrap_or(DEFAULT_STALL_SECONDS))
}

/// A transfer that is slower than this counts as stalled: a package of 500 MB would take 14 hours.
const SLOWEST_BYTES_PER_SECOND: u64 = 10_000;

/// How long sending a body of `bytes` may take.
pub(crate) fn sending_limit(bytes: usize) -> Duration {
    stall_limit().saturating_mul(u32::try_from(bytes as u64 / quota(stall_limit()) + 1).unwrap_or(u32::MAX))
}

/// The bytes that must pass in each `period`. It stops growing at the default period, so that a user with a slow link
/// can lower the rate by raising the time limit.
fn quota(period: Duration) -> u64 {
    SLOWEST_BYTES_PER_SECOND * period.as_secs().clamp(1, DEFAULT_STALL_SECONDS)
}

/// A body that fails once it only trickles in. ureq can limit each read and the whole body, but not the rate.
pub(crate) struct Paced<R> {
    body: R,
    period: Duration,
    since: Instant,
    received: u64,
}

impl<R> Paced<R> {
    pub fn new(body: R) -> Self {
        Self { body, period: stall_limit(), since: Instant::now(), received: 0 }
    }
}

impl<R: Read> Read for Paced<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.body.read(buffer)?;
        self.received += count as u64;
        if self.received >= quota(self.period) {
            (self.since, self.received) = (Instant::now(), 0);
        } else if count > 0 && self.since.elapsed() > self.period {
            let (bytes, seconds) = (self.received, self.since.elapsed().as_secs());
            let message =
                format!("too slow: {bytes} bytes in {seconds} s; MAGMA_BUILD_HTTP_TIMEOUT gives it more time");
            return Err(io::Error::new(io::ErrorKind::TimedOut, message));
        }
        Ok(count)
    }
}

/// So many requests run side by side where there are thousands of small ones.
pub(crate) const CONNECTIONS: usize = 16;

/// A client that trusts the system's certificates and gives up on a silent peer. Read its bodies through [`Paced`].
pub(crate) fn agent() -> ureq::Agent {
    #[allow(deprecated, reason = "its successor, aws-lc, would add minutes of C to every dependent's build")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls =
        TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(crypto).build();
    let limit = Some(stall_limit());
    ureq::Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .max_idle_connections(2 * CONNECTIONS)
        .max_idle_connections_per_host(2 * CONNECTIONS)
        .user_agent(concat!("magma-build/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(limit)
        .timeout_recv_response(limit)
        .timeout_per_read(limit)
        .timeout_per_write(limit)
        .build()
        .into()
}

/// A URL without its user, password and query, which may be secrets.
pub(crate) fn public_url(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host_end = rest.find('/').unwrap_or(rest.len());
    let host_start = rest[..host_end].rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn secrets_are_taken_out_of_urls() {
        assert_eq!(super::public_url("https://me:p@ss@host/a@b.tgz?token=1"), "https://host/a@b.tgz");
    }
}
