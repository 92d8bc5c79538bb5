//! What may be combined: architectures, toolkits, releases and flags.

mod flags;

pub(crate) use flags::check_thread_limit;

use super::{Arch, Backend, Blas, Format, Recipe, Source, Target, Version};
use crate::spec::data::{GPUS, MAGMA, WHEELS};
use crate::support::option_names::{
    ALLOW_UNTESTED, ARCH, BLAS, FORMAT, ILP64, MAGMA_VERSION, OPENMP, SHA256, SHARED, SOURCE, SPARSE, TOOLKIT,
    WITHOUT_PATCH,
};
use crate::support::text;
use crate::{Error, Result};

/// Checks all that can be known with the toolkit's version, or without it.
pub(crate) fn check(target: &Target, toolkit: Option<Version>) -> Result<()> {
    if target.backend().is_emulated() && target.recipe.sparse {
        return Err(Error::usage("the sparse library cannot be built for `cpu`, since cuSPARSE is not emulated")
            .with_hint(format!("leave {SPARSE} out, or build for a GPU")));
    }
    check_platform(target)?;
    flags::check(&target.recipe)?;
    if target.blas == Blas::StaticMkl && target.recipe.static_library {
        return Err(Error::usage("`mkl-static` goes inside libmagma.so, and a static library is asked for")
            .with_hint(format!("pass {SHARED} alone, or {BLAS} mkl")));
    }
    if target.format == Format::Whl && target.recipe.static_library {
        return Err(Error::usage("a wheel cannot hold the static library, since Python can only load a shared one")
            .with_hint(format!("pass {SHARED} alone, or choose another {FORMAT}")));
    }
    if target.recipe.ilp64 && target.recipe.routines.iter().flatten().any(|name| name == "jax") {
        return Err(Error::usage(format!("JAX passes 32-bit integers, so it cannot use a MAGMA built with {ILP64}"))
            .with_hint(format!("leave {ILP64} out; for another program, name the routines instead of the set `jax`")));
    }
    if let Some(toolkit) = toolkit {
        check_toolkit(target, toolkit.series())?;
    }
    if is_pinned_release(target) {
        check_release(target, toolkit.map(Version::series))?;
    }
    check_source(target)
}

/// Whether the source is an unchanged release. A user's own tree may have fixed what the release cannot do, so the
/// rules about releases do not apply to it.
pub(crate) fn is_pinned_release(target: &Target) -> bool {
    let release = MAGMA.releases.get(&target.recipe.magma_version);
    let pinned = |sha256: &String| {
        release.is_some_and(|r| r.upstream_sha256 == *sha256 || r.debian_sha256.as_ref() == Some(sha256))
    };
    matches!(target.source, Source::Default | Source::Upstream | Source::Debian)
        || target.sha256.as_ref().is_some_and(pinned)
}

fn check_platform(target: &Target) -> Result<()> {
    let platform = target.recipe.platform;
    if target.backend().built_from() == Backend::Hip && (!platform.row().has_rocm || target.is_cross()) {
        return Err(Error::usage(format!("a ROCm package for {platform} cannot be built here"))
            .with_hint("ROCm builds on and for linux-64; CUDA's architectures and `cpu` work for any platform"));
    }
    if matches!(target.blas, Blas::Mkl { .. } | Blas::StaticMkl) && WHEELS[&platform].mkl.is_none() {
        return Err(Error::usage(format!("there is no MKL for {platform}"))
            .with_hint(format!("pass {BLAS} openblas, or the path of another LAPACK, such as NVPL's")));
    }
    Ok(())
}

fn check_toolkit(target: &Target, toolkit: Version) -> Result<()> {
    let name = target.backend().toolkit();
    let oldest = GPUS.limits(target.backend()).oldest;
    if toolkit < oldest {
        return Err(
            Error::usage(format!("{name} {toolkit} is too old")).with_hint(format!("use {name} {oldest} or later"))
        );
    }
    if let Some(generic) = target.archs().iter().find(|arch| arch.is_generic())
        && toolkit < GPUS.hip.generic_from
        && !target.allow_untested
    {
        let from = GPUS.hip.generic_from;
        return Err(Error::usage(format!("the runtime of ROCm {toolkit} is not known to load code for {generic}"))
            .with_hint(format!("use ROCm {from} or later, name the processors themselves, or pass {ALLOW_UNTESTED}")));
    }
    for arch in target.archs() {
        let Some(range) = arch.cuda().and_then(|arch| GPUS.cuda.archs.get(&arch.code())) else { continue };
        let remedy = match range.until {
            Some(until) if toolkit > until => format!("CUDA {until} is the last that has it: pass {TOOLKIT} {until}"),
            _ if toolkit < range.from => format!("it needs CUDA {0} or later: pass {TOOLKIT} {0}", range.from),
            _ => continue,
        };
        return Err(
            Error::usage(format!("CUDA {toolkit} cannot compile for {arch}")).with_hint(remedy + ", or leave it out")
        );
    }
    Ok(())
}

fn check_release(target: &Target, toolkit: Option<Version>) -> Result<()> {
    let (backend, magma) = (target.backend().built_from(), target.recipe.magma_version);
    let pairing = toolkit.map(|toolkit| format!(" with {} {toolkit}", backend.toolkit())).unwrap_or_default();
    let conflicts = MAGMA.conflicts.iter().filter(|conflict| {
        conflict.backend == backend
            && magma <= conflict.magma_until
            && toolkit.is_some_and(|t| t >= conflict.toolkit_from)
    });
    let is_applied = |name: &String| target.patches.iter().any(|patch| patch.name == format!("{name}.patch"));
    let conflicts = conflicts.filter(|conflict| !conflict.unless_patch.as_ref().is_some_and(is_applied));
    if let Some(patch) = conflicts.clone().find_map(|conflict| conflict.unless_patch.as_ref()) {
        return Err(Error::usage(format!("MAGMA {magma} does not compile{pairing} without the patch {patch}"))
            .with_hint(format!("drop {WITHOUT_PATCH} {patch}, or use an older toolkit")));
    }
    if let Some(works) = conflicts.map(|conflict| conflict.works).max() {
        return Err(Error::usage(format!("MAGMA {magma} does not compile{pairing}"))
            .with_hint(format!("MAGMA {works} does: pass {MAGMA_VERSION} {works}")));
    }
    // Until the toolkit is known, a conflict may still be the better thing to report.
    let Some(toolkit) = toolkit else { return Ok(()) };
    let tried = MAGMA.releases.get(&magma).and_then(|release| release.tried.get(&backend));
    if !target.allow_untested && !tried.is_some_and(|majors| majors.contains(&toolkit.major)) {
        return Err(Error::usage(format!("MAGMA {magma} was never tried{pairing}"))
            .with_hint(format!("pass {ALLOW_UNTESTED} to try it")));
    }
    Ok(())
}

fn check_source(target: &Target) -> Result<()> {
    let magma = target.recipe.magma_version;
    let release = MAGMA.releases.get(&magma);
    match &target.source {
        Source::Default | Source::Upstream if release.is_none() && target.sha256.is_none() => {
            Err(Error::usage(format!("no checksum is pinned for MAGMA {magma}"))
                .with_hint(format!("pass {SHA256}, or use one of {}", text::join(MAGMA.releases.keys(), ", "))))
        }
        Source::Debian if release.is_none_or(|release| release.debian_sha256.is_none()) => {
            Err(Error::usage(format!("no Debian archive is known for MAGMA {magma}"))
                .with_hint(format!("pass {SOURCE} upstream")))
        }
        Source::Git { .. } if target.sha256.is_some() => Err(Error::usage("a git source takes no checksum")
            .with_hint(format!("leave {SHA256} out; the commit pins the source"))),
        _ => Ok(()),
    }
}

/// One bundle cannot hold a processor both with a feature's mode and without.
pub(super) fn check_feature_modes(archs: &[Arch]) -> Result<()> {
    for arch in archs.iter().filter_map(Arch::amd) {
        let (name, is_known) = (&arch.processor, GPUS.hip.processors().any(|name| *name == arch.processor));
        if let Some(feature) =
            arch.features.keys().find(|feature| is_known && !GPUS.hip.features[*feature].contains(name))
        {
            return Err(Error::toolchain(format!("{name} has no {feature} mode")).with_hint("leave the suffix out"));
        }
    }
    for pair in archs.windows(2) {
        if let (Some(first), Some(second)) = (pair[0].amd(), pair[1].amd())
            && first.processor == second.processor
            && !first.features.keys().eq(second.features.keys())
        {
            return Err(Error::usage(format!("{} and {} cannot be in one library", pair[0], pair[1]))
                .with_hint(format!("{} without a suffix runs in every mode", first.processor)));
        }
    }
    Ok(())
}

pub(super) fn check_flag(flag: &str) -> Result<()> {
    let refuse = |hint: &str| Err(Error::usage(format!("the flag {flag:?} cannot be used")).with_hint(hint));
    match flag.split(['=', ' ']).next().unwrap_or_default() {
        _ if flag.trim().is_empty() || flag.contains(['\0', '\n']) => {
            refuse("a flag must be one line of text, and not empty")
        }
        name if super::arch_list::FLAGS.contains(&name) => {
            refuse(&format!("architectures go after {ARCH}, which takes this spelling too"))
        }
        "-DMAGMA_ILP64" | "-DMKL_ILP64" => {
            refuse(&format!("pass {ILP64}, which also records the width in the headers"))
        }
        "-fopenmp" => refuse(&format!("pass {OPENMP}, which also tells consumers to link the OpenMP library")),
        "-fno-pic" | "-fno-PIC" => refuse("the libraries are always position-independent"),
        _ => Ok(()),
    }
}

/// The compilers run in a folder of their own, where a relative path would name nothing of the user's.
pub(crate) fn check_include_paths(recipe: &Recipe) -> Result<()> {
    let flags: Vec<_> = recipe.cxx_flags.iter().chain(&recipe.device_flags).map(String::as_str).collect();
    for (position, flag) in flags.iter().enumerate() {
        let takes_path = ["-I", "-isystem", "-iquote", "-include", "@"];
        let Some(joined) = takes_path.iter().find_map(|name| flag.strip_prefix(name)) else { continue };
        let path = if joined.is_empty() { flags.get(position + 1).copied().unwrap_or_default() } else { joined };
        if !path.trim_start_matches('=').starts_with('/') {
            return Err(Error::usage(format!("the flag {flag} names the relative path {path}"))
                .with_hint("the compilers run in a folder of their own, so give an absolute path"));
        }
    }
    Ok(())
}
