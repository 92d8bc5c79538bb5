//! The one value from which a package's key, its manifest and its recipe are made.

use std::collections::BTreeMap;

use magma_info::BuildInfo;
use serde::{Deserialize, Serialize};

use super::observer::{Observation, Observer, Reads};
use super::survey::Role;
use crate::Result;
use crate::source::{Origin, Tree};
use crate::spec::{Fixes, Format, Recipe, Version};
use crate::support::digest;
use crate::toolchain::Toolchain;

/// All that a package's bytes depend on. A container counts through the tools and files that are read in it.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Inputs {
    /// Raised when a field changes its meaning.
    version: u32,
    /// The package's name, without the extension.
    pub name: String,
    pub format: Format,
    pub recipe: Recipe,
    /// `upstream`, `debian`, a URL, `git+URL#COMMIT` or `local`.
    pub source: String,
    /// The archive's or the folder's SHA-256, or the git commit.
    pub source_checksum: String,
    /// The name and SHA-256 of each patch that was applied, in order.
    pub patches: Vec<(String, String)>,
    pub fixes: Fixes,
    pub toolkit: Version,
    /// What each tool, this one included, says that its version is.
    pub tool_versions: BTreeMap<String, String>,
    /// The digest of this program's own source.
    own_code: &'static str,
    /// The digests of the tools' programs and options.
    pub tools: BTreeMap<Role, String>,
    /// Empty until the tools have run.
    pub external: External,
}

/// The files from outside the source that the tools read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct External(BTreeMap<Role, Observation>);

impl Inputs {
    /// The inputs that are known before any step runs.
    pub fn declared(origin: &Origin, tree: &Tree, toolchain: &Toolchain, observer: &Observer) -> Result<Self> {
        let (target, toolkit) = (toolchain.target, toolchain.toolkit.version.series());
        let mut tool_versions = toolchain.versions.clone();
        tool_versions.insert("magma-build".into(), env!("CARGO_PKG_VERSION").into());
        Ok(Self {
            version: 1,
            name: target.package_name(toolkit)?,
            format: target.format,
            recipe: target.recipe.clone(),
            source: origin.label.clone(),
            source_checksum: origin.identity.clone(),
            patches: tree.patches.iter().map(|patch| (patch.name.clone(), digest::of_bytes(&patch.text))).collect(),
            fixes: tree.fixes.clone(),
            toolkit,
            tool_versions,
            own_code: digest::OWN_CODE,
            tools: [Role::Host, Role::Device, Role::Link].map(|role| (role, observer.tools(role))).into(),
            external: External::default(),
        })
    }

    /// What the library is to say about itself.
    pub fn build_info(&self) -> BuildInfo {
        let (recipe, mut info) = (&self.recipe, BuildInfo::default());
        info.name = self.name.clone();
        info.magma_version = recipe.magma_version.to_string();
        info.build_number = recipe.build_number;
        info.platform = recipe.platform.to_string();
        info.backend = recipe.backend.to_string();
        info.toolkit_version = self.toolkit.to_string();
        info.archs = recipe.archs.iter().map(ToString::to_string).collect();
        info.integer_bits = recipe.integer_bits();
        info.routines = recipe.routines.clone();
        info.patches = self.patches.iter().map(|(name, _)| name.clone()).collect();
        info.fixes = self.fixes.present.clone();
        info.unapplied_fixes = self.fixes.unapplied.clone();
        info
    }

    #[must_use]
    pub fn with(&self, external: External) -> Self {
        Self { external, ..self.clone() }
    }

    /// A digest of all the inputs. Two packages with the same digest have the same bytes.
    pub fn digest(&self) -> String {
        digest::of_bytes(serde_json::to_vec(self).expect("every key is text"))
    }

    /// The digest of what is known before any step runs.
    pub fn declared_digest(&self) -> String {
        self.with(External::default()).digest()
    }
}

impl External {
    pub fn observe(reads: &BTreeMap<Role, Reads>, observer: &mut Observer) -> Result<Self> {
        let observe = |(role, reads): (&Role, &Reads)| Ok((*role, observer.observe_external(*role, reads)?));
        reads.iter().map(observe).collect::<Result<_>>().map(Self)
    }

    /// Reads the same files again, and gives their current state.
    pub fn observe_again(&self, observer: &mut Observer) -> Result<Self> {
        let reads =
            |seen: &Observation| Reads { files: seen.files.keys().cloned().collect(), names: seen.names.clone() };
        Self::observe(&self.0.iter().map(|(role, seen)| (*role, reads(seen))).collect(), observer)
    }
}
