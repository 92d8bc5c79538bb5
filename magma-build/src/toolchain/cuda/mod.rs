//! NVIDIA's toolkit.

use std::path::{Path, PathBuf};

use magma_info::toolkit::CUDA;

use super::vendor::{Facts, Installation, PROBE_KERNEL, ToolQuery, Vendor, roots_holding};
use crate::spec::{Arch, Target, Version};
use crate::support::runner::{Runner, Tool};
use crate::support::shell::words;
use crate::support::text;
use crate::{Error, Result};

pub(super) struct Cuda;

macro_rules! lean_headers {
    ($($name:literal),*) => { [$((concat!("lean/", $name), include_str!(concat!("../../../templates/lean/", $name)))),*] };
}

/// The host code that nvcc generates includes these, after the runs of the preprocessor that report their files.
const STUB_HEADERS: [&str; 2] = ["crt/host_runtime.h", "fatbinary_section.h"];

pub(super) const FACTS: Facts = Facts {
    toolkit: &CUDA,
    host_flag: Some("-Xcompiler"),
    source_list: "CMake.src.cuda",
    kernel_extension: ".cu",
    kernel_folder: "magmablas",
    sparse_folder: "sparse",
    config_macro: "MAGMA_HAVE_CUDA",
    header_macros: &[],
    libraries: CUDA.libraries,
    usual_lib: "lib64",
    pytorch_home: Some("/usr/local/cuda-{toolkit}/magma"),
    how_to_get: "install that CUDA and pass its folder to @TOOLKIT@, or run in an image that has it with \
                @CONTAINER@; these are downloaded when asked for: @VERSIONS@",
};

impl Vendor for Cuda {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn likely_roots(&self, runner: &Runner) -> Result<Vec<PathBuf>> {
        roots_holding("nvcc", "/usr/local/cuda /opt/cuda $(ls -dr /usr/local/cuda-* 2>/dev/null)", runner)
    }

    fn version(&self, _: &Path, banner: &str, _: &Runner) -> Result<Option<Version>> {
        Ok(banner.split_once(", V").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok()))
    }

    fn check_archs(&self, target: &Target, toolkit: &Installation, runner: &Runner) -> Result<()> {
        // A toolkit that is newer than the data files may have dropped some.
        let known = runner.require(&Tool::new(toolkit.root.join("bin/nvcc")).arg("--list-gpu-code"), "nvcc")?;
        let is_known = |number: u32| known.split_whitespace().any(|name| name == format!("sm_{number}"));
        match target.archs().iter().filter_map(|arch| arch.cuda()).find(|arch| !is_known(arch.number)) {
            None => Ok(()),
            Some(arch) => Err(Error::usage(format!("CUDA {} cannot compile for {arch}", toolkit.version.series()))
                .with_hint(format!("it has {}", text::join(known.split_whitespace(), " ")))),
        }
    }

    fn compresses(&self, _: Version) -> bool {
        true
    }

    fn macros(&self, _: Version, _: Version) -> Vec<String> {
        Vec::new()
    }

    fn arch_macros(&self, archs: &[Arch]) -> Option<(String, u32)> {
        let archs: Vec<_> = archs.iter().filter_map(Arch::cuda).collect();
        Some((text::join(&archs, " "), archs.iter().map(|arch| arch.number).min()? * 10))
    }

    fn support_files(&self, toolkit: Version) -> Vec<(&'static str, String)> {
        let number = (toolkit.major * 1000 + toolkit.minor * 10).to_string();
        let headers = lean_headers!("cuda.h", "cublas_v2.h", "cusparse_v2.h", "cuda_fp16.h");
        let lean = headers.map(|(path, template)| (path, text::fill(template, &[("VERSION", &number)])));
        let glibc = ("glibc/bits/mathcalls.h", include_str!("../../../templates/glibc/bits/mathcalls.h").to_owned());
        lean.into_iter().chain([glibc]).collect()
    }

    fn tool_query(&self, compile: &[String], cxx: &str, empty: &str) -> ToolQuery {
        let stub = STUB_HEADERS.iter().flat_map(|header| ["-include", header]);
        let commands = vec![
            words![..compile, "--dryrun", "--keep", "--keep-dir", "tmp", "-x", "cu", "-c", empty],
            words![..compile, "-Xcompiler=-v", "-E", empty, "-o", "/dev/null"],
            words![cxx, "-print-prog-name=as"],
            words![cxx, "-MM", "-MT", "files", "-Itoolkit-include", ..stub, empty],
        ];
        ToolQuery {
            commands,
            programs: words![cxx, "toolkit/bin/ptxas", "toolkit/bin/fatbinary"],
            ..ToolQuery::default()
        }
    }

    fn device_flags(&self, cxx: &[String], source: &str, common: Vec<String>) -> Vec<String> {
        // nvcc hashes the source's real path into the names of file-local things, unless given this one.
        let path = format!("--orig_src_path_name,{source}");
        let host = ["-ccbin", &cxx[0], "-Wno-deprecated-gpu-targets", "-Xcompiler=-fPIC"];
        words![
            ..host,
            ..cxx[1..].iter().map(|flag| format!("-Xcompiler={flag}")),
            ..common,
            "-Iglibc",
            "-Xcicc",
            path,
            "-Xcudafe",
            path
        ]
    }

    fn probe(&self, archs: &[Arch]) -> (&'static str, Vec<String>) {
        let first = archs.iter().filter_map(Arch::cuda).take(1);
        (PROBE_KERNEL, first.map(|arch| format!("--generate-code=arch=compute_{},code={arch}", arch.code())).collect())
    }
}
