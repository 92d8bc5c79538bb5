//! A wheel's platform tag, from what its library needs.

use crate::platform::Platform;
use crate::spec::Version;
use crate::spec::python::{self, Provided};
use crate::{Manifest, Result};

/// What every manylinux machine has.
const OF_SYSTEM: [&str; 8] =
    ["libc.so.", "libm.so.", "libdl.so.", "librt.so.", "libpthread.so.", "libstdc++.so.", "libgcc_s.so.", "ld-linux"];

/// The minor number of a glibc, and the last numbers of `GLIBCXX_3.4.x` and `CXXABI_1.3.x` that all distributions with
/// it have.
const CXX_RUNTIMES: [(u32, u32, u32); 7] =
    [(17, 19, 7), (24, 22, 10), (27, 24, 11), (31, 28, 12), (34, 29, 13), (35, 30, 13), (39, 33, 15)];

/// The wheels that hold what it loads.
pub(super) fn dependencies(manifest: &Manifest) -> Result<Vec<Provided>> {
    let toolkit: Version = manifest.toolkit_version.parse()?;
    let mut all = python::provided(manifest.backend, toolkit, &manifest.blas, manifest.integer_bits);
    all.retain(|provided| manifest.runtime_libraries.contains(&provided.soname));
    Ok(all)
}

/// The libraries that neither pip nor the system brings.
pub(crate) fn external_libraries(manifest: &Manifest) -> Result<Vec<&String>> {
    let provided = dependencies(manifest)?;
    let is_brought = |name: &&String| {
        OF_SYSTEM.iter().any(|start| name.starts_with(start)) || provided.iter().any(|wheel| wheel.soname == **name)
    };
    Ok(manifest.runtime_libraries.iter().filter(|name| !is_brought(name)).collect())
}

fn oldest_glibc(manifest: &Manifest) -> Option<u32> {
    let number = |name: &str, place: usize| {
        manifest.requires.get(name).and_then(|version| version.split('.').nth(place)?.parse().ok()).unwrap_or(0)
    };
    let (glibcxx, cxxabi) = (number("GLIBCXX", 2), number("CXXABI", 2));
    let row =
        CXX_RUNTIMES.iter().find(|(_, most_glibcxx, most_cxxabi)| glibcxx <= *most_glibcxx && cxxabi <= *most_cxxabi);
    row.map(|row| row.0.max(number("GLIBC", 1)))
}

/// `manylinux` promises that the wheel needs nothing but its declared dependencies. The plain tag `linux` makes no such
/// promise.
pub(super) fn platform(manifest: &Manifest) -> Result<String> {
    let cpu = manifest.platform.parse::<Platform>()?.row().cpu;
    Ok(match oldest_glibc(manifest) {
        Some(minor) if external_libraries(manifest)?.is_empty() => format!("manylinux_2_{minor}_{cpu}"),
        _ => format!("linux_{cpu}"),
    })
}
