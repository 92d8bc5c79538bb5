//! Where a toolkit keeps its headers and libraries: NVIDIA's installer, its HPC SDK, its wheels, conda, ROCm and Debian
//! each have their own way.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::platform::Platform;
use crate::spec::Version;
use crate::support::runner::{Runner, Tool};

/// Where the toolkit itself may lie, in a folder that people take for it.
pub(super) fn inner_roots(folder: &Path) -> Vec<PathBuf> {
    // The HPC SDK's `compilers/bin/nvcc` only starts the real one.
    let real = folder.parent().filter(|_| folder.ends_with("compilers")).map(|sdk| sdk.join("cuda"));
    let within = ["cuda", "cu13", "nvidia/cu13"].map(|name| folder.join(name));
    real.into_iter().chain([folder.to_owned()]).chain(within).collect()
}

/// The HPC SDK has cuBLAS and cuSPARSE in `math_libs/VERSION`, beside `cuda/VERSION`.
fn math_roots(root: &Path, version: Version) -> Vec<PathBuf> {
    let sdk = root.ancestors().take(2).find(|folder| folder.ends_with("cuda")).and_then(Path::parent);
    let roots = |sdk: &Path| [sdk.join(format!("math_libs/{}", version.series())), sdk.join("math_libs")];
    sdk.into_iter().flat_map(roots).collect()
}

fn include_folders(root: &Path, platform: Platform) -> [PathBuf; 3] {
    let of = |platform: Platform| root.join(format!("targets/{}/include", platform.row().cuda_target));
    // The headers are the same for every platform.
    [of(platform), of(Platform::host()), root.join("include")]
}

/// The folders that may hold a toolkit's libraries for `platform`.
pub(super) fn library_folders(root: &Path, version: Version, platform: Platform) -> Vec<PathBuf> {
    let of_root = |root: PathBuf| {
        let plain = ["lib64", "lib"].into_iter().filter(|_| platform == Platform::host()).map(String::from);
        let target = format!("targets/{}/lib", platform.row().cuda_target);
        let all = [target].into_iter().chain(plain).chain([format!("lib/{}", platform.multiarch())]);
        all.map(|folder| root.join(folder)).collect::<Vec<_>>()
    };
    [root.to_owned()].into_iter().chain(math_roots(root, version)).flat_map(of_root).collect()
}

/// A toolkit's files for one platform. What is missing is for the compiler or the linker to report.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub include: PathBuf,
    /// Where cuBLAS's headers are, if apart from the rest.
    pub math_include: Option<PathBuf>,
    pub lib: PathBuf,
    /// The file of each library that was found, by the name that the linker looks for.
    pub libraries: Vec<(String, PathBuf)>,
}

impl Layout {
    /// `names` are as `-l` takes them, the runtime first.
    pub(super) fn find(
        root: &Path,
        version: Version,
        platform: Platform,
        names: &[&str],
        runner: &Runner,
    ) -> Result<Self> {
        let include = runner.first_existing(include_folders(root, platform))?.unwrap_or_else(|| root.join("include"));
        let of_math = math_roots(root, version).into_iter().flat_map(|root| include_folders(&root, platform));
        let of_math: Vec<_> = of_math.collect();
        let math_include = if of_math.is_empty() { None } else { runner.first_existing(of_math)? };
        let layout = Self { include, math_include, lib: root.join("lib"), libraries: Vec::new() };
        layout.with_libraries_in(&library_folders(root, version, platform), names, runner)
    }

    pub(super) fn with_libraries_in(self, folders: &[PathBuf], names: &[&str], runner: &Runner) -> Result<Self> {
        // Wheels have only the names with a version.
        let script = r#"names=$1; shift
            for name in $names; do for folder; do for file in "$folder/lib$name.so" "$folder/lib$name".so.*; do
                if [ -e "$file" ]; then printf 'lib%s.so\t%s\n' "$name" "$file"; continue 3; fi
            done; done; done"#;
        let found = runner.require(&Tool::shell(script).arg(names.join(" ")).args(folders), "looking for libraries")?;
        let pairs = found.lines().filter_map(|line| line.split_once('\t'));
        let libraries: Vec<(String, PathBuf)> = pairs.map(|(name, file)| (name.into(), file.into())).collect();
        let lib = libraries.first().and_then(|(_, file)| file.parent()).map_or(self.lib, Path::to_owned);
        Ok(Self { lib, libraries, ..self })
    }

    /// The build folder's links. A library that the linker would not find in `lib` gets one of its own.
    pub(super) fn links(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let math = self.math_include.iter().map(|folder| ("toolkit-math-include", folder));
        let folders = [("toolkit-include", &self.include), ("toolkit-lib", &self.lib)].into_iter().chain(math);
        let elsewhere = self.libraries.iter().filter(|(name, file)| *file != self.lib.join(name));
        folders.map(|(name, folder)| (name.to_owned(), folder.clone())).chain(elsewhere.cloned())
    }
}
