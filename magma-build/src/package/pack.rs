//! From libraries to a tarball with its final name.

use std::path::{Path, PathBuf};

use super::{Contents, Manifest, Package, archive, commit_with_checksum, provenance, stage, wheel};
use crate::support::context::Context;
use crate::support::files::{self, Partial};
use crate::support::{digest, text};
use crate::{Format, Result};

/// A wheel's name says what its library needs, which is not known when it is planned.
pub(crate) fn final_path(planned: &Path, format: Format, manifest: &Manifest) -> Result<PathBuf> {
    Ok(if format == Format::Whl { planned.with_file_name(wheel::file_name(manifest)?) } else { planned.to_owned() })
}

/// Stages, packs and audits; only then does the tarball get its name. Returns its manifest and SHA-256.
pub(crate) fn pack(contents: &Contents, planned: &Path, work: &Path, context: &Context) -> Result<(Manifest, String)> {
    let (target, stage) = (contents.toolchain.target, work.join("stage"));
    let manifest = stage::stage(contents, &stage)?;
    contents.tree.check_unchanged()?;
    let destination = &final_path(planned, target.format, &manifest)?;
    if let (Format::Whl, external @ [_, ..]) = (target.format, wheel::external_libraries(&manifest)?.as_slice()) {
        context.events.warn(format!(
            "no wheel brings {}, so the machine must have them where its loader looks; the tag is `linux`, not `manylinux`",
            text::join(external, ", ")
        ));
    }
    context.events.status("packing");
    destination.parent().into_iter().for_each(files::remove_abandoned);
    let mut partial = Partial::new(destination)?;
    archive::write(&stage, &manifest, partial.writer(), target, &context.cancel)?;
    files::remove_folder(&stage)?;

    // The tarball itself is audited, so a fault in the compressor cannot get out either.
    context.events.status("auditing");
    let package = Package { path: partial.path().to_owned(), manifest };
    let cache = context.cache.path();
    let build_paths = [cache, &contents.toolchain.runner.inside(cache)].map(|path| path.join("").display().to_string());
    package.unpack_and_audit(&stage, &build_paths, &context.cancel)?;

    let sha256 = package.sha256()?;
    if digest::of_file(destination).is_ok_and(|earlier| earlier != sha256) {
        context.events.warn(replacing(destination, &package.manifest));
    }
    commit_with_checksum(partial, &sha256)?;
    provenance::write(destination, &sha256, contents.inputs, &contents.toolchain.runner)?;
    Ok((package.manifest, sha256))
}

/// A name does not tell a static package from a shared one, so the loss of either is said in so many words.
fn replacing(destination: &Path, new: &Manifest) -> String {
    let earlier = Package::open(destination).map(|earlier| earlier.manifest.libraries).unwrap_or_default();
    let lost: Vec<_> =
        earlier.iter().map(|library| &library.path).filter(|path| !new.files.contains_key(*path)).collect();
    let mut message = format!("replacing {}, which was built from other inputs", destination.display());
    if !lost.is_empty() {
        message += &format!(
            ". It had {}, which the new one lacks: pass --static --shared for both, or give each its own --name or --out",
            text::join(lost, " and ")
        );
    }
    message
}
