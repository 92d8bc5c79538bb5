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
}

impl Toolchain<'_> {
    /// Runs a command in a folder that [`set_up_folder`](Self::set_up_folder) has set up.
    pub fn run_in(&self, folder: &Path, command: &[String]) -> Result<Output> {
        self.runner.run(&self.tool_in(folder, command))
    }

    pub fn tool_in(&self, folder: &Path, command: &[String]) -> Tool {
        let tool = Tool::new("env").args(command).within(folder);
        let tool = tool.env("PWD", BUILD_FOLDER);
        // Relative, since nvcc cannot take a comma in it. A launcher's daemon outlives the build
        // folder, so it keeps the system's.
        if self.target.launcher.is_some() { tool } else { tool.env("TMPDIR", "tmp") }
    }

    pub fn host_is_gcc(&self) -> bool {
        self.versions.get("c++").is_some_and(|version| version.starts_with("gcc ("))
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
        script
            .replace(&self.cxx(), "c++")
            .replace(&self.toolkit.root.join("bin/").display().to_string(), "toolkit/bin/")
    }
}
