//! The emulator's C++ files, as a build folder holds them.

use crate::spec::Backend;
use crate::spec::emulated::{EMULATED_GPUS, EmulatedGpu};

macro_rules! emulator {
    ($($name:literal),*) => { &[$((concat!("emulator/", $name), include_str!(concat!("../../../emulator/", $name)))),*] };
}

const HEADERS: &[(&str, &str)] = emulator!(
    "api.h",
    "blas_call.h",
    "cooperative_groups.h",
    "device.h",
    "fiber.h",
    "internal.h",
    "kernel.h",
    "mma.h",
    "runtime.h"
);

/// The files that are compiled, with their text.
pub(crate) const PARTS: &[(&str, &str)] = emulator!(
    "accesses.cpp",
    "blas_call.cpp",
    "copies.cpp",
    "cublas.cpp",
    "cublas_half.cpp",
    "cudart.cpp",
    "footprints.cpp",
    "gpu.cpp",
    "grid.cpp",
    "launch.cpp",
    "memory.cpp",
    "races.cpp",
    "streams.cpp"
);

/// The files are written with CUDA's names. These replacements, in this order, give HIP's.
const HIP_NAMES: [(&str, &str); 15] = [
    ("cudaDevAttrMultiProcessorCount", "hipDeviceAttributeMultiprocessorCount"),
    ("cudaDevAttrMaxSharedMemoryPerBlockOptin", "hipDeviceAttributeSharedMemPerBlockOptin"),
    ("cudaDevAttr", "hipDeviceAttribute"),
    ("cudaDeviceAttr", "hipDeviceAttribute_t"),
    ("cudaDeviceProp", "hipDeviceProp_t"),
    ("cudaFuncCache", "hipFuncCache_t"),
    ("cudaPointerAttributes", "hipPointerAttribute_t"),
    ("CUstream_st", "ihipStream_t"),
    ("CUevent_st", "ihipEvent_t"),
    ("cuda", "hip"),
    ("cublas", "hipblas"),
    ("CUBLAS", "HIPBLAS"),
    ("cuBLAS", "hipBLAS"),
    ("cusparse", "hipsparse"),
    ("CUSPARSE", "HIPSPARSE"),
];

/// The initialiser of the emulator's `Gpu`.
fn row(gpu: &EmulatedGpu) -> String {
    let EmulatedGpu { name, arch, capability: [major, minor], lanes, multiprocessors, threads, blocks, .. } = gpu;
    let (is_amd, [usual, most, all]) = (arch.amd().is_some(), gpu.shared.map(|kibibytes| kibibytes << 10));
    format!(
        "{{\"{name}\", \"{arch}\", {is_amd}, {major}, {minor}, {lanes}, {multiprocessors}, {threads}, {blocks}, \
         {usual}, {most}, {all}, {}}},\n",
        gpu.gibibytes << 30
    )
}

/// `backend` is the one that is emulated.
pub(super) fn files(backend: Backend) -> Vec<(&'static str, String)> {
    let names = if backend == Backend::Hip { HIP_NAMES.as_slice() } else { &[] };
    let rename = |text: &str| names.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    let table = ("emulator/gpus.inc", EMULATED_GPUS.gpus.iter().map(row).collect());
    let groups = ("emulator/hip/hip_cooperative_groups.h", "#include \"../cooperative_groups.h\"\n".to_owned());
    HEADERS.iter().chain(PARTS).map(|(path, text)| (*path, rename(text))).chain([table, groups]).collect()
}
