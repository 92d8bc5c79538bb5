//! The one cache: its layout, its locks and its scratch folders.

mod layout;
mod prune;
mod store;

use std::path::{Path, PathBuf};

pub(crate) use layout::Area;
pub use prune::CacheUsage;
pub(crate) use prune::record_size;
pub(crate) use store::Store;

use self::layout::SCRATCH_LOCK;
use crate::support::cancel::POLL;
use crate::support::files;
use crate::{Cancel, Error, Result};

/// nvcc pastes real paths into shell commands, CMake reads `;` as a separator, and a container
/// engine reads `:` as one.
const UNUSABLE_IN_PATH: &str = "$\"`\\;:\n";

/// The folder that holds sources, toolchains and compiled steps between builds.
#[derive(Debug, Clone)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// The cache in `MAGMA_BUILD_CACHE`, or else `magma-build` in the user's cache directory.
    pub fn from_env() -> Result<Self> {
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        match magma_info::toolkit::cache_folder(variable) {
            Some(root) => Self::at(root),
            None => Err(Error::usage("there is no home folder for the cache").with_hint("set MAGMA_BUILD_CACHE")),
        }
    }

    /// The cache in `folder`, which is made when first needed. If `folder` holds other files, the
    /// cache keeps to a subfolder, `magma-build-cache`.
    pub fn at(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let root = std::fs::canonicalize(folder).or_else(|_| std::path::absolute(folder))?;
        let unusable =
            root.to_str().map_or(Some('\u{fffd}'), |text| text.chars().find(|c| UNUSABLE_IN_PATH.contains(*c)));
        if let Some(character) = unusable {
            return Err(Error::usage(format!(
                "the cache's path {} holds {character:?}, which the compilers cannot take",
                root.display()
            ))
            .with_hint("set MAGMA_BUILD_CACHE to a folder without it"));
        }
        if layout::is_cache(&root) {
            return Ok(Self { root });
        }
        let own = root.join(magma_info::toolkit::CACHE_SUBFOLDER);
        if !layout::is_cache(&own) {
            return Err(Error::usage(format!("{} holds files that magma-build did not make", own.display()))
                .with_hint("set MAGMA_BUILD_CACHE to a new or empty folder"));
        }
        Ok(Self { root: own })
    }

    /// Where the cache is.
    pub fn path(&self) -> &Path {
        &self.root
    }

    pub(crate) fn area(&self, area: Area) -> PathBuf {
        self.root.join(area.folder())
    }

    pub(crate) fn note(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.area(Area::Notes).join(name)).ok()
    }

    pub(crate) fn write_note(&self, name: &str, content: &str) -> Result<()> {
        files::write_atomically(&self.area(Area::Notes).join(name), content)
    }

    /// The lock that goes by `name`, not yet held.
    pub(crate) fn lock(&self, name: &str) -> Result<Lock> {
        layout::mark(&self.root)?;
        Lock::open(&self.area(Area::Locks).join(name))
    }

    /// A new scratch folder. Those that killed builds left behind go first.
    pub(crate) fn scratch(&self) -> Result<Scratch> {
        let _no_sweep_meanwhile = self.sweep_scratch()?;
        let area = self.area(Area::Work);
        fs_err::create_dir_all(&area)?;
        let folder = tempfile::Builder::new().prefix(layout::SCRATCH_PREFIX).tempdir_in(area)?;
        let in_use = Lock::open(&folder.path().join(SCRATCH_LOCK))?;
        in_use.0.lock()?;
        Ok(Scratch { folder, _in_use: in_use })
    }

    fn sweep_scratch(&self) -> Result<Lock> {
        let sweeping = self.lock("work")?;
        sweeping.0.lock()?;
        for folder in Area::Work.entries(&self.root) {
            let lock = std::fs::File::open(folder.join(SCRATCH_LOCK));
            if lock.map_or(true, |lock| lock.try_lock().is_ok()) {
                let _ = std::fs::remove_dir_all(folder);
            }
        }
        Ok(sweeping)
    }
}

/// A folder that is deleted when dropped.
pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    _in_use: Lock,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A lock between processes, which the kernel frees however its holder ends.
pub(crate) struct Lock(std::fs::File);

impl Lock {
    pub fn open(path: &Path) -> Result<Self> {
        files::create_parent(path)?;
        Ok(Self(fs_err::OpenOptions::new().create(true).append(true).open(path)?.into_parts().0))
    }

    pub fn try_exclusive(&self) -> bool {
        self.0.try_lock().is_ok()
    }

    pub fn exclusive(self, cancel: &Cancel) -> Result<Self> {
        self.wait(std::fs::File::try_lock, cancel)
    }

    pub fn shared(self, cancel: &Cancel) -> Result<Self> {
        self.wait(std::fs::File::try_lock_shared, cancel)
    }

    fn wait(self, take: fn(&std::fs::File) -> Result<(), std::fs::TryLockError>, cancel: &Cancel) -> Result<Self> {
        loop {
            match take(&self.0) {
                Ok(()) => return Ok(self),
                Err(std::fs::TryLockError::Error(error)) => return Err(error.into()),
                Err(std::fs::TryLockError::WouldBlock) => std::thread::sleep(POLL),
            }
            cancel.check()?;
        }
    }
}
