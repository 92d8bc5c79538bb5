//! The pkg-config and CMake files, which find everything relative to themselves.

use std::path::Path;

use super::Contents;
use crate::spec::is_plain;
use crate::support::{files, text};
use crate::{Backend, Result};

const TEMPLATES: [(&str, &str); 5] = [
    ("lib/pkgconfig/magma.pc", include_str!("../../templates/package/magma.pc")),
    ("lib/cmake/MAGMA/MAGMAConfig.cmake", include_str!("../../templates/package/MAGMAConfig.cmake")),
    ("lib/cmake/MAGMA/MAGMAConfigVersion.cmake", include_str!("../../templates/package/MAGMAConfigVersion.cmake")),
    ("lib/cmake/MAGMA/magma-config.cmake", include_str!("../../templates/package/magma-config.cmake")),
    ("lib/cmake/MAGMA/magma-config-version.cmake", include_str!("../../templates/package/magma-config-version.cmake")),
];
/// A linker script. `magma-runtime.pc` says why it is there.
pub(super) const RUNTIME_SCRIPT: &str = "lib/libmagma_runtime.a";

/// Whether CMake's `find_library` can find a library by what follows `-l`.
fn is_findable(name: &str) -> bool {
    !name.starts_with(':') && !["stdc++", "gomp", "omp"].contains(&name)
}

/// Every value is a number or a name that the spec stage has checked, so none needs quoting.
pub(super) fn write(contents: &Contents, stage: &Path) -> Result<()> {
    let (toolchain, libraries) = (contents.toolchain, contents.libraries);
    let (recipe, facts) = (&toolchain.target.recipe, toolchain.vendor.facts());
    let toolkit = toolchain.toolkit.version.series().to_string();
    let macros = [&["ADD_"], facts.header_macros].concat();
    let link = |names: &[String]| text::join(names.iter().map(|name| format!("-l{name}")), " ");

    let own = if libraries.has_sparse() { "-lmagma_sparse -lmagma" } else { "-lmagma" };
    // A shared library brings LAPACK and the C++ runtime along; the headers call the toolkit themselves.
    let all = [libraries.searched.as_slice(), &libraries.of_compiler].concat();
    let (public, private) = all.split_at(if recipe.shared { facts.libraries.len() } else { all.len() });
    // A project that reads the `Libs:` line as text still gets these, behind `-Wl,`.
    let unfindable: Vec<_> = public.iter().filter(|name| !is_findable(name)).cloned().collect();
    let flag = |name: &String| format!("{}-l{name}", if is_findable(name) { "" } else { "-Wl," });
    let searched = if recipe.static_library { &libraries.searched } else { public };
    let file_names = searched.iter().map(|name| name.trim_start_matches(':'));

    let emulated = if recipe.backend.is_emulated() { "a CPU emulator of " } else { "" };
    let platform = format!("{emulated}{} {toolkit}", recipe.backend.toolkit());
    // conda and wheels lay a toolkit out in other ways than NVIDIA's installer.
    let (target, is_cuda) = (recipe.platform.row().cuda_target, recipe.backend.built_from() == Backend::Cuda);
    let more = |flags: String| if is_cuda { flags } else { String::new() };
    let loaded = libraries.loaded.iter().filter(|name| !recipe.static_library && is_plain(name));
    let is_private = |soname: &&String| {
        libraries.searched[facts.libraries.len()..]
            .iter()
            .any(|name| soname.starts_with(&format!("lib{name}.")) || name.strip_prefix(':') == Some(soname))
    };
    let values = [
        ("CUDA_TARGET", target.to_owned()),
        ("MORE_FOLDERS", more(" -L${toolkit}/lib".into())),
        ("REQUIRES", if unfindable.is_empty() { "" } else { "Requires: magma-runtime\n" }.into()),
        ("SONAMES", text::join(libraries.loaded.iter().filter(|name| is_plain(name)), " ")),
        ("LOADED_LIBRARIES", text::join(loaded.filter(is_private), " ")),
        ("VERSION", recipe.magma_version.to_string()),
        ("MAJOR", recipe.magma_version.major.to_string()),
        ("BACKEND", recipe.backend.to_string()),
        ("ARCHS", text::join(&recipe.archs, ";")),
        ("INTEGER_BITS", recipe.integer_bits().to_string()),
        ("PLATFORM", platform),
        ("TOOLKIT_VERSION", toolkit),
        ("TOOLKIT", facts.toolkit.usual_root.to_owned()),
        ("TOOLKIT_LIB", facts.usual_lib.to_owned()),
        ("CFLAGS", text::join(macros.iter().map(|name| format!("-D{name}")), " ")),
        ("DEFINITIONS", macros.join(";")),
        ("LIBS", format!("{own} {}", text::join(public.iter().map(flag), " "))),
        ("PRIVATE_LIBS", link(private)),
        ("SEARCHED_LIBRARIES", text::join(file_names, " ")),
        ("COMPILER_LIBRARIES", libraries.of_compiler.join(" ")),
    ];
    let values = values.each_ref().map(|(name, value)| (*name, value.as_str()));
    if !unfindable.is_empty() {
        let runtime = text::fill(include_str!("../../templates/package/magma-runtime.pc"), &values);
        files::write(&stage.join("lib/pkgconfig/magma-runtime.pc"), runtime)?;
        files::write(&stage.join(RUNTIME_SCRIPT), format!("INPUT({})\n", link(&unfindable)))?;
    }
    Ok(TEMPLATES
        .iter()
        .try_for_each(|(path, template)| files::write(&stage.join(path), text::fill(template, &values)))?)
}
