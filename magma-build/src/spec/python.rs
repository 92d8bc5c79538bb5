//! What a wheel is called, and which other wheels hold the libraries that it loads.

use super::{Backend, Version};

/// The same in every wheel, so that programs need not know which one is installed.
pub(crate) const MODULE: &str = "magma_lib";
/// The recipe's name for the OpenBLAS that is a wheel.
pub(crate) const OPENBLAS: &str = "scipy-openblas";

/// A library that pip can bring.
pub(crate) struct Provided {
    pub soname: String,
    pub requirement: String,
    /// Under `site-packages`.
    pub folder: String,
}

/// As `-l` takes it.
pub(crate) fn openblas_library(integer_bits: u32) -> &'static str {
    if integer_bits == 64 { "scipy_openblas64_" } else { "scipy_openblas" }
}

/// It renames every symbol, so that it can be loaded beside another BLAS.
pub(crate) fn openblas_symbol(fortran_name: &str, integer_bits: u32) -> String {
    format!("scipy_{fortran_name}{}", if integer_bits == 64 { "64_" } else { "" })
}

pub(crate) fn provided(backend: Backend, toolkit: Version, blas: &str, integer_bits: u32) -> Vec<Provided> {
    let minor = toolkit.minor;
    let mut rows = match (backend, toolkit.major) {
        (Backend::Cuda, 13) => vec![
            ["libcudart.so.13".into(), format!("nvidia-cuda-runtime>=13.{minor},<14"), "nvidia/cu13/lib".into()],
            ["libcublas.so.13", "nvidia-cublas>=13,<14", "nvidia/cu13/lib"].map(String::from),
            ["libcusparse.so.12", "nvidia-cusparse>=12.6,<13", "nvidia/cu13/lib"].map(String::from),
        ],
        (Backend::Cuda, 12) => vec![
            [
                "libcudart.so.12".into(),
                format!("nvidia-cuda-runtime-cu12>=12.{minor}"),
                "nvidia/cuda_runtime/lib".into(),
            ],
            ["libcublas.so.12".into(), format!("nvidia-cublas-cu12>=12.{minor}"), "nvidia/cublas/lib".into()],
            ["libcusparse.so.12", "nvidia-cusparse-cu12", "nvidia/cusparse/lib"].map(String::from),
        ],
        _ => Vec::new(),
    };
    rows.extend((blas == OPENBLAS).then(|| {
        let soname = format!("lib{}.so", openblas_library(integer_bits));
        [soname, format!("{OPENBLAS}{integer_bits}>=0.3.34"), format!("scipy_openblas{integer_bits}/lib")]
    }));
    rows.into_iter().map(|[soname, requirement, folder]| Provided { soname, requirement, folder }).collect()
}

/// The distribution's name, as a wheel's file name spells it. `name` is the package's.
pub(crate) fn distribution(name: &str, magma_version: &str, build_number: u32) -> String {
    let name = name.strip_suffix(&format!("-{magma_version}-{build_number}")).unwrap_or(name).to_lowercase();
    let parts: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect();
    parts.join("_")
}

pub(crate) fn file_name(name: &str, magma_version: &str, build_number: u32, platform_tag: &str) -> String {
    let distribution = distribution(name, magma_version, build_number);
    format!("{distribution}-{magma_version}-{build_number}-py3-none-{platform_tag}.whl")
}
