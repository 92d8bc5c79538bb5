//! A target's source is fetched, checked, unpacked and patched, its copies are generated, and for `cpu` it is translated.

mod debian;
mod fetch;
pub(crate) mod generate;
mod git;
mod identify;
mod patch;
mod series;
mod translate;
mod unpack;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub(crate) use fetch::{Origin, check_without_download, fetch};
pub(crate) use identify::identify;
pub(crate) use patch::check_syntax;

use crate::spec::{Backend, Fixes, Patch, Target, is_unneeded, rules};
use crate::support::cache::{Area, Lock, record_size};
use crate::support::context::Context;
use crate::support::option_names::{MAGMA_VERSION, PATCH, SOURCE};
use crate::support::stamp::{Stamp, is_settled, stamp};
use crate::support::{digest, files, resources};
use crate::{Error, ErrorKind, Result};

/// About what a release takes, unpacked.
pub(crate) const TREE_BYTES: u64 = 80_000_000;

/// A patched source tree in the cache, which is not pruned while this lives.
pub(crate) struct Tree {
    pub root: PathBuf,
    /// The patches that were applied, in order.
    pub patches: Vec<Patch>,
    pub omitted: Vec<Omitted>,
    pub fixes: Fixes,
    digest: String,
    /// The files' stamps from just before the digest was checked.
    stamps: Option<Stamps>,
    _in_use: Lock,
}

/// A built-in patch that could not be applied.
pub(crate) struct Omitted {
    pub patch: Patch,
    /// The user's patch that changes the same lines. Without one, it is the source that the patch does not fit.
    pub rival: Option<String>,
}

impl Tree {
    /// Fails if a file in it was edited since it was checked.
    pub fn check_unchanged(&self) -> Result<()> {
        if self.stamps.is_some() && self.stamps == stamps(&self.root) || digest::of_folder(&self.root)? == self.digest {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Source, format!("{} changed while the build ran", self.root.display()))
            .with_hint(format!("run the same command again; to change MAGMA, use {PATCH} or {SOURCE}")))
    }
}

type Stamps = Vec<(Stamp, PathBuf)>;

/// Gives `None` if a file is so new that it could change again without getting a new stamp.
fn stamps(root: &Path) -> Option<Stamps> {
    let stamped = |file: PathBuf| Some((stamp(&root.join(&file)).filter(is_settled)?, file));
    files::list(root).ok()?.into_iter().map(stamped).collect()
}

/// What is stored beside a tree.
#[derive(Serialize, Deserialize)]
struct Fingerprint {
    digest: String,
    left_out: series::LeftOut,
    /// A warning from making the tree, which every build from that tree shows again.
    warning: Option<String>,
}

/// The tree for `origin` with the target's patches, which every target with the same shares.
pub(crate) fn prepare(origin: &Origin, target: &Target, context: &Context) -> Result<Tree> {
    let mark = |patch: &Patch| match patch.automatic {
        true if may_not_fit(patch, origin, target) => "?",
        true => "built in",
        false => "",
    };
    let patches = target.patches.iter().flat_map(|patch| [patch.text.as_str(), mark(patch)]);
    let translation = target.backend().is_emulated().then_some(target.backend().label());
    // A HIP copy that cannot follow its template stops only the targets that compile it.
    let hip = (needs_hip(target) && !is_known_to_fit(target)).then_some("with HIP's copies");
    let copies = (!target.recipe.generates_copies).then_some("without generating");
    let ways = [translation, hip, copies].into_iter().flatten();
    let fields = [digest::OWN_CODE, origin.identity.as_str()].into_iter().chain(patches).chain(ways);
    let name = format!("tree-{}", &digest::of_fields(fields)[..32]);
    let folder = context.cache.area(Area::Trees).join(&name);
    let root = folder.join("magma");

    let in_use = context.cache.lock(&name)?.shared(&context.cancel)?;
    let _only_maker = context.cache.lock(&format!("{name}-making"))?.exclusive(&context.cancel)?;
    let stored = std::fs::read(folder.join("fingerprint.json"))
        .ok()
        .and_then(|json| serde_json::from_slice::<Fingerprint>(&json).ok());
    let stamps = stamps(&root);
    let fingerprint = match stored {
        Some(fingerprint) if digest::of_folder(&root).is_ok_and(|digest| digest == fingerprint.digest) => fingerprint,
        stored => {
            if stored.is_some() {
                context.events.warn("the cached source tree was changed or damaged; unpacking it again");
            }
            let scratch = context.cache.scratch()?;
            let fingerprint = make(origin, target, &scratch.path().join("tree"), context)?;
            files::remove_folder(&folder)?;
            files::create_parent(&folder)?;
            fs_err::rename(scratch.path().join("tree"), &folder)?;
            fingerprint
        }
    };
    // Pruning goes by last use.
    let _ = std::fs::File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now()));

    check_version(&root, target)?;
    fingerprint.warning.iter().for_each(|warning| context.events.warn(warning));
    let (patches, omitted, fixes) = outcome(&fingerprint.left_out, target);
    Ok(Tree { root, patches, omitted, fixes, digest: fingerprint.digest, stamps, _in_use: in_use })
}

/// The patches that were applied, the built-in ones that the tree lacks, and the state of each fix.
fn outcome(left_out: &series::LeftOut, target: &Target) -> (Vec<Patch>, Vec<Omitted>, Fixes) {
    let (mut applied, mut omitted) = (Vec::new(), Vec::new());
    for (place, patch) in target.patches.iter().enumerate().filter(|(place, _)| !left_out.redundant.contains(place)) {
        let rival = left_out.displaced.iter().find(|(ours, _)| *ours == place);
        let rival = rival.map(|(_, theirs)| target.patches[*theirs].name.clone());
        if rival.is_some() || left_out.unfit.contains(&place) {
            omitted.push(Omitted { patch: patch.clone(), rival });
        } else {
            applied.push(patch.clone());
        }
    }
    let mut fixes = Fixes::default();
    for fix in magma_info::FIXES {
        let is_it = |patch: &Patch| patch.fix().is_some_and(|its| its.name == fix.name);
        if omitted.iter().any(|omitted| is_it(&omitted.patch)) {
            fixes.unapplied.push(fix.name.to_owned());
        } else if target.patches.iter().any(is_it) || is_unneeded(fix, target.recipe.magma_version) {
            fixes.present.push(fix.name.to_owned());
        }
    }
    (applied, omitted, target.recorded_fixes.clone().unwrap_or(fixes))
}

/// Whether the target's patches are known to fit its source without trying them.
pub(crate) fn is_known_to_fit(target: &Target) -> bool {
    rules::is_pinned_release(target)
        && target.patches.iter().all(|patch| patch.is_built_in() && patch.is_written_for(target.recipe.magma_version))
}

/// A built-in patch must fit the releases that it was written for. Elsewhere it is applied if it does.
fn may_not_fit(patch: &Patch, origin: &Origin, target: &Target) -> bool {
    let is_release = rules::is_pinned_release(target) || origin.is_pinned();
    patch.automatic && !(is_release && patch.is_written_for(target.recipe.magma_version))
}

fn needs_hip(target: &Target) -> bool {
    target.backend().built_from() == Backend::Hip
}

fn make(origin: &Origin, target: &Target, folder: &Path, context: &Context) -> Result<Fingerprint> {
    resources::require_disk(folder, TREE_BYTES, "the source")?;
    context.events.status("unpacking and patching the source");
    let root = folder.join("magma");
    let checksum = Some(origin.identity.as_str()).filter(|identity| digest::is_hex(identity, 64));
    let generator = target.recipe.generates_copies.then(|| {
        generate::Generator::new(&root, target.recipe.magma_version, needs_hip(target) || is_known_to_fit(target))
    });
    let warning = Cell::new(None);
    let unpack = || {
        files::remove_folder(&root)?;
        unpack::unpack(&origin.path, checksum, &root, &context.cancel)?;
        check_version(&root, target)?;
        // A release has all its copies, and nobody has edited it.
        if let Some(generator) = generator.as_ref().filter(|_| !origin.is_pinned()) {
            warning.set(generator.complete(&context.cache, &context.cancel)?.warning);
        }
        Ok(())
    };
    let follow = |patch: &Patch, written: &generate::Changes| {
        generator.as_ref().map_or_else(|| Ok(generate::Changes::new()), |generator| generator.follow(patch, written))
    };
    let left_out = series::apply(&target.patches, |patch| may_not_fit(patch, origin, target), &root, unpack, follow)?;
    if target.backend().is_emulated() {
        translate::tree(&root, target.backend().built_from())?;
    }
    let fingerprint = Fingerprint { digest: digest::of_folder(&root)?, left_out, warning: warning.take() };
    fs_err::write(folder.join("fingerprint.json"), serde_json::to_vec(&fingerprint).map_err(std::io::Error::other)?)?;
    record_size(folder)?;
    Ok(fingerprint)
}

/// The package is labelled with the version, so it must be the source's own.
fn check_version(root: &Path, target: &Target) -> Result<()> {
    let wanted = target.recipe.magma_version;
    match unpack::version(root) {
        Some(found) if found != wanted => {
            Err(Error::new(ErrorKind::Source, format!("the source is MAGMA {found}, not {wanted}"))
                .with_hint(format!("pass {MAGMA_VERSION} {found}")))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::stamp::CLOCK_TICK;
    use crate::{Cache, Cancel};

    #[test]
    fn a_file_that_is_edited_added_or_deleted_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().join("cache")).unwrap();
        let changes: [fn(&Path) -> std::io::Result<()>; 3] = [
            |file| std::fs::write(file, "new"),
            |file| std::fs::write(file.with_file_name("other"), ""),
            |file| std::fs::remove_file(file),
        ];
        let roots = ["a", "b", "c"].map(|name| folder.path().join(name));
        roots.iter().for_each(|root| files::write(&root.join("file"), "old").unwrap());
        assert_eq!(stamps(&roots[2]), None);
        std::thread::sleep(CLOCK_TICK);
        for (root, change) in roots.into_iter().zip(changes) {
            let (stamps, digest) = (stamps(&root), digest::of_folder(&root).unwrap());
            assert!(stamps.is_some());
            let _in_use = cache.lock("tree").unwrap().shared(&Cancel::new()).unwrap();
            let (patches, omitted, fixes) = Default::default();
            let tree = Tree { root, patches, omitted, fixes, digest, stamps, _in_use };
            tree.check_unchanged().unwrap();
            change(&tree.root.join("file")).unwrap();
            assert!(tree.check_unchanged().is_err());
        }
    }
}
