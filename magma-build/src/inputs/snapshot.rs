//! The files as the tools see them, each read once, and whether any has changed since.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::contents::Contents;
use super::mark::Mark;
use crate::support::cache::{Area, Cache, Store};
use crate::support::runner::{FileSystem, Runner, Tool};
use crate::support::stamp::{CLOCK_TICK, Stamp, is_settled, stamp};
use crate::support::{digest, files, text};
use crate::toolchain::Toolchain;
use crate::{Error, ErrorKind, Result};

/// The most symbolic links that are followed in one path, as in Linux.
const MAX_LINKS: usize = 40;
const MAX_REMEMBERED: usize = 200_000;

/// Where a path leads on this machine.
#[derive(Clone, Default)]
struct Location {
    path: PathBuf,
    /// The symbolic links on the way.
    links: Vec<PathBuf>,
}

#[derive(Default)]
struct Seen {
    /// Nothing if there is no such file.
    contents: Option<Arc<Contents>>,
    /// Of the links that lead to the file, and then of the file. An image's files have none: they cannot change.
    marks: Vec<Mark>,
}

/// Earlier builds' digests of files outside the build folder, by where they lie.
type Remembered = HashMap<String, (Option<Stamp>, Option<Arc<Contents>>)>;

pub(super) struct Snapshot<'a> {
    runner: &'a Runner,
    folder: &'a Path,
    /// The build folder's links to the toolkit and to BLAS.
    links: Vec<(String, PathBuf)>,
    seen: FxHashMap<String, Seen>,
    folders: FxHashMap<(PathBuf, PathBuf), Option<Location>>,
    remembered: Remembered,
    has_learnt: bool,
    memory: (Store, String),
}

impl<'a> Snapshot<'a> {
    pub fn new(toolchain: &'a Toolchain, folder: &'a Path, cache: &Cache) -> Self {
        let runner = &toolchain.runner;
        let place = format!("{:?} {}", runner.file_system(), toolchain.toolkit.root.display());
        let memory = (Store::at(cache.area(Area::Steps)), digest::of_fields([digest::OWN_CODE, &place]));
        let remembered = memory.0.load(&memory.1).filter(|all: &Remembered| all.len() < MAX_REMEMBERED);
        let (links, (seen, folders)) = (toolchain.links(), Default::default());
        Self {
            runner,
            folder,
            links,
            seen,
            folders,
            remembered: remembered.unwrap_or_default(),
            has_learnt: false,
            memory,
        }
    }

    /// The path as the tools' machine has it, unless it is in the source or is one of the build's own files.
    pub fn external(&self, path: &str) -> Option<PathBuf> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let link = self.links.iter().find(|(name, _)| *name == first);
        link.map(|(_, target)| if rest.is_empty() { target.clone() } else { target.join(rest) })
            .or_else(|| first.is_empty().then(|| path.into()))
    }

    /// The path on this machine of an external file that has been read. An image's files have none.
    pub fn on_host(&self, path: &str) -> Option<&Path> {
        self.marks(path).last().map(|mark| mark.path.as_path())
    }

    /// What [`read`](Self::read) found at `path`.
    pub fn get(&self, path: &str) -> Option<&Contents> {
        self.seen.get(path)?.contents.as_deref()
    }

    /// Reads those of `paths` that were not read before.
    pub fn read(&mut self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let is_new = |path: &str| !self.seen.contains_key(path);
        let new: BTreeSet<_> =
            paths.into_iter().filter(|p| is_new(p.as_ref())).map(|p| p.as_ref().to_owned()).collect();
        let (mut on_host, mut in_image) = (Vec::new(), Vec::new());
        for path in new {
            match self.root_and_rest(&path) {
                Some((root, rest)) => on_host.push((self.locate(&root, &rest, 0), path)),
                None => in_image.push(path),
            }
        }
        let read = |(location, path): (Option<Location>, String)| Ok((path, self.read_on_host(location)?));
        for (path, seen) in on_host.into_par_iter().map(read).collect::<Result<Vec<_>>>()? {
            if let Some(Mark { path: file, stamp: Some(stamp), .. }) = seen.marks.last()
                && self.external(&path).is_some()
                && is_settled(stamp)
            {
                self.remember(file, Some(*stamp), seen.contents.clone());
            }
            self.seen.insert(path, seen);
        }
        self.read_in_image(in_image)
    }

    fn remember(&mut self, file: &Path, stamp: Option<Stamp>, contents: Option<Arc<Contents>>) {
        let earlier = self.remembered.insert(file.to_string_lossy().into_owned(), (stamp, contents));
        self.has_learnt |= earlier.is_none_or(|(earlier, _)| earlier != stamp);
    }

    /// Saves the digests, so that the next build need not read the compilers and libraries again.
    pub fn save(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_learnt) { self.memory.0.keep(&self.memory.1, &self.remembered) } else { Ok(()) }
    }

    /// The folder of this machine that is the file's root, and its path there. Nothing for a file of an image.
    fn root_and_rest(&self, path: &str) -> Option<(PathBuf, PathBuf)> {
        let Some(external) = self.external(path) else { return Some(("/".into(), self.folder.join(path))) };
        match (self.runner.outside(&external), self.runner.file_system()) {
            (Some(on_host), _) => Some(("/".into(), on_host)),
            (None, FileSystem::Folder(root)) => Some((root.to_owned(), external)),
            (None, FileSystem::Image(_)) => None,
        }
    }

    /// Follows links as the kernel would for a process whose root is `root`.
    fn locate(&mut self, root: &Path, path: &Path, depth: usize) -> Option<Location> {
        let Some(parent) = path.parent() else { return Some(Location { path: root.to_owned(), links: Vec::new() }) };
        let key = (root.to_owned(), parent.to_owned());
        if !self.folders.contains_key(&key) {
            let located = self.locate(root, parent, depth);
            self.folders.insert(key.clone(), located);
        }
        let mut location = self.folders[&key].clone()?;
        match path.components().next_back()? {
            Component::ParentDir if location.path == root => return Some(location),
            Component::ParentDir => return location.path.pop().then_some(location),
            name => location.path.push(name),
        }
        if !location.path.symlink_metadata().ok()?.is_symlink() {
            return Some(location);
        }
        let target = std::fs::read_link(&location.path).ok().filter(|_| depth < MAX_LINKS)?;
        let target = Path::new("/").join(location.path.parent()?.strip_prefix(root).ok()?).join(target);
        let mut end = self.locate(root, &target, depth + 1)?;
        end.links.extend(location.links.into_iter().chain([location.path]));
        Some(end)
    }

    fn read_on_host(&self, location: Option<Location>) -> Result<Seen> {
        let Some(Location { path, links }) = location.filter(|location| location.path.is_file()) else {
            return Ok(Seen::default());
        };
        // Before the file is read, so that a change meanwhile shows later.
        let marks: Vec<_> = links.iter().chain([&path]).map(|path| Mark::of(path)).collect();
        let contents = match self.remembered.get(path.to_string_lossy().as_ref()) {
            Some((stamp, contents)) if *stamp == marks[links.len()].stamp => contents.clone(),
            _ => match Contents::read(&path) {
                // If this process cannot read the file, the tools cannot have read it either.
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => None,
                contents => Some(Arc::new(contents?)),
            },
        };
        Ok(Seen { contents, marks })
    }

    /// One run of the image copies all of them out.
    fn read_in_image(&mut self, paths: Vec<String>) -> Result<()> {
        const COPY: &str = r#"number=0
            while IFS= read -r path; do
                if [ -f "$path" ] && [ -r "$path" ]; then cat "$path" >"$number"; fi
                number=$((number + 1))
            done <list"#;
        let located = |path: String| Some((self.external(&path)?.to_string_lossy().into_owned(), path));
        let paths: Vec<_> = paths.into_iter().filter_map(located).collect();
        let unknown: Vec<_> =
            paths.iter().map(|(file, _)| file).filter(|f| !self.remembered.contains_key(*f)).collect();
        if !unknown.is_empty() {
            let copies = tempfile::tempdir_in(self.folder)?;
            files::write(&copies.path().join("list"), text::join(&unknown, "\n") + "\n")?;
            self.runner.require(&Tool::shell(COPY).within(copies.path()), "reading the image's files")?;
            for (number, file) in unknown.into_iter().enumerate() {
                let copy = copies.path().join(number.to_string());
                let contents = copy.exists().then(|| Contents::read(&copy)).transpose()?;
                self.remember(Path::new(file), None, contents.map(Arc::new));
            }
        }
        for (file, path) in paths {
            self.seen.insert(path, Seen { contents: self.remembered[&file].1.clone(), marks: Vec::new() });
        }
        Ok(())
    }

    /// Fails if one of `paths` holds other bytes than when it was read. Otherwise gives the first that may have been
    /// written since `started`: it could have been changed and changed back, so what a tool made of it is in doubt.
    pub fn check_unchanged(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
        started: Option<SystemTime>,
    ) -> Result<Option<String>> {
        // A time in the future is that of a file server with a wrong clock.
        let is_meanwhile =
            |time: &SystemTime| started.is_some_and(|started| (started..SystemTime::now() + CLOCK_TICK).contains(time));
        let mut in_doubt = None;
        for path in paths {
            let path = path.as_ref();
            if self.marks(path).iter().any(|mark| stamp(&mark.path) != mark.stamp) {
                self.read_again(path)?;
            }
            let has_appeared = |(root, rest): (PathBuf, PathBuf)| {
                let file = root.join(rest.strip_prefix("/").unwrap_or(&rest));
                file.is_file() && stamp(&file).is_some_and(|stamp| is_meanwhile(&stamp.3))
            };
            if self.marks(path).is_empty() && self.root_and_rest(path).is_some_and(has_appeared) {
                return Err(changed(path));
            }
            if self.marks(path).iter().filter_map(|mark| mark.written.as_ref()).any(is_meanwhile) {
                in_doubt.get_or_insert_with(|| path.to_owned());
            }
        }
        Ok(in_doubt)
    }

    fn marks(&self, path: &str) -> &[Mark] {
        self.seen.get(path).map_or(&[], |seen| &seen.marks)
    }

    /// For a file whose stamp has changed, which a new hard link or a change of mode also brings about.
    fn read_again(&mut self, path: &str) -> Result<()> {
        let before = self.seen.remove(path).unwrap_or_default();
        self.folders.clear();
        self.read([path])?;
        let sha256 = |seen: &Seen| seen.contents.as_ref().map(|contents| contents.sha256.clone());
        let now = self.seen.get_mut(path).filter(|now| sha256(now) == sha256(&before)).ok_or_else(|| changed(path))?;
        now.marks.iter_mut().zip(&before.marks).for_each(|(mark, earlier)| mark.follow(earlier));
        Ok(())
    }

    /// The files that were found so far.
    pub fn found(&self) -> impl Iterator<Item = &String> {
        self.seen.iter().filter(|(_, seen)| seen.contents.is_some()).map(|(path, _)| path)
    }
}

pub(crate) fn changed(path: &str) -> Error {
    Error::new(ErrorKind::Compile, format!("{} changed while the build ran", path.trim_start_matches("src/")))
        .with_hint("run the same command again; nothing that was made from the changing file was kept")
}
