//! A toolkit's headers with the host compiler, and the emulator in place of the vendor's libraries.

mod sources;

use std::path::{Path, PathBuf};

use super::vendor::{Facts, Installation, ToolQuery, Vendor};
use super::{cuda, hip};
use crate::Result;
use crate::spec::emulated::EMULATED_GPUS;
use crate::spec::{Arch, Backend, Target, Version};
use crate::support::runner::Runner;
use crate::support::shell::words;

pub(crate) use sources::PARTS;

/// The emulator of one real back end.
pub(super) struct Emulator {
    backend: Backend,
    real: &'static dyn Vendor,
    facts: &'static Facts,
}

pub(super) const CUDA: Emulator = Emulator {
    backend: Backend::Cuda,
    real: &cuda::Cuda,
    facts: &Facts { host_flag: None, libraries: &[], pytorch_home: None, ..cuda::FACTS },
};

pub(super) const HIP: Emulator = Emulator {
    backend: Backend::Hip,
    real: &hip::Hip,
    facts: &Facts { host_flag: None, libraries: &[], pytorch_home: None, ..hip::FACTS },
};

/// The header that is forced into every kernel file.
pub(crate) const DEVICE_HEADER: &str = "emulator/device.h";

impl Vendor for Emulator {
    fn facts(&self) -> &'static Facts {
        self.facts
    }

    fn likely_roots(&self, runner: &Runner) -> Result<Vec<PathBuf>> {
        self.real.likely_roots(runner)
    }

    fn version(&self, root: &Path, banner: &str, runner: &Runner) -> Result<Option<Version>> {
        self.real.version(root, banner, runner)
    }

    fn check_archs(&self, _: &Target, _: &Installation, _: &Runner) -> Result<()> {
        Ok(())
    }

    fn compresses(&self, _: Version) -> bool {
        false
    }

    fn macros(&self, toolkit: Version, magma: Version) -> Vec<String> {
        if self.backend == Backend::Hip { self.real.macros(toolkit, magma) } else { Vec::new() }
    }

    /// MAGMA warns of a GPU below the lowest architecture, which here is the oldest GPU that the emulator can pose as.
    fn arch_macros(&self, _: &[Arch]) -> Option<(String, u32)> {
        let numbers = EMULATED_GPUS.gpus.iter().filter_map(|gpu| Some(gpu.arch.cuda()?.number * 10));
        numbers.min().filter(|_| self.backend == Backend::Cuda).map(|least| ("cpu".into(), least))
    }

    fn support_files(&self, _: Version) -> Vec<(&'static str, String)> {
        sources::files(self.backend)
    }

    fn tool_query(&self, compile: &[String], _: &str, empty: &str) -> ToolQuery {
        let commands =
            vec![words![..compile, empty, "-###", "-c"], words![..compile, empty, "-v", "-E", "-o", "/dev/null"]];
        ToolQuery { commands, ..ToolQuery::default() }
    }

    fn device_flags(&self, cxx: &[String], _: &str, common: Vec<String>) -> Vec<String> {
        // Kernels cast their shared memory freely, and more optimisation than this doubles the build.
        let code = ["-std=c++17", "-O1", "-fno-strict-aliasing", "-Wno-attributes"];
        // From C++17 on, HIP's headers warn of every status that MAGMA drops.
        let quiet = (self.backend == Backend::Hip).then_some("-Wno-unused-result");
        // The sanitizer's hooks are how the emulator sees each access. The build replaces its library.
        words![..&cxx[1..], "-fPIC", "-Iemulator", ..common, ..code, ..quiet, "-fsanitize=thread"]
    }

    fn probe(&self, _: &[Arch]) -> (&'static str, Vec<String>) {
        (include_str!("../../../templates/probe/emulated.cu"), words!["-x", "c++", "-include", DEVICE_HEADER])
    }
}
