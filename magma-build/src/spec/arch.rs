//! GPU architectures in their canonical spelling, and which code runs where.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Backend;
use crate::spec::data::GPUS;
use crate::{Error, Result};

/// One kind of device code: `sm_90`, `compute_90` for PTX, `gfx90a:xnack-`, or `cpu` for the emulator.
///
/// [`FromStr`] takes these canonical names only; [`Arch::parse_list`] takes every spelling.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Arch(pub(crate) Gpu);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Gpu {
    Cuda(CudaArch),
    Amd(AmdArch),
    Emulator,
    HipEmulator,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CudaArch {
    pub ptx: bool,
    pub number: u32,
    /// `a` for one processor's features, `f` for its family's.
    pub suffix: Option<char>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AmdArch {
    /// Orders gfx942 before gfx1030.
    length: usize,
    pub processor: String,
    pub features: BTreeMap<String, bool>,
}

impl CudaArch {
    /// The name without `sm_` or `compute_`.
    pub fn code(self) -> String {
        format!("{}{}", self.number, self.suffix.map(String::from).unwrap_or_default())
    }

    pub fn from_code(code: &str, ptx: bool) -> Option<Self> {
        let digits = code.strip_suffix(['a', 'f']).unwrap_or(code);
        let plain = (2..=3).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
        let number = digits.parse().ok().filter(|number| plain && *number >= 10)?;
        Some(Self { ptx, number, suffix: code[digits.len()..].chars().next() })
    }

    fn runs_on(self, gpu: Self) -> bool {
        let same_major = self.number / 10 == gpu.number / 10;
        // Machine code does not carry over from desktop processors to the embedded ones.
        let embedded = [53, 62, 72, 87, 101].contains(&gpu.number);
        let reaches = match self.suffix {
            Some('a') => self.number == gpu.number,
            None if self.ptx => self.number <= gpu.number,
            _ => self.number == gpu.number || same_major && self.number < gpu.number && !embedded,
        };
        reaches && (self.ptx || !gpu.ptx) && (gpu.suffix != Some('a') || self.suffix == Some('a'))
    }
}

impl AmdArch {
    pub fn parse(name: &str) -> Option<Self> {
        let mut parts = name.split(':');
        let processor = parts.next()?;
        let model = processor.strip_prefix("gfx")?;
        let well_formed = match model.strip_suffix("-generic") {
            Some(series) => series.split('-').all(|number| number.parse::<u8>().is_ok()),
            None => (3..=4).contains(&model.len()) && model.bytes().all(|byte| byte.is_ascii_hexdigit()),
        };
        let mut features = BTreeMap::new();
        for feature in parts {
            let name = feature.strip_suffix(['+', '-']).filter(|name| ["xnack", "sramecc"].contains(name))?;
            if features.insert(name.to_owned(), feature.ends_with('+')).is_some() {
                return None;
            }
        }
        well_formed.then(|| Self { length: processor.len(), processor: processor.to_owned(), features })
    }

    fn runs_on(&self, gpu: &Self) -> bool {
        let in_generic = GPUS.hip.generic.get(&self.processor).is_some_and(|all| all.contains(&gpu.processor));
        (self.processor == gpu.processor || in_generic)
            && self.features.iter().all(|(name, on)| gpu.features.get(name) == Some(on))
    }
}

impl Arch {
    /// The back end that compiles for it.
    pub fn backend(&self) -> Backend {
        match self.0 {
            Gpu::Cuda(_) => Backend::Cuda,
            Gpu::Amd(_) => Backend::Hip,
            Gpu::Emulator => Backend::Cpu,
            Gpu::HipEmulator => Backend::CpuHip,
        }
    }

    /// Whether code for this architecture runs on `gpu`, directly or compiled by the driver.
    ///
    /// A gfx name without a feature stands for a GPU in either mode, so `gfx90a:xnack-` alone
    /// does not run on `gfx90a`.
    pub fn runs_on(&self, gpu: &Self) -> bool {
        match (&self.0, &gpu.0) {
            (Gpu::Cuda(code), Gpu::Cuda(gpu)) => code.runs_on(*gpu),
            (Gpu::Amd(code), Gpu::Amd(gpu)) => code.runs_on(gpu),
            (code, gpu) => code == gpu,
        }
    }

    /// Whether some of `code` runs on this GPU, in whichever mode its name leaves open.
    pub(crate) fn is_covered_by(&self, code: &[Self]) -> bool {
        let Gpu::Amd(gpu) = &self.0 else { return code.iter().any(|arch| arch.runs_on(self)) };
        let Some(open) = ["sramecc", "xnack"].into_iter().find(|name| !gpu.features.contains_key(*name)) else {
            return code.iter().any(|arch| arch.runs_on(self));
        };
        [true, false].into_iter().all(|on| {
            let mut mode = gpu.clone();
            mode.features.insert(open.to_owned(), on);
            Self(Gpu::Amd(mode)).is_covered_by(code)
        })
    }

    /// The first member of the family of AMD processors that the optimiser treats alike. A mode such as `xnack` is
    /// ignored.
    pub(crate) fn optimiser_family(&self) -> Option<&str> {
        let processor = &self.amd()?.processor;
        Some(GPUS.hip.families.iter().find(|family| family.contains(processor)).map_or(processor, |family| &family[0]))
    }

    /// Whether it is one of AMD's targets for a whole family of processors.
    pub(crate) fn is_generic(&self) -> bool {
        self.amd().is_some_and(|arch| arch.processor.ends_with("-generic"))
    }

    pub(crate) fn cuda(&self) -> Option<CudaArch> {
        if let Gpu::Cuda(arch) = self.0 { Some(arch) } else { None }
    }

    pub(crate) fn amd(&self) -> Option<&AmdArch> {
        if let Gpu::Amd(arch) = &self.0 { Some(arch) } else { None }
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let gpu = match name.split_once('_') {
            Some((kind @ ("sm" | "compute"), code)) => CudaArch::from_code(code, kind == "compute").map(Gpu::Cuda),
            None if name == "cpu" => Some(Gpu::Emulator),
            None if name == "cpu-hip" => Some(Gpu::HipEmulator),
            _ => AmdArch::parse(name).map(Gpu::Amd),
        };
        gpu.map(Self).ok_or_else(|| Error::usage(format!("`{name}` is not an architecture")))
    }
}

impl fmt::Display for CudaArch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_{}", if self.ptx { "compute" } else { "sm" }, self.code())
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Gpu::Cuda(arch) => arch.fmt(f),
            Gpu::Emulator => f.write_str("cpu"),
            Gpu::HipEmulator => f.write_str("cpu-hip"),
            Gpu::Amd(arch) => {
                f.write_str(&arch.processor)?;
                arch.features.iter().try_for_each(|(name, on)| write!(f, ":{name}{}", if *on { '+' } else { '-' }))
            }
        }
    }
}

impl TryFrom<String> for Arch {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Arch> for String {
    fn from(arch: Arch) -> Self {
        arch.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_runs_where_the_vendors_say() {
        for (code, gpu, runs) in [
            ("sm_80", "sm_86", true),
            ("sm_86", "sm_80", false),
            ("sm_80", "sm_87", false),
            ("sm_80", "sm_90", false),
            ("sm_100", "sm_120", false),
            ("compute_80", "sm_120", true),
            ("compute_90", "sm_89", false),
            ("sm_90a", "sm_90", true),
            ("compute_90a", "sm_100", false),
            ("sm_100f", "sm_103", true),
            ("compute_100f", "sm_120", false),
            ("sm_90", "compute_90", false),
            ("gfx90a", "gfx90a:xnack+", true),
            ("gfx90a:xnack-", "gfx90a:sramecc+:xnack-", true),
            ("gfx90a:xnack-", "gfx90a:xnack+", false),
            ("gfx90a:xnack-", "gfx90a", false),
            ("gfx90a:xnack- gfx90a:xnack+", "gfx90a", true),
            ("gfx11-generic", "gfx1102", true),
            ("gfx1100", "gfx1102", false),
            ("sm_90", "gfx90a", false),
            ("cpu", "cpu", true),
            ("cpu", "sm_90", false),
            ("compute_90", "cpu", false),
        ] {
            let archs = Arch::parse_list(code).unwrap();
            assert_eq!(gpu.parse::<Arch>().unwrap().is_covered_by(&archs), runs, "{code} on {gpu}");
        }
    }
}
