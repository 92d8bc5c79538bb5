//! The cache's folders, and the names of what it puts in them. Nothing with another name is ever deleted.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::Result;
use crate::support::files;
use crate::support::text::pattern;

pub(super) const SCRATCH_PREFIX: &str = "scratch-";
pub(super) const SCRATCH_LOCK: &str = ".in-use";

const TAG_FILE: &str = "CACHEDIR.TAG";
/// The first line tells backup programs to skip the folder. The second tells it from other programs' caches.
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# This folder is magma-build's cache.\n";

/// A part of the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Area {
    /// Downloaded archives.
    Sources,
    Toolchains,
    /// Unpacked and patched sources.
    Trees,
    /// The records and outputs of compile steps.
    Steps,
    /// Small records: probes that passed, packages that were made, the machine's speed.
    Notes,
    Logs,
    Locks,
    /// Scratch folders of running builds.
    Work,
}

/// An area's folder.
struct Folder {
    area: Area,
    path: &'static str,
    /// How far below the folder its entries lie.
    depth: usize,
    /// Matches an entry's path within the folder.
    entry: Regex,
}

/// A folder's version changes with the format of its entries, so that programs of different releases can share a cache.
/// Downloads are named by their checksums and need no version. `steps/` has its version inside, because users' scripts
/// copy that folder by name.
static FOLDERS: LazyLock<Vec<Folder>> = LazyLock::new(|| {
    let folders = [
        (Area::Sources, "sources", 1, r"[0-9a-f]{64}|git-[0-9a-f]{40}(\.sha256)?"),
        (Area::Toolchains, "toolchains", 1, r"\.?[a-z0-9.-]+-[0-9a-f]{8}(\.lock|\.partial)?"),
        (Area::Locks, "locks", 1, "work|sources|(git|tree|package)-[0-9a-f]+(-making)?"),
        (Area::Steps, "steps/v2", 2, "[0-9a-f]{2}/[0-9a-f]{64}"),
        (Area::Trees, "trees-v2", 1, "tree-[0-9a-f]{32}"),
        (Area::Notes, "notes-v2", 1, "[a-z]+-[0-9a-z-]+"),
        (Area::Logs, "logs-v2", 1, r".+-[0-9a-f]{8,12}\.log"),
        (Area::Work, "work-v2", 1, "scratch-[0-9A-Za-z]{6}"),
    ];
    let folder =
        |(area, path, depth, entry)| Folder { area, path, depth, entry: pattern(&format!("(?-u)^({entry})$")) };
    folders.into_iter().map(folder).collect()
});

fn at_depth(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = walkdir::WalkDir::new(folder).min_depth(depth).max_depth(depth);
    walk.into_iter().flatten().map(walkdir::DirEntry::into_path)
}

impl Folder {
    /// Whether `entry` has a name that the cache gives to what it puts in this folder.
    fn made(&self, root: &Path, entry: &Path) -> bool {
        let within = entry.strip_prefix(root.join(self.path)).unwrap_or(entry);
        files::is_partial(entry) || self.entry.is_match(within.as_os_str().as_encoded_bytes())
    }

    fn has_only_entries(&self, root: &Path) -> bool {
        let folder = root.join(self.path);
        (self.depth == 1 || at_depth(&folder, 1).all(|entry| entry.is_dir()))
            && at_depth(&folder, self.depth).all(|entry| self.made(root, &entry))
    }
}

impl Area {
    fn layout(self) -> &'static Folder {
        FOLDERS.iter().find(|folder| folder.area == self).expect("every area has a folder")
    }

    pub(super) fn folder(self) -> &'static str {
        self.layout().path
    }

    /// What the cache has put in the area.
    pub(super) fn entries(self, root: &Path) -> Vec<PathBuf> {
        let folder = self.layout();
        at_depth(&root.join(folder.path), folder.depth).filter(|entry| folder.made(root, entry)).collect()
    }
}

fn is_marked(root: &Path) -> bool {
    std::fs::read(root.join(TAG_FILE)).is_ok_and(|tag| tag == TAG.as_bytes())
}

/// Whether `root` is marked as a cache, or holds nothing but a cache's entries. A CI job that restores only `steps/` has
/// no mark.
pub(super) fn is_cache(root: &Path) -> bool {
    let is_ours = |entry: PathBuf| {
        files::is_partial(&entry) || FOLDERS.iter().any(|folder| root.join(folder.path).starts_with(&entry))
    };
    let holds_nothing_else = || {
        at_depth(root, 1).chain(at_depth(&root.join("steps"), 1)).all(is_ours)
            && FOLDERS.iter().all(|folder| folder.has_only_entries(root))
    };
    // Another process may mark it meanwhile.
    is_marked(root) || holds_nothing_else() || is_marked(root)
}

pub(super) fn mark(root: &Path) -> Result<()> {
    if is_marked(root) { Ok(()) } else { files::write_atomically(&root.join(TAG_FILE), TAG) }
}
