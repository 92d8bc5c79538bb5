//! AMD's toolkit.

use std::path::{Path, PathBuf};

use magma_info::toolkit::ROCM;

use super::vendor::{Facts, Installation, PROBE_KERNEL, ToolQuery, Vendor, roots_holding};
use crate::spec::data::GPUS;
use crate::spec::{Arch, Target, Version};
use crate::support::option_names::{CONTAINER, TOOLKIT};
use crate::support::runner::{Runner, Tool};
use crate::support::shell::words;
use crate::support::text;
use crate::{Error, Result};

/// The host side ignores it, but without one hipcc looks for the machine's GPUs.
pub(crate) const ANY_ARCH: &str = "--offload-arch=gfx906";

/// The flags that choose an architecture.
pub(crate) fn arch_flags(arch: &Arch) -> Vec<String> {
    // Older code objects cannot name a generic processor.
    words![format!("--offload-arch={arch}"), ..arch.is_generic().then_some("-mcode-object-version=6")]
}

pub(super) struct Hip;

pub(super) const FACTS: Facts = Facts {
    toolkit: &ROCM,
    host_flag: Some("-Xarch_host"),
    source_list: "CMake.src.hip",
    kernel_extension: ".hip.cpp",
    kernel_folder: "magmablas_hip",
    sparse_folder: "sparse_hip",
    config_macro: "MAGMA_HAVE_HIP",
    header_macros: &["__HIP_PLATFORM_AMD__"],
    libraries: ROCM.libraries,
    usual_lib: "lib",
    pytorch_home: Some("/opt/rocm/magma"),
    how_to_get: "install ROCm with hipBLAS and hipSPARSE (on Debian 13 or later: apt install hipcc libhipblas-dev \
                libhipsparse-dev) and pass its folder to @TOOLKIT@, or run in an image that has it with @CONTAINER@",
};

impl Vendor for Hip {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn likely_roots(&self, runner: &Runner) -> Result<Vec<PathBuf>> {
        let from_pip = runner.answer(&Tool::new("rocm-sdk").args(["path", "--root"]))?;
        let mut roots: Vec<_> = from_pip.iter().map(|root| PathBuf::from(root.trim())).collect();
        for compiler in ROCM.compilers {
            roots.extend(roots_holding(compiler, "/opt/rocm $(ls -dr /opt/rocm-* 2>/dev/null) /usr", runner)?);
        }
        Ok(roots
            .iter()
            .enumerate()
            .filter(|(at, root)| !roots[..*at].contains(root))
            .map(|(_, root)| root.clone())
            .collect())
    }

    /// ROCm's own header where there is one. Otherwise HIP's major and minor numbers, which are
    /// ROCm's; its third is a build number, and the version of a package called hipcc is neither.
    fn version(&self, root: &Path, banner: &str, runner: &Runner) -> Result<Option<Version>> {
        let header = runner.answer(&Tool::new("cat").arg(root.join("include/rocm-core/rocm_version.h")))?;
        let of_hip = || {
            let mut numbers = banner.split_once("HIP version: ")?.1.split('.').map(|number| number.parse().ok());
            Some(Version { major: numbers.next()??, minor: numbers.next()??, patch: None })
        };
        let found = header.and_then(|header| Version::from_macros(&header, "ROCM_VERSION_", "PATCH")).or_else(of_hip);
        if found.is_some() {
            return Ok(found);
        }
        // Only hipcc prints HIP's version.
        let header = runner.answer(&Tool::new("cat").arg(root.join("include/hip/hip_version.h")))?;
        Ok(header.and_then(|header| Version::from_macros(&header, "HIP_VERSION_", "PATCH")).map(Version::series))
    }

    fn llvm(&self, driver: &Path, runner: &Runner) -> Result<Option<PathBuf>> {
        // With an architecture named, hipcc does not go looking for GPUs.
        let query = Tool::new(driver).args([ANY_ARCH, "-print-prog-name=clang-offload-bundler"]);
        Ok(runner.answer(&query)?.and_then(|path| Some(Path::new(path.lines().next_back()?).parent()?.to_owned())))
    }

    fn check_archs(&self, target: &Target, toolkit: &Installation, runner: &Runner) -> Result<()> {
        let Some(clang) = toolkit.llvm.as_ref().map(|folder| folder.join("clang")) else { return Ok(()) };
        let listing =
            runner.run(&Tool::new(clang).args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"]));
        let listing = listing.map(|output| output.stdout + &output.stderr).unwrap_or_default();
        let known: Vec<_> = listing
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .filter(|w| w.starts_with("gfx"))
            .collect();
        // hipcc cannot list its architectures, so an unknown one is left for the test compile to refuse.
        let mut processors = target.archs().iter().filter_map(|arch| Some(arch.amd()?.processor.as_str()));
        let Some(unknown) = processors.find(|name| !known.is_empty() && !known.contains(name)) else { return Ok(()) };
        let hint = match GPUS.hip.processors().any(|name| name == unknown) {
            true => format!("another ROCm release has it: choose that with {TOOLKIT} or {CONTAINER}"),
            false => text::did_you_mean(unknown, known),
        };
        Err(Error::usage(format!("ROCm {} cannot compile for {unknown}", toolkit.version.series())).with_hint(hint))
    }

    fn compresses(&self, toolkit: Version) -> bool {
        toolkit >= GPUS.hip.compressed_from
    }

    fn macros(&self, toolkit: Version, magma: Version) -> Vec<String> {
        let number = toolkit.major * 10_000 + toolkit.minor * 100 + toolkit.patch.unwrap_or(0);
        // From 2.10 on, MAGMA calls the interface of ROCm 7's hipBLAS, which ROCm 6 has on request.
        let wants_v2 = (magma.major, magma.minor) >= (2, 10) && toolkit.major == 6;
        words![format!("ROCM_VERSION={number}"), ..wants_v2.then_some("HIPBLAS_V2")]
    }

    fn tool_query(&self, compile: &[String], _: &str, empty: &str) -> ToolQuery {
        let compile = words![..compile, ANY_ARCH, "-cuid=survey", empty];
        let search = words![..&compile, "--cuda-host-only", "-v", "-E", "-o", "/dev/null"];
        let programs = words!["toolkit-llvm/clang-offload-bundler", "toolkit/bin/hipcc.bin", "toolkit/bin/hipcc.pl"];
        ToolQuery { commands: vec![words![..&compile, "-###", "-c"], search], programs, ..ToolQuery::default() }
    }

    fn device_flags(&self, _: &[String], _: &str, common: Vec<String>) -> Vec<String> {
        words!["-x", "hip", "-std=c++14", "-fPIC", ..common]
    }

    fn probe(&self, archs: &[Arch]) -> (&'static str, Vec<String>) {
        (PROBE_KERNEL, archs.iter().take(1).flat_map(arch_flags).collect())
    }

    /// Without HIP's headers, which take seconds for each architecture.
    fn probe_list(&self, archs: &[Arch]) -> Option<Vec<String>> {
        let empty_file = ["-nogpuinc", "--cuda-device-only", "-fsyntax-only", "-w", "/dev/null"];
        (archs.len() > 1).then(|| words![..archs.iter().flat_map(arch_flags), ..empty_file])
    }
}
