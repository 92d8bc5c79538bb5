//! Credentials: the environment's or, only on request, those of an EC2 instance's role.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusty_s3::Credentials;
use rusty_s3::credentials::Ec2SecurityCredentialsMetadataResponse;

use crate::support::http;
use crate::support::option_names::INSTANCE_ROLE;
use crate::support::transfer::{Request, Transfer};
use crate::{Error, ErrorKind, Result};

const METADATA_SERVICE: &str = "http://169.254.169.254";
/// EC2 offers a role's next keys five minutes before the last ones expire.
const ROLE_KEYS_KEPT: Duration = Duration::from_secs(240);

pub(super) fn how_to_give() -> String {
    format!(
        "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (for a profile, `aws configure export-credentials --format env` \
         prints them), or pass {INSTANCE_ROLE} on EC2"
    )
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

#[derive(Clone)]
pub(super) enum Keys {
    Anonymous,
    Fixed(Credentials),
    Role(Arc<Mutex<Option<(Credentials, Instant)>>>),
}

impl Keys {
    pub fn find(instance_role: bool) -> Result<Self> {
        match (variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN")) {
            (Some(key), Some(secret), None) => Ok(Self::Fixed(Credentials::new(key, secret))),
            (Some(key), Some(secret), Some(token)) => Ok(Self::Fixed(Credentials::new_with_token(key, secret, token))),
            (None, None, _) if !instance_role => Ok(Self::Anonymous),
            (None, None, _) => match variable("AWS_EC2_METADATA_DISABLED") {
                Some(value) if value.eq_ignore_ascii_case("true") => {
                    Err(Error::usage(format!("AWS_EC2_METADATA_DISABLED forbids {INSTANCE_ROLE}"))
                        .with_hint("drop one of them"))
                }
                _ => Ok(Self::Role(Arc::default())),
            },
            _ => Err(Error::usage("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
                .with_hint("set both, or neither")),
        }
    }

    pub fn is_anonymous(&self) -> bool {
        matches!(self, Self::Anonymous)
    }

    pub fn current(&self, transfer: &Transfer) -> Result<Option<Credentials>> {
        match self {
            Self::Anonymous => Ok(None),
            Self::Fixed(credentials) => Ok(Some(credentials.clone())),
            Self::Role(kept) => {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                if kept.as_ref().is_none_or(|(_, fetched)| fetched.elapsed() > ROLE_KEYS_KEPT) {
                    *kept = Some((of_role(transfer)?, Instant::now()));
                }
                Ok(kept.as_ref().map(|(credentials, _)| credentials.clone()))
            }
        }
    }
}

/// Asks version 2 of the metadata service. rusty-s3 parses the answer, and leaves the requests to its caller.
fn of_role(transfer: &Transfer) -> Result<Credentials> {
    let service = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT").unwrap_or(METADATA_SERVICE.into());
    let name = format!("the instance's metadata at {}", http::public_url(&service));
    let failed = |cause: &str| {
        Error::new(ErrorKind::Network, format!("{name}: {cause}"))
            .with_hint("attach a role to the instance, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    };
    let ask = |method, path: &str, header: (&'static str, String)| {
        let url = || Ok(format!("{}/latest/{path}", service.trim_end_matches('/')));
        let request = Request { headers: vec![header], uses_proxy: false, ..Request::new(method) };
        let reply = transfer.send(&name, url, &request)?;
        let text = String::from_utf8_lossy(&reply.body).trim().to_owned();
        if reply.is_success() { Ok(text) } else { Err(failed(&reply.describe())) }
    };
    let session = ask("PUT", "api/token", ("x-aws-ec2-metadata-token-ttl-seconds", "60".into()))?;
    let about = |role: &str| {
        ask("GET", &format!("meta-data/iam/security-credentials/{role}"), ("x-aws-ec2-metadata-token", session.clone()))
    };
    let json = about(about("")?.lines().next().ok_or_else(|| failed("it names no role"))?)?;
    // The parser's own message could quote a key.
    let keys =
        Ec2SecurityCredentialsMetadataResponse::deserialize(&json).map_err(|_| failed("it holds no credentials"))?;
    Ok(keys.into_credentials())
}
