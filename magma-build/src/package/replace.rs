//! Whether a build may replace an existing package of the same name.
//!
//! A name does not say which architectures or which kinds of library a package has, so two different packages can have
//! the same one.

use std::path::{Path, PathBuf};

use super::{Manifest, Package, folder, provenance, wheel};
use crate::compile::routines;
use crate::spec::Version;
use crate::spec::index::INDEX;
use crate::support::option_names::{FORCE, NAME, OUT};
use crate::support::{digest, text};
use crate::{Cancel, Error, ErrorKind, Format, Result, Target};

/// Refuses a target that would overwrite something which it does not cover. `planned` is the path in its plan.
pub(crate) fn check(target: &Target, toolkit: Version, planned: &Path) -> Result<()> {
    if target.force || target.shard.is_some() {
        return Ok(());
    }
    for path in in_the_way(target, planned) {
        let earlier = match path.is_dir() {
            true => Package::open_prefix(&path).map(Some),
            false => Package::with_manifest(&path, &Cancel::new()),
        };
        if let (true, Ok(Some(earlier))) = (path.is_dir(), &earlier)
            && let Some(file) = folder::foreign_file(&path, &earlier.manifest)?
        {
            let problem =
                format!("{} has {file}, which somebody added or edited, and which would be lost", path.display());
            return Err(Error::new(ErrorKind::Conflict, problem).with_hint(format!(
                "move the file away, pass {FORCE} to replace the whole folder, or choose another {OUT}"
            )));
        }
        let problem = match earlier.map(|earlier| Some(lost(&earlier?.manifest, target, toolkit))) {
            Ok(Some(lost)) if lost.is_empty() || provenance::is_made_by(&path, target) => continue,
            Ok(Some(lost)) => format!("has {}, which the new package would lack", lost.join(" and ")),
            Err(_) if is_damaged(&path) => continue,
            _ => "is there already, and cannot be read as a package of magma-build's".to_owned(),
        };
        return Err(Error::new(ErrorKind::Conflict, format!("{} {problem}", path.display())).with_hint(format!(
            "pass {FORCE} to replace it, or give the new package another {OUT} or {NAME}; a name may hold {{arch}}"
        )));
    }
    Ok(())
}

/// An unreadable file that does not match its own `.sha256` is a damaged package of ours, so replacing it loses
/// nothing.
fn is_damaged(path: &Path) -> bool {
    let stated = super::read_checksum_file(path).unwrap_or_default();
    stated.is_some_and(|stated| digest::of_file(path).is_ok_and(|found| found != stated))
}

/// A wheel's digest and platform tag are known only once it is linked, so a wheel with any of them may be in the way.
fn in_the_way(target: &Target, planned: &Path) -> Vec<PathBuf> {
    match target.format {
        Format::Whl => wheel::namesakes(planned),
        Format::Dir if std::fs::read_dir(planned).is_ok_and(|mut entries| entries.next().is_none()) => Vec::new(),
        Format::Dir => Vec::from_iter(planned.symlink_metadata().is_ok().then(|| planned.to_owned())),
        _ => Vec::from_iter(planned.is_file().then(|| planned.to_owned())),
    }
}

/// What a user of the earlier package could rely on, and would not find in the target's.
fn lost(earlier: &Manifest, target: &Target, toolkit: Version) -> Vec<String> {
    let recipe = &target.recipe;
    let mut lost = Vec::new();
    let archs = text::join(earlier.archs.iter().filter(|arch| !recipe.archs.contains(arch)), ", ");
    lost.extend((!archs.is_empty()).then(|| format!("code for {archs}")));
    let is_kept = |path: &str| {
        (if path.ends_with(".so") { recipe.shared } else { recipe.static_library })
            && (recipe.sparse || !path.contains("_sparse"))
    };
    lost.extend(earlier.libraries.iter().map(|library| library.path.clone()).filter(|path| !is_kept(path)));
    lost.extend((earlier.fortran && !recipe.fortran).then(|| "the Fortran modules".to_owned()));
    lost.extend((!earlier.slim && recipe.slim).then(|| "the register-tuned kernels of batched QR".to_owned()));
    if let Some(names) = &recipe.routines {
        let kept = routines::indexed_symbols(&INDEX, names);
        lost.extend(match &earlier.routines {
            Some(earlier) => routines::indexed_symbols(&INDEX, earlier).difference(&kept).next().cloned(),
            None => Some("all of MAGMA's routines".to_owned()),
        });
    }
    let (name, bits) = (earlier.backend.toolkit(), earlier.integer_bits);
    let fixed = [
        (earlier.magma_version != recipe.magma_version.to_string(), format!("MAGMA {}", earlier.magma_version)),
        (earlier.toolkit_version != toolkit.to_string(), format!("a library for {name} {}", earlier.toolkit_version)),
        (bits != recipe.integer_bits(), format!("{bits}-bit integers")),
    ];
    lost.extend(fixed.into_iter().filter(|(differs, _)| *differs).map(|(_, what)| what));
    lost
}
