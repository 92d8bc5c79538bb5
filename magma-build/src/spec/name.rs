//! The package's file name.

use std::path::PathBuf;

use super::plain::{PLAIN_HINT, is_plain};
use super::{Arch, Format, Target, Version, python};
use crate::support::{digest, text};
use crate::{Error, Result};

pub(super) const DEFAULT_TEMPLATE: &str = "magma-{backend}{toolkit}{variant}-{version}-{build}";
pub(super) const PER_ARCH_TEMPLATE: &str = "magma-{backend}{toolkit}{variant}-{arch}-{version}-{build}";
const LONGEST_ROUTINE_LABEL: usize = 40;

/// What sets the package apart from the whole library with the usual ABI, each part after a `-`.
fn variant(target: &Target) -> String {
    let recipe = &target.recipe;
    let routines = recipe.routines.as_ref().map(|routines| match routines.join("+") {
        label if label.len() <= LONGEST_ROUTINE_LABEL => label,
        label => format!("subset{}", &digest::of_bytes(label)[..8]),
    });
    let switches = [(recipe.ilp64, "ilp64"), (recipe.slim, "slim")].into_iter().filter(|(is_on, _)| *is_on);
    routines.into_iter().chain(switches.map(|(_, word)| word.into())).map(|part| format!("-{part}")).collect()
}

/// What `{arch}` stands for.
pub(crate) fn arch_label(archs: &[Arch]) -> String {
    text::join(archs, "+").replace(':', "_")
}

/// The name without its extension.
fn render(target: &Target, toolkit: Version) -> Result<String> {
    let recipe = &target.recipe;
    let fields = [
        ("{backend}", recipe.backend.label().to_owned()),
        ("{toolkit}", format!("{}{}", toolkit.major, toolkit.minor)),
        ("{arch}", arch_label(&recipe.archs)),
        ("{variant}", variant(target)),
        ("{version}", recipe.magma_version.to_string()),
        ("{build}", recipe.build_number.to_string()),
        ("{target}", target.name().to_owned()),
    ];
    let name = fields.iter().fold(target.name_template.clone(), |name, (field, value)| name.replace(field, value));
    if name.contains('{') {
        return Err(Error::usage(format!("`{}` has an unknown field", target.name_template))
            .with_hint(format!("the fields are {}", text::join(fields.iter().map(|(field, _)| field), " "))));
    }
    let stem = name.strip_suffix(target.format.extension()).unwrap_or(&name);
    if !is_plain(stem) {
        return Err(Error::usage(format!("`{name}` cannot name a package")).with_hint(PLAIN_HINT));
    }
    if recipe.backend.is_emulated() && !stem.contains("cpu") {
        return Err(Error::usage(format!(
            "`{name}` looks like the name of a GPU package, and this one is for the CPU"
        ))
        .with_hint("put {backend} or `cpu` in the name"));
    }
    Ok(stem.to_owned())
}

impl Target {
    /// The package's name without its extension, when built with `toolkit`.
    pub(crate) fn package_name(&self, toolkit: Version) -> Result<String> {
        render(self, toolkit)
    }

    pub(crate) fn package_path(&self, toolkit: Version) -> Result<PathBuf> {
        Ok(self.out.join(self.platform()).join(self.file_name(toolkit)?))
    }

    /// A wheel's has the plain platform tag and no digest in its version, since only the finished files give those.
    pub(crate) fn file_name(&self, toolkit: Version) -> Result<String> {
        let (name, recipe) = (self.package_name(toolkit)?, &self.recipe);
        let tag = format!("linux_{}", recipe.platform.row().cpu);
        Ok(match self.format {
            Format::Whl => {
                python::file_name(&python::version(&name, &recipe.magma_version.to_string(), recipe.build_number), &tag)
            }
            format => name + format.extension(),
        })
    }
}
