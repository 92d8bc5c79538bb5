//! The files that a wheel has beside a package's.

use super::tag;
use crate::spec::python::{self, MODULE};
use crate::support::text;
use crate::{Backend, Manifest, Result};

pub(super) const MODULE_FILES: [(&str, &str); 3] = [
    ("__init__.py", include_str!("../../../templates/wheel/__init__.py")),
    ("__main__.py", include_str!("../../../templates/wheel/__main__.py")),
    ("py.typed", ""),
];

pub(super) fn folder(manifest: &Manifest) -> String {
    let distribution = python::distribution(&manifest.name, &manifest.magma_version, manifest.build_number);
    format!("{distribution}-{}.dist-info", manifest.magma_version)
}

pub(super) fn tag_line(manifest: &Manifest) -> Result<String> {
    Ok(format!("Tag: py3-none-{}", tag::platform(manifest)?))
}

fn metadata(manifest: &Manifest) -> Result<String> {
    let (version, archs) = (&manifest.magma_version, text::join(&manifest.archs, " "));
    let platform = match manifest.backend {
        Backend::Cpu => "a CPU emulator, and no GPU".into(),
        backend => format!("{} {} ({archs})", backend.toolkit(), manifest.toolkit_version),
    };
    let name = python::distribution(&manifest.name, version, manifest.build_number).replace('_', "-");
    let mut lines = vec![
        format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}"),
        format!("Summary: The MAGMA library for {platform}\nRequires-Python: >=3.7"),
        "License: BSD-3-Clause; info/licenses has the texts of all that is linked in".into(),
    ];
    lines.extend(tag::dependencies(manifest)?.iter().map(|wheel| format!("Requires-Dist: {}", wheel.requirement)));
    lines.extend(tag::external_libraries(manifest)?.iter().map(|name| format!("Requires-External: {name}")));
    Ok(lines.join("\n") + "\n")
}

/// Each by its path in the wheel, without `RECORD`.
pub(super) fn files(manifest: &Manifest) -> Result<Vec<(String, String)>> {
    let wheel = format!(
        "Wheel-Version: 1.0\nGenerator: magma-build {}\nRoot-Is-Purelib: false\nBuild: {}\n{}\n",
        env!("CARGO_PKG_VERSION"),
        manifest.build_number,
        tag_line(manifest)?
    );
    let module = MODULE_FILES.map(|(name, text)| (format!("{MODULE}/{name}"), text.to_owned()));
    let info = [("METADATA", metadata(manifest)?), ("WHEEL", wheel)];
    Ok(module.into_iter().chain(info.map(|(name, text)| (format!("{}/{name}", folder(manifest)), text))).collect())
}
