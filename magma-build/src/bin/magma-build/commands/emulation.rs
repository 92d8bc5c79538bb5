//! The options that `smoke` and `test` have for a package that runs on the emulator.

use std::path::PathBuf;

use magma_build::{Package, Result};

use crate::packages::open_anywhere;

#[derive(clap::Args)]
pub struct Emulation {
    /// On the emulator, refuse the launches that this package's real kernels could not make
    #[arg(long, value_name = "GPU_PACKAGE")]
    limits_from: Option<PathBuf>,
    /// On the emulator, also look for races on shared memory, which is several times slower
    #[arg(long)]
    pub races: bool,
}

impl Emulation {
    pub fn gpu_package(&self) -> Result<Option<Package>> {
        self.limits_from.as_deref().map(open_anywhere).transpose()
    }
}
