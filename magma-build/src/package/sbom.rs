//! `info/sbom.cdx.json`: the bill of materials, in CycloneDX. It has no clock in it, so it is reproducible.

use std::path::Path;

use serde_json::{Value, json};

use super::Contents;
use crate::Result;
use crate::spec::Backend;
use crate::support::{digest, files};

pub(super) const PATH: &str = "info/sbom.cdx.json";
const MAGMA_LICENSE: &str = "BSD-3-Clause";
const SPDX_BY_NAME: [(&str, &str); 11] = [
    ("libopenblas", "BSD-3-Clause"),
    ("libscipy_openblas", "BSD-3-Clause"),
    ("libc.", "LGPL-2.1-or-later"),
    ("libm.", "LGPL-2.1-or-later"),
    ("libpthread.", "LGPL-2.1-or-later"),
    ("libdl.", "LGPL-2.1-or-later"),
    ("ld-linux", "LGPL-2.1-or-later"),
    ("libstdc++.", "GPL-3.0-or-later WITH GCC-exception-3.1"),
    ("libgcc_s.", "GPL-3.0-or-later WITH GCC-exception-3.1"),
    ("libgomp.", "GPL-3.0-or-later WITH GCC-exception-3.1"),
    ("libgfortran.", "GPL-3.0-or-later WITH GCC-exception-3.1"),
];

/// A library's licence, if its file name is one that we know. Nothing is guessed for other libraries.
fn licenses(file: &str, backend: Backend) -> Vec<Value> {
    let is = |starts: &[&str]| starts.iter().any(|start| file.starts_with(start));
    match SPDX_BY_NAME.iter().find(|(start, _)| file.starts_with(start)) {
        Some((_, expression)) => vec![json!({ "expression": expression })],
        None if is(&["libmkl_"]) => vec![json!({ "license": { "name": "Intel Simplified Software License" } })],
        None if backend == Backend::Cuda && is(&["libcudart.", "libcublas", "libcusparse."]) => {
            vec![json!({ "license": { "name": "NVIDIA CUDA Toolkit EULA" } })]
        }
        None if is(&["libamdhip64.", "libhipblas.", "libhipsparse."]) => vec![json!({ "expression": "MIT" })],
        None => Vec::new(),
    }
}

fn hashes(hex: &str) -> Value {
    json!([{ "alg": if hex.len() == 64 { "SHA-256" } else { "SHA-1" }, "content": hex }])
}

fn property(name: &str, value: impl ToString) -> Value {
    json!({ "name": format!("magma-build:{name}"), "value": value.to_string() })
}

fn source(contents: &Contents) -> Value {
    let (inputs, version) = (contents.inputs, contents.inputs.recipe.magma_version);
    let patch = |(position, (name, _)): (usize, &(String, String))| json!({ "type": "unofficial", "diff": { "url": super::recipe::patch_path(position, name) } });
    json!({
        "bom-ref": "source", "type": "library", "name": "MAGMA", "version": version.to_string(),
        "purl": format!("pkg:generic/magma@{version}"),
        "hashes": hashes(&inputs.source_checksum),
        "licenses": [{ "license": { "id": MAGMA_LICENSE } }],
        "pedigree": { "patches": inputs.patches.iter().enumerate().map(patch).collect::<Vec<_>>() },
        "properties": [property("role", "source"), property("origin", &inputs.source)],
    })
}

fn components(contents: &Contents) -> Vec<Value> {
    let (inputs, libraries, backend) = (contents.inputs, contents.libraries, contents.inputs.recipe.backend);
    let patches = inputs.patches.iter().enumerate().map(|(position, (name, sha256))| {
        json!({
            "bom-ref": super::recipe::patch_path(position, name), "type": "file", "name": name,
            "hashes": hashes(sha256), "properties": [property("role", "patch")],
        })
    });
    let emulator = backend.is_emulated().then(|| {
        json!({
            "bom-ref": "emulator", "type": "library", "name": "magma-build's CPU emulator",
            "version": env!("CARGO_PKG_VERSION"), "licenses": [{ "license": { "id": env!("CARGO_PKG_LICENSE") } }],
            "properties": [property("role", "linked-in")],
        })
    });
    let library = |file: &String, more: Vec<Value>| {
        json!({
            "bom-ref": file, "type": "library", "name": file, "scope": "required",
            "licenses": licenses(file, backend), "properties": more,
        })
    };
    let embedded = libraries.embedded.keys().map(|file| {
        library(
            file,
            vec![property("role", "linked-in"), property("license-file", super::contents::license_path(file))],
        )
    });
    let loaded = libraries.loaded.iter().map(|file| library(file, vec![property("role", "run-time")]));
    // A static package is linked without LAPACK, which its consumers then bring.
    let blas = &inputs.recipe.blas;
    let lapack = (libraries.needs_lapack && !inputs.recipe.shared).then(|| {
        json!({
            "bom-ref": "lapack", "type": "library", "name": blas, "scope": "required",
            "licenses": licenses(&format!("lib{}_", blas.trim_start_matches("lib")), backend),
            "properties": [property("role", "run-time")],
        })
    });
    [source(contents)].into_iter().chain(patches).chain(emulator).chain(embedded).chain(loaded).chain(lapack).collect()
}

/// The same inputs give the same number: a UUID of version 8, whose bits are ours to choose.
fn serial_number(inputs: &str) -> String {
    let hex = digest::of_fields(["sbom", inputs]);
    format!("urn:uuid:{}-{}-8{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}

pub(super) fn write(contents: &Contents, stage: &Path) -> Result<()> {
    let (inputs, recipe, components) = (contents.inputs, &contents.inputs.recipe, components(contents));
    let tool = |(name, version)| json!({ "type": "application", "name": name, "version": version });
    let references: Vec<_> = components.iter().map(|component| &component["bom-ref"]).collect();
    let sbom = json!({
        "bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1, "serialNumber": serial_number(&inputs.digest()),
        "metadata": {
            "component": {
                "bom-ref": "package", "type": "library", "name": inputs.name,
                "version": recipe.magma_version.to_string(), "licenses": [{ "license": { "id": MAGMA_LICENSE } }],
                "properties": [
                    property("platform", recipe.platform), property("backend", recipe.backend),
                    property("toolkit", inputs.toolkit), property("archs", crate::support::text::join(&recipe.archs, ",")),
                    property("inputs", inputs.digest()),
                ],
            },
            "tools": { "components": inputs.tool_versions.iter().map(tool).collect::<Vec<_>>() },
        },
        "components": components,
        "dependencies": [{ "ref": "package", "dependsOn": references }],
    });
    files::write_json(&stage.join(PATH), &sbom)
}
