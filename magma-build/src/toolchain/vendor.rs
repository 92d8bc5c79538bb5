//! All that differs between the back ends' tools.

use std::path::{Path, PathBuf};

use super::layout::Layout;
use crate::Result;
use crate::spec::{Arch, Target, Version};
use crate::support::runner::{Runner, Tool};

/// A toolkit whose compiler runs. Its paths are as the tools see them.
#[derive(Debug, Clone)]
pub(crate) struct Installation {
    pub root: PathBuf,
    /// The compiler driver, in `bin`.
    pub compiler: &'static str,
    pub layout: Layout,
    /// What the compiler says that it is, never what it was asked to be.
    pub version: Version,
    /// What the compiler's `--version` prints.
    pub banner: String,
    /// The folder of the clang that the compiler starts, if it starts one.
    pub llvm: Option<PathBuf>,
}

/// The names and places that one GPU vendor's toolkit uses.
pub(crate) struct Facts {
    /// The names that magma-sys needs too.
    pub toolkit: &'static magma_info::toolkit::Toolkit,
    /// The driver's flag that hands the next one to the host side, if it has two sides.
    pub host_flag: Option<&'static str>,
    /// MAGMA's generated list of sources.
    pub source_list: &'static str,
    pub kernel_extension: &'static str,
    pub kernel_folder: &'static str,
    pub sparse_folder: &'static str,
    /// The macro by which MAGMA knows the back end.
    pub config_macro: &'static str,
    /// Macros that the toolkit's headers need from a plain C or C++ compiler.
    pub header_macros: &'static [&'static str],
    /// The libraries of the toolkit that MAGMA is linked with, the runtime first. An emulated MAGMA has none.
    pub libraries: &'static [&'static str],
    /// The library folder of a toolkit from the vendor's installer.
    pub usual_lib: &'static str,
    /// Where PyTorch looks for MAGMA, with `{toolkit}` for the toolkit's version.
    pub pytorch_home: Option<&'static str>,
    /// A hint. `@VERSIONS@` stands for the versions that can be downloaded, and `@TOOLKIT@` and `@CONTAINER@` for options.
    pub how_to_get: &'static str,
}

/// How to learn what some tools consist of.
#[derive(Default)]
pub(crate) struct ToolQuery {
    /// Commands that make a driver print the commands that it would run, and its search path.
    pub commands: Vec<Vec<String>>,
    /// The programs that the steps start themselves.
    pub programs: Vec<String>,
    /// The user's flags, which may name files.
    pub flags: Vec<String>,
}

pub(super) const PROBE_KERNEL: &str = include_str!("../../templates/probe/kernel.cu");

pub(crate) trait Vendor: Sync {
    fn facts(&self) -> &'static Facts;

    /// Folders that may hold a toolkit, likeliest first.
    fn likely_roots(&self, runner: &Runner) -> Result<Vec<PathBuf>>;

    /// The version that the compiler in `root` is really of, given what `--version` printed.
    fn version(&self, root: &Path, banner: &str, runner: &Runner) -> Result<Option<Version>>;

    /// The folder of the LLVM tools that the driver uses.
    fn llvm(&self, _driver: &Path, _runner: &Runner) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// Refuses an architecture that the compiler does not know.
    fn check_archs(&self, target: &Target, toolkit: &Installation, runner: &Runner) -> Result<()>;

    fn compresses(&self, toolkit: Version) -> bool;

    /// Macros for every file.
    fn macros(&self, toolkit: Version, magma: Version) -> Vec<String>;

    /// The architecture list as MAGMA's header spells it, and its lowest member, if it has those macros.
    fn arch_macros(&self, _archs: &[Arch]) -> Option<(String, u32)> {
        None
    }

    /// Files that the steps expect in the build folder, besides the configuration header.
    fn support_files(&self, _toolkit: Version) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// How to learn what `compile`, the driver with its flags, would start. `empty` is a file to try it on.
    fn tool_query(&self, compile: &[String], cxx: &str, empty: &str) -> ToolQuery;

    /// The flags for the kernel file `source`, around `common`, which every compiler gets. `cxx` is the host
    /// compiler, with the flags that it needs.
    fn device_flags(&self, cxx: &[String], source: &str, common: Vec<String>) -> Vec<String>;

    /// The kernel file that the probe compiles, and the flags that choose what for.
    fn probe(&self, archs: &[Arch]) -> (&'static str, Vec<String>);

    /// The arguments of a quick run in which the driver refuses a list that `check_archs` lets through.
    fn probe_list(&self, _archs: &[Arch]) -> Option<Vec<String>> {
        None
    }
}

/// The root of the `compiler` on the PATH, then those of `patterns` that hold one.
pub(super) fn roots_holding(compiler: &str, patterns: &str, runner: &Runner) -> Result<Vec<PathBuf>> {
    let script = format!(
        r#"if path=$(command -v {compiler}); then dirname "$(dirname "$(readlink -f "$path")")"; fi
        for root in {patterns}; do if [ -x "$root/bin/{compiler}" ]; then readlink -f "$root"; fi; done"#
    );
    let mut roots = Vec::new();
    for root in runner.require(&Tool::shell(&script), "looking for the toolkit")?.lines().map(PathBuf::from) {
        if !roots.contains(&root) {
            roots.push(root);
        }
    }
    Ok(roots)
}
