//! What a cold build of a target will take, from the stored tables alone.

use serde::Serialize;

use super::calibration::Calibration;
use super::costs::{self, HEADER_SECONDS, HOST_SECONDS, KernelCost, LEAST_JOB_BYTES};
use super::order::OPEN_FILES_PER_JOB;
use crate::compile::{routines, slim};
use crate::source::TREE_BYTES;
use crate::spec::data::GPUS;
use crate::spec::generic;
use crate::spec::index::{INDEX, Index};
use crate::spec::{Target, Version};
use crate::support::cache::Cache;
use crate::support::resources;
use crate::toolchain::vendor;

/// Unpacking, the probe, linking, packing and the audit of a small package.
const FIXED_SECONDS: f64 = 3.0;
const HOST_OBJECT_BYTES: f64 = 12e3;
/// A file of MAGMA's BLAS interface, in which every function has a wrapper that checks its call.
const BLAS_OBJECT_BYTES: f64 = 48e3;
/// The build record, the check of launches, and the wrappers of the files that every library has.
const FIXED_OBJECT_BYTES: f64 = 60e3;
/// The headers and the built-in patches, which every package holds.
const PACKED_HEADERS_BYTES: f64 = 220e3;
/// Device code is compressed already.
const PACKED_PER_HOST_BYTE: f64 = 0.14;
/// The size of the steps that a build leaves in the cache, as a multiple of the library's size.
const CACHED_PER_LIBRARY_BYTE: f64 = 1.8;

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

fn files<'t>(index: &Index<'t>, target: &Target) -> Vec<&'t str> {
    let Some(names) = &target.recipe.routines else { return index.files().collect() };
    // A name that only a source which is not here yet has cannot be estimated.
    let wanted = names.iter().flat_map(|name| routines::resolve_in(index, std::slice::from_ref(name))).flatten();
    let definers = wanted.flat_map(|routine| routine.symbols).filter_map(|symbol| index.definer(&symbol));
    index.reach(definers).into_iter().collect()
}

pub(crate) fn estimate(target: &Target, toolkit: Version, cache: &Cache) -> Estimate {
    estimate_with(&INDEX, target, toolkit, cache)
}

pub(crate) fn estimate_with(index: &Index, target: &Target, toolkit: Version, cache: &Cache) -> Estimate {
    let (recipe, backend, files) = (&target.recipe, target.backend(), files(index, target));
    let (limits, archs) = (GPUS.limits(backend), recipe.archs.len() as f64);
    let kernels: Vec<_> = files
        .iter()
        .filter(|file| !(recipe.slim && slim::replaces(file)))
        .filter_map(|file| costs::kernel(file))
        .collect();
    let kinds = |cost: &KernelCost| cost.kinds(backend, &recipe.archs).into_iter();
    let steps = || kernels.iter().flat_map(|cost| kinds(cost).map(move |kind| (cost, kind)));
    let host_files = (files.len() - kernels.len()) as f64;
    let headers = 1.0 + kinds(&costs::TYPICAL).filter(|kind| kind.has_own_header()).count() as f64;

    let of_kernels: f64 = steps().map(|(cost, kind)| cost.seconds(kind)).sum();
    let seconds = FIXED_SECONDS + headers * HEADER_SECONDS + host_files * HOST_SECONDS + of_kernels;
    let calibration = Calibration::load(cache, backend);

    let sizes = || kernels.iter().map(|cost| cost.sizes(backend));
    let blas_files = files.iter().filter(|file| file.starts_with("blas_")).count() as f64;
    let host_only = (host_files - blas_files) * HOST_OBJECT_BYTES + blas_files * BLAS_OBJECT_BYTES;
    let host = FIXED_OBJECT_BYTES + host_only + sizes().map(|sizes| sizes.host).sum::<f64>();
    let device = archs * sizes().map(|sizes| sizes.device).sum::<f64>();
    let is_compressed = vendor(backend).compresses(toolkit) && !generic::needs_plain_bundle(&recipe.archs, toolkit);
    let growth = if is_compressed { 1.0 } else { limits.uncompressed_growth };
    let library = host + device * growth;
    let libraries = f64::from(u8::from(recipe.static_library) + u8::from(recipe.shared));

    let intermediates = kernels.iter().map(|cost| kinds(cost).map(|kind| cost.intermediate_bytes(kind)).sum());
    let disk = disk_bytes(target, library, headers * limits.header_bytes, intermediates.collect());
    let memory = steps().map(|(cost, kind)| cost.memory_bytes(kind)).fold(LEAST_JOB_BYTES, f64::max);
    Estimate {
        files: files.len(),
        cpu_seconds: (seconds * calibration.as_ref().map_or(1.0, Calibration::factor)).ceil() as u64,
        calibrated: calibration.is_some(),
        memory_bytes_per_job: memory as u64,
        disk_bytes: disk as u64,
        library_bytes: library as u64,
        package_bytes: (PACKED_HEADERS_BYTES + libraries * (host * PACKED_PER_HOST_BYTE + device)) as u64,
    }
}

/// `intermediates` is what each kernel file leaves on disk until its object is made.
fn disk_bytes(target: &Target, library: f64, precompiled_headers: f64, mut intermediates: Vec<f64>) -> f64 {
    intermediates.sort_by(|a, b| b.total_cmp(a));
    let open_files = OPEN_FILES_PER_JOB * target.jobs.unwrap_or_else(resources::cores);
    let first_steps = precompiled_headers + intermediates.iter().take(open_files).sum::<f64>();
    let cache_and_objects = library * (CACHED_PER_LIBRARY_BYTE + 1.0);
    let last_steps = precompiled_headers + cache_and_objects;
    // `ar` writes an archive twice.
    let copies = 2 * u8::from(target.recipe.static_library) + u8::from(target.recipe.shared);
    let link = cache_and_objects + library * f64::from(copies);
    TREE_BYTES as f64 + first_steps.max(last_steps).max(link)
}
