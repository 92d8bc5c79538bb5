//! Finding an installed CUDA or ROCm, and installing CUDA where there is none.

use std::path::Path;

use super::vendor::{Installation, Vendor};
use super::{cpu, cuda, hip, wheels};
use crate::spec::{Backend, Toolkit, Version};
use crate::support::cache::Cache;
use crate::support::context::Context;
use crate::support::runner::{Runner, Tool};
use crate::support::text;
use crate::{Error, Result};

const INCLUDE_FOLDERS: [&str; 2] = ["targets/x86_64-linux/include", "include"];
pub(super) const LIB_FOLDERS: [&str; 4] = ["targets/x86_64-linux/lib", "lib64", "lib", "lib/x86_64-linux-gnu"];

pub(crate) fn vendor(backend: Backend) -> &'static dyn Vendor {
    match backend {
        Backend::Cuda => &cuda::Cuda,
        Backend::Hip => &hip::Hip,
        Backend::Cpu => &cpu::Cpu,
    }
}

fn provisionable(backend: Backend) -> Option<Version> {
    vendor(backend).downloadable().map(|(version, _)| version)
}

/// The toolkit to use, or nothing if one can be installed that is as wanted. Downloads nothing.
pub(crate) fn locate(
    backend: Backend,
    wanted: &Toolkit,
    runner: &Runner,
    cache: &Cache,
) -> Result<Option<Installation>> {
    let (name, facts) = (backend.toolkit(), vendor(backend).facts());
    if let (Some((root, chosen_by)), None) = (&wanted.folder, wanted.version) {
        return examine(backend, root, runner)?.map(Some).ok_or_else(|| {
            Error::toolchain(format!(
                "{chosen_by}: {} has no working bin/{} {}",
                root.display(),
                facts.compiler,
                runner.place()
            ))
            .with_hint(format!("name the top folder of a {name} installation, or none"))
        });
    }
    let provisioned = vendor(backend).downloadable().and_then(|(_, set)| wheels::installed(set, cache));
    let roots = wanted.folder.iter().map(|(root, _)| root.clone()).chain(vendor(backend).likely_roots(runner)?);
    let mut others = Vec::new();
    for root in roots.chain(provisioned.map(|root| runner.inside(&root))) {
        match examine(backend, &root, runner)? {
            Some(found) if wanted.version.is_none_or(|version| version == found.version.series()) => {
                return Ok(Some(found));
            }
            Some(found) => others.push(format!("{} is {name} {}", root.display(), found.version.series())),
            None => {}
        }
    }
    if provisionable(backend).is_some_and(|offered| wanted.version.is_none_or(|version| version == offered)) {
        return Ok(None);
    }
    let version = wanted.version.map(|version| format!(" {version}")).unwrap_or_default();
    let others = if others.is_empty() { String::new() } else { format!(": {}", text::join(others, "; ")) };
    Err(Error::toolchain(format!("no {name}{version} was found {}{others}", runner.place()))
        .with_hint(facts.how_to_get))
}

pub(super) fn provision(
    backend: Backend,
    wanted: &Toolkit,
    runner: &Runner,
    context: &Context,
) -> Result<Installation> {
    if let Some((_, set)) = vendor(backend).downloadable() {
        wheels::install(set, context)?;
    }
    locate(backend, wanted, runner, &context.cache)?.ok_or_else(|| {
        Error::toolchain(format!("the nvcc that was installed does not run {}", runner.place()))
            .with_hint("it needs x86-64 Linux with glibc; or install CUDA yourself and pass --toolkit")
    })
}

fn examine(backend: Backend, root: &Path, runner: &Runner) -> Result<Option<Installation>> {
    let (vendor, facts) = (vendor(backend), vendor(backend).facts());
    let Some(banner) = runner.answer(&Tool::new(root.join("bin").join(facts.compiler)).arg("--version"))? else {
        return Ok(None);
    };
    let Some(version) = vendor.version(root, &banner, runner)? else { return Ok(None) };
    let runtime = format!("lib{}.so", facts.runtime);
    let lib = runner.first_existing(LIB_FOLDERS.map(|folder| root.join(folder).join(&runtime)))?;
    Ok(Some(Installation {
        root: root.to_owned(),
        // What is missing from these is for the probe to report, in the compiler's words.
        include: runner
            .first_existing(INCLUDE_FOLDERS.map(|folder| root.join(folder)))?
            .unwrap_or_else(|| root.join("include")),
        lib: lib.and_then(|file| file.parent().map(Path::to_owned)).unwrap_or_else(|| root.join("lib")),
        version,
        banner,
        llvm: vendor.llvm(root, runner)?,
    }))
}
