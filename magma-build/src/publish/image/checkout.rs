//! A git checkout for an image.

use std::path::Path;

use crate::support::http;
use crate::support::runner::{Runner, Tool};
use crate::{Error, ErrorKind, Result};

#[derive(Clone)]
pub(super) struct Checkout {
    url: String,
    revision: String,
    pub folder: String,
}

// By hand, since the URL may hold a secret.
impl std::fmt::Debug for Checkout {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}#{}:{}", self.public_url(), self.revision, self.folder)
    }
}

impl Checkout {
    /// `repository` is `URL` or `URL#REVISION`.
    pub fn new(repository: &str, folder: &str) -> Self {
        let (url, revision) = repository.rsplit_once('#').unwrap_or((repository, "HEAD"));
        Self { url: url.to_owned(), revision: revision.to_owned(), folder: folder.to_owned() }
    }

    pub fn public_url(&self) -> String {
        http::public_url(&self.url)
    }

    pub fn check(&self) -> Result<()> {
        if [&self.url, &self.revision].iter().any(|text| text.is_empty() || text.starts_with('-')) {
            return Err(Error::usage(format!("`{}#{}` names no commit", self.public_url(), self.revision))
                .with_hint("write it like URL#main:/opt/source"));
        }
        super::containerfile::check_folder(&self.folder)
    }

    /// Makes a checkout of one commit and its submodules in `into`, and gives that commit.
    pub fn fetch(&self, into: &Path, host: &Runner) -> Result<String> {
        fs_err::create_dir_all(into)?;
        let (shown, revision) = (self.public_url(), self.revision.as_str());
        // git runs in the new folder, where a relative path would name nothing.
        let url = fs_err::canonicalize(&self.url).map_or(self.url.clone(), |path| path.display().to_string());
        let git = |args: &[&str]| {
            // A reflog would name the user who made the image.
            let tool = Tool::new("git").args(["-c", "core.autocrlf=false", "-c", "core.logAllRefUpdates=false"]);
            let output = host.run(&tool.args(args).env("GIT_TERMINAL_PROMPT", "0").within(into))?;
            if output.status.success() {
                return Ok(output.stdout.trim().to_owned());
            }
            let cause = output.complaint().replace(&url, &shown);
            Err(Error::new(ErrorKind::Source, format!("cannot check out {revision} of {shown}: {cause}"))
                .with_hint("check the URL, and that it has this branch, tag or commit"))
        };
        git(&["init", "--quiet", "--template="])?;
        git(&["remote", "add", "origin", &http::public_url(&url)])?;
        // Not every server hands out a single commit, and none knows one by its first digits.
        let commit = git(&["fetch", "--quiet", "--depth=1", &url, revision]).map(|_| "FETCH_HEAD").or_else(|_| {
            git(&["fetch", "--quiet", "--tags", &url, "+refs/heads/*:refs/remotes/origin/*"]).map(|_| revision)
        })?;
        let commit = git(&["rev-parse", "--verify", &format!("{commit}^{{commit}}")])?;
        git(&["checkout", "--quiet", "--detach", &commit])?;
        git(&["submodule", "--quiet", "update", "--init", "--recursive", "--depth=1"])?;
        fs_err::remove_file(into.join(".git/FETCH_HEAD"))?;
        Ok(commit)
    }
}
