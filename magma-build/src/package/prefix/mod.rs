//! Putting files into a prefix so that, whenever the process dies, all are there or none.
//!
//! A new prefix appears by one rename. In one that exists, each path first becomes a link through
//! `current`, which points at the old files. One rename turns `current` to the new files, and then
//! the links give way to what they lead to. That last step is also the whole of recovery.

mod occupants;

use std::fs::TryLockError;
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::symlink;

use super::Manifest;
use crate::support::cancel::POLL;
use crate::support::files;
use crate::support::option_names::PREFIX;
use crate::{Cancel, Error, ErrorKind, Result};
use occupants::Occupants;

const FOLDER: &str = ".magma-build-install";

/// An install under way. Dropping it undoes it.
pub(crate) struct Staging {
    prefix: PathBuf,
    /// The prefix, or its nearest parent that exists: a rename cannot leave a file system.
    home: PathBuf,
    folder: PathBuf,
    _lock: std::fs::File,
}

impl Staging {
    /// Waits for other installs into `prefix`, and clears up after one that was killed.
    pub fn begin(prefix: &Path, cancel: &Cancel) -> Result<Self> {
        let hint = &format!("give {PREFIX} a folder that you can write to");
        let prefix = std::path::absolute(prefix).map_err(|_| Error::usage("the prefix is empty").with_hint(hint))?;
        let nearest = || prefix.ancestors().find(|folder| folder.symlink_metadata().is_ok()).unwrap_or(&prefix);
        let (existing, _lock) = loop {
            let existing = nearest();
            if !existing.is_dir() {
                return Err(Error::usage(format!("{} is not a folder", existing.display())).with_hint(hint));
            }
            let lock = fs_err::File::open(existing)?.into_parts().0;
            // A file system that cannot lock folders is still one to install into.
            if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && nearest() == existing {
                break (existing, lock);
            }
            cancel.check()?;
            std::thread::sleep(POLL);
        };
        let home = fs_err::canonicalize(existing)?;
        let prefix = home.components().chain(prefix.components().skip(existing.components().count())).collect();
        let mut staging = Self { prefix, folder: home.join(FOLDER), home, _lock };
        staging.settle().and_then(|()| staging.make_folder()).map_err(|error| error.with_hint(hint))?;
        Ok(staging)
    }

    /// For a new prefix, the folder and the lock are this install's own, so that its siblings need not wait.
    fn make_folder(&mut self) -> Result<()> {
        let own = format!("{FOLDER}-");
        for entry in fs_err::read_dir(&self.home)?.flatten() {
            let is_abandoned = || std::fs::File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok());
            if entry.file_name().to_string_lossy().starts_with(&own) && is_abandoned() {
                // A failure is ignored, because the folder may belong to another user.
                let _ = files::remove_folder(&entry.path());
            }
        }
        if self.prefix == self.home {
            return Ok(fs_err::create_dir(&self.folder)?);
        }
        self.folder = tempfile::Builder::new().prefix(&own).tempdir_in(&self.home)?.keep();
        let lock = fs_err::File::open(&self.folder)?.into_parts().0;
        let _ = lock.try_lock();
        self._lock = lock;
        Ok(())
    }

    /// Where to unpack what is to be installed.
    pub fn new_files(&self) -> PathBuf {
        self.folder.join("new")
    }

    /// A place for the archive, if it must be downloaded.
    pub fn download(&self) -> PathBuf {
        self.folder.join("download")
    }

    /// The package that is in the prefix now.
    pub fn installed(&self) -> Option<Manifest> {
        Occupants::of(&self.prefix).package
    }

    /// Installs [`new_files`](Self::new_files), and gives their number.
    ///
    /// Without `force`, it refuses to destroy a file that is not the installed package's, and to leave another MAGMA's
    /// library beside the new one. `may_replace` is asked about a package that another install has put there since
    /// [`begin`](Self::begin).
    pub fn commit(self, force: bool, may_replace: &dyn Fn(&Manifest) -> Result<()>, cancel: &Cancel) -> Result<usize> {
        let (folders, mut paths) = walk(&self.new_files())?;
        let count = paths.len();
        if self.prefix != self.home {
            files::create_parent(&self.prefix)?;
            return match fs_err::rename(self.new_files(), &self.prefix) {
                // Another install has made the prefix meanwhile.
                Err(_) if self.prefix.is_dir() => {
                    let again = Self::begin(&self.prefix, cancel)?;
                    again.installed().iter().try_for_each(may_replace)?;
                    fs_err::rename(self.new_files(), again.new_files())?;
                    again.commit(force, may_replace, cancel)
                }
                outcome => Ok(outcome.map(|()| count)?),
            };
        }
        folders.iter().try_for_each(|folder| self.check_place(folder, true))?;
        paths.iter().try_for_each(|path| self.check_place(path, false))?;
        let changes = Occupants::of(&self.prefix).changes(&self.new_files(), &paths);
        if !force {
            changes.refuse_conflicts(&self.prefix)?;
        }
        paths.extend(changes.removals);

        let (old, current) = (self.folder.join("old"), self.folder.join("current"));
        fs_err::create_dir(&old)?;
        for folder in folders.iter().filter(|folder| self.home.join(folder).exists()) {
            fs_err::create_dir_all(old.join(folder))?;
        }
        for path in &paths {
            let (present, kept) = (self.home.join(path), old.join(path));
            if let Ok(metadata) = present.symlink_metadata() {
                files::create_parent(&kept)?;
                match metadata.is_symlink() {
                    true => symlink(present.with_file_name("").join(fs_err::read_link(&present)?), kept)?,
                    false => duplicate(&present, &kept)?,
                }
            }
        }
        symlink("old", &current)?;
        folders.iter().try_for_each(|folder| fs_err::create_dir_all(self.home.join(folder)))?;
        for path in &paths {
            self.replace(&self.home.join(path), |next| symlink(current.join(path), next))?;
        }
        self.replace(&current, |next| symlink("new", next))?;
        self.settle()?;
        Ok(count)
    }

    fn check_place(&self, path: &Path, is_folder: bool) -> Result<()> {
        let present = self.home.join(path);
        let problem = match present.symlink_metadata() {
            Err(_) => return Ok(()),
            Ok(_) if path.starts_with(FOLDER) => "is the installer's own",
            Ok(found) if !is_folder && found.is_dir() => "is a folder, where the package has a file",
            Ok(_) if is_folder && !present.is_dir() => "is not a folder, where the package has one",
            Ok(_) if is_folder && !self.is_inside(&present) => "is a link that leads outside the prefix",
            Ok(_) => return Ok(()),
        };
        Err(Error::new(ErrorKind::Conflict, format!("{} {problem}", present.display()))
            .with_hint(format!("move it away, or choose another {PREFIX}; nothing was installed")))
    }

    fn is_inside(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| real.starts_with(&self.home))
    }

    /// Puts what `make` creates at `path` in one step.
    fn replace(&self, path: &Path, make: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<()> {
        let next = self.folder.join("next");
        let _ = std::fs::remove_file(&next);
        make(&next)?;
        Ok(fs_err::rename(next, path)?)
    }

    /// Replaces each link through `current` by what it leads to, and removes the staging folder.
    fn settle(&self) -> Result<()> {
        let current = self.folder.join("current");
        for side in ["new", "old"].iter().filter(|_| current.is_symlink()) {
            let (folders, paths) = walk(&self.folder.join(side))?;
            for path in paths {
                let (present, wanted) = (self.home.join(&path), current.join(&path));
                let ours = Path::new(FOLDER).join("current").join(&path);
                if !std::fs::read_link(&present).is_ok_and(|target| target.ends_with(ours)) {
                    continue;
                }
                if let Ok(target) = std::fs::read_link(&wanted) {
                    let target = target.strip_prefix(present.with_file_name("")).unwrap_or(&target);
                    self.replace(&present, |next| symlink(target, next))?;
                } else if wanted.exists() {
                    self.replace(&present, |next| duplicate(&wanted, next))?;
                } else {
                    fs_err::remove_file(&present)?;
                }
            }
            for folder in folders.iter().rev().filter(|folder| !current.join(folder).exists()) {
                // One that holds other files stays.
                let _ = std::fs::remove_dir(self.home.join(folder));
            }
        }
        if current.is_symlink() {
            fs_err::remove_file(current)?;
        }
        Ok(files::remove_folder(&self.folder)?)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be settled now is left for the next install.
        let _ = self.settle();
    }
}

fn duplicate(file: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::hard_link(file, to).or_else(|_| fs_err::copy(file, to).map(drop))
}

/// The folders under `root`, parents first, and all else, as relative paths.
fn walk(root: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut folders, mut others) = (Vec::new(), Vec::new());
    for entry in walkdir::WalkDir::new(root).min_depth(1).sort_by_file_name() {
        let entry = entry.map_err(std::io::Error::from)?;
        let list = if entry.file_type().is_dir() { &mut folders } else { &mut others };
        list.extend(entry.path().strip_prefix(root).map(Path::to_owned));
    }
    Ok((folders, others))
}
