//! The back end and the integer width that a MAGMA was built with.

use std::collections::BTreeMap;

use magma_info::toolkit::{CUDA, ROCM, Toolkit};

use super::prefix::Installation;
use super::{Result, variable};

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Cuda,
    Hip,
    /// CUDA's interface, over the emulator that a `cpu` package of magma-build holds.
    Cpu,
    /// HIP's interface over the same, in a `cpu-hip` package.
    CpuHip,
}

impl Backend {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Cpu => "cpu",
            Self::CpuHip => "cpu-hip",
        }
    }

    pub fn has_hip_interface(self) -> bool {
        matches!(self, Self::Hip | Self::CpuHip)
    }

    pub fn is_emulated(self) -> bool {
        matches!(self, Self::Cpu | Self::CpuHip)
    }

    /// The toolkit whose headers MAGMA was compiled with.
    pub fn toolkit(self) -> &'static Toolkit {
        if self.has_hip_interface() { &ROCM } else { &CUDA }
    }
}

pub struct Abi {
    pub backend: Backend,
    /// The width of `magma_int_t`, if the headers, `magma.pc` or the user's variable say it.
    pub stated_bits: Option<u32>,
    pub version: String,
    /// Only magma-build's packages record it.
    pub toolkit_version: Option<String>,
    /// The soname of the toolkit's runtime, whose number need not be the toolkit's. Only newer packages record it.
    pub runtime: Option<String>,
}

/// The release that the bindings were generated from.
pub const BINDINGS: &str = "2.9.";

/// Whether the bindings have been compared with this release, so that its differences are known.
pub fn is_supported(version: &str) -> bool {
    [BINDINGS, "2.10."].iter().any(|release| version.starts_with(release))
}

impl Abi {
    pub fn of(magma: &Installation) -> Result<Self> {
        let (config, types) = (macros(magma, "magma_config.h"), macros(magma, "magma_types.h"));
        let part = |name| types.get(&format!("MAGMA_VERSION_{name}")).map(String::as_str);
        let version = match ["MAJOR", "MINOR", "MICRO"].map(part) {
            [Some("2"), Some(minor), Some(micro)] => format!("2.{minor}.{micro}"),
            _ => return Err(format!("{} does not hold the headers of MAGMA 2; install them", magma.include.display())),
        };
        let defines = |name: &str| config.contains_key(name) || magma.flags.defines.iter().any(|define| define == name);

        let emulated = if defines("MAGMA_HAVE_HIP") { "cpu-hip" } else { "cpu" };
        let marks = [("MAGMA_BUILD_CPU", emulated), ("MAGMA_HAVE_HIP", "hip"), ("MAGMA_HAVE_CUDA", "cuda")];
        let recorded = marks.into_iter().find(|(name, _)| defines(name));
        let Some(backend) = backend(recorded.map(|(_, backend)| backend))? else {
            return Err(format!(
                "neither the headers in {} nor a magma.pc name the back end; set MAGMA_BACKEND to cuda or hip",
                magma.include.display()
            ));
        };
        let recorded = match defines("MAGMA_ILP64") || defines("MKL_ILP64") {
            true => Some("64"),
            false => config.get("MAGMA_BUILD_INTEGER_BITS").map(String::as_str),
        };
        let stated_bits = integer_bits(recorded)?.map(|bits| if bits == "64" { 64 } else { 32 });
        let [toolkit_version, runtime] =
            ["TOOLKIT_VERSION", "RUNTIME"].map(|name| config.get(&format!("MAGMA_BUILD_{name}")).cloned());
        Ok(Self { backend, stated_bits, version, toolkit_version, runtime })
    }
}

pub fn backend(recorded: Option<&str>) -> Result<Option<Backend>> {
    let named = |name| {
        [Backend::Cuda, Backend::Hip, Backend::Cpu, Backend::CpuHip].into_iter().find(|backend| backend.name() == name)
    };
    Ok(settle("MAGMA_BACKEND", &["cuda", "hip", "cpu", "cpu-hip"], recorded)?.and_then(named))
}

pub fn integer_bits(recorded: Option<&str>) -> Result<Option<&str>> {
    settle("MAGMA_INTEGER_BITS", &["32", "64"], recorded)
}

/// A variable may supply what the installation does not record, but never contradict it.
fn settle<'a>(name: &str, allowed: &[&'a str], recorded: Option<&'a str>) -> Result<Option<&'a str>> {
    let Some(value) = variable(name) else { return Ok(recorded) };
    match (allowed.iter().copied().find(|allowed| *allowed == value), recorded) {
        (None, _) => Err(format!("{name} is `{value}`; set it to {}", allowed.join(" or "))),
        (Some(given), Some(recorded)) if given != recorded => {
            Err(format!("{name} is {given}, but this MAGMA was built for {recorded}; unset it, or use another MAGMA"))
        }
        (given, _) => Ok(given),
    }
}

/// A header's `#define` lines. Old releases have no `magma_config.h`.
fn macros(magma: &Installation, header: &str) -> BTreeMap<String, String> {
    let text = std::fs::read_to_string(magma.include.join(header)).unwrap_or_default();
    let definition = |line: &str| {
        let mut words = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?.split_whitespace();
        Some((words.next()?.to_owned(), words.next().unwrap_or_default().trim_matches('"').to_owned()))
    };
    text.lines().filter_map(definition).collect()
}
