//! The files that a wheel has beside a package's.
//!
//! The audit compares a wheel with these texts. A release that changes one must therefore go on giving the old text
//! for the manifests of earlier releases.

use base64::Engine;

use super::identity::{self, Identity};
use super::tag;
use crate::spec::python::MODULE;
use crate::support::text;
use crate::{Backend, Error, Manifest, Result};

const MODULE_FILES: [(&str, &str); 3] = [
    ("__init__.py", include_str!("../../../templates/wheel/__init__.py")),
    ("__main__.py", include_str!("../../../templates/wheel/__main__.py")),
    ("py.typed", ""),
];

/// A line of `RECORD`, which is CSV.
pub(super) fn record_line(name: &str, sha256: &str, size: u64) -> String {
    let bytes: Vec<_> =
        (0..sha256.len()).step_by(2).flat_map(|at| u8::from_str_radix(&sha256[at..at + 2], 16)).collect();
    let name = if name.contains([',', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.to_owned() };
    format!("{name},sha256={},{size}", base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes))
}

/// The values come from the manifest, where one with a line break could otherwise add a field such as `Requires-Dist`.
fn fields(fields: impl IntoIterator<Item = (&'static str, String)>) -> Result<String> {
    let line = |(key, value): (&str, String)| match value.contains(char::is_control) {
        true => Err(Error::audit(format!("its manifest gives {value:?} for the wheel's {key}"))
            .with_hint("do not use this wheel")),
        false => Ok(format!("{key}: {value}\n")),
    };
    fields.into_iter().map(line).collect()
}

fn metadata(manifest: &Manifest, identity: &Identity) -> Result<String> {
    let archs = text::join(&manifest.archs, " ");
    let platform = match manifest.backend {
        Backend::Cpu | Backend::CpuHip => "a CPU emulator, and no GPU".into(),
        backend => format!("{} {} ({archs})", backend.toolkit(), manifest.toolkit_version),
    };
    let about = [
        ("Metadata-Version", "2.1".into()),
        ("Name", identity.distribution.replace('_', "-")),
        ("Version", identity.version.clone()),
        ("Summary", format!("The MAGMA library for {platform}")),
        ("Requires-Python", ">=3.7".into()),
        ("License", "BSD-3-Clause; info/licenses has the texts of all that is linked in".into()),
    ];
    let wheels = tag::dependencies(manifest)?.into_iter().map(|wheel| ("Requires-Dist", wheel.requirement));
    let external = tag::external_libraries(manifest)?.into_iter().map(|name| ("Requires-External", name.clone()));
    fields(about.into_iter().chain(wheels).chain(external))
}

fn wheel(manifest: &Manifest, identity: &Identity) -> Result<String> {
    let about = [
        ("Wheel-Version", "1.0".into()),
        ("Generator", format!("magma-build {}", identity::generator(manifest))),
        ("Root-Is-Purelib", "false".into()),
    ];
    let build = identity.build_tag.map(|number| ("Build", number.to_string()));
    fields(about.into_iter().chain(build).chain([("Tag", format!("py3-none-{}", tag::platform(manifest)?))]))
}

/// Each by its path in the wheel, without `RECORD`.
pub(super) fn files(manifest: &Manifest) -> Result<Vec<(String, String)>> {
    let identity = Identity::of(manifest);
    let module = MODULE_FILES.map(|(name, text)| (format!("{MODULE}/{name}"), text.to_owned()));
    let info = [("METADATA", metadata(manifest, &identity)?), ("WHEEL", wheel(manifest, &identity)?)];
    let info = info.map(|(name, text)| (format!("{}/{name}", identity.info_folder()), text));
    Ok(module.into_iter().chain(info).collect())
}
