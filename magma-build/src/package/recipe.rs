//! `info/recipe/`: all that it takes to build a package again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Contents;
use crate::spec::{self, Blas, Format, Patch, Source, Target, Version};
use crate::support::option_names::{BLAS, OptionName, SOURCE};
use crate::support::{digest, files, tarball};
use crate::{Error, Result};

const FOLDER: &str = "info/recipe";
pub(super) const PATH: &str = "info/recipe/recipe.json";
const INPUTS: &str = "inputs.json";

/// What a package was built from: the content of its `info/recipe/recipe.json`, to which it also serialises.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recipe {
    #[serde(flatten)]
    recipe: spec::Recipe,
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

/// Where the patch at this place in the list lies in a package.
pub(super) fn patch_path(position: usize, name: &str) -> String {
    format!("{FOLDER}/patches/{}", numbered(position, name))
}

pub(super) fn as_json(root: &Path) -> Result<serde_json::Value> {
    parse(&fs_err::read(root.join(PATH))?)
}

pub(super) fn parse<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|error| unreadable(error.to_string()).caused_by(error))
}

pub(super) fn write(contents: &Contents, stage: &Path) -> Result<()> {
    let (inputs, folder) = (contents.inputs, stage.join(FOLDER));
    let mut patches = Vec::new();
    for (position, patch) in contents.tree.patches.iter().enumerate() {
        patches.push(numbered(position, &patch.name));
        files::write(&folder.join("patches").join(&patches[position]), &patch.text)?;
    }
    let stored = Recipe {
        recipe: inputs.recipe.clone(),
        toolkit: inputs.toolkit,
        format: inputs.format,
        source: inputs.source.clone(),
        source_checksum: inputs.source_checksum.clone(),
        patches,
    };
    files::write_json(&folder.join(INPUTS), inputs)?;
    files::write_json(&stage.join(PATH), &stored)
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

impl Recipe {
    /// Where MAGMA came from: `upstream`, `debian`, a URL, `git+URL#COMMIT` or `local`.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The SHA-256 of the source's archive or folder, or its git commit.
    pub fn source_checksum(&self) -> &str {
        &self.source_checksum
    }

    /// The files in `info/recipe/patches/`, in the order in which they were applied.
    pub fn patches(&self) -> &[String] {
        &self.patches
    }

    /// The built-in patches that were left out.
    pub fn without_patches(&self) -> &[String] {
        &self.recipe.without_patches
    }

    /// The extra flags for host-only files.
    pub fn cxx_flags(&self) -> &[String] {
        &self.recipe.cxx_flags
    }

    /// The extra flags for nvcc or hipcc.
    pub fn device_flags(&self) -> &[String] {
        &self.recipe.device_flags
    }

    /// The extra flags for linking.
    pub fn link_flags(&self) -> &[String] {
        &self.recipe.link_flags
    }

    /// Whether the package has `libmagma_sparse`.
    pub fn has_sparse(&self) -> bool {
        self.recipe.sparse
    }

    /// Whether the package has MAGMA's Fortran modules.
    pub fn has_fortran(&self) -> bool {
        self.recipe.fortran
    }

    /// Whether the register-tuned kernels of batched QR were left out.
    pub fn is_slim(&self) -> bool {
        self.recipe.slim
    }

    /// Reads the recipe of the package that is unpacked in `root`.
    pub(crate) fn read(root: &Path) -> Result<Self> {
        parse(&fs_err::read(root.join(PATH))?)
    }

    /// Gives `target` the source and the patches. A source that it names itself is kept.
    fn set_source(&self, root: &Path, target: &mut Target) -> Result<()> {
        let patch = |file: &String| {
            let path = tarball::confined(Path::new(file))
                .ok_or_else(|| unreadable(format!("it lists the patch {file}, which is outside the package")))?;
            let name = file.split_once('-').map_or(file.as_str(), |(_, name)| name).to_owned();
            let text = fs_err::read_to_string(root.join(FOLDER).join("patches").join(path))?;
            Ok(Patch { name, text, automatic: false })
        };
        if target.source == Source::Default {
            target.source = match self.source.as_str() {
                "upstream" => Source::Upstream,
                "debian" => Source::Debian,
                "local" => return Err(must_name("a source", SOURCE)),
                url => url.strip_prefix("git+").map_or_else(|| Ok(Source::Url(url.to_owned())), Source::git)?,
            };
        }
        // The callers compare a local source's checksum themselves, because they can give a better hint.
        let is_fetched = !matches!(target.source, Source::Path(_));
        target.sha256 = Some(self.source_checksum.clone()).filter(|sum| is_fetched && digest::is_hex(sum, 64));
        target.patches = self.patches.iter().map(patch).collect::<Result<_>>()?;
        target.recipe.magma_version = self.recipe.magma_version;
        target.recipe.generates_copies = self.recipe.generates_copies;
        Ok(())
    }
}

fn unreadable(cause: String) -> Error {
    Error::audit(format!("the package's recipe cannot be read: {cause}"))
}

fn must_name(what: &str, flag: OptionName) -> Error {
    Error::usage(format!("the package was built with {what} that was local to the machine that built it"))
        .with_hint(format!("pass the same one to {flag}"))
}

/// Gives `target` the source, patches and toolkit that an unpacked package was built from, where it names none of its
/// own. Returns the source's checksum.
pub(crate) fn read_source(root: &Path, target: &mut Target) -> Result<String> {
    let stored = Recipe::read(root)?;
    stored.set_source(root, target)?;
    target.toolkit.version = target.toolkit.folder.is_none().then_some(stored.toolkit);
    Ok(stored.source_checksum)
}

/// The target that an unpacked package was built from, and its source's checksum.
///
/// `local` gives what a recipe cannot know: where things are on this machine.
pub(crate) fn read(
    root: &Path,
    name: &str,
    local: impl FnOnce(&spec::Recipe) -> Result<Target>,
) -> Result<(Target, String)> {
    let stored = Recipe::read(root)?;
    let mut target = local(&stored.recipe)?;
    stored.set_source(root, &mut target)?;
    if target.recipe.blas != stored.recipe.blas
        || matches!(target.blas, Blas::Open) != (stored.recipe.blas == "openblas")
    {
        return Err(must_name(&stored.recipe.blas, BLAS));
    }
    target.toolkit.version = Some(stored.toolkit);
    target.name_template = name.to_owned();
    target.format = stored.format;
    target.recipe = stored.recipe;
    target.allow_untested = true;
    Ok((target, stored.source_checksum))
}
