//! CUDA's headers with the host compiler, and the emulator in place of NVIDIA's libraries.

use std::path::{Path, PathBuf};

use super::cuda::Cuda;
use super::vendor::{Facts, Installation, ToolQuery, Vendor};
use crate::Result;
use crate::spec::{Arch, Target, Version};
use crate::support::runner::Runner;
use crate::support::shell::words;

pub(super) struct Cpu;

/// The header that is forced into every kernel file.
pub(crate) const DEVICE_HEADER: &str = "emulator/device.h";

macro_rules! emulator {
    ($($name:literal),*) => { [$((concat!("emulator/", $name), include_str!(concat!("../../../emulator/", $name)))),*] };
}

impl Vendor for Cpu {
    fn facts(&self) -> &'static Facts {
        &Facts { host_flag: None, libraries: &[], pytorch_home: None, ..super::cuda::FACTS }
    }

    fn likely_roots(&self, runner: &Runner) -> Result<Vec<PathBuf>> {
        Cuda.likely_roots(runner)
    }

    fn version(&self, root: &Path, banner: &str, runner: &Runner) -> Result<Option<Version>> {
        Cuda.version(root, banner, runner)
    }

    fn check_archs(&self, _: &Target, _: &Installation, _: &Runner) -> Result<()> {
        Ok(())
    }

    fn compresses(&self, _: Version) -> bool {
        false
    }

    fn macros(&self, _: Version, _: Version) -> Vec<String> {
        Vec::new()
    }

    /// The emulator is an H100.
    fn arch_macros(&self, _: &[Arch]) -> Option<(String, u32)> {
        Some(("cpu".into(), 900))
    }

    fn support_files(&self, _: Version) -> Vec<(&'static str, String)> {
        let headers =
            emulator!("api.h", "cooperative_groups.h", "device.h", "fiber.h", "fortran.h", "mma.h", "runtime.h");
        let sources = emulator!("cublas.cpp", "cublas_half.cpp", "cudart.cpp", "grid.cpp", "memory.cpp");
        headers.into_iter().chain(sources).map(|(path, text)| (path, text.to_owned())).collect()
    }

    fn tool_query(&self, compile: &[String], _: &str, empty: &str) -> ToolQuery {
        let commands =
            vec![words![..compile, empty, "-###", "-c"], words![..compile, empty, "-v", "-E", "-o", "/dev/null"]];
        ToolQuery { commands, ..ToolQuery::default() }
    }

    fn device_flags(&self, cxx: &[String], _: &str, common: Vec<String>) -> Vec<String> {
        // Kernels cast their shared memory freely, and more optimisation than this doubles the build.
        let code = ["-std=c++17", "-O1", "-fno-strict-aliasing", "-Wno-attributes"];
        words![..&cxx[1..], "-fPIC", "-Iemulator", ..common, ..code]
    }

    fn probe(&self, _: &[Arch]) -> (&'static str, Vec<String>) {
        (include_str!("../../../templates/probe/emulated.cu"), words!["-x", "c++", "-include", DEVICE_HEADER])
    }
}
