//! One commit of a git repository, as an archive in the cache.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::spec::Source;
use crate::support::cache::{Area, Scratch};
use crate::support::context::Context;
use crate::support::files::Partial;
use crate::support::git::{Git, Place};
use crate::support::option_names::OFFLINE;
use crate::support::{digest, http, text};
use crate::{Error, ErrorKind, Event, Result};

/// The fewest digits that may stand for a commit, which is as many as git shows.
const SHORTEST_COMMIT: usize = 7;

pub(super) fn archive_name(commit: &str) -> String {
    format!("git-{commit}")
}

/// Every ref, for finding a commit that the server does not hand out by itself.
const EVERYTHING: &[&str] = &["+refs/*:refs/all/*"];

/// An empty repository of our own, which fetches from the user's.
struct Client<'a> {
    git: Git<'a>,
    _scratch: Scratch,
    context: &'a Context,
}

impl<'a> Client<'a> {
    fn new(url: &'a str, revision: &str, context: &'a Context) -> Result<Self> {
        let (what, scratch) = (format!("{revision} of {}", http::public_url(url)), context.cache.scratch()?);
        let git = Git { url, place: Place::Bare(scratch.path().join("git")), what, host: context.host() };
        git.run(&["init", "--quiet", "--bare"])?;
        Ok(Self { git, _scratch: scratch, context })
    }

    fn announce_download(&self) {
        let (what, license) = (self.git.what.clone(), "the repository's own".into());
        self.context.events.emit(Event::Download { what, bytes: None, license });
    }

    /// All 40 digits of a commit that was fetched.
    fn find(&self, digits: &str) -> Result<String> {
        match self.git.commit(digits) {
            Err(error) if error.kind() == ErrorKind::Source => Err(missing(self.git.url, digits)
                .with_hint("check that the commit was pushed there, and write all of its 40 digits")),
            found => found,
        }
    }

    fn store(&self, commit: &str) -> Result<PathBuf> {
        let archive = self.context.cache.area(Area::Sources).join(archive_name(commit));
        let partial = Partial::new(&archive)?;
        self.git.run(&["archive", "--format=tar", &format!("--output={}", partial.path().display()), commit])?;
        crate::support::files::write_atomically(&archive.with_extension("sha256"), digest::of_file(partial.path())?)?;
        partial.commit()?;
        Ok(archive)
    }
}

fn missing(url: &str, revision: &str) -> Error {
    Error::new(ErrorKind::Source, format!("{} has no tag, branch or commit `{revision}`", http::public_url(url)))
}

/// A repository on this machine needs no download.
fn is_out_of_reach(url: &str, context: &Context) -> bool {
    context.offline && Source::is_remote(url)
}

fn not_cached(what: &str) -> Error {
    Error::new(ErrorKind::Source, format!("{what} is not in the cache, and {OFFLINE} forbids fetching it"))
        .with_hint(format!("build once without {OFFLINE}"))
}

/// The commit that a tag, a branch or the start of a commit stands for now. Offline, it is the one that was last found.
pub(super) fn resolve(url: &str, revision: &str, context: &Context) -> Result<String> {
    if digest::is_hex(revision, 40) {
        return Ok(revision.to_lowercase());
    }
    let note = format!("ref-{}", digest::of_fields([&http::public_url(url), revision]));
    let last = context.cache.note(&note).filter(|commit| digest::is_hex(commit, 40));
    if is_out_of_reach(url, context) {
        return last.ok_or_else(|| not_cached(&format!("`{revision}` of {}", http::public_url(url))));
    }
    let client = Client::new(url, &format!("`{revision}`"), context)?;
    let listed = client.git.run(&["ls-remote", url])?;
    // A tag with a message is listed again, with `^{}` and its commit.
    let rows = listed.lines().filter_map(|row| row.split_once('\t'));
    let refs: BTreeMap<_, _> = rows.map(|(commit, name)| (name.trim_end_matches("^{}"), commit)).collect();
    let find = |prefix: &str| refs.get(format!("{prefix}{revision}").as_str()).map(|commit| (*commit).to_owned());
    let is_digits = revision.len() >= SHORTEST_COMMIT && digest::is_hex(revision, revision.len());
    let commit = match (find("").or_else(|| find("refs/")), find("refs/tags/"), find("refs/heads/")) {
        (None, Some(tag), Some(branch)) if tag != branch => {
            return Err(Error::usage(format!("`{revision}` is both a tag and a branch of {}", http::public_url(url)))
                .with_hint(format!("write #refs/tags/{revision} or #refs/heads/{revision}")));
        }
        (Some(commit), ..) | (_, Some(commit), _) | (.., Some(commit)) => commit,
        _ if is_digits => match last.filter(|commit| commit.starts_with(&revision.to_lowercase())) {
            Some(commit) => commit,
            None => {
                client.announce_download();
                client.git.fetch_all(EVERYTHING)?;
                let commit = client.find(revision)?;
                let _only_writer = context.cache.lock(&archive_name(&commit))?.exclusive(&context.cancel)?;
                client.store(&commit)?;
                commit
            }
        },
        _ => {
            let short = |name: &&'_ str| {
                name.strip_prefix("refs/tags/").or(name.strip_prefix("refs/heads/")).map(str::to_owned)
            };
            let names: Vec<_> = refs.keys().filter_map(short).collect();
            let hint = if names.is_empty() {
                "it has no tags or branches".into()
            } else {
                text::did_you_mean(revision, names)
            };
            return Err(missing(url, revision).with_hint(hint));
        }
    };
    if !digest::is_hex(&commit, 40) {
        return Err(missing(url, revision).with_hint("the repository must name its commits by SHA-1"));
    }
    context.cache.write_note(&note, &commit)?;
    Ok(commit)
}

pub(super) fn fetch(url: &str, commit: &str, context: &Context) -> Result<PathBuf> {
    let name = archive_name(commit);
    let archive = context.cache.area(Area::Sources).join(&name);
    let _only_downloader = context.cache.lock(&name)?.exclusive(&context.cancel)?;
    let checksum = archive.with_extension("sha256");
    if digest::of_file(&archive).is_ok_and(|found| std::fs::read_to_string(&checksum).is_ok_and(|kept| kept == found)) {
        return Ok(archive);
    }
    if is_out_of_reach(url, context) {
        return Err(not_cached(&format!("commit {commit}")));
    }
    let client = Client::new(url, &format!("commit {commit}"), context)?;
    client.announce_download();
    client.git.fetch(commit, EVERYTHING)?;
    client.find(commit)?;
    client.store(commit)
}
