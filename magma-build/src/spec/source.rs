//! Where MAGMA's source comes from.

use std::path::PathBuf;

use super::setting::Setting;
use crate::support::{digest, http};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Source {
    /// Debian's archive or upstream's, whichever suits the machine and answers.
    Default,
    Upstream,
    Debian,
    /// An archive or a folder.
    Path(PathBuf),
    Url(String),
    Git {
        url: String,
        commit: String,
    },
}

impl Source {
    pub(super) fn parse(setting: &Setting) -> Result<Self> {
        setting.parse(|text| match text {
            "upstream" => Ok(Self::Upstream),
            "debian" => Ok(Self::Debian),
            _ if text.starts_with("git+") => Self::git(&text[4..]),
            _ => match text.split_once("://") {
                Some(("http" | "https", _)) => Ok(Self::Url(text.to_owned())),
                Some(("file", path)) => setting.path(path).map(Self::Path),
                Some((scheme, _)) => {
                    Err(Error::usage(format!("a source cannot come over {scheme}")).with_hint("use https, or a path"))
                }
                None => setting.path(text).map(Self::Path),
            },
        })
    }

    pub fn git(text: &str) -> Result<Self> {
        match text.rsplit_once('#') {
            Some((url, commit)) if digest::is_hex(commit, 40) && !url.starts_with('-') => {
                Ok(Self::Git { url: url.to_owned(), commit: commit.to_lowercase() })
            }
            _ => Err(Error::usage("a git source must name one commit")
                .with_hint("write git+URL#COMMIT with all 40 digits; a branch or a tag can move")),
        }
    }

    /// How a plan or a recipe names it: without secrets, and without a path of this machine.
    pub fn label(&self) -> String {
        match self {
            Self::Default => "default".into(),
            Self::Upstream => "upstream".into(),
            Self::Debian => "debian".into(),
            Self::Url(url) => http::public_url(url),
            Self::Git { url, commit } if url.contains(':') && !url.starts_with("file:") => {
                format!("git+{}#{commit}", http::public_url(url))
            }
            Self::Git { .. } | Self::Path(_) => "local".into(),
        }
    }
}
