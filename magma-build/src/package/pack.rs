//! From libraries to a package with its final name.

use std::path::{Path, PathBuf};

use super::{Contents, Manifest, Package, archive, commit_with_checksum, folder, provenance, replace, stage, wheel};
use crate::support::context::Context;
use crate::support::files::{self, Partial};
use crate::support::{digest, text};
use crate::{Format, Result};

/// A wheel's name says what its library needs and has a digest of its files. Neither is known when it is planned.
pub(crate) fn final_path(planned: &Path, format: Format, manifest: &Manifest) -> Result<PathBuf> {
    Ok(if format == Format::Whl { planned.with_file_name(wheel::file_name(manifest)?) } else { planned.to_owned() })
}

/// A package that was written.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Packed {
    pub manifest: Manifest,
    /// What [`fingerprint`] gives for it.
    pub sha256: String,
    /// The text of the statement beside it.
    pub provenance: String,
}

/// A digest of all that a package on disk holds.
pub(crate) fn fingerprint(package: &Path) -> Result<String> {
    if package.is_dir() { digest::of_folder(package) } else { Ok(digest::of_file(package)?) }
}

/// Stages and packs the files under a temporary name, and renames the package only after the audit has passed.
pub(crate) fn pack(contents: &Contents, planned: &Path, work: &Path, context: &Context) -> Result<Packed> {
    let (target, stage) = (contents.toolchain.target, work.join("stage"));
    let manifest = stage::stage(contents, &stage)?;
    contents.tree.check_unchanged()?;
    let destination = &final_path(planned, target.format, &manifest)?;
    if let (Format::Whl, external @ [_, ..]) = (target.format, wheel::external_libraries(&manifest)?.as_slice()) {
        context.events.warn(format!(
            "no wheel provides {}, so they must be installed on the machine; the wheel is tagged `linux`, not `manylinux`",
            text::join(external, ", ")
        ));
    }
    let cache = context.cache.path();
    let build_paths = [cache, &contents.toolchain.runner.inside(cache)].map(|path| path.join("").display().to_string());
    if target.format == Format::Dir {
        context.events.status("auditing");
        let partial = folder::assemble(&stage, &manifest, destination, &build_paths)?;
        context.cancel.check()?;
        replace::check(target, contents.inputs.toolkit, planned)?;
        files::remove_file(&provenance::path(destination))?;
        folder::commit(&partial, destination)?;
        let of_manifest = digest::of_file(&destination.join(Manifest::PATH))?;
        let provenance = provenance::write(destination, &of_manifest, contents)?;
        return Ok(Packed { manifest, sha256: fingerprint(destination)?, provenance });
    }
    context.events.status("packing");
    let mut partial = Partial::new(destination)?;
    archive::write(&stage, &manifest, partial.writer(), target, &context.cancel)?;
    files::remove_folder(&stage)?;

    // The tarball itself is audited, so a fault in the compressor cannot get out either.
    context.events.status("auditing");
    let package = Package { path: partial.path().to_owned(), manifest };
    package.unpack_and_audit(&stage, &build_paths, &context.cancel)?;

    let sha256 = package.sha256()?;
    // Another build may have taken the name while this one compiled.
    replace::check(target, contents.inputs.toolkit, planned)?;
    commit_with_checksum(partial, &sha256)?;
    let provenance = provenance::write(destination, &sha256, contents)?;
    // Each build of a wheel has a file name of its own. An earlier one would offer pip an outdated library, so it goes
    // wherever a tarball would be replaced.
    for earlier in wheel::namesakes(destination).into_iter().filter(|earlier| earlier != destination) {
        if replace::check(target, contents.inputs.toolkit, &earlier).is_ok() {
            let files = [super::checksum::checksum_path(&earlier), provenance::path(&earlier), earlier];
            files.iter().try_for_each(|file| files::remove_file(file))?;
        }
    }
    Ok(Packed { manifest: package.manifest, sha256, provenance })
}
