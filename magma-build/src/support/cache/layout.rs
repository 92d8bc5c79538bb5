//! The cache's folders, and the names of what it puts in them. Nothing with another name is ever deleted.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::Result;
use crate::support::files;
use crate::support::text::pattern;

/// Where the cache goes in a folder that holds other files.
pub(super) const SUBFOLDER: &str = "magma-build-cache";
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

/// A folder of this release or of an earlier one.
struct Folder {
    area: Area,
    path: &'static str,
    /// How far below it the entries lie.
    depth: usize,
    /// Matches an entry's path within the folder.
    entry: Regex,
}

/// Each area's current folder comes first. Downloads are named by their checksums, so they need no
/// version. `steps/` has its version inside, since users' scripts copy that folder by name.
static FOLDERS: LazyLock<Vec<Folder>> = LazyLock::new(|| {
    let (step, tree, log) = ("[0-9a-f]{2}/[0-9a-f]{64}", "tree-[0-9a-f]{32}", r".+-[0-9a-f]{8,12}\.log");
    let folders = [
        (Area::Sources, "sources", 1, r"[0-9a-f]{64}|git-[0-9a-f]{40}(\.sha256)?"),
        (Area::Toolchains, "toolchains", 1, r"\.?[a-z0-9.-]+-[0-9a-f]{8}(\.lock|\.partial)?"),
        (Area::Locks, "locks", 1, "work|sources|(git|tree|package)-[0-9a-f]+(-making)?"),
        (Area::Steps, "steps/v2", 2, step),
        (Area::Steps, "steps", 2, step),
        (Area::Trees, "trees-v2", 1, tree),
        (Area::Trees, "trees", 1, tree),
        (Area::Notes, "notes-v2", 1, "[a-z]+-[0-9a-z]+"),
        (Area::Notes, "notes", 1, "(probe|package|speed)-[0-9a-z]+"),
        (Area::Logs, "logs-v2", 1, log),
        // An old log's name is too like a user's own, so it counts as a note, which is never deleted.
        (Area::Notes, "logs", 1, log),
        (Area::Work, "work-v2", 1, "scratch-[0-9A-Za-z]{6}"),
        (Area::Work, "work", 1, "b[0-9A-Za-z]{6}"),
    ];
    let folder =
        |(area, path, depth, entry)| Folder { area, path, depth, entry: pattern(&format!("(?-u)^({entry})$")) };
    folders.into_iter().map(folder).collect()
});

impl Folder {
    fn contents(&self, root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let walk = walkdir::WalkDir::new(root.join(self.path)).min_depth(self.depth).max_depth(self.depth);
        walk.into_iter().flatten().map(walkdir::DirEntry::into_path)
    }

    fn made(&self, root: &Path, entry: &Path) -> bool {
        let within = entry.strip_prefix(root.join(self.path)).unwrap_or(entry);
        // A user's `work/backups` has the shape of an old scratch folder's name, and lacks its lock.
        let lacks_lock = self.path == "work" && !entry.join(SCRATCH_LOCK).exists();
        files::is_partial(entry) || self.entry.is_match(within.as_os_str().as_encoded_bytes()) && !lacks_lock
    }

    fn has_only_entries(&self, root: &Path) -> bool {
        let is_nested = |entry: &Path| entry.starts_with(root.join(Area::Steps.folder())) && self.path == "steps";
        let is_old_partial = |entry: &Path| entry.to_string_lossy().contains("/.partial-");
        let loose = std::fs::read_dir(root.join(self.path)).into_iter().flatten().flatten();
        loose.filter(|_| self.depth > 1).all(|entry| entry.path().is_dir())
            && self.contents(root).all(|entry| self.made(root, &entry) || is_nested(&entry) || is_old_partial(&entry))
    }
}

impl Area {
    fn folders(self) -> impl Iterator<Item = &'static Folder> {
        FOLDERS.iter().filter(move |folder| folder.area == self)
    }

    pub(super) fn folder(self) -> &'static str {
        self.folders().next().expect("every area has a folder").path
    }

    /// What this release and earlier ones made in the area.
    pub(super) fn entries(self, root: &Path) -> Vec<PathBuf> {
        self.folders().flat_map(|folder| folder.contents(root).filter(|entry| folder.made(root, entry))).collect()
    }
}

fn is_marked(root: &Path) -> bool {
    std::fs::read(root.join(TAG_FILE)).is_ok_and(|tag| tag == TAG.as_bytes())
}

/// Whether `root` is marked, or holds nothing but what some release made: an earlier one left no mark.
pub(super) fn is_cache(root: &Path) -> bool {
    let is_ours = |entry: std::fs::DirEntry| {
        files::is_partial(&entry.path()) || FOLDERS.iter().any(|folder| entry.file_name() == folder.path)
    };
    let holds_nothing_else = || {
        std::fs::read_dir(root).into_iter().flatten().flatten().all(is_ours)
            && FOLDERS.iter().all(|folder| folder.has_only_entries(root))
    };
    // Another process may mark it meanwhile.
    is_marked(root) || holds_nothing_else() || is_marked(root)
}

pub(super) fn mark(root: &Path) -> Result<()> {
    if is_marked(root) { Ok(()) } else { files::write_atomically(&root.join(TAG_FILE), TAG) }
}

/// The download folders that an earlier release left in `root`.
pub(super) fn downloads_in(root: &Path) -> Vec<(Area, PathBuf)> {
    let folders = [Area::Sources, Area::Toolchains].into_iter().flat_map(Area::folders);
    let used = folders.filter(|folder| folder.contents(root).next().is_some() && folder.has_only_entries(root));
    used.map(|folder| (folder.area, root.join(folder.path))).collect()
}
