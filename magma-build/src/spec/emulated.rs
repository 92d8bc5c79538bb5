//! The GPUs that the CPU emulator can pose as.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Arch;
use super::data::parse;

pub(crate) static EMULATED_GPUS: LazyLock<EmulatedGpus> =
    LazyLock::new(|| parse(include_str!("../../data/emulated-gpus.toml")));

#[derive(Deserialize)]
pub(crate) struct EmulatedGpus {
    pub gpus: Vec<EmulatedGpu>,
}

#[derive(Deserialize)]
pub(crate) struct EmulatedGpu {
    pub name: String,
    pub arch: Arch,
    pub capability: [u32; 2],
    pub lanes: u32,
    pub multiprocessors: u32,
    pub threads: u32,
    pub blocks: u32,
    pub shared: [u64; 3],
    pub gibibytes: u64,
}
