//! The working tools for one target.

use std::collections::BTreeMap;
use std::path::Path;

use super::blas::Lapack;
use super::host::HostCompiler;
use super::vendor::{Installation, Vendor};
use crate::Result;
use crate::spec::Target;
use crate::support::runner::{Output, Runner, Tool};

/// What the tools take the build folder's path to be. Debug information records it, so it is the same for every build.
pub(crate) const BUILD_FOLDER: &str = "/proc/self/cwd";

/// Whether an absolute path is the same on every machine, and so says nothing of the one that built a package.
pub(crate) fn is_system_path(path: &str) -> bool {
    ["/usr", "/lib", "/lib64", "/bin", "/etc", "/dev"].iter().any(|folder| Path::new(path).starts_with(folder))
}

/// Working tools for one target.
pub(crate) struct Toolchain<'a> {
    pub target: &'a Target,
    pub runner: Runner,
    pub vendor: &'static dyn Vendor,
    pub toolkit: Installation,
    pub host: HostCompiler,
    /// What the names of the host compiler's binutils start with.
    pub binutils_prefix: String,
    /// The Fortran compiler, where the modules are built.
    pub fortran: Option<String>,
    pub lapack: Lapack,
    /// Each tool's version, for the manifest.
    pub versions: BTreeMap<String, String>,
    /// The tools' folders that debug information must not name, each with the name that it gets instead.
    pub(super) own_folders: Vec<(String, &'static str)>,
}

impl Toolchain<'_> {
    /// Runs a command in a folder that [`set_up_folder`](Self::set_up_folder) has set up.
    pub fn run_in(&self, folder: &Path, command: &[String]) -> Result<Output> {
        self.runner.run(&self.tool_in(folder, command))
    }

    pub fn tool_in(&self, folder: &Path, command: &[String]) -> Tool {
        // The linker would search LIBRARY_PATH before the system's folders, and could find another BLAS there.
        let tool = Tool::new("env").args(["-u", "LIBRARY_PATH"]).args(command).within(folder);
        let tool = tool.env("PWD", BUILD_FOLDER);
        // Relative, since nvcc cannot take a comma in it. A launcher's daemon outlives the build
        // folder, so it keeps the system's.
        if self.target.launcher.is_some() { tool } else { tool.env("TMPDIR", "tmp") }
    }

    pub fn host_is_gcc(&self) -> bool {
        self.versions.get("c++").is_some_and(|version| version.starts_with("gcc ("))
    }

    /// The major version of the host compiler, if that is gcc.
    pub fn gcc_major(&self) -> Option<u32> {
        let after_vendor = self.versions.get("c++").filter(|_| self.host_is_gcc())?.split_once(") ")?.1;
        after_vendor.split('.').next()?.parse().ok()
    }

    pub fn binutil(&self, name: &str) -> String {
        format!("{}{name}", self.binutils_prefix)
    }

    pub fn cxx(&self) -> String {
        self.host.path.to_string_lossy().into_owned()
    }

    /// `tool`, after the compiler cache if there is one.
    pub fn launch(&self, tool: &str) -> Vec<String> {
        let Some(launcher) = &self.target.launcher else { return vec![tool.to_owned()] };
        // sccache's daemon remembers a compiler by the path that it first saw, and build folders go.
        let lasting = tool.strip_prefix("toolkit/").map(|within| self.toolkit.root.join(within).display().to_string());
        vec![launcher.clone(), lasting.unwrap_or_else(|| tool.to_owned())]
    }

    /// A step's commands as they go into its key: the tools' digests stand for them, wherever they are
    /// installed.
    pub fn without_locations(&self, script: &str) -> String {
        let script = script
            .replace(&self.cxx(), "c++")
            .replace(&self.toolkit.root.join("bin/").display().to_string(), "toolkit/bin/");
        self.own_folders.iter().fold(script, |script, (folder, _)| script.replace(&format!("map={folder}="), "map=="))
    }

    /// Debug information names every header by its path, which for a compiler under a home folder is the builder's own.
    pub(super) fn find_own_folders(&self) -> Result<Vec<(String, &'static str)>> {
        let recipe = &self.target.recipe;
        let mut options = recipe.cxx_flags.iter().chain(&recipe.device_flags).flat_map(|f| f.split([' ', ',', '=']));
        if !options.any(|option| option.starts_with("-g") || option == "--debug") {
            return Ok(Vec::new());
        }
        // Such as PREFIX/bin/../lib/gcc/x86_64-linux-gnu/12/include, or PREFIX/lib/clang/19/include.
        let headers = self.runner.answer(&Tool::new(self.cxx()).arg("-print-file-name=include"))?.unwrap_or_default();
        let prefix = ["/bin/../", "/lib/", "/lib64/"].iter().find_map(|mark| Some(headers.rsplit_once(mark)?.0));
        let compiler = prefix.map(|prefix| (prefix.to_owned(), "compiler"));
        let all = compiler.into_iter().chain([(self.toolkit.root.display().to_string(), "toolkit")]);
        Ok(all.filter(|(folder, _)| folder.starts_with('/') && !is_system_path(folder)).collect())
    }
}
