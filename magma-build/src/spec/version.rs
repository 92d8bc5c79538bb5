//! Versions of MAGMA and of toolkits.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// Two or three numbers. One without the third sorts before those with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
}

impl Version {
    /// The major and minor numbers, which is all that a package's label says.
    pub fn series(self) -> Self {
        Self { patch: None, ..self }
    }

    /// The version that `#define <prefix>MAJOR`, `MINOR` and `third` spell in a header.
    pub fn from_macros(header: &str, prefix: &str, third: &str) -> Option<Self> {
        let number = |suffix: &str| {
            header.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["#define", name, value, ..] if name.strip_prefix(prefix) == Some(suffix) => value.parse().ok(),
                _ => None,
            })
        };
        Some(Self { major: number("MAJOR")?, minor: number("MINOR")?, patch: number(third) })
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers: Result<Vec<u16>, _> = text.trim().trim_start_matches('v').split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[major, minor]) => Ok(Self { major: major.into(), minor: minor.into(), patch: None }),
            Ok(&[major, minor, patch]) => {
                Ok(Self { major: major.into(), minor: minor.into(), patch: Some(patch.into()) })
            }
            _ => Err(Error::usage(format!("`{text}` is not a version")).with_hint("write it like 13.0 or 2.9.0")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

impl TryFrom<String> for Version {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}
