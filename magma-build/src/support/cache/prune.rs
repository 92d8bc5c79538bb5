//! Measuring the cache, and keeping it under a size.

use std::path::Path;
use std::time::SystemTime;

use serde::Serialize;

use super::{Area, Cache};
use crate::support::files;
use crate::{Error, Result};

const DEFAULT_LIMIT: u64 = 20_000_000_000;
const SIZE_FILE: &str = "bytes";

/// The bytes that each part of a [`Cache`] takes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CacheUsage {
    /// Installed toolchains, which pruning leaves.
    pub toolchains: u64,
    /// Downloaded sources, which pruning leaves.
    pub sources: u64,
    /// Patched source trees.
    pub trees: u64,
    /// Compiled steps.
    pub steps: u64,
    /// Logs of builds.
    pub logs: u64,
}

fn size_of(path: &Path) -> u64 {
    let files = walkdir::WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.flat_map(|file| file.metadata()).map(|metadata| metadata.len()).sum()
}

/// Notes the size of a tree that is complete. Every build prunes, and walking all the trees would take it seconds.
pub(crate) fn record_size(tree: &Path) -> std::io::Result<()> {
    fs_err::write(tree.join(SIZE_FILE), size_of(tree).to_string())
}

fn recorded_size(tree: &Path) -> Option<u64> {
    let text = std::fs::read_to_string(tree.join(SIZE_FILE)).ok()?;
    // No tree is near 4 GB, so a larger number is damage.
    Some(u64::from(text.parse::<u32>().ok()?) + text.len() as u64)
}

impl Cache {
    /// Measures the cache.
    pub fn usage(&self) -> CacheUsage {
        let size = |area: Area| area.entries(&self.root).iter().map(|entry| size_of(entry)).sum();
        CacheUsage {
            toolchains: size_of(&self.area(Area::Toolchains)),
            sources: size_of(&self.area(Area::Sources)),
            trees: size(Area::Trees),
            steps: size(Area::Steps),
            logs: size(Area::Logs),
        }
    }

    /// The size that builds keep trees, steps and logs under: `MAGMA_BUILD_CACHE_LIMIT`, or 20 GB.
    pub fn limit(&self) -> Result<u64> {
        match std::env::var("MAGMA_BUILD_CACHE_LIMIT") {
            Ok(text) if !text.is_empty() => Self::parse_size(&text).map_err(|e| e.at("MAGMA_BUILD_CACHE_LIMIT")),
            _ => Ok(DEFAULT_LIMIT),
        }
    }

    /// Reads a size such as `500MB`, `1.5G`, `2GiB` or a number of bytes.
    pub fn parse_size(text: &str) -> Result<u64> {
        let size = text.trim().parse::<bytesize::ByteSize>();
        size.map(|size| size.0)
            .map_err(|_| Error::usage(format!("`{text}` is not a size")).with_hint("write it like 500MB or 20GB"))
    }

    /// Deletes the trees, steps and logs that were used longest ago until they take at most
    /// `limit` bytes, and returns the bytes freed. Builds may run meanwhile.
    pub fn prune(&self, limit: u64) -> Result<u64> {
        if !self.root.exists() {
            return Ok(0);
        }
        drop(self.sweep_scratch()?);
        let used = |metadata: &std::fs::Metadata| metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let size = |path: &Path, metadata: &std::fs::Metadata| match metadata.is_dir() {
            true => recorded_size(path).unwrap_or_else(|| size_of(path)),
            false => metadata.len(),
        };
        let mut entries = Vec::new();
        for path in [Area::Steps, Area::Logs, Area::Trees].iter().flat_map(|area| area.entries(&self.root)) {
            match path.parent() {
                Some(folder) if files::is_partial(&path) => files::remove_abandoned(folder),
                _ => entries.extend(path.metadata().map(|metadata| (used(&metadata), size(&path, &metadata), path))),
            }
        }
        entries.sort();
        let total: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
        let mut freed = 0;
        for (_, bytes, path) in entries {
            if total - freed <= limit {
                break;
            }
            if self.evict(&path)? {
                freed += bytes;
            }
        }
        Ok(freed)
    }

    fn evict(&self, path: &Path) -> Result<bool> {
        if !path.is_dir() {
            return Ok(std::fs::remove_file(path).is_ok());
        }
        let in_use = self.lock(&path.file_name().unwrap_or_default().to_string_lossy())?;
        Ok(in_use.try_exclusive() && files::remove_folder(path).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for (text, bytes) in [("0", 0), ("500MB", 500_000_000), ("1.5 g", 1_500_000_000), ("2KiB", 2048)] {
            assert_eq!(Cache::parse_size(text).unwrap(), bytes);
        }
        assert!(["", "big", "-1G", "3 parsecs"].iter().all(|text| Cache::parse_size(text).is_err()));
    }

    #[test]
    fn the_oldest_go_first_and_a_tree_in_use_stays() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path()).unwrap();
        let (tree, step) = (format!("tree-{:032}", 0), |digit: u8| format!("steps/v2/00/{digit:064}"));
        let (busy, oldest) = (format!("trees-v2/{tree}"), step(1));
        for name in [&format!("{busy}/file"), &oldest, &step(2), &format!("sources/{:064}", 0)] {
            files::write(&folder.path().join(name), [0; 100]).unwrap();
        }
        for name in [busy, oldest] {
            std::fs::File::open(folder.path().join(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let _reading = cache.lock(&tree).unwrap().shared(&crate::Cancel::new()).unwrap();
        assert_eq!(cache.prune(200).unwrap(), 100);
        assert!(folder.path().join(step(2)).exists());
        assert_eq!(cache.prune(0).unwrap(), 100);
        assert_eq!((cache.usage().trees, cache.usage().sources), (100, 100));
    }

    #[test]
    fn a_tree_counts_with_its_recorded_size_unless_that_is_damaged() {
        for (record, freed) in [(None, 103), (Some("5000"), 5004), (Some("5x"), 102), (Some("99999999999"), 111)] {
            let folder = tempfile::tempdir().unwrap();
            let cache = Cache::at(folder.path()).unwrap();
            let tree = folder.path().join(format!("trees-v2/tree-{:032}", 0));
            files::write(&tree.join("magma/file"), [0; 100]).unwrap();
            record.map_or_else(|| record_size(&tree), |text| std::fs::write(tree.join(SIZE_FILE), text)).unwrap();
            assert_eq!(cache.prune(0).unwrap(), freed, "{record:?}");
        }
    }

    #[test]
    fn a_folder_with_only_restored_entries_is_taken_for_the_cache() {
        let folder = tempfile::tempdir().unwrap();
        for name in [&format!("steps/v2/00/{:064}", 0), "notes-v2/speed-cpu-hip"] {
            files::write(&folder.path().join(name), "").unwrap();
        }
        assert_eq!(Cache::at(folder.path()).unwrap().path(), folder.path().canonicalize().unwrap());
    }

    #[test]
    fn a_users_files_are_never_deleted() {
        let names =
            ["work/backups/a", "work/notes", "steps/aa/b", "steps/c", "trees/oak/d", "logs/e.log", "work-v2/f/g"];
        for (name, is_marked) in names.into_iter().flat_map(|name| [(name, false), (name, true)]) {
            let folder = tempfile::tempdir().unwrap();
            if is_marked {
                Cache::at(folder.path()).unwrap().scratch().unwrap();
            }
            files::write(&folder.path().join(name), "mine").unwrap();
            let cache = Cache::at(folder.path()).unwrap();
            cache.scratch().unwrap();
            cache.prune(0).unwrap();
            assert!(folder.path().join(name).exists(), "{name}");
            // A tag in the user's folder would keep that out of backups.
            assert_eq!(folder.path().join("CACHEDIR.TAG").exists(), is_marked, "{name}");
            assert!(cache.path().join("CACHEDIR.TAG").exists(), "{name}");
        }
    }
}
