//! The links and the generated files that a build folder holds beside MAGMA's source.

use std::path::Path;

use super::{Toolchain, vendor};
use crate::Result;
use crate::spec::{Recipe, Version};
use crate::support::{files, text};

/// What most host-only files begin with.
pub(crate) const HOST_PRELUDE: &str = "config/host.h";
/// Stands where the device code will go, so that a kernel file's host object needs none of it.
pub(crate) const PLACEHOLDER: &str = "config/placeholder";
const SUPPORT_FILES: &[(&str, &str)] = &[(HOST_PRELUDE, "#include \"magma_internal.h\"\n"), (PLACEHOLDER, "no code\n")];

/// The text of `magma_config.h`, with `more` after what every build defines.
fn definitions(recipe: &Recipe, more: &str) -> String {
    let ilp64 = if recipe.ilp64 { "#ifndef MAGMA_ILP64\n#define MAGMA_ILP64\n#endif\n" } else { "" };
    let all = format!("#define {}\n{ilp64}{more}", vendor(recipe.backend).facts().config_macro);
    text::fill(include_str!("../../templates/magma_config.h"), &[("DEFINITIONS", &all)])
}

impl Toolchain<'_> {
    /// Links the tools into a build folder and writes their support files there, so that every
    /// command can use relative paths.
    pub fn set_up_folder(&self, folder: &Path) -> Result<()> {
        let toolkit = &self.toolkit;
        let links = [("toolkit", &toolkit.root), ("toolkit-include", &toolkit.include), ("toolkit-lib", &toolkit.lib)];
        let llvm = toolkit.llvm.iter().map(|folder| ("toolkit-llvm", folder));
        for (name, original) in links.into_iter().chain(llvm).chain(self.lapack.links()) {
            fs_err::os::unix::fs::symlink(original, folder.join(name))?;
        }
        fs_err::create_dir_all(folder.join("tmp"))?;
        Ok(self.support_files().iter().try_for_each(|(path, content)| files::write(&folder.join(path), content))?)
    }

    /// None of these depends on the architecture list.
    pub fn support_files(&self) -> Vec<(&'static str, String)> {
        let fixed = SUPPORT_FILES.iter().chain(self.vendor.support_files());
        fixed.map(|(path, content)| (*path, (*content).to_owned())).chain([self.build_config_header()]).collect()
    }

    fn build_config_header(&self) -> (&'static str, String) {
        let recipe = &self.target.recipe;
        let archs = self.vendor.arch_macros(&recipe.archs).map_or("", |_| include_str!("../../templates/archs.h"));
        ("config/magma_config.h", definitions(recipe, archs))
    }

    /// The `magma_config.h` that consumers get.
    pub fn installed_config_header(&self) -> String {
        let recipe = &self.target.recipe;
        let archs = self
            .vendor
            .arch_macros(&recipe.archs)
            .map(|(list, least)| format!("#define MAGMA_CUDA_ARCH \"{list}\"\n#define MAGMA_CUDA_ARCH_MIN {least}\n"));
        let (bits, toolkit): (_, Version) = (recipe.integer_bits(), self.toolkit.version.series());
        let build =
            format!("#define MAGMA_BUILD_INTEGER_BITS {bits}\n#define MAGMA_BUILD_TOOLKIT_VERSION \"{toolkit}\"\n");
        definitions(recipe, &(archs.unwrap_or_default() + &build))
    }

    /// The source that defines what the build's `magma_config.h` declares, if that is anything.
    pub fn arch_list_source(&self) -> Option<String> {
        let (list, least) = self.vendor.arch_macros(self.target.archs())?;
        let template = include_str!("../../templates/magma_build_archs.cpp");
        Some(text::fill(template, &[("ARCHS", &list), ("MINIMUM", &least.to_string())]))
    }
}
