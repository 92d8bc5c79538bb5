//! Where MAGMA's source comes from.

use std::path::PathBuf;

use super::Version;
use super::setting::Setting;
use crate::support::http;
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
    /// In a target, `commit` has all 40 digits. Before that it may be a tag, a branch or the start of a commit.
    Git {
        url: String,
        commit: String,
    },
}

/// A source as the options give it.
#[derive(Clone, PartialEq)]
pub(crate) struct Unidentified {
    pub source: Source,
    pub sha256: Option<String>,
    pub offline: bool,
    /// Whether the options leave MAGMA's version open.
    pub needs_version: bool,
}

/// A source with its commit, and the version that it states, if that was asked for and can be known.
#[derive(Clone)]
pub(crate) struct Identified {
    pub source: Source,
    pub version: Option<Version>,
}

/// This may start git, which nothing in this folder does itself.
pub(crate) type Identify<'a> = &'a dyn Fn(&Unidentified) -> Result<Identified>;

impl Source {
    pub(super) fn parse(setting: &Setting) -> Result<Self> {
        setting.parse(|text| match text {
            "upstream" => Ok(Self::Upstream),
            "debian" => Ok(Self::Debian),
            _ if text.starts_with("git+") => Self::git(&text[4..]),
            _ => match text.split_once("://") {
                Some(("http" | "https", _)) => Ok(Self::Url(text.to_owned())),
                Some(("file", path)) => setting.path(path).map(Self::Path),
                Some((scheme, _)) => Err(Error::usage(format!("a source cannot be downloaded over {scheme}"))
                    .with_hint("use https, or a path")),
                None => setting.path(text).map(Self::Path),
            },
        })
    }

    pub fn git(text: &str) -> Result<Self> {
        // git would take a dash for the start of an option.
        let is_word = |text: &str| !text.is_empty() && !text.starts_with('-');
        match text.rsplit_once('#') {
            Some((url, revision)) if is_word(url) && is_word(revision) && !revision.contains(char::is_whitespace) => {
                Ok(Self::Git { url: url.to_owned(), commit: revision.to_owned() })
            }
            _ => Err(Error::usage("a git source must name a repository, and a tag, a branch or a commit of it")
                .with_hint("write git+URL#REF, such as git+https://github.com/icl-utk-edu/magma#v2.10.0")),
        }
    }

    /// Whether a git repository is on another machine.
    pub fn is_remote(url: &str) -> bool {
        url.contains(':') && !url.starts_with("file:")
    }

    /// How a plan or a recipe names it: without secrets, and without a path of this machine.
    pub fn label(&self) -> String {
        match self {
            Self::Default => "default".into(),
            Self::Upstream => "upstream".into(),
            Self::Debian => "debian".into(),
            Self::Url(url) => http::public_url(url),
            Self::Git { url, commit } if Self::is_remote(url) => {
                format!("git+{}#{commit}", http::public_url(url))
            }
            Self::Git { .. } | Self::Path(_) => "local".into(),
        }
    }
}
