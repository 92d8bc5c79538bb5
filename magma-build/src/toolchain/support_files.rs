//! The links and the generated files that a build folder holds beside MAGMA's source.

use std::path::{Path, PathBuf};

use super::{Runtime, Toolchain, vendor};
use crate::Result;
use crate::spec::{Backend, Recipe, Version};
use crate::support::shell::words;
use crate::support::{files, text};

/// Stands where the device code will go, so that a kernel file's host object needs none of it.
pub(crate) const PLACEHOLDER: &str = "config/placeholder";

/// The text of `magma_config.h`, with `more` after what every build defines.
fn definitions(recipe: &Recipe, more: &str) -> String {
    let ilp64 = if recipe.ilp64 { "#ifndef MAGMA_ILP64\n#define MAGMA_ILP64\n#endif\n" } else { "" };
    let all = format!("#define {}\n{ilp64}{more}", vendor(recipe.backend).facts().config_macro);
    text::fill(include_str!("../../templates/magma_config.h"), &[("DEFINITIONS", &all)])
}

impl Toolchain<'_> {
    /// The build folder's links to the tools, through which every command can use relative paths.
    pub fn links(&self) -> Vec<(String, PathBuf)> {
        let toolkit = &self.toolkit;
        let llvm = toolkit.llvm.iter().map(|folder| ("toolkit-llvm".to_owned(), folder.clone()));
        let root = [("toolkit".to_owned(), toolkit.root.clone())];
        root.into_iter().chain(toolkit.layout.links()).chain(llvm).chain(self.lapack.links()).collect()
    }

    /// Makes the links, and the generated files. None of those depends on the architecture list.
    pub fn set_up_folder(&self, folder: &Path) -> Result<()> {
        for (name, original) in self.links() {
            fs_err::os::unix::fs::symlink(original, folder.join(name))?;
        }
        fs_err::create_dir_all(folder.join("tmp"))?;
        let own = [(PLACEHOLDER, "no code\n".to_owned()), self.build_config_header()];
        let mut all = own.into_iter().chain(self.vendor.support_files(self.toolkit.version));
        Ok(all.try_for_each(|(path, content)| files::write(&folder.join(path), content))?)
    }

    fn build_config_header(&self) -> (&'static str, String) {
        let recipe = &self.target.recipe;
        let archs = self.vendor.arch_macros(&recipe.archs).map_or("", |_| include_str!("../../templates/archs.h"));
        // magma_types.h repeats this definition, which fails in any file where a macro or a patch gives another type.
        let integer = if recipe.ilp64 { "long long int" } else { "int" };
        ("config/magma_config.h", definitions(recipe, &format!("typedef {integer} magma_int_t;\n{archs}")))
    }

    /// The `magma_config.h` that consumers get, who then need no flags. `loaded` are the library's sonames.
    pub fn installed_config_header(&self, loaded: &[String]) -> String {
        let recipe = &self.target.recipe;
        let archs = self
            .vendor
            .arch_macros(&recipe.archs)
            .map(|(list, least)| format!("#define MAGMA_CUDA_ARCH \"{list}\"\n#define MAGMA_CUDA_ARCH_MIN {least}\n"));
        let (bits, toolkit): (_, Version) = (recipe.integer_bits(), self.toolkit.version.series());
        let build =
            format!("#define MAGMA_BUILD_INTEGER_BITS {bits}\n#define MAGMA_BUILD_TOOLKIT_VERSION \"{toolkit}\"\n");
        let emulated = if recipe.backend.is_emulated() { "#define MAGMA_BUILD_CPU\n" } else { "" };
        let runtime = Runtime::new(recipe.backend, toolkit, loaded).file;
        let runtime = format!("#define MAGMA_BUILD_RUNTIME \"{runtime}\"\n");
        let wanted = self.vendor.macros(self.toolkit.version, recipe.magma_version).into_iter();
        let wanted = words![..self.vendor.facts().header_macros, ..wanted.filter(|name| !name.contains('='))];
        let wanted = text::join(wanted.iter().map(|name| format!("#ifndef {name}\n#define {name} 1\n#endif\n")), "");
        // Either macro would change the headers' idea of the width, and not the library's.
        let width = "#if defined(MAGMA_ILP64) || defined(MKL_ILP64)\n\
            #error \"this MAGMA has 32-bit integers; use a package built with --ilp64\"\n#endif\n";
        let width = if recipe.ilp64 { "" } else { width };
        let mangling = "#if !defined(ADD_) && !defined(NOCHANGE) && !defined(UPCASE)\n#define ADD_ 1\n#endif\n";
        // In C, cuSPARSE's header warns hundreds of times about its own use of its deprecated types.
        let quiet = "#if !defined(__cplusplus) && !defined(DISABLE_CUSPARSE_DEPRECATED)\n\
            #define DISABLE_CUSPARSE_DEPRECATED\n#endif\n";
        let quiet = if recipe.backend.built_from() == Backend::Cuda { quiet } else { "" };
        let record = include_str!("../../templates/magma_build_info.h");
        let handler = include_str!("../../templates/magma_build_errors.h");
        definitions(
            recipe,
            &(archs.unwrap_or_default()
                + &build
                + &runtime
                + emulated
                + &wanted
                + width
                + mangling
                + quiet
                + record
                + handler),
        )
    }

    /// The source that defines what the build's `magma_config.h` declares, if that is anything.
    pub fn arch_list_source(&self) -> Option<String> {
        let (list, least) = self.vendor.arch_macros(self.target.archs())?;
        let template = include_str!("../../templates/magma_build_archs.cpp");
        Some(text::fill(template, &[("ARCHS", &list), ("MINIMUM", &least.to_string())]))
    }
}
