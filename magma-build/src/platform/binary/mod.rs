//! Reading compiled files without any toolkit: symbols, dynamic linking and device code.

mod bundle;
mod code_object;
mod elf;
mod fatbin;
#[cfg(test)]
mod properties;
mod region;
mod resources;

pub(crate) use elf::{Object, Symbols, constants, is_whole, objects};
pub(crate) use resources::{KernelResources, kernel_resources};
