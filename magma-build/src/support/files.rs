//! File operations that several stages share.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Result;

const PARTIAL_PREFIX: &str = ".magma-build-partial-";
const PARTIAL_LOCK: &str = "lock";

pub(crate) fn is_partial(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PARTIAL_PREFIX))
}

/// A file that has no final name until it is whole.
pub(crate) struct Partial {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Partial {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = destination.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
        fs_err::create_dir_all(folder)?;
        loop {
            let file = tempfile::Builder::new()
                .prefix(PARTIAL_PREFIX)
                .permissions(PermissionsExt::from_mode(0o666))
                .tempfile_in(folder)?;
            // The lock tells `remove_abandoned` that a process is still writing. Until it is held, another process
            // may take the file for an abandoned one and delete it.
            file.as_file().lock_shared()?;
            if file.path().exists() {
                return Ok(Self { file, destination: destination.to_owned() });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn destination(&self) -> &Path {
        &self.destination
    }

    pub fn writer(&mut self) -> &mut NamedTempFile {
        &mut self.file
    }

    pub fn commit(self) -> Result<()> {
        let persisted = self.file.persist(&self.destination);
        persisted.map_err(|e| crate::Error::from(e.error).at(self.destination.display()))?;
        Ok(())
    }
}

/// A hidden folder beside `destination`, in which its next content is put together. It is deleted when dropped.
pub(crate) struct PartialFolder {
    folder: tempfile::TempDir,
    _in_use: std::fs::File,
}

impl PartialFolder {
    pub fn new(destination: &Path) -> Result<Self> {
        create_parent(destination)?;
        let parent = destination.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
        loop {
            let folder = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempdir_in(parent)?;
            let in_use = fs_err::File::create(folder.path().join(PARTIAL_LOCK))?.into_parts().0;
            in_use.lock()?;
            if folder.path().join(PARTIAL_LOCK).exists() {
                return Ok(Self { folder, _in_use: in_use });
            }
        }
    }

    pub fn content(&self) -> PathBuf {
        self.folder.path().join("content")
    }
}

/// Deletes the partial files and folders that killed processes left in `folder`.
pub(crate) fn remove_abandoned(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let lock = if is_folder { path.join(PARTIAL_LOCK) } else { path.clone() };
        if is_partial(&path)
            && lock.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            // NFS gives an exclusive lock only to a writer.
            && let Ok(file) = std::fs::File::options().write(true).open(&lock).or_else(|_| std::fs::File::open(&lock))
            && file.try_lock().is_ok()
        {
            let _ = if is_folder { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
        }
    }
}

pub(crate) fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let mut partial = Partial::new(path)?;
    partial.writer().write_all(content.as_ref())?;
    partial.commit()
}

pub(crate) fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs_err::create_dir_all)
}

/// Writes a file, making its folder first.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    create_parent(path)?;
    fs_err::write(path, content)
}

/// It is no error if there is none.
pub(crate) fn remove_file(path: &Path) -> io::Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

pub(crate) fn remove_folder(path: &Path) -> io::Result<()> {
    match fs_err::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// The files under `root`, and links to files, as sorted relative paths; `.git` is left out.
pub(crate) fn list(root: &Path) -> Result<Vec<PathBuf>> {
    list_where(root, |entry| entry.file_name() != ".git")
}

/// The same with `.git`.
pub(crate) fn list_all(root: &Path) -> Result<Vec<PathBuf>> {
    list_where(root, |_| true)
}

fn list_where(root: &Path, is_wanted: fn(&walkdir::DirEntry) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let walk = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(is_wanted) {
        let entry = entry.map_err(io::Error::from)?;
        if entry.file_type().is_file() || entry.path_is_symlink() && entry.path().is_file() {
            files.extend(entry.path().strip_prefix(root).map(Path::to_owned));
        }
    }
    Ok(files)
}

pub(crate) fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    Ok(write(path, serde_json::to_string_pretty(value).map_err(io::Error::other)? + "\n")?)
}
