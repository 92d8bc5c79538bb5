//! What a wheel is called, and which other wheels hold the libraries that it loads.

use super::{Backend, Version};
use crate::support::digest;

/// The module and the distribution of every wheel. Programs need not know which wheel is installed, and pip replaces
/// one wheel by the next.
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
pub(crate) fn openblas_affixes(integer_bits: u32) -> (String, String) {
    ("scipy_".into(), if integer_bits == 64 { "64_" } else { "" }.into())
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

/// The words of a package's name, without the version and the build number at its end.
pub(crate) fn name_parts(name: &str, magma_version: &str, build_number: u32) -> Vec<String> {
    let name = name.strip_suffix(&format!("-{magma_version}-{build_number}")).unwrap_or(name).to_lowercase();
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

/// MAGMA's version with the package's name and build number as a local version, such as `2.9.0+cuda130.jax.1`.
pub(crate) fn version(name: &str, magma_version: &str, build_number: u32) -> String {
    /// It leaves room in a file name for the tags and for `.intoto.json`.
    const LONGEST_LABEL: usize = 120;
    let parts = name_parts(name, magma_version, build_number);
    // pip drops the leading zeros of a number.
    let normal = |part: &String| part.parse::<u128>().map_or_else(|_| part.clone(), |number| number.to_string());
    let label: String = parts.iter().skip_while(|part| *part == "magma").map(|part| normal(part) + ".").collect();
    if label.len() > LONGEST_LABEL {
        return format!("{magma_version}+name{}.{build_number}", &digest::of_bytes(label)[..8]);
    }
    format!("{magma_version}+{label}{build_number}")
}

pub(crate) fn file_name(version: &str, platform_tag: &str) -> String {
    format!("{MODULE}-{version}-py3-none-{platform_tag}.whl")
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_name_gives_a_version_in_pips_normal_form() {
        let version = |name: &str| super::version(name, "2.9.0", 3);
        assert_eq!(version("magma-cuda130-dgemm+dgesv_gpu-2.9.0-3"), "2.9.0+cuda130.dgemm.dgesv.gpu.3");
        assert_eq!(version("Our--Build_007"), "2.9.0+our.build.7.3");
        assert_eq!(version("magma"), "2.9.0+3");
        assert!(version(&"a".repeat(200)).len() < 30 && version(&"a".repeat(200)) != version(&"a".repeat(199)));
    }
}
