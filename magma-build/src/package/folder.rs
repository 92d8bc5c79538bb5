//! A package as a folder, which is replaced as a whole or not at all.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rayon::prelude::*;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::audit::{self, Place};
use super::{Manifest, archive};
use crate::Result;
use crate::support::digest;
use crate::support::files::{self, PartialFolder};

/// Moves the files of `stage` into a folder beside `destination`, and audits them there.
///
/// A file that `destination` has already keeps its date, so that a program which includes it is not compiled again.
pub(super) fn assemble(
    stage: &Path,
    manifest: &Manifest,
    destination: &Path,
    build_paths: &[String],
) -> Result<PartialFolder> {
    let partial = PartialFolder::new(destination)?;
    let root = partial.content();
    files::list(stage)?.par_iter().try_for_each(|file| {
        let (staged, earlier, path) = (stage.join(file), destination.join(file), root.join(file));
        files::create_parent(&path)?;
        // The cache may be on another file system.
        fs_err::rename(&staged, &path).or_else(|_| fs_err::copy(&staged, &path).map(drop))?;
        fs_err::set_permissions(&path, PermissionsExt::from_mode(archive::mode_of(file)))?;
        let record = file.to_str().and_then(|name| manifest.files.get(name));
        if let (Some(record), Ok(metadata)) = (record, earlier.metadata())
            && metadata.len() == record.size
            && digest::of_file(&earlier).is_ok_and(|sha256| sha256 == record.sha256)
        {
            fs_err::File::open(&path)?.file().set_modified(metadata.modified()?)?;
        }
        Ok::<_, std::io::Error>(())
    })?;
    audit::audit(&root, manifest, build_paths, Place::Alone).map_err(|error| error.at(&manifest.name))?;
    Ok(partial)
}

/// Gives the assembled folder its name. The earlier package goes with the partial folder.
pub(super) fn commit(partial: &PartialFolder, destination: &Path) -> Result<()> {
    let new = partial.content();
    if renameat_with(CWD, &new, CWD, destination, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // NFS and Lustre cannot exchange two names. There the name is missing for a moment, but never stands for a mixture.
    let aside = new.with_file_name("earlier");
    let is_replacing = destination.symlink_metadata().is_ok();
    if is_replacing {
        fs_err::rename(destination, &aside)?;
    }
    fs_err::rename(&new, destination).or_else(|error| {
        is_replacing.then(|| fs_err::rename(&aside, destination)).transpose()?;
        Err(error.into())
    })
}

/// The first file in a package's folder that somebody has added or edited.
pub(super) fn foreign_file(root: &Path, manifest: &Manifest) -> Result<Option<String>> {
    let mut names = Vec::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let entry = entry.map_err(std::io::Error::from)?;
        let name = entry.path().strip_prefix(root).unwrap_or(entry.path()).display().to_string();
        names.extend((!entry.path().is_dir() || entry.depth() > 0 && entry.path_is_symlink()).then_some(name));
    }
    let is_packed = |name: &String| {
        let is_same = |record: &super::FileRecord| digest::of_file(&root.join(name)).is_ok_and(|d| d == record.sha256);
        name == Manifest::PATH || manifest.files.get(name).is_some_and(is_same)
    };
    Ok(names.into_par_iter().find_first(|name| !is_packed(name)))
}
