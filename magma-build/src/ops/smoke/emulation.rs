//! How the emulator of a `cpu` or `cpu-hip` package runs: as which GPU, and with which of its slower checks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::platform::binary::{KernelResources, Symbols, kernel_resources};
use crate::spec::emulated::{EMULATED_GPUS, EmulatedGpu};
use crate::support::option_names::{ARCH, LIMITS_FROM, RACES};
use crate::support::{files, text};
use crate::{Arch, Backend, Error, Package, Result};

const GPU_VARIABLE: &str = "MAGMA_CPU_GPU";
/// The emulators of releases before 0.2.0 lack this function. They are always an H100, and check no memory.
const NAMES_ITS_GPU: &str = "magma_cpu_gpu";

#[derive(Debug, Clone, Default)]
pub(crate) struct Emulation {
    pub limits_from: Option<Package>,
    pub races: bool,
}

/// What a process that loads the package needs to know.
#[derive(Default)]
pub(crate) struct Pose {
    /// The GPU that the emulator poses as. A package for real GPUs has none.
    pub gpu: Option<String>,
    pub variables: Vec<(&'static str, OsString)>,
}

impl Emulation {
    /// `prefix` holds the unpacked package, and `scratch` must last as long as the processes that load it.
    pub fn pose(&self, package: &Package, prefix: &Path, scratch: &Path) -> Result<Pose> {
        let (backend, asks_for_checks) = (package.manifest().backend, self.races || self.limits_from.is_some());
        if !backend.is_emulated() {
            let refusal = Error::usage(format!(
                "{RACES} and {LIMITS_FROM} are checks of the emulator, and this package is for GPUs"
            ));
            let refusal =
                refusal.with_hint(format!("run them on a package that was built with {ARCH} cpu or {ARCH} cpu-hip"));
            return if asks_for_checks { Err(refusal) } else { Ok(Pose::default()) };
        }
        let candidates = candidates(backend, &std::env::var_os(GPU_VARIABLE).unwrap_or_default().to_string_lossy())?;
        let mut gpu = candidates[0];
        if !Symbols::of_file(&library(prefix))?.defined.contains(NAMES_ITS_GPU)
            && (asks_for_checks || gpu.name != EMULATED_GPUS.gpus[0].name)
        {
            return Err(Error::usage(format!(
                "this package's emulator is too old for {RACES}, {LIMITS_FROM} and MAGMA_CPU_GPU"
            ))
            .with_hint("build the package again with this release of magma-build"));
        }
        let mut variables = Vec::new();
        if let Some(real) = &self.limits_from {
            let arch;
            (gpu, arch) = machine_code(real, &candidates)?;
            let kernels = kernel_resources(&library(&real.audited_in(&scratch.join("real"))?), &arch.to_string())?;
            let file = scratch.join("limits");
            files::write(&file, kernels.iter().map(line).collect::<String>())?;
            variables.push(("MAGMA_CPU_LIMITS", file.into()));
        }
        variables.push((GPU_VARIABLE, gpu.name.clone().into()));
        variables.extend(self.races.then(|| ("MAGMA_CPU_RACES", "1".into())));
        Ok(Pose { gpu: Some(gpu.name.clone()), variables })
    }
}

fn library(prefix: &Path) -> PathBuf {
    Some(prefix.join("lib/libmagma.so")).filter(|path| path.exists()).unwrap_or_else(|| prefix.join("lib/libmagma.a"))
}

/// As the emulator's gpu.cpp reads it.
fn line(kernel: &KernelResources) -> String {
    format!("{} {} {} {}\n", kernel.registers, kernel.max_threads, kernel.static_shared_bytes, kernel.symbol)
}

/// The GPU that `wanted` names, or with no name all that the back end can pose as, its default first.
fn candidates(backend: Backend, wanted: &str) -> Result<Vec<&'static EmulatedGpu>> {
    let name = wanted.replace(|c: char| c.is_whitespace() || c == '-' || c == '_', "").to_ascii_uppercase();
    let (own, others): (Vec<_>, Vec<_>) =
        EMULATED_GPUS.gpus.iter().partition(|gpu| gpu.arch.backend() == backend.built_from());
    let found: Vec<_> = own.iter().copied().filter(|gpu| name.is_empty() || gpu.name == name).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let [own, others] = [own, others].map(|gpus| text::join(gpus.iter().map(|gpu| &gpu.name), ", "));
    let other = if backend == Backend::Cpu { Backend::CpuHip } else { Backend::Cpu };
    Err(Error::usage(format!("{GPU_VARIABLE} is `{wanted}`, and this package can pose as {own}"))
        .with_hint(format!("set it to one of those; a package built with {ARCH} {other} can pose as {others}")))
}

/// The first of the GPUs for which a real package has machine code, and the code that its driver would choose.
fn machine_code<'a>(real: &'a Package, gpus: &[&'static EmulatedGpu]) -> Result<(&'static EmulatedGpu, &'a Arch)> {
    let archs = &real.manifest().archs;
    let code_for = |gpu: &&'static EmulatedGpu| {
        let runs = |arch: &&Arch| match (arch.amd(), gpu.arch.amd()) {
            (Some(code), Some(posed)) if code.processor == posed.processor => true,
            _ => arch.runs_on(&gpu.arch) && arch.cuda().is_none_or(|code| !code.ptx),
        };
        Some((*gpu, archs.iter().filter(runs).max_by_key(|arch| (!arch.is_generic(), *arch))?))
    };
    gpus.iter().find_map(code_for).ok_or_else(|| {
        let posed = text::join(gpus.iter().map(|gpu| format!("{} ({})", gpu.name, gpu.arch)), ", ");
        let (path, held) = (real.path().display(), text::join(archs, ", "));
        Error::usage(format!("{LIMITS_FROM}: {path} is for {held}, and has no machine code for {posed}"))
            .with_hint(format!("give a package for that GPU, or choose another GPU with {GPU_VARIABLE}"))
    })
}
