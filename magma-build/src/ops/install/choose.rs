//! Picking the package for a GPU from a folder or a bucket.

use std::path::{Path, PathBuf};

use crate::platform::Platform;
use crate::spec::arch_label;
use crate::support::option_names::ARCH;
use crate::support::text;
use crate::{Arch, Cancel, Error, Format, Manifest, Package, Result};

/// Where a package is, and what it says of itself.
pub(super) type Candidate = (PathBuf, Manifest);

pub(super) fn is_tarball(name: &str) -> bool {
    [Format::Bz2, Format::Gz, Format::Zst].iter().any(|format| name.ends_with(format.extension()))
}

/// The packages in a folder, or in this platform's folder under it, as `build` lays them out.
pub(super) fn in_folder(folder: &Path, cancel: &Cancel) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for folder in [folder.to_owned(), folder.join(Platform::host().row().name)].iter().filter(|path| path.is_dir()) {
        for entry in fs_err::read_dir(folder)? {
            let path = entry?.path();
            if is_tarball(&path.to_string_lossy()) && path.is_file() {
                candidates.extend(Package::with_manifest(&path, cancel)?.map(|found| (path, found.manifest().clone())));
            }
        }
    }
    Ok(candidates)
}

/// What the packages of one `--per-arch` build have in common.
fn release(manifest: &Manifest) -> String {
    let without_arch = manifest.name.replacen(&arch_label(&manifest.archs), "", 1);
    text::join(without_arch.split('-').filter(|part| !part.is_empty()), "-")
}

/// The package whose code is closest to `gpus`. `place` names the folder or the bucket.
pub(super) fn best(mut candidates: Vec<Candidate>, gpus: &[Arch], place: &str) -> Result<PathBuf> {
    candidates.sort_by(|a, b| a.0.cmp(&b.0));
    let line = |(path, manifest): &Candidate| {
        let (name, archs) = (path.file_name().unwrap_or_default().display(), text::join(&manifest.archs, " "));
        format!("\n  {name} ({}: {archs})", manifest.platform)
    };
    let fits = |(_, manifest): &&Candidate| manifest.check_runs_here().and(manifest.check_covers(gpus)).is_ok();
    let (fitting, wanted) = (candidates.iter().filter(fits).collect::<Vec<_>>(), text::join(gpus, " and "));
    // Machine code for the very GPU comes first, then other machine code, and then PTX, which the driver must compile.
    let rank = |(_, manifest): &&&Candidate| {
        let machine_code: Vec<_> =
            manifest.archs.iter().filter(|arch| !arch.cuda().is_some_and(|arch| arch.ptx)).cloned().collect();
        let is_own = |gpu: &&Arch| machine_code.contains(gpu);
        let newest = manifest.archs.iter().filter(|arch| gpus.iter().any(|gpu| arch.runs_on(gpu)));
        (
            gpus.iter().filter(|gpu| gpu.is_covered_by(&machine_code)).count(),
            gpus.iter().filter(is_own).count(),
            newest.filter_map(|arch| Some(arch.cuda()?.number)).max(),
            !manifest.archs.iter().any(Arch::is_generic),
            std::cmp::Reverse(manifest.archs.len()),
        )
    };
    let Some((path, manifest)) = fitting.iter().max_by_key(rank) else {
        let held =
            if candidates.is_empty() { " no package".into() } else { text::join(candidates.iter().map(line), "") };
        return Err(Error::audit(format!("no package in {place} runs on {wanted}; it has:{held}"))
            .with_hint(format!("build one with {wanted} in {ARCH}; nothing was installed")));
    };
    if fitting.iter().any(|(_, other)| release(other) != release(manifest)) {
        let lines = text::join(fitting.iter().copied().map(line), "");
        return Err(Error::usage(format!("packages of several builds in {place} run on {wanted}:{lines}"))
            .with_hint("name the one to install, or keep each release in a folder of its own"));
    }
    Ok(path.clone())
}
