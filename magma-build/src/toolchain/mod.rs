//! Stage 3: the tools are found or installed, and proven by a short compile. All that differs
//! between CUDA and HIP is behind [`Vendor`].

mod blas;
mod build_tools;
mod cuda;
pub(crate) mod gpus;
mod hip;
mod host;
mod probe;
mod runtime;
mod step;
mod toolkit;
mod wheels;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use blas::Lapack;
pub(crate) use build_tools::BuildTools;
pub(crate) use host::HostCompiler;
pub(crate) use runtime::{find_runtime, mkl_folder, runtime_in};
pub(crate) use step::{Script, Step, StepKind, Traits, Unit, words};
pub(crate) use toolkit::{Installation, locate};

use crate::context::Context;
use crate::data::WheelSet;
use crate::runner::Runner;
use crate::spec::{Arch, Backend, Target, Version, rules};
use crate::{Result, files};

/// The names and places that one GPU vendor's toolkit uses.
pub(crate) struct Facts {
    /// The compiler driver, in the toolkit's `bin`.
    pub compiler: &'static str,
    /// MAGMA's generated list of sources.
    pub source_list: &'static str,
    pub kernel_extension: &'static str,
    pub kernel_folder: &'static str,
    pub sparse_folder: &'static str,
    /// The macro by which MAGMA knows the back end.
    pub config_macro: &'static str,
    /// Macros that the toolkit's headers need from a plain C or C++ compiler.
    pub header_macros: &'static [&'static str],
    /// The runtime, BLAS and sparse libraries, as `-l` takes them.
    pub libraries: [&'static str; 3],
    /// Where the vendor's installer puts the toolkit, and its library folder there.
    pub usual_root: &'static str,
    pub usual_lib: &'static str,
    /// Where PyTorch looks for MAGMA, with `{toolkit}` for the toolkit's version.
    pub pytorch_home: &'static str,
    pub how_to_get: &'static str,
}

pub(crate) trait Vendor: Sync {
    fn facts(&self) -> &'static Facts;

    /// The toolkit that is installed where there is none, if one can be.
    fn downloadable(&self) -> Option<(Version, &'static WheelSet)> {
        None
    }

    /// Folders that may hold a toolkit, likeliest first.
    fn likely_roots(&self, runner: &Runner) -> Result<Vec<PathBuf>>;

    /// The version that the compiler in `root` is really of, given what `--version` printed.
    fn version(&self, root: &Path, banner: &str, runner: &Runner) -> Result<Option<Version>>;

    /// The folder of the LLVM tools that the compiler in `root` uses.
    fn llvm(&self, _root: &Path, _runner: &Runner) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// Refuses an architecture that the compiler does not know.
    fn check_archs(&self, target: &Target, toolkit: &Installation, runner: &Runner) -> Result<()>;

    fn compresses(&self, toolkit: Version) -> bool;

    /// Macros for every file.
    fn macros(&self, toolkit: Version) -> Vec<String>;

    /// The architecture list as MAGMA's header spells it, and its lowest member, if it has those macros.
    fn arch_macros(&self, _archs: &[Arch]) -> Option<(String, u32)> {
        None
    }

    /// Files that the steps expect in the build folder, besides the configuration header.
    fn support_files(&self) -> &'static [(&'static str, &'static str)];

    /// A command that compiles the kernel file `source` in one go.
    fn probe(&self, toolchain: &Toolchain, source: &str) -> Vec<String>;

    /// The steps from a kernel file to its object, and those that they share with other files.
    fn kernel_steps(&self, toolchain: &Toolchain, unit: &Unit) -> Vec<Step>;

    /// The kinds of those steps, for an estimate that is made with no tools.
    fn kernel_step_kinds(&self, archs: &[Arch], traits: &Traits) -> Vec<StepKind>;
}

pub(crate) fn vendor(backend: Backend) -> &'static dyn Vendor {
    match backend {
        Backend::Cuda => &cuda::Cuda,
        Backend::Hip => &hip::Hip,
    }
}

/// Working tools for one target.
pub(crate) struct Toolchain<'a> {
    pub target: &'a Target,
    pub runner: Runner,
    pub vendor: &'static dyn Vendor,
    pub toolkit: Installation,
    pub host: HostCompiler,
    pub lapack: Lapack,
    /// Each tool's version, for the manifest.
    pub versions: BTreeMap<String, String>,
    /// Stands for the tools and their headers in cache keys; the same in any folder.
    pub fingerprint: String,
    /// The same for kernel files, which never see the flags for host files.
    pub kernel_fingerprint: String,
}

impl<'a> Toolchain<'a> {
    /// `toolkit` is what [`locate`] found; with none, CUDA is installed.
    pub fn prepare(
        target: &'a Target,
        toolkit: Option<Installation>,
        runner: Runner,
        context: &Context,
    ) -> Result<Self> {
        let vendor = vendor(target.backend());
        // The host compiler first: it takes no time to miss, and the toolkit takes a download.
        let compilers = host::candidates(target.cxx.as_deref(), &runner)?;
        let toolkit = match toolkit {
            Some(toolkit) => toolkit,
            None => toolkit::provision(target.backend(), &target.toolkit, &runner, context)?,
        };
        rules::check(target, Some(toolkit.version))?;
        vendor.check_archs(target, &toolkit, &runner)?;
        let lapack = Lapack::find(target, &runner, context)?;
        let (host, (versions, fingerprint, kernel_fingerprint)) = (compilers[0].clone(), Default::default());
        let mut toolchain =
            Self { target, runner, vendor, toolkit, host, lapack, versions, fingerprint, kernel_fingerprint };
        probe::prove(&mut toolchain, &compilers, context)?;
        Ok(toolchain)
    }

    /// Links the tools into a build folder and writes their support files there, so that every
    /// command can use relative paths.
    pub fn furnish(&self, folder: &Path) -> Result<()> {
        let toolkit = &self.toolkit;
        let links = [("toolkit", &toolkit.root), ("toolkit-include", &toolkit.include), ("toolkit-lib", &toolkit.lib)];
        let llvm = toolkit.llvm.iter().map(|folder| ("toolkit-llvm", folder));
        for (name, original) in links.into_iter().chain(llvm).chain(self.lapack.links()) {
            fs_err::os::unix::fs::symlink(original, folder.join(name))?;
        }
        fs_err::create_dir_all(folder.join("tmp"))?;
        Ok(self.support_files().iter().try_for_each(|(path, content)| files::write(&folder.join(path), content))?)
    }

    /// None of these depends on the architecture list.
    pub fn support_files(&self) -> Vec<(&'static str, String)> {
        let fixed = host::SUPPORT_FILES.iter().chain(self.vendor.support_files());
        fixed.map(|(path, content)| (*path, (*content).to_owned())).chain([self.build_config_header()]).collect()
    }

    /// The steps that make a unit's object.
    pub fn steps(&self, unit: &Unit) -> Vec<Step> {
        if unit.is_kernel { self.vendor.kernel_steps(self, unit) } else { self.host_steps(unit) }
    }

    /// `tool`, after the compiler cache if there is one.
    fn launch(&self, tool: &str) -> Vec<String> {
        let Some(launcher) = &self.target.launcher else { return vec![tool.to_owned()] };
        // sccache's daemon remembers a compiler by the path that it first saw, and build folders go.
        let lasting = tool.strip_prefix("toolkit/").map(|within| self.toolkit.root.join(within).display().to_string());
        vec![launcher.clone(), lasting.unwrap_or_else(|| tool.to_owned())]
    }

    /// A step's commands as they go into its key: the fingerprint stands for the tools, wherever
    /// they are installed.
    pub fn without_locations(&self, script: &str) -> String {
        script
            .replace(&self.cxx(), "c++")
            .replace(&self.toolkit.root.join("bin/").display().to_string(), "toolkit/bin/")
    }
}
