//! What a prefix holds already: the files that an install may replace, and those that it would destroy.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::package::pkg_config;
use crate::support::option_names::{FORCE, PREFIX};
use crate::support::{digest, tarball};
use crate::{Error, ErrorKind, Manifest, Result};

/// The names under which a linker or CMake finds MAGMA.
const LIBRARIES: [&str; 4] = ["libmagma.so", "libmagma.a", "libmagma_sparse.so", "libmagma_sparse.a"];
const MOST_CONFLICTS_SHOWN: usize = 10;

pub(super) struct Occupants<'a> {
    /// A path without links.
    prefix: &'a Path,
    /// The package that was installed or unpacked there before.
    pub package: Option<Manifest>,
    /// The SHA-256 of each file that it brought.
    files: BTreeMap<PathBuf, String>,
}

/// What an install does to the files that are there.
pub(super) struct Changes {
    /// Files to delete, since the new package has none at their paths.
    pub removals: Vec<PathBuf>,
    /// A sentence for each file that only `--force` may replace or delete.
    conflicts: Vec<String>,
}

impl<'a> Occupants<'a> {
    pub fn of(prefix: &'a Path) -> Self {
        let (path, mut json) = (prefix.join(Manifest::PATH), Vec::new());
        if path.is_file() {
            // If the manifest cannot be read, no file is known to be the old package's, so every file is kept.
            let _ = std::fs::File::open(path).and_then(|file| file.take(Manifest::MAX_BYTES).read_to_end(&mut json));
        }
        let package = Manifest::parse(&json).ok();
        let listed = package.iter().flat_map(|package| &package.files);
        let mut files: BTreeMap<_, _> = listed
            .filter_map(|(name, file)| Some((tarball::confined(Path::new(name))?, file.sha256.clone())))
            .collect();
        files.extend(package.is_some().then(|| (Manifest::PATH.into(), digest::of_bytes(json))));
        Self { prefix, package, files }
    }

    /// `paths` are the files and links of the new package, which is unpacked in `new`.
    pub fn changes(&self, new: &Path, paths: &[PathBuf]) -> Changes {
        let is_lost = |path: &&PathBuf| {
            let present = self.prefix.join(path);
            present.symlink_metadata().is_ok() && !self.is_as_installed(path) && !is_same(&present, &new.join(path))
        };
        let describe = |path: &PathBuf| match self.files.contains_key(path) {
            true => format!("{} was edited after it was installed, and would be overwritten", path.display()),
            false => format!("{} belongs to no package of magma-build, and would be overwritten", path.display()),
        };
        let overwritten: Vec<_> = paths.iter().filter(is_lost).map(describe).collect();

        // `lib` may be a link to `lib64`, so one file can have two paths.
        let mut settled: BTreeSet<_> = paths.iter().filter_map(|path| self.place_of(path)).collect();
        let mut libraries = self.libraries();
        // A link to a file that the new package replaces leads to the new library afterwards.
        libraries.retain(|path| self.prefix.join(path).canonicalize().is_ok_and(|real| !settled.contains(&real)));
        let mut is_left_over = |path: &Path| self.place_of(path).is_some_and(|place| settled.insert(place));
        let outdated = self.files.keys().filter(|path| new.join(path).symlink_metadata().is_err());
        let mut removals: Vec<_> =
            outdated.filter(|path| self.is_as_installed(path) && is_left_over(path)).cloned().collect();
        let rivals: Vec<_> = libraries.into_iter().filter(|path| is_left_over(path)).collect();
        let describe = |path: &PathBuf| {
            format!("{} is another MAGMA's library, which programs could link instead of the new one", path.display())
        };
        let conflicts = rivals.iter().map(describe).chain(overwritten).collect();
        removals.extend(rivals);
        Changes { removals, conflicts }
    }

    /// Whether the earlier package put the file there, and nobody has edited it since.
    fn is_as_installed(&self, path: &Path) -> bool {
        let (Some(sha256), present) = (self.files.get(path), self.prefix.join(path)) else { return false };
        if !is_plain_file(&present) {
            return false;
        }
        let found = match path == Path::new(pkg_config::PATH) {
            true => std::fs::read_to_string(present)
                .ok()
                .and_then(|text| pkg_config::as_packed_if_unedited(&text))
                .map(digest::of_bytes),
            false => digest::of_file(&present).ok(),
        };
        found.as_ref() == Some(sha256)
    }

    /// Where the entry really is, unless its folder is missing or lies outside the prefix.
    fn place_of(&self, path: &Path) -> Option<PathBuf> {
        let folder = self.prefix.join(path).parent()?.canonicalize().ok()?;
        folder.starts_with(self.prefix).then_some(folder.join(path.file_name()?))
    }

    /// MAGMA's libraries in the folders that linkers and CMake search under a prefix.
    fn libraries(&self) -> Vec<PathBuf> {
        let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
        let paths = ["lib", "lib64", &multiarch].map(|folder| LIBRARIES.map(|name| Path::new(folder).join(name)));
        paths.into_iter().flatten().filter(|path| self.prefix.join(path).is_file()).collect()
    }
}

impl Changes {
    pub fn refuse_conflicts(&self, prefix: &Path) -> Result<()> {
        if self.conflicts.is_empty() {
            return Ok(());
        }
        let more = self.conflicts.len().saturating_sub(MOST_CONFLICTS_SHOWN);
        let mut lines: Vec<_> = self.conflicts.iter().take(MOST_CONFLICTS_SHOWN).cloned().collect();
        lines.extend((more > 0).then(|| format!("and {more} more")));
        let message =
            format!("nothing was installed, because of these files in {}:\n  {}", prefix.display(), lines.join("\n  "));
        Err(Error::new(ErrorKind::Conflict, message)
            .with_hint(format!("move them away, choose another {PREFIX}, or pass {FORCE} to overwrite or delete them")))
    }
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

/// Whether nothing is lost when one replaces the other.
fn is_same(present: &Path, new: &Path) -> bool {
    if let (Ok(a), Ok(b)) = (present.read_link(), new.read_link()) {
        return a == b;
    }
    is_plain_file(present)
        && is_plain_file(new)
        && matches!((digest::of_file(present), digest::of_file(new)), (Ok(a), Ok(b)) if a == b)
}
