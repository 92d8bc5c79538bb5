//! A platform as an option and in a recipe. The facts about each are in magma-info, which magma-sys reads too.

use std::fmt;
use std::str::FromStr;

use magma_info::platform::{self, Platform as Row};
use serde::{Deserialize, Serialize};

use crate::support::text;
use crate::{Error, Result};

/// The default is that of packages which name none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Platform {
    #[default]
    #[serde(rename = "linux-64")]
    X86_64,
    #[serde(rename = "linux-aarch64")]
    Aarch64,
}

impl Platform {
    pub const ALL: [Self; 2] = [Self::X86_64, Self::Aarch64];

    pub fn row(self) -> &'static Row {
        match self {
            Self::X86_64 => &platform::X86_64,
            Self::Aarch64 => &platform::AARCH64,
        }
    }

    /// This machine's.
    pub fn host() -> Self {
        std::env::consts::ARCH.parse().unwrap_or_default()
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// As Rust and clang write it.
    pub fn triple(self) -> String {
        format!("{}-unknown-linux-gnu", self.row().cpu)
    }

    /// As Debian writes it, in the names of cross compilers and of library folders.
    pub fn multiarch(self) -> String {
        format!("{}-linux-gnu", self.row().cpu)
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let bare = lower.strip_prefix("linux").map_or(&lower[..], |rest| rest.trim_start_matches(['-', '_', '/']));
        let is_named = |row: &Row| lower == row.name || [row.cpu, row.alias].contains(&bare);
        Self::ALL.into_iter().find(|platform| is_named(platform.row())).ok_or_else(|| {
            Error::usage(format!("unknown platform `{text}`"))
                .with_hint(format!("the platforms are {}", text::join(Self::ALL, " and ")))
        })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.row().name)
    }
}
