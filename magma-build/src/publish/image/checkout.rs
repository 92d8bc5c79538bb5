//! A git checkout for an image.

use std::path::Path;

use crate::support::git::{Git, Place};
use crate::support::http;
use crate::support::runner::Runner;
use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct Checkout {
    url: String,
    revision: String,
    pub folder: String,
}

// This is not derived, because the URL may hold a secret.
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
        // git runs in the new folder, where a relative path would name nothing.
        let url = fs_err::canonicalize(&self.url).map_or(self.url.clone(), |path| path.display().to_string());
        let what = format!("{} of {}", self.revision, self.public_url());
        let git = Git { url: &url, place: Place::WorkTree(into.to_owned()), what, host: host.clone() };
        git.run(&["init", "--quiet", "--template="])?;
        git.run(&["remote", "add", "origin", &http::public_url(&url)])?;
        let everything = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];
        let commit = git.commit(git.fetch(&self.revision, &everything)?)?;
        git.run(&["checkout", "--quiet", "--detach", &commit])?;
        git.run(&["submodule", "--quiet", "update", "--init", "--recursive", "--depth=1"])?;
        fs_err::remove_file(into.join(".git/FETCH_HEAD"))?;
        Ok(commit)
    }
}
