//! One commit of a git repository, as an archive in the cache.

use std::path::PathBuf;

use crate::support::cache::Area;
use crate::support::context::Context;
use crate::support::files::Partial;
use crate::support::runner::Tool;
use crate::support::{digest, http};
use crate::{Error, ErrorKind, Event, Result};

pub(super) fn archive_name(commit: &str) -> String {
    format!("git-{commit}")
}

pub(super) fn fetch(url: &str, commit: &str, context: &Context) -> Result<PathBuf> {
    let name = archive_name(commit);
    let archive = context.cache.area(Area::Sources).join(&name);
    let _only_downloader = context.cache.lock(&name)?.exclusive(&context.cancel)?;
    let checksum = archive.with_extension("sha256");
    if digest::of_file(&archive).is_ok_and(|found| std::fs::read_to_string(&checksum).is_ok_and(|kept| kept == found)) {
        return Ok(archive);
    }
    if context.offline {
        return Err(Error::new(
            ErrorKind::Source,
            format!("commit {commit} is not in the cache, and --offline forbids fetching it"),
        )
        .with_hint("build once without --offline"));
    }
    let shown = http::public_url(url);
    let what = format!("commit {commit} of {shown}");
    context.events.emit(Event::Download { what: what.clone(), bytes: None, license: "the repository's own".into() });

    let scratch = context.cache.scratch()?;
    let git = |args: &[&str]| -> Result<()> {
        let tool =
            Tool::new("git").arg("--git-dir").arg(scratch.path().join("git")).args(["-c", "core.autocrlf=false"]);
        let output = context.host().run(&tool.args(args).env("GIT_TERMINAL_PROMPT", "0"))?;
        if output.status.success() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Source, format!("cannot get {what}: {}", output.complaint().replace(url, &shown)))
            .with_hint("check the URL, and that the commit was pushed there"))
    };
    git(&["init", "--quiet", "--bare"])?;
    // Not every server hands out a single commit.
    git(&["fetch", "--quiet", "--depth=1", url, commit])
        .or_else(|_| git(&["fetch", "--quiet", url, "+refs/*:refs/all/*"]))?;
    let partial = Partial::new(&archive)?;
    git(&["archive", "--format=tar", &format!("--output={}", partial.path().display()), commit])?;
    crate::support::files::write_atomically(&checksum, digest::of_file(partial.path())?)?;
    partial.commit()?;
    Ok(archive)
}
