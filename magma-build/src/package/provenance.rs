//! The in-toto statement beside a package, with SLSA provenance.
//!
//! It holds what may differ between two builds of the same bytes: the container, and who ran the build.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Contents, Manifest};
use crate::support::runner::FileSystem;
use crate::support::{digest, files};
use crate::{Result, Target};

pub(super) const ENDING: &str = ".intoto.json";
const BUILD_TYPE: &str = "urn:magma-build:build-type:1";
const LOCAL_BUILDER: &str = "urn:magma-build:builder:local";

pub(super) fn path(package: &Path) -> PathBuf {
    let mut path = package.as_os_str().to_owned();
    path.push(ENDING);
    path.into()
}

/// GitHub's workflow and run, where there is one.
fn run_details() -> Value {
    let variables = ["SERVER_URL", "WORKFLOW_REF", "REPOSITORY", "RUN_ID", "RUN_ATTEMPT"];
    let version = json!({ "magma-build": env!("CARGO_PKG_VERSION") });
    match variables.map(|name| std::env::var(format!("GITHUB_{name}"))) {
        [Ok(server), Ok(workflow), Ok(repository), Ok(run), Ok(attempt)] => json!({
            "builder": { "id": format!("{server}/{workflow}"), "version": version },
            "metadata": { "invocationId": format!("{server}/{repository}/actions/runs/{run}/attempts/{attempt}") },
        }),
        _ => json!({ "builder": { "id": LOCAL_BUILDER, "version": version } }),
    }
}

/// The file that a statement speaks of. For a folder that is the manifest, which has the hash of every other file.
fn subject(package: &Path) -> PathBuf {
    if package.is_dir() { package.join(Manifest::PATH) } else { package.to_owned() }
}

/// Writes the statement of this run, and gives its text. `sha256` is that of the [`subject`].
pub(super) fn write(package: &Path, sha256: &str, contents: &Contents) -> Result<String> {
    let (inputs, runner, target) = (contents.inputs, &contents.toolchain.runner, contents.toolchain.target);
    let algorithm = if inputs.source.starts_with("git+") { "gitCommit" } else { "sha256" };
    let source = json!({ "name": "source", "digest": { algorithm: inputs.source_checksum } });
    let patches = inputs.patches.iter().map(|(name, sha256)| json!({ "name": name, "digest": { "sha256": sha256 } }));
    // A root directory has no digest. What was read in it is among the package's inputs.
    let container = match runner.file_system() {
        FileSystem::Image(id) => Some(json!({
            "name": "container", "digest": { "sha256": id.trim_start_matches("sha256:") },
            "annotations": { "image": runner.container_name() },
        })),
        FileSystem::Folder(_) => None,
    };
    let subject = subject(package);
    let name = subject.strip_prefix(package.parent().unwrap_or(package)).unwrap_or(&subject);
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{ "name": name.to_string_lossy(), "digest": { "sha256": sha256 } }],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": BUILD_TYPE,
                "externalParameters": {
                    "recipe": inputs.recipe, "source": inputs.source, "toolkit": inputs.toolkit, "format": inputs.format,
                    "target": target.is_named.then_some(&target.name),
                },
                "internalParameters": { "tools": inputs.tool_versions, "inputs": inputs.digest() },
                "resolvedDependencies": ([source].into_iter().chain(patches).chain(container).collect::<Vec<_>>()),
            },
            "runDetails": run_details(),
        },
    });
    let text = format!("{statement:#}\n");
    files::write_atomically(&path(package), &text).map(|()| text)
}

/// Puts back the statement of the run that built a package. The run that finds it up to date has built nothing.
pub(crate) fn restore_if_missing(package: &Path, statement: &str) -> Result<()> {
    if path(package).exists() { Ok(()) } else { files::write_atomically(&path(package), statement) }
}

/// Whether the statement beside a package says that this named target made these very bytes.
pub(super) fn is_made_by(package: &Path, target: &Target) -> bool {
    let statement: Value =
        serde_json::from_slice(&std::fs::read(path(package)).unwrap_or_default()).unwrap_or_default();
    target.is_named
        && statement["predicate"]["buildDefinition"]["externalParameters"]["target"] == target.name
        && digest::of_file(&subject(package)).is_ok_and(|sha256| statement["subject"][0]["digest"]["sha256"] == sha256)
}
