//! Finding the CUDA or ROCm whose libraries MAGMA calls.

use std::path::{Path, PathBuf};

use super::abi::{Abi, Backend};
use super::prefix::{Installation, entries, library_folders, platform_of, shared_library, target_platform};
use super::{Result, variable};

pub struct Toolkit {
    pub root: PathBuf,
    pub lib: PathBuf,
    /// Where NVIDIA's HPC SDK keeps cuBLAS and cuSPARSE.
    pub math_lib: Option<PathBuf>,
}

impl Toolkit {
    pub fn include(&self) -> PathBuf {
        // conda keeps CUDA's headers under targets/ only.
        let mut targets = entries(&self.root.join("targets")).into_iter().map(|target| target.join("include"));
        targets.find(|include| include.join("cuda.h").is_file()).unwrap_or_else(|| self.root.join("include"))
    }
}

/// The first toolkit whose runtime has the major version that MAGMA was built with.
pub fn find(magma: &Installation, abi: &Abi) -> Result<Toolkit> {
    let (name, variables, compiler, usual): (_, &[&str], _, _) = match abi.backend {
        Backend::Cuda | Backend::Cpu => ("CUDA", &["CUDA_HOME", "CUDA_PATH"], "nvcc", "/usr/local/cuda"),
        Backend::Hip | Backend::CpuHip => ("ROCm", &["ROCM_PATH"], "hipcc", "/opt/rocm"),
    };
    let mut roots: Vec<_> = variables.iter().filter_map(|name| variable(name)).map(PathBuf::from).collect();
    roots.extend(above_program(compiler));
    roots.extend(magma.flags.toolkit.clone());
    roots.extend(abi.toolkit_version.iter().map(|version| format!("{usual}-{version}").into()));
    roots.extend([usual.into(), "/opt/cuda".into(), magma.root.clone(), "/usr".into()]);
    roots.extend(provisioned(abi.toolkit_version.as_deref()));

    // A `cpu` package links none, but a dependent that compiles C against it needs CUDA's headers.
    let runtime = abi.backend.libraries().last().unwrap_or(&"cudart");
    let major = abi.toolkit_version.as_ref().and_then(|version| version.split('.').next());
    // Only ROCm numbers its runtime apart from itself.
    let recorded = abi.runtime.clone().filter(|_| abi.backend.has_hip_interface());
    let soname = recorded.or(major.map(|major| format!("lib{runtime}.so.{major}")));
    let has_runtime = |folder: &PathBuf| {
        let file = soname.clone().or_else(|| shared_library(folder, runtime)).map(|name| folder.join(name));
        file.is_some_and(|file| file.is_file() && platform_of(&file).is_none_or(|found| found == target_platform()))
    };
    let within = |root: &PathBuf| {
        let targets = entries(&root.join("targets")).into_iter().map(|target| target.join("lib"));
        let lib = library_folders(root).into_iter().chain(targets).find(has_runtime)?;
        Some(Toolkit { root: root.clone(), lib, math_lib: math_lib(root) })
    };
    roots.iter().find_map(within).ok_or_else(|| {
        let wanted = major.map_or(name.to_owned(), |major| format!("{name} {major}"));
        let file = soname.clone().unwrap_or(format!("lib{runtime}.so"));
        let mut tried: Vec<_> = roots.iter().map(|root| root.display().to_string()).collect();
        tried.dedup();
        format!(
            "this MAGMA needs {wanted}, and there is no {file} under {}\nInstall {wanted}, or set {} to its folder.",
            tried.join(", "),
            variables[0]
        )
    })
}

/// `SDK/math_libs/VERSION/lib64` for `SDK/cuda/VERSION`, and likewise with no version.
fn math_lib(root: &Path) -> Option<PathBuf> {
    let cuda = root.ancestors().take(2).find(|folder| folder.ends_with("cuda"))?;
    let math = cuda.with_file_name("math_libs").join(root.strip_prefix(cuda).ok()?);
    library_folders(&math).into_iter().find(|folder| folder.is_dir())
}

/// The prefix of a program on the PATH.
fn above_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let program = std::env::split_paths(&path).find_map(|folder| folder.join(name).canonicalize().ok())?;
    program.ancestors().nth(2).map(Path::to_owned)
}

/// The toolkits that magma-build has installed in its cache: that of this version first, then the newest.
fn provisioned(version: Option<&str>) -> Vec<PathBuf> {
    let user_cache =
        || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = variable("MAGMA_BUILD_CACHE").map(PathBuf::from).or_else(|| Some(user_cache()?.join("magma-build")));
    let mut sets: Vec<_> = cache.iter().flat_map(|cache| entries(&cache.join("toolchains"))).rev().collect();
    let start = format!("cuda-{}-", version.unwrap_or_default());
    sets.sort_by_key(|set| !set.file_name().unwrap_or_default().to_string_lossy().starts_with(&start));
    sets.iter().flat_map(|wheels| entries(&wheels.join("nvidia"))).collect()
}
