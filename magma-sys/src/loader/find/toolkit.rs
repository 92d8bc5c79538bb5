//! Finding the CUDA or ROCm whose libraries MAGMA calls.

use std::path::{Path, PathBuf};

use magma_info::toolkit::{self, Runtime};

use super::abi::Abi;
use super::prefix::{Installation, check_platform, entries};
use super::{Result, target_cpu, variable};

/// The first toolkit whose runtime has the major version that MAGMA was built with.
pub fn find(magma: &Installation, abi: &Abi) -> Result<Runtime> {
    let (vendor, version) = (abi.backend.toolkit(), abi.toolkit_version.as_deref());
    let mut roots: Vec<_> = vendor.variables.iter().filter_map(|name| variable(name)).map(PathBuf::from).collect();
    roots.extend(above_program(vendor.compilers[0]));
    roots.extend(magma.flags.toolkit.clone());
    roots.extend(version.map(|version| format!("{}-{version}", vendor.usual_root).into()));
    roots.extend([vendor.usual_root.into(), "/opt/cuda".into(), magma.root.clone(), "/usr".into()]);
    roots.extend(downloaded(version));

    // An emulated package links no runtime, but a dependent that compiles C against it needs the toolkit's headers.
    let (runtime, major) = (vendor.libraries[0], version.and_then(|version| version.split('.').next()));
    // Only ROCm's runtime has a version number that differs from the toolkit's.
    let recorded = abi.runtime.clone().filter(|_| abi.backend.has_hip_interface());
    let soname = recorded.or(major.map(|major| format!("lib{runtime}.so.{major}")));
    let has_runtime = |folder: &Path| {
        let file = soname.clone().or_else(|| toolkit::shared_library(folder, runtime)).map(|name| folder.join(name));
        file.is_some_and(|file| file.is_file() && check_platform(&file).is_ok())
    };
    let within = |root: &PathBuf| vendor.runtime_in(root, version.unwrap_or_default(), &target_cpu(), has_runtime);
    roots.iter().find_map(within).ok_or_else(|| {
        let wanted = major.map_or(vendor.name.to_owned(), |major| format!("{} {major}", vendor.name));
        let file = soname.clone().unwrap_or(format!("lib{runtime}.so"));
        let mut tried: Vec<_> = roots.iter().map(|root| root.display().to_string()).collect();
        tried.dedup();
        format!(
            "this MAGMA needs {wanted}, and there is no {file} under {}\nInstall {wanted}, or set {} to its folder.",
            tried.join(", "),
            vendor.variables[0]
        )
    })
}

/// The prefix of a program on the PATH.
fn above_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let program = std::env::split_paths(&path).find_map(|folder| folder.join(name).canonicalize().ok())?;
    program.ancestors().nth(2).map(Path::to_owned)
}

/// The toolkits that magma-build has downloaded into its cache: the one of this version first, and then the newest.
fn downloaded(version: Option<&str>) -> Vec<PathBuf> {
    let cache = toolkit::cache_folder(|name| variable(name).map(PathBuf::from));
    let caches = cache.into_iter().flat_map(|cache| [cache.join(toolkit::CACHE_SUBFOLDER), cache]);
    let mut sets: Vec<_> = caches.flat_map(|cache| entries(&cache.join("toolchains"))).rev().collect();
    let start = format!("cuda-{}-", version.unwrap_or_default());
    sets.sort_by_key(|set| !set.file_name().unwrap_or_default().to_string_lossy().starts_with(&start));
    sets.iter().flat_map(|wheels| entries(&wheels.join("nvidia"))).collect()
}
