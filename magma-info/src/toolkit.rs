//! Where CUDA and ROCm are installed, and where an installation keeps its headers and libraries.
//!
//! NVIDIA's installer, its HPC SDK, its Python wheels, conda, ROCm and Debian each have a layout of their own. Most
//! functions here only list the folders to try, so that magma-build can also try them inside a container.

use std::path::{Path, PathBuf};

use crate::platform;

/// The names that one vendor's toolkit uses.
#[derive(Debug)]
#[non_exhaustive]
pub struct Toolkit {
    /// What messages call it.
    pub name: &'static str,
    /// The environment variables that name its folder, the preferred one first.
    pub variables: &'static [&'static str],
    /// The compiler drivers that its `bin/` may have, the preferred one first.
    pub compilers: &'static [&'static str],
    /// The libraries that MAGMA calls, as `-l` takes them. The runtime is the first.
    pub libraries: &'static [&'static str],
    /// The folder that the vendor's installer uses.
    pub usual_root: &'static str,
}

/// NVIDIA's toolkit.
pub const CUDA: Toolkit = Toolkit {
    name: "CUDA",
    variables: &["CUDA_HOME", "CUDA_PATH"],
    compilers: &["nvcc"],
    libraries: &["cudart", "cublas", "cusparse"],
    usual_root: "/usr/local/cuda",
};

/// AMD's toolkit.
pub const ROCM: Toolkit = Toolkit {
    name: "ROCm",
    variables: &["ROCM_PATH"],
    compilers: &["hipcc", "amdclang++"],
    libraries: &["amdhip64", "hipblas", "hipsparse"],
    usual_root: "/opt/rocm",
};

/// A toolkit on this machine that a MAGMA can run with.
#[derive(Debug)]
#[non_exhaustive]
pub struct Runtime {
    /// The toolkit's top folder.
    pub root: PathBuf,
    /// The folder of the runtime library, followed by any others that hold the BLAS and sparse libraries.
    pub folders: Vec<PathBuf>,
}

impl Toolkit {
    /// Looks in `folder` for a toolkit with libraries for the processor `cpu`. `series` is the version that is wanted,
    /// such as `13.0`, and `has_runtime` says whether a library folder holds a runtime that will do.
    pub fn runtime_in(
        &self,
        folder: &Path,
        series: &str,
        cpu: &str,
        has_runtime: impl Fn(&Path) -> bool,
    ) -> Option<Runtime> {
        inner_roots(folder).into_iter().find_map(|root| {
            let candidates = library_folders(&root, series, cpu, true);
            let mut folders = vec![candidates.iter().find(|folder| has_runtime(folder))?.clone()];
            for name in self.libraries {
                let holds_it = |folder: &&PathBuf| shared_library(folder, name).is_some();
                if !folders.iter().any(|folder| holds_it(&folder)) {
                    folders.extend(candidates.iter().find(holds_it).cloned());
                }
            }
            Some(Runtime { root, folders })
        })
    }
}

/// The folders in which the toolkit itself may lie, given a folder that people take for it.
pub fn inner_roots(folder: &Path) -> Vec<PathBuf> {
    // The HPC SDK's `compilers/bin/nvcc` only starts the real one.
    let real = folder.parent().filter(|_| folder.ends_with("compilers")).map(|sdk| sdk.join("cuda"));
    let within = ["cuda", "cu13", "nvidia/cu13"].map(|name| folder.join(name));
    real.into_iter().chain([folder.to_owned()]).chain(within).collect()
}

/// The folders in which the HPC SDK may keep cuBLAS and cuSPARSE: `math_libs/VERSION`, beside `cuda/VERSION`.
pub fn math_roots(root: &Path, series: &str) -> Vec<PathBuf> {
    let Some(cuda) = root.ancestors().take(2).find(|folder| folder.ends_with("cuda")) else { return Vec::new() };
    let math = cuda.with_file_name("math_libs");
    let own_version = root.file_name().filter(|_| root != cuda).and_then(|name| name.to_str());
    let versions = [series].into_iter().chain(own_version).filter(|version| !version.is_empty());
    versions.map(|version| math.join(version)).chain([math.clone()]).collect()
}

fn target_folder(root: &Path, cpu: &str) -> Option<PathBuf> {
    platform::find(|platform| platform.cpu == cpu).map(|platform| root.join("targets").join(platform.cuda_target))
}

/// The folders that may hold a toolkit's headers. The headers are the same for every processor.
pub fn include_folders(root: &Path, cpu: &str) -> Vec<PathBuf> {
    let targets = [cpu, std::env::consts::ARCH].into_iter().filter_map(|cpu| target_folder(root, cpu));
    targets.chain([root.to_owned()]).map(|folder| folder.join("include")).collect()
}

/// The folders that may hold a toolkit's libraries for `cpu`. The names `lib/` and `lib64/` do not say which processor
/// they are for, so they are listed only if `with_unmarked` is true.
pub fn library_folders(root: &Path, series: &str, cpu: &str, with_unmarked: bool) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for root in [root.to_owned()].into_iter().chain(math_roots(root, series)) {
        folders.extend(target_folder(&root, cpu).map(|target| target.join("lib")));
        folders.extend(["lib64", "lib"].iter().filter(|_| with_unmarked).map(|name| root.join(name)));
        folders.push(root.join(format!("lib/{cpu}-linux-gnu")));
    }
    folders
}

/// The file name of the shared library `name` in `folder`. Python's wheels have only the names with a version.
pub fn shared_library(folder: &Path, name: &str) -> Option<String> {
    let plain = format!("lib{name}.so");
    let files = std::fs::read_dir(folder).ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    files.filter(|file| file.strip_prefix(&plain).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))).min()
}

/// The subfolder that magma-build's cache keeps to if its folder also holds a user's files.
pub const CACHE_SUBFOLDER: &str = "magma-build-cache";

/// The folder of magma-build's cache, which holds the toolkits that it downloaded. `variable` gives the value of an
/// environment variable that is set and not empty.
pub fn cache_folder(variable: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    let user_cache = || variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("MAGMA_BUILD_CACHE").or_else(|| Some(user_cache()?.join("magma-build")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hpc_sdks_math_libraries_are_looked_for_beside_its_cuda() {
        let roots = |root: &str, series| math_roots(Path::new(root), series);
        assert_eq!(roots("/sdk/cuda", "13.0"), ["/sdk/math_libs/13.0", "/sdk/math_libs"].map(PathBuf::from));
        assert_eq!(roots("/sdk/cuda/12.9", ""), ["/sdk/math_libs/12.9", "/sdk/math_libs"].map(PathBuf::from));
        assert!(roots("/opt/rocm", "6.4").is_empty());
    }

    #[test]
    fn a_cross_build_gets_only_the_folders_that_name_its_processor() {
        let folders = library_folders(Path::new("/t"), "13.0", "aarch64", false);
        assert_eq!(folders, ["/t/targets/sbsa-linux/lib", "/t/lib/aarch64-linux-gnu"].map(PathBuf::from));
    }
}
