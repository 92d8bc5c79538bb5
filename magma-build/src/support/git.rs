//! Running git against a repository that a user named.

use std::path::PathBuf;

use crate::support::http;
use crate::support::runner::{Runner, Tool};
use crate::{Error, ErrorKind, Result};

/// A repository of our own that fetches from `url`.
pub(crate) struct Git<'a> {
    pub url: &'a str,
    pub place: Place,
    /// What is being fetched, for messages.
    pub what: String,
    pub host: Runner,
}

pub(crate) enum Place {
    Bare(PathBuf),
    WorkTree(PathBuf),
}

impl Git<'_> {
    /// Runs a command that must succeed, and gives what it prints. An error never holds the URL's password.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        let tool = match &self.place {
            Place::Bare(folder) => Tool::new("git").arg("--git-dir").arg(folder),
            Place::WorkTree(folder) => Tool::new("git").within(folder),
        };
        // A reflog would name the user who ran the command.
        let tool = tool.args(["-c", "core.autocrlf=false", "-c", "core.logAllRefUpdates=false"]);
        let output = self.host.run(&tool.args(args).env("GIT_TERMINAL_PROMPT", "0"))?;
        if output.status.success() {
            return Ok(output.stdout.trim().to_owned());
        }
        let cause = output.complaint().replace(self.url, &http::public_url(self.url));
        Err(Error::new(ErrorKind::Source, format!("cannot get {}: {cause}", self.what))
            .with_hint("check the URL, and that this branch, tag or commit was pushed there"))
    }

    /// Fetches `revision`, and gives a name by which our repository knows it. Not every server hands out a single commit,
    /// and none knows a commit by its first digits, so `fallback` gives the refspecs that are fetched in that case.
    pub fn fetch<'r>(&self, revision: &'r str, fallback: &[&str]) -> Result<&'r str> {
        match self.run(&["fetch", "--quiet", "--depth=1", self.url, revision]) {
            Ok(_) => Ok("FETCH_HEAD"),
            Err(_) => self.fetch_all(fallback).map(|()| revision),
        }
    }

    pub fn fetch_all(&self, refspecs: &[&str]) -> Result<()> {
        self.run(&[&["fetch", "--quiet", self.url], refspecs].concat()).map(drop)
    }

    /// All 40 digits of a commit that was fetched.
    pub fn commit(&self, name: &str) -> Result<String> {
        self.run(&["rev-parse", "--verify", &format!("{name}^{{commit}}")])
    }
}
