//! Describing an installed MAGMA. The build script and the loader both use this, so they look in the same places.

pub mod abi;
pub mod dependencies;
pub mod flags;
pub mod prefix;
pub mod toolkit;

use super::{Result, target_cpu, variable};
