//! Finding an installed CUDA or ROCm, and installing CUDA where there is none.

use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::vendor::{Installation, Vendor};
use super::{cpu, cuda, hip, wheels};
use crate::platform::Platform;
use crate::spec::data::{GPUS, WHEELS, WheelSet};
use crate::spec::{Backend, Target, Version, rules};
use crate::support::cache::Cache;
use crate::support::context::Context;
use crate::support::option_names::{CONTAINER, TOOLKIT};
use crate::support::runner::{Runner, Tool};
use crate::support::text;
use crate::{Cancel, Error, Result};

pub(crate) fn vendor(backend: Backend) -> &'static dyn Vendor {
    match backend {
        Backend::Cuda => &cuda::Cuda,
        Backend::Hip => &hip::Hip,
        Backend::Cpu => &cpu::CUDA,
        Backend::CpuHip => &cpu::HIP,
    }
}

/// The wheels of a toolkit's version, if it has any.
pub(super) fn wheels_of(backend: Backend, version: Version, platform: Platform) -> Option<&'static WheelSet> {
    WHEELS[&platform].cuda.get(&version.series()).filter(|_| backend.built_from() == Backend::Cuda)
}

/// The toolkit that is installed for `target` where there is none.
fn downloadable(target: &Target) -> Option<&'static WheelSet> {
    wheels_of(target.backend(), target.toolkit.version.unwrap_or(GPUS.cuda.provisioned), Platform::host())
}

/// The toolkit to use, or nothing if one can be installed that is as wanted. Downloads nothing.
pub(crate) fn locate(target: &Target, runner: &Runner, cache: &Cache) -> Result<Option<Installation>> {
    let (backend, wanted) = (target.backend(), &target.toolkit);
    let (name, facts) = (backend.toolkit(), vendor(backend).facts());
    if let (Some((root, chosen_by)), None) = (&wanted.folder, wanted.version) {
        return examine(target, root, runner)?.map(Some).ok_or_else(|| {
            let compilers = facts.toolkit.compilers.join(" or bin/");
            Error::toolchain(format!(
                "{chosen_by}: {} has no working bin/{compilers} {}",
                root.display(),
                runner.place()
            ))
            .with_hint(format!("name the top folder of a {name} installation, or leave it unset"))
        });
    }
    let provisioned = downloadable(target).and_then(|set| wheels::installed(set, cache));
    let roots = wanted.folder.iter().map(|(root, _)| root.clone()).chain(vendor(backend).likely_roots(runner)?);
    let mut others = Vec::new();
    for root in roots.chain(provisioned.map(|root| runner.inside(&root))) {
        match examine(target, &root, runner)? {
            Some(found) if wanted.version.is_none_or(|version| version == found.version.series()) => {
                return Ok(Some(found));
            }
            Some(found) => others.push(format!("{} is {name} {}", root.display(), found.version.series())),
            None => {}
        }
    }
    if downloadable(target).is_some() {
        return Ok(None);
    }
    let version = wanted.version.map(|version| format!(" {version}")).unwrap_or_default();
    let others = if others.is_empty() { String::new() } else { format!(": {}", text::join(others, "; ")) };
    let (versions, toolkit, container) =
        (downloadable_versions(Platform::host()), TOOLKIT.to_string(), CONTAINER.to_string());
    let hint =
        text::fill(facts.how_to_get, &[("VERSIONS", &versions), ("TOOLKIT", &toolkit), ("CONTAINER", &container)]);
    Err(Error::toolchain(format!("no {name}{version} was found {}{others}", runner.place())).with_hint(hint))
}

/// Fails unless a toolkit that is installed, or one that can be downloaded, compiles for the target's architectures.
pub(crate) fn check_can_serve(target: &Target, cache: &Cache, cancel: &Cancel) -> Result<()> {
    // What an image holds is not known until it has been pulled.
    let Ok(runner) = Runner::new(target.container.as_deref(), cache, true, cancel) else { return Ok(()) };
    let Some(toolkit) = locate(target, &runner, cache)? else {
        return rules::check(target, Some(target.toolkit.version.unwrap_or(GPUS.cuda.provisioned)));
    };
    rules::check(target, Some(toolkit.version))?;
    let vendor = vendor(target.backend());
    let lacks = |name: &&&str| toolkit.layout.libraries.iter().all(|(file, _)| *file != format!("lib{name}.so"));
    match vendor.facts().libraries.iter().find(lacks).filter(|_| !target.is_cross()) {
        Some(name) => Err(Error::toolchain(format!("the toolkit in {} has no lib{name}", toolkit.root.display()))
            .with_hint("install the development files of its runtime, BLAS and sparse libraries")),
        None => vendor.check_archs(target, &toolkit, &runner),
    }
}

fn downloadable_versions(platform: Platform) -> String {
    text::join(WHEELS[&platform].cuda.keys(), ", ")
}

pub(crate) fn provision(target: &Target, runner: &Runner, context: &Context) -> Result<Installation> {
    downloadable(target).map(|set| wheels::install(set, context)).transpose()?;
    locate(target, runner, &context.cache)?.ok_or_else(|| {
        Error::toolchain(format!("the nvcc that was installed does not run {}", runner.place()))
            .with_hint(format!("it needs {} with glibc; or install CUDA yourself and pass {TOOLKIT}", Platform::host()))
    })
}

/// The wheels that hold the libraries which a toolkit lacks for another platform, if it lacks them.
pub(super) fn cross_wheels(target: &Target, toolkit: &Installation) -> Result<Option<&'static WheelSet>> {
    let (platform, version) = (target.recipe.platform, toolkit.version.series());
    if !target.is_cross() || toolkit.layout.libraries.len() == vendor(target.backend()).facts().libraries.len() {
        return Ok(None);
    }
    wheels_of(target.backend(), version, platform).map(Some).ok_or_else(|| {
        Error::toolchain(format!("CUDA {version} in {} has no libraries for {platform}", toolkit.root.display()))
            .with_hint(format!(
                "install its cross packages, which fill targets/{}; or give {TOOLKIT} one of {}",
                platform.row().cuda_target,
                downloadable_versions(platform)
            ))
    })
}

/// Gives a toolkit the libraries of the target's platform.
pub(super) fn complete(
    target: &Target,
    toolkit: Installation,
    runner: &Runner,
    context: &Context,
) -> Result<Installation> {
    let Some(set) = cross_wheels(target, &toolkit)? else { return Ok(toolkit) };
    let lib = runner.inside(&wheels::install(set, context)?).join("lib");
    let layout = toolkit.layout.with_libraries_in(&[lib], vendor(target.backend()).facts().libraries, runner)?;
    Ok(Installation { layout, ..toolkit })
}

fn examine(target: &Target, folder: &Path, runner: &Runner) -> Result<Option<Installation>> {
    let vendor = vendor(target.backend());
    let facts = vendor.facts();
    let drivers = |root: PathBuf| facts.toolkit.compilers.iter().map(move |name| root.join("bin").join(name));
    let Some(driver) = runner.first_existing(magma_info::toolkit::inner_roots(folder).into_iter().flat_map(drivers))?
    else {
        return Ok(None);
    };
    let root = driver.ancestors().nth(2).unwrap_or(folder);
    let Some(banner) = runner.answer(&Tool::new(&driver).arg("--version"))? else { return Ok(None) };
    let Some(version) = vendor.version(root, &banner, runner)? else { return Ok(None) };
    Ok(Some(Installation {
        root: root.to_owned(),
        compiler: facts.toolkit.compilers.iter().find(|name| driver.ends_with(name)).expect("it was made from one"),
        layout: Layout::find(root, version, target.recipe.platform, facts.libraries, runner)?,
        version,
        banner,
        llvm: vendor.llvm(&driver, runner)?,
    }))
}
