//! The facts that change with each release, read from the files in `data/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::platform::Platform;
use crate::spec::{Backend, Version};

pub(crate) static MAGMA: LazyLock<Magma> = LazyLock::new(|| parse(include_str!("../../data/magma.toml")));
pub(crate) static GPUS: LazyLock<Gpus> = LazyLock::new(|| parse(include_str!("../../data/gpus.toml")));
pub(crate) static WHEELS: LazyLock<BTreeMap<Platform, Wheels>> =
    LazyLock::new(|| parse(include_str!("../../data/wheels.toml")));
pub(crate) static ROUTINES: LazyLock<Routines> = LazyLock::new(|| parse(include_str!("../../data/routines.toml")));

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the embedded data files are valid")
}

#[derive(Deserialize)]
pub(crate) struct Magma {
    pub default: Version,
    pub upstream: String,
    pub releases: BTreeMap<Version, Release>,
    pub conflicts: Vec<Conflict>,
}

#[derive(Deserialize)]
pub(crate) struct Release {
    pub upstream_sha256: String,
    pub debian_sha256: Option<String>,
    #[serde(default)]
    pub debian_pool: Vec<String>,
    #[serde(default)]
    pub tried: BTreeMap<Backend, Vec<u32>>,
}

#[derive(Deserialize)]
pub(crate) struct Conflict {
    pub backend: Backend,
    pub magma_until: Version,
    pub toolkit_from: Version,
    pub works: Version,
    /// The built-in patch with which the two go together after all.
    pub unless_patch: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Gpus {
    pub cuda: Cuda,
    pub hip: Hip,
    pub products: BTreeMap<String, String>,
}

impl Gpus {
    pub fn limits(&self, backend: Backend) -> &Limits {
        match backend {
            Backend::Cuda | Backend::Cpu => &self.cuda.limits,
            Backend::Hip | Backend::CpuHip => &self.hip.limits,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Limits {
    pub oldest: Version,
    pub job_memory_mib: u64,
    pub uncompressed_growth: f64,
    pub header_bytes: f64,
}

#[derive(Deserialize)]
pub(crate) struct Cuda {
    #[serde(flatten)]
    limits: Limits,
    pub provisioned: Version,
    pub zstd_from: Version,
    pub families: Vec<Vec<u32>>,
    pub families_with_launch_bounds: Vec<Vec<u32>>,
    pub unused_headers: Vec<String>,
    pub generations: BTreeMap<String, Vec<u32>>,
    pub retired: Vec<String>,
    pub archs: BTreeMap<String, ToolkitRange>,
}

#[derive(Deserialize)]
pub(crate) struct ToolkitRange {
    pub from: Version,
    pub until: Option<Version>,
}

#[derive(Deserialize)]
pub(crate) struct Hip {
    #[serde(flatten)]
    limits: Limits,
    pub compressed_from: Version,
    pub generic_from: Version,
    pub families: Vec<Vec<String>>,
    archs: Vec<String>,
    /// The processors that have each feature.
    pub features: BTreeMap<String, Vec<String>>,
    pub generic: BTreeMap<String, Vec<String>>,
}

impl Hip {
    pub fn processors(&self) -> impl Iterator<Item = &String> {
        self.archs.iter().chain(self.generic.keys())
    }
}

#[derive(Deserialize)]
pub(crate) struct Wheels {
    pub cuda: BTreeMap<Version, WheelSet>,
    pub cmake: WheelSet,
    pub ninja: WheelSet,
    pub openblas32: WheelSet,
    pub openblas64: WheelSet,
    pub mkl: Option<WheelSet>,
    pub mkl_static: Option<WheelSet>,
}

#[derive(Deserialize)]
pub(crate) struct WheelSet {
    pub title: String,
    pub license: String,
    pub root: String,
    pub wheels: Vec<Wheel>,
}

#[derive(Deserialize)]
pub(crate) struct Wheel {
    pub name: String,
    pub version: String,
    pub tag: String,
    pub bytes: u64,
    pub sha256: String,
}

#[derive(Deserialize)]
pub(crate) struct Routines {
    pub always: Vec<String>,
    pub sets: BTreeMap<String, Vec<String>>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_data_files_agree_with_each_other() {
        assert!(MAGMA.releases.contains_key(&MAGMA.default));
        assert!(MAGMA.conflicts.iter().all(|conflict| MAGMA.releases.contains_key(&conflict.works)));
        let cuda = &GPUS.cuda;
        for number in cuda.families.iter().chain(cuda.generations.values()).flatten() {
            assert!(cuda.archs.contains_key(&number.to_string()), "{number}");
        }
        for platform in Platform::ALL {
            assert!(WHEELS[&platform].cuda.contains_key(&cuda.provisioned));
            for (version, set) in &WHEELS[&platform].cuda {
                assert!(set.wheels[0].version.starts_with(&version.to_string()));
                assert!(set.wheels.iter().all(|wheel| wheel.tag.ends_with(platform.row().cpu)));
            }
        }
        assert!(GPUS.products.values().all(|name| crate::Arch::parse_list(name).is_ok()));
        assert!(ROUTINES.sets.values().all(|set| !set.is_empty()));
    }
}
