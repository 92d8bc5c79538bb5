//! `info/recipe/`: all that it takes to build a package again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Contents;
use crate::spec::{Blas, Format, Patch, Recipe, Source, Target, Version};
use crate::support::{digest, files, tarball};
use crate::{Error, Result};

const FOLDER: &str = "info/recipe";
const INPUTS: &str = "inputs.json";

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    recipe: Recipe,
    toolkit: Version,
    format: Format,
    /// `upstream`, `debian`, a URL, `git+URL#COMMIT` or `local`.
    source: String,
    /// The archive's or the folder's SHA-256, or the git commit.
    source_checksum: String,
    /// Files in `patches/`, in the order in which they were applied.
    patches: Vec<String>,
}

fn numbered(position: usize, name: &str) -> String {
    format!("{:02}-{name}", position + 1)
}

pub(super) fn write(contents: &Contents, stage: &Path) -> Result<()> {
    let (inputs, folder) = (contents.inputs, stage.join(FOLDER));
    let mut patches = Vec::new();
    for (position, patch) in contents.tree.patches.iter().enumerate() {
        patches.push(numbered(position, &patch.name));
        files::write(&folder.join("patches").join(&patches[position]), &patch.text)?;
    }
    let stored = Stored {
        recipe: inputs.recipe.clone(),
        toolkit: inputs.toolkit,
        format: inputs.format,
        source: inputs.source.clone(),
        source_checksum: inputs.source_checksum.clone(),
        patches,
    };
    files::write_json(&folder.join(INPUTS), inputs)?;
    files::write_json(&folder.join("recipe.json"), &stored)
}

/// The files from outside the source that an unpacked package was built from. Release 0.1.0 did not record them.
#[cfg(feature = "s3")]
pub(crate) fn external_inputs(root: &Path) -> Option<crate::inputs::External> {
    #[derive(Deserialize)]
    struct Recorded {
        external: crate::inputs::External,
    }
    let json = std::fs::read(root.join(FOLDER).join(INPUTS)).ok()?;
    serde_json::from_slice(&json).ok().map(|recorded: Recorded| recorded.external)
}

/// The target that an unpacked package was built from, and its source's checksum.
///
/// `local` gives what a recipe cannot know: where things are on this machine.
pub(crate) fn read(root: &Path, name: &str, local: impl FnOnce(&Recipe) -> Result<Target>) -> Result<(Target, String)> {
    let folder = root.join(FOLDER);
    let unreadable = |cause: String| Error::audit(format!("the package's recipe cannot be read: {cause}"));
    let stored: Stored = serde_json::from_slice(&fs_err::read(folder.join("recipe.json"))?)
        .map_err(|e| unreadable(e.to_string()).caused_by(e))?;
    let patch = |file: &String| {
        let path = tarball::confined(Path::new(file)).ok_or_else(|| unreadable(format!("{file} is no patch of it")))?;
        let name = file.split_once('-').map_or(file.as_str(), |(_, name)| name).to_owned();
        Ok(Patch { name, text: fs_err::read_to_string(folder.join("patches").join(path))?, automatic: false })
    };
    let mut target = local(&stored.recipe)?;
    let must_name = |what: &str, flag: &str| {
        Error::usage(format!("the package was built with {what} of its maker's machine"))
            .with_hint(format!("pass the same to {flag}"))
    };
    if target.source == Source::Default {
        target.source = match stored.source.as_str() {
            "upstream" => Source::Upstream,
            "debian" => Source::Debian,
            "local" => return Err(must_name("a source", "--source")),
            url => url.strip_prefix("git+").map_or_else(|| Ok(Source::Url(url.to_owned())), Source::git)?,
        };
    }
    if target.recipe.blas != stored.recipe.blas
        || matches!(target.blas, Blas::Open) != (stored.recipe.blas == "openblas")
    {
        return Err(must_name(&stored.recipe.blas, "--blas"));
    }
    target.sha256 = Some(stored.source_checksum.clone()).filter(|checksum| digest::is_hex(checksum, 64));
    target.patches = stored.patches.iter().map(patch).collect::<Result<_>>()?;
    target.toolkit.version = Some(stored.toolkit);
    target.name_template = name.to_owned();
    target.format = stored.format;
    target.recipe = stored.recipe;
    target.allow_untested = true;
    Ok((target, stored.source_checksum))
}
