//! Computes a digest of everything that decided a tool's result, starting from the files that it says it read.
//!
//! Files that are absent decide it too: a new one can hide a header that was read, or answer `__has_include`.
//! No tool reports those. So each name under which a file may have been asked for is looked up in every folder
//! that may have been searched, and which of them exist is part of the digest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::aliases::Aliases;
use super::assembler::{self, Directive};
use super::contents::header_names;
use super::snapshot::{Snapshot, changed};
use super::survey::{EMPTY, Role, Survey, survey};
use crate::Result;
use crate::spec::rules;
use crate::support::cache::Cache;
use crate::support::digest;
use crate::support::shell::words;
use crate::support::text::pattern;
use crate::toolchain::{BUILD_FOLDER, Toolchain};

/// The files that one step read, or many.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reads {
    /// Relative to the build folder, where the source and the toolkit are linked; or else to the tools' root.
    pub files: BTreeSet<String>,
    /// The names under which they may have been found, and those that they ask about.
    pub names: BTreeSet<String>,
}

/// What a finished step read.
pub(crate) enum Report {
    Steady(Reads),
    /// This file has the expected bytes now, but may have had others while the step ran.
    InDoubt(String),
}

/// The current state of the files that some [`Reads`] name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Observation {
    /// Each file's SHA-256, or nothing if it is gone.
    pub files: BTreeMap<String, Option<String>>,
    pub names: BTreeSet<String>,
    /// The files that go by those names, each name's in the order of the search.
    found: Vec<String>,
}

impl Observation {
    pub fn digest(&self) -> String {
        let files = self.files.iter().flat_map(|(path, sha256)| [path.as_str(), sha256.as_deref().unwrap_or_default()]);
        digest::of_fields(files.chain(self.found.iter().map(String::as_str)))
    }
}

pub(crate) struct Observer<'a> {
    toolchain: &'a Toolchain<'a>,
    cache: Cache,
    toolkit: String,
    snapshot: Snapshot<'a>,
    surveys: BTreeMap<Role, Survey>,
    /// Header names in the user's flags, as in `-DCONFIG="mine.h"`.
    named_in_flags: BTreeSet<String>,
    /// For each list of folders, the files in them that go by each name that was looked for.
    lookups: FxHashMap<Vec<String>, FxHashMap<String, Vec<String>>>,
}

impl<'a> Observer<'a> {
    /// `folder` is a build folder, with the source linked into it.
    pub fn new(toolchain: &'a Toolchain, folder: &'a Path, cache: &Cache) -> Result<Self> {
        let mut observer = Self {
            toolchain,
            cache: cache.clone(),
            toolkit: format!("{}/", toolchain.toolkit.root.display()),
            snapshot: Snapshot::new(toolchain, folder, cache),
            surveys: BTreeMap::new(),
            named_in_flags: BTreeSet::new(),
            lookups: FxHashMap::default(),
        };
        for (role, mut survey) in survey(toolchain, folder)? {
            if role == Role::Device {
                // A wrapper, an `@file` or clang's configuration file can add what the user's flags do not show.
                rules::check_thread_limit(&survey.options)?;
            }
            let macros = survey.options.iter().filter(|option| option.contains('=') && role != Role::Link);
            observer.named_in_flags.extend(
                macros.flat_map(|option| header_names(option.replace('=', " ").as_bytes()).collect::<Vec<_>>()),
            );
            survey.search = survey.search.iter().map(|folder| observer.portable(folder)).collect();
            observer.snapshot.read(&survey.files)?;
            survey.files.retain(|file| observer.snapshot.get(file).is_some());
            observer.surveys.insert(role, survey);
        }
        Ok(observer)
    }

    /// A digest of a role's tools, which is the same wherever they are installed.
    pub fn tools(&self, role: Role) -> String {
        let survey = &self.surveys[&role];
        let files: BTreeSet<_> =
            survey.files.iter().filter_map(|file| self.snapshot.get(file)).map(|file| &file.sha256).collect();
        digest::of_fields(files.into_iter().chain(&survey.options))
    }

    /// Whether a flag that reaches a role's compiler, from a wrapper or a file too, asks for debug information.
    pub fn writes_debug_info(&self, role: Role) -> bool {
        static ASKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^-(?:g[1-3]?$|ggdb|gdwarf|debug-info-kind=)"));
        self.surveys[&role].options.iter().any(|option| ASKS.is_match(option.as_bytes()))
    }

    /// A path in the form that cache records use, which does not depend on where the toolkit is installed.
    fn portable(&self, path: &str) -> String {
        let path = path.strip_prefix(BUILD_FOLDER).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path);
        let path = path.strip_prefix(&self.toolkit).map_or_else(|| path.to_owned(), |rest| format!("toolkit/{rest}"));
        Path::new(path.trim_start_matches("./")).components().collect::<PathBuf>().to_string_lossy().into_owned()
    }

    pub fn sha256(&mut self, file: &str) -> Result<String> {
        self.snapshot.read([file])?;
        self.snapshot.get(file).map(|contents| contents.sha256.clone()).ok_or_else(|| changed(file))
    }

    /// Whether the flags, or the text of one of `files`, may tell an assembler to read a file.
    pub fn may_direct_assembler<'f>(
        &mut self,
        role: Role,
        files: impl IntoIterator<Item = &'f String>,
    ) -> Result<bool> {
        let files: Vec<_> = files.into_iter().map(|file| self.portable(file)).collect();
        self.snapshot.read(&files)?;
        let mut contents = files.iter().filter_map(|file| self.snapshot.get(file));
        Ok(contents.any(|contents| contents.directives.is_some())
            || self.surveys[&role].options.iter().any(|option| assembler::is_mentioned(option.as_bytes())))
    }

    /// The files that `directives` may lead an assembler to, also through those that it includes, and their names.
    fn follow(&mut self, role: Role, main: &str, directives: &[Directive]) -> Result<Reads> {
        let survey = &self.surveys[&role];
        let folders = words![".", ..&survey.search, ..&survey.assembler_search];
        let (mut reads, mut waiting, mut followed) = (Reads::default(), directives.to_vec(), BTreeSet::new());
        while let Some(directive) = waiting.pop() {
            if !followed.insert(directive.clone()) {
                continue;
            }
            let mut places: Vec<_> =
                folders.iter().map(|folder| self.portable(&join(folder, &directive.name))).collect();
            self.snapshot.read(&places)?;
            places.retain(|place| self.snapshot.get(place).is_some());
            if places.is_empty() {
                return Err(directive.cannot_be_followed(main));
            }
            let sources = places.iter().filter(|_| directive.is_source).filter_map(|place| self.snapshot.get(place));
            waiting.extend(sources.flat_map(|contents| contents.directives.clone().unwrap_or_default()));
            reads.files.extend(places);
            reads.names.insert(directive.name);
        }
        Ok(reads)
    }

    /// `reported` is what a tool that was given `main` says that it read, and `directives` are those that it handed to
    /// its assembler. Fails if any of those files, or a tool, has changed.
    pub fn reads(
        &mut self,
        role: Role,
        main: &str,
        reported: &[String],
        directives: &[Directive],
        started: SystemTime,
    ) -> Result<Report> {
        let Reads { mut files, mut names } = self.follow(role, main, directives)?;
        files.extend(reported.iter().map(|file| self.portable(file)));
        self.snapshot.read(&files)?;
        let mut queries = BTreeSet::new();
        for file in &files {
            queries.extend(self.snapshot.get(file).ok_or_else(|| changed(file))?.queries.iter().cloned());
            names.extend(self.names_of(file, role).into_iter().filter(|_| file != main));
        }
        if role != Role::Link && !files.is_empty() {
            queries.extend(self.named_in_flags.iter().cloned());
        }
        let folders = self.folders(role, &files);
        let queried: Vec<_> = queries.iter().flat_map(|name| folders.iter().map(|f| join(f, name))).collect();
        names.extend(queries);
        self.look_up(&names, &folders)?;
        let tools = self.surveys[&role].files.iter().chain(&self.surveys[&Role::Launcher].files);
        let in_doubt = self.snapshot.check_unchanged(files.iter().chain(tools).chain(&queried), Some(started))?;
        Ok(in_doubt.map_or(Report::Steady(Reads { files, names }), Report::InDoubt))
    }

    fn names_of(&self, file: &str, role: Role) -> Vec<String> {
        if role == Role::Link {
            // `-lx` takes either kind of library.
            let name = file.rsplit('/').next().unwrap_or(file);
            let stem = name.strip_suffix(".so").or(name.strip_suffix(".a"));
            return stem.map_or_else(|| vec![name.to_owned()], |stem| vec![format!("{stem}.so"), format!("{stem}.a")]);
        }
        let within = |folder: &String| Some(file.strip_prefix(folder)?.strip_prefix('/')?.to_owned());
        self.surveys[&role].search.iter().filter_map(within).collect()
    }

    /// The search path, and then the folders of `files`, which `#include "…"` searches too.
    fn folders(&self, role: Role, files: &BTreeSet<String>) -> Vec<String> {
        let beside = files.iter().filter(|_| role != Role::Link).filter_map(|file| Some(file.rsplit_once('/')?.0));
        let mut seen = BTreeSet::new();
        let all = self.surveys[&role].search.iter().map(String::as_str).chain(beside);
        all.filter(|folder| seen.insert(*folder)).map(str::to_owned).collect()
    }

    fn look_up(&mut self, names: &BTreeSet<String>, folders: &[String]) -> Result<Vec<String>> {
        let known = self.lookups.entry(folders.to_vec()).or_default();
        let new: Vec<_> = names.iter().filter(|name| !known.contains_key(*name)).collect();
        let places = |name: &String| folders.iter().map(|folder| join(folder, name)).collect::<Vec<_>>();
        self.snapshot.read(new.iter().copied().flat_map(places))?;
        for name in new {
            known.insert(name.clone(), places(name).into_iter().filter(|f| self.snapshot.get(f).is_some()).collect());
        }
        Ok(names.iter().flat_map(|name| &known[name]).cloned().collect())
    }

    pub fn observe(&mut self, role: Role, reads: &Reads) -> Result<Observation> {
        self.observe_in(reads, &self.folders(role, &reads.files))
    }

    /// Like [`observe`](Self::observe), without the source and the build's own files. It goes into the package, so it
    /// has aliases in place of this machine's own paths; `reads` may have them too.
    pub(super) fn observe_external(&mut self, role: Role, reads: &Reads) -> Result<Observation> {
        let mut aliases = Aliases::new(self.toolchain, &self.surveys[&role].search, &self.cache);
        let real = |paths: &BTreeSet<String>| paths.iter().map(|path| aliases.resolve(path)).collect();
        let reads = Reads { files: real(&reads.files), names: real(&reads.names) };
        let is_external = |path: &String| self.snapshot.external(path).is_some();
        let files: BTreeSet<_> = reads.files.iter().filter(|file| is_external(file)).cloned().collect();
        let folders: Vec<_> = self.folders(role, &files).into_iter().filter(is_external).collect();
        let seen = self.observe_in(&Reads { files, names: reads.names }, &folders)?;
        let files = seen.files.into_iter().map(|(path, sha256)| Ok((aliases.of(&path)?, sha256)));
        Ok(Observation {
            files: files.collect::<Result<_>>()?,
            names: seen.names.iter().map(|name| aliases.of(name)).collect::<Result<_>>()?,
            found: seen.found.iter().map(|path| aliases.of(path)).collect::<Result<_>>()?,
        })
    }

    fn observe_in(&mut self, reads: &Reads, folders: &[String]) -> Result<Observation> {
        self.snapshot.read(&reads.files)?;
        let found = self.look_up(&reads.names, folders)?;
        let entry = |file: &String| (file.clone(), self.snapshot.get(file).map(|contents| contents.sha256.clone()));
        Ok(Observation { files: reads.files.iter().map(entry).collect(), names: reads.names.clone(), found })
    }

    /// Fails if a file is no longer as it was when it was first read.
    pub fn check_unchanged(&mut self) -> Result<()> {
        let found: Vec<_> = self.snapshot.found().cloned().collect();
        self.snapshot.check_unchanged(found, None).map(drop)
    }

    /// The tools and the external files that were read, where they lie on this machine.
    pub fn host_files(&self) -> BTreeSet<PathBuf> {
        let external =
            self.snapshot.found().filter(|file| self.snapshot.external(file).is_some() && !file.ends_with(EMPTY));
        external.filter_map(|file| self.snapshot.on_host(file)).map(Path::to_owned).collect()
    }
}

impl Drop for Observer<'_> {
    fn drop(&mut self) {
        // A failure is ignored, because the saved digests only speed up the next build.
        let _ = self.snapshot.save();
    }
}

fn join(folder: &str, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") }
}
