//! Measuring the cache, and keeping it under a size.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use super::{Area, Cache};
use crate::{Error, Result, files};

const DEFAULT_LIMIT: u64 = 20_000_000_000;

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

fn files_under(folder: &Path) -> impl Iterator<Item = (PathBuf, std::fs::Metadata)> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).filter_map(|e| Some((e.path().to_owned(), e.metadata().ok()?)))
}

fn size_of(folder: &Path) -> u64 {
    files_under(folder).map(|(_, metadata)| metadata.len()).sum()
}

impl Cache {
    /// Measures the cache.
    pub fn usage(&self) -> CacheUsage {
        let size = |area| size_of(&self.area(area));
        CacheUsage {
            toolchains: size(Area::Toolchains),
            sources: size(Area::Sources),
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
        let lower = text.trim().to_lowercase();
        let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
        let unit = unit.trim_end_matches('b');
        let base: f64 = if unit.ends_with('i') { 1024.0 } else { 1000.0 };
        let power = ["", "k", "m", "g", "t"].iter().position(|prefix| *prefix == unit.trim_end_matches('i'));
        match (number.trim().parse::<f64>(), power) {
            (Ok(number), Some(power)) if number >= 0.0 => Ok((number * base.powi(power as i32)) as u64),
            _ => Err(Error::usage(format!("`{text}` is not a size")).with_hint("write it like 500MB or 20GB")),
        }
    }

    /// Deletes the trees, steps and logs that were used longest ago until they take at most
    /// `limit` bytes, and returns the bytes freed. Builds may run meanwhile.
    pub fn prune(&self, limit: u64) -> Result<u64> {
        if !self.root.exists() {
            return Ok(0);
        }
        drop(self.sweep_scratch()?);
        let used = |metadata: &std::fs::Metadata| metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let mut entries = Vec::new();
        for (path, metadata) in
            [Area::Steps, Area::Logs].iter().flat_map(|area| files_under(&self.area(*area)).collect::<Vec<_>>())
        {
            match path.parent() {
                Some(folder) if path.to_string_lossy().contains(files::PARTIAL_PREFIX) => {
                    files::remove_abandoned(folder)
                }
                _ => entries.push((used(&metadata), metadata.len(), path)),
            }
        }
        for tree in std::fs::read_dir(self.area(Area::Trees)).into_iter().flatten().flatten() {
            entries.extend(tree.metadata().map(|metadata| (used(&metadata), size_of(&tree.path()), tree.path())));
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
        for name in ["trees/busy/file", "steps/aa/old", "steps/aa/new", "sources/archive"] {
            files::write(&folder.path().join(name), [0; 100]).unwrap();
        }
        for name in ["trees/busy", "steps/aa/old"] {
            std::fs::File::open(folder.path().join(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let _reading = cache.lock("busy").unwrap().shared(&crate::Cancel::new()).unwrap();
        assert_eq!(cache.prune(200).unwrap(), 100);
        assert!(folder.path().join("steps/aa/new").exists());
        assert_eq!(cache.prune(0).unwrap(), 100);
        assert_eq!((cache.usage().trees, cache.usage().sources), (100, 100));
    }
}
