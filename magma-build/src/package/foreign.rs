//! Tarballs that magma-build did not make: PyTorch's MAGMA, and other prebuilt libraries.

use std::path::{Component, Path, PathBuf};

use crate::support::tarball::{self, Content};
use crate::support::{files, resources, text};
use crate::{Cancel, Error, ErrorKind, Result};

/// Unpacks `archive` into a new folder. Links may be in it, but none that leads out.
pub(crate) fn unpack(archive: &Path, into: &Path, cancel: &Cancel) -> Result<()> {
    let refuse = |path: &Path, problem: &str| {
        Error::audit(format!("{}: {} {problem}", archive.display(), path.display()))
            .with_hint("do not use this archive; ask its maker for another")
    };
    fs_err::create_dir_all(into)?;
    // They are made last, so that no file is written through one.
    let mut links: Vec<(PathBuf, PathBuf)> = Vec::new();
    // A hard link costs nothing here, but it is a whole file in an image or in a copy of the prefix.
    let mut total = 0u64;
    tarball::read(archive, ErrorKind::Audit, cancel, |entry| {
        let path = into.join(&entry.path);
        match entry.content {
            Content::Folder => fs_err::create_dir_all(path)?,
            _ if path.exists() => return Err(refuse(&entry.path, "is in it twice")),
            Content::File { data, executable } => {
                resources::require_disk(into, entry.size, "unpacking the archive")?;
                tarball::extract_file(data, executable, &path)?;
                total += entry.size;
            }
            Content::Symlink(target) if stays_inside(&entry.path, &target) => links.push((entry.path, target)),
            Content::Symlink(_) => return Err(refuse(&entry.path, "is a link that leads outside the archive")),
            Content::HardLink(target) => {
                let original = tarball::confined(&target).map(|target| into.join(target)).filter(|file| file.is_file());
                let original = original.ok_or_else(|| refuse(&entry.path, "is a link to no file of the archive"))?;
                total += fs_err::metadata(&original)?.len();
                files::create_parent(&path)?;
                fs_err::hard_link(original, path)?;
            }
        }
        if total > tarball::MAX_BYTES {
            let limit = text::size(tarball::MAX_BYTES);
            return Err(Error::audit(format!(
                "{}: with its hard links it is over the limit of {limit}",
                archive.display()
            ))
            .with_hint("do not use this archive; ask its maker for another"));
        }
        Ok(true)
    })?;
    // The links' folders are made first, so creating a link inside another link fails because that name is taken.
    links.iter().try_for_each(|(path, _)| files::create_parent(&into.join(path)))?;
    for (path, target) in links {
        if into.join(&path).symlink_metadata().is_ok() {
            return Err(refuse(&path, "is both a link and something else"));
        }
        fs_err::os::unix::fs::symlink(target, into.join(path))?;
    }
    Ok(())
}

/// `..` may only come first: after another link, it could lead anywhere.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let parts = || target.components().filter(|part| *part != Component::CurDir);
    let climbs = parts().take_while(|part| *part == Component::ParentDir).count();
    climbs < link.components().count() && parts().skip(climbs).all(|part| matches!(part, Component::Normal(_)))
}

/// All that can be checked of an unpacked MAGMA that has no manifest.
pub(crate) fn check_is_magma(root: &Path) -> Result<()> {
    let has = |paths: &[&str]| paths.iter().any(|path| root.join(path).is_file());
    if has(&["info/recipe/recipe.json"]) {
        return Err(Error::audit("it was made by magma-build, and its manifest is gone")
            .with_hint("get the file again from its origin"));
    }
    if !has(&["lib/libmagma.a", "lib/libmagma.so"]) || !has(&["include/magma_v2.h", "include/magma.h"]) {
        return Err(Error::audit("it has no manifest, nor lib/libmagma and MAGMA's headers in include/")
            .with_hint("give a package of magma-build, or one of PyTorch's MAGMA tarballs"));
    }
    Ok(())
}

/// The first entry at the top of an unpacked MAGMA that a library has no need of, such as `bin`.
pub(crate) fn unusual_entry(root: &Path) -> Result<Option<PathBuf>> {
    let names = fs_err::read_dir(root)?.flatten().map(|entry| PathBuf::from(entry.file_name()));
    Ok(names.filter(|name| !["include", "lib", "lib64", "info"].iter().any(|usual| name == Path::new(usual))).min())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_links_that_cannot_lead_out_are_taken() {
        let stays = |target: &str| super::stays_inside("lib/libmagma.so".as_ref(), target.as_ref());
        assert!(["libmagma.so.2", "./x", "../lib64/x", ".."].into_iter().all(stays));
        assert!(!["/etc/passwd", "../../x", "up/..", "../lib/../../x"].into_iter().any(stays));
    }
}
