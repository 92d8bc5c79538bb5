//! What a cold build of a target will take, from the stored tables alone.

use serde::Serialize;

use super::costs::{self, ASSEMBLE_SECONDS, Calibration, HEADER_SECONDS, HOST_SECONDS};
use super::index::INDEX;
use super::routines;
use crate::cache::Cache;
use crate::data::GPUS;
use crate::resources::MIB;
use crate::spec::{Backend, Target, Version};
use crate::toolchain::{front_end_runs, vendor};
use crate::{Error, Result, text};

const HOST_OBJECT_BYTES: f64 = 12e3;
const HEADERS_BYTES: f64 = 2.2e6;
/// The patched tree and the precompiled headers.
const FIXED_DISK_BYTES: f64 = 200e6;
/// The cached steps, the objects, the libraries and the tarball, over the libraries alone.
const DISK_PER_LIBRARY_BYTE: f64 = 4.0;
/// PTX waits on disk until every front-end run is done; this is its size over one architecture's code.
const PTX_PER_LIBRARY_BYTE: f64 = 13.0;
const PACKAGE_PER_LIBRARY_BYTE: f64 = 0.6;
/// x86-64 code reaches its data through 32-bit offsets, and device code lies between the two.
pub(super) const SHARED_LIBRARY_REACH: u64 = 2_000_000_000;

/// What a build with nothing cached is expected to take. The sparse library is not counted.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Source files to compile.
    pub files: usize,
    /// Processor time.
    pub cpu_seconds: u64,
    /// Whether `cpu_seconds` rests on earlier builds on this machine.
    pub calibrated: bool,
    /// The most memory that one job takes.
    pub memory_bytes_per_job: u64,
    /// The most disk that the cache and the output take, without toolchains.
    pub disk_bytes: u64,
    /// One library's size.
    pub library_bytes: u64,
    /// The tarball's size.
    pub package_bytes: u64,
}

pub(crate) fn estimate(target: &Target, toolkit: Version, cache: &Cache) -> Estimate {
    let (recipe, backend) = (&target.recipe, target.backend());
    let files: Vec<_> = match &recipe.routines {
        None => INDEX.files().collect(),
        Some(names) => {
            // A name that only the user's own source has cannot be estimated.
            let wanted = names.iter().flat_map(|name| routines::resolve_by_index(std::slice::from_ref(name))).flatten();
            INDEX
                .reach(wanted.flat_map(|routine| routine.symbols).filter_map(|symbol| INDEX.definer(&symbol)))
                .into_iter()
                .collect()
        }
    };
    let archs = recipe.archs.len() as f64;
    let machine_archs = recipe.archs.iter().filter(|arch| arch.cuda().is_some_and(|arch| !arch.ptx)).count() as f64;
    let front_ends = front_end_runs(&recipe.archs) as f64;
    let limits = GPUS.limits(backend);
    let growth = if vendor(backend).compresses(toolkit) { 1.0 } else { limits.uncompressed_growth };
    let (mut seconds, mut bytes) = (HEADER_SECONDS * if backend == Backend::Hip { archs + 2.0 } else { 1.0 }, 0.0);
    for file in &files {
        let (file_seconds, file_bytes) = match (costs::kernel(file), backend) {
            (None, _) => (HOST_SECONDS, HOST_OBJECT_BYTES),
            (Some(cost), Backend::Cuda) => {
                (cost.front_end * front_ends + cost.machine_code * machine_archs, cost.cuda_bytes * archs)
            }
            (Some(cost), Backend::Hip) => {
                (cost.hip_device * archs + 2.0 * HOST_SECONDS, cost.hip_bytes * archs * growth)
            }
        };
        seconds += file_seconds + ASSEMBLE_SECONDS;
        bytes += file_bytes;
    }
    let calibration = Calibration::load(cache, backend);
    let all_libraries = bytes * f64::from(u8::from(recipe.static_library) + u8::from(recipe.shared));
    let ptx = bytes / archs * front_ends * PTX_PER_LIBRARY_BYTE;
    Estimate {
        files: files.len(),
        cpu_seconds: (seconds * calibration.as_ref().map_or(1.0, Calibration::factor)).ceil() as u64,
        calibrated: calibration.is_some(),
        memory_bytes_per_job: limits.job_memory_mib * MIB,
        disk_bytes: (FIXED_DISK_BYTES + all_libraries * DISK_PER_LIBRARY_BYTE + ptx) as u64,
        library_bytes: bytes as u64,
        package_bytes: (HEADERS_BYTES / 20.0 + all_libraries * PACKAGE_PER_LIBRARY_BYTE) as u64,
    }
}

/// Refuses a shared library that would be too large to link, before the hours that it would take.
pub(crate) fn check_reach(target: &Target, library_bytes: u64) -> Result<()> {
    if !target.recipe.shared || library_bytes < SHARED_LIBRARY_REACH {
        return Ok(());
    }
    let (size, reach) = (text::size(library_bytes), text::size(SHARED_LIBRARY_REACH));
    let archs = target.archs().len();
    Err(Error::usage(format!("a shared library for {archs} architectures would take about {size}, and cannot be linked beyond {reach}"))
        .with_hint("split the architectures over several packages, choose --routines, or use a toolkit that compresses device code"))
}
