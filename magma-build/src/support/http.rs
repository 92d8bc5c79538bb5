//! Downloads over HTTP and HTTPS.

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

use crate::{Cancel, Error, ErrorKind, Result};

const DEFAULT_STALL_SECONDS: u64 = 60;

/// How long a connection may stay silent.
pub(crate) fn stall_limit() -> Duration {
    let chosen = std::env::var("MAGMA_BUILD_HTTP_TIMEOUT").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(chosen.unwrap_or(DEFAULT_STALL_SECONDS))
}

/// So many requests run side by side where there are thousands of small ones.
pub(crate) const CONNECTIONS: usize = 16;

/// A client that trusts the system's certificates and gives up on a silent peer.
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

/// Copies the body of `url` into `into`, and refuses one of more than `limit` bytes.
pub(crate) fn download(url: &str, into: &mut impl Write, limit: u64, cancel: &Cancel) -> Result<()> {
    let failed = |cause: String| Error::new(ErrorKind::Network, format!("{}: {cause}", public_url(url)));
    let response = agent()
        .get(url)
        .config()
        .proxy(super::proxy::for_url(url)?)
        .build()
        .call()
        .map_err(|error| failed(error.to_string()).caused_by(error))?;
    let mut body = response.into_body().into_reader();
    let mut buffer = vec![0; 1 << 16];
    let mut total = 0;
    loop {
        cancel.check()?;
        let count =
            body.read(&mut buffer).map_err(|e| failed(format!("cut short after {total} bytes ({e})")).caused_by(e))?;
        if count == 0 {
            return Ok(());
        }
        total += count as u64;
        if total > limit {
            return Err(failed(format!("over the limit of {}", crate::support::text::size(limit))));
        }
        into.write_all(&buffer[..count])?;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn secrets_are_taken_out_of_urls() {
        assert_eq!(super::public_url("https://me:p@ss@host/a@b.tgz?token=1"), "https://host/a@b.tgz");
    }
}
