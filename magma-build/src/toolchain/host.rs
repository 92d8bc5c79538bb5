//! The C++ compiler, the flags that all files share, and the steps for host-only files.

use std::path::PathBuf;

use super::{Script, Step, StepKind, Toolchain, Unit, vendor, words};
use crate::runner::{Runner, Tool};
use crate::spec::{Recipe, Version};
use crate::{Error, Result, text};

const PRECOMPILED: &str = "config/host.h";
/// Stands where the device code will go, so that a kernel file's host object needs none of it.
pub(super) const PLACEHOLDER: &str = "config/placeholder";
pub(super) const SUPPORT_FILES: &[(&str, &str)] =
    &[(PRECOMPILED, "#include \"magma_internal.h\"\n"), (PLACEHOLDER, "no code\n")];
const BINUTILS: [&str; 2] = ["ar", "objcopy"];
const NUMBERED_COMPILERS: std::ops::RangeInclusive<u32> = 7..=20;

#[derive(Debug, Clone)]
pub(crate) struct HostCompiler {
    pub path: PathBuf,
}

impl HostCompiler {
    /// `CXX`, then the default compiler, then the others from the newest down.
    pub fn installed(cxx: Option<&str>, runner: &Runner) -> Result<Vec<Self>> {
        let numbered = NUMBERED_COMPILERS.rev().map(|major| format!("g++-{major}"));
        let found = runner.which(&words![..cxx, "g++", ..numbered, "c++", "clang++"])?;
        if let Some(cxx) = cxx.filter(|cxx| found.first().is_none_or(|(name, _)| name != cxx)) {
            return Err(Error::toolchain(format!("CXX is `{cxx}`, which is not a program {}", runner.place()))
                .with_hint(
                    "set CXX to a compiler alone; flags go after --cxx-flag, and a compiler cache after --launcher",
                ));
        }
        Ok(found.into_iter().map(|(_, path)| Self { path }).collect())
    }

    /// The first line of `--version`, without the name that it was called by.
    pub fn version(&self, runner: &Runner) -> Result<String> {
        let banner = runner.require(&Tool::new(&self.path).arg("--version"), &self.path.to_string_lossy())?;
        let line = banner.lines().next().unwrap_or_default();
        Ok(match line.split_once(" (") {
            Some((name, rest)) if !name.contains(' ') => format!("gcc ({rest}"),
            _ => line.to_owned(),
        })
    }
}

pub(super) fn candidates(cxx: Option<&str>, runner: &Runner) -> Result<Vec<HostCompiler>> {
    let compilers = HostCompiler::installed(cxx, runner)?;
    if compilers.is_empty() || runner.which(&BINUTILS)?.len() < BINUTILS.len() {
        return Err(Error::toolchain(format!("a C++ compiler, ar and objcopy are needed {}", runner.place()))
            .with_hint("install g++ and binutils"));
    }
    Ok(compilers)
}

/// The text of `magma_config.h`, with `more` after what every build defines.
fn definitions(recipe: &Recipe, more: &str) -> String {
    let ilp64 = if recipe.ilp64 { "#ifndef MAGMA_ILP64\n#define MAGMA_ILP64\n#endif\n" } else { "" };
    let all = format!("#define {}\n{ilp64}{more}", vendor(recipe.backend).facts().config_macro);
    text::fill(include_str!("../../templates/magma_config.h"), &[("DEFINITIONS", &all)])
}

impl Toolchain<'_> {
    pub(super) fn build_config_header(&self) -> (&'static str, String) {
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

    pub fn cxx(&self) -> String {
        self.host.path.to_string_lossy().into_owned()
    }

    /// The folders of the build that `#include` searches, in order.
    pub fn include_folders(&self, sparse: bool) -> Vec<String> {
        let facts = self.vendor.facts();
        let of_sparse =
            [format!("{}/include", facts.sparse_folder), format!("{}/control", facts.sparse_folder), "testing".into()];
        let of_magma = words!["include", "control", facts.kernel_folder, ..of_sparse.iter().filter(|_| sparse)];
        words!["config", ..of_magma.iter().map(|folder| format!("src/{folder}"))]
    }

    /// What every compiler gets. The optimisation level is that of MAGMA's Release build.
    pub(super) fn common_flags(&self, sparse: bool) -> Vec<String> {
        let macros =
            words!["NDEBUG", "ADD_", ..self.vendor.facts().header_macros, ..self.vendor.macros(self.toolkit.version)];
        // Naming the system's own folder would change the order in which it is searched.
        let toolkit = (self.toolkit.include != *"/usr/include").then_some("toolkit-include");
        let folders = words![..self.include_folders(sparse), ..toolkit];
        words![
            "-O3",
            ..macros.iter().map(|name| format!("-D{name}")),
            ..folders.iter().map(|folder| format!("-I{folder}"))
        ]
    }

    /// What the target's options add for host files alone.
    pub(super) fn host_options(&self) -> Vec<String> {
        let recipe = &self.target.recipe;
        words![..self.lapack.compile_flags(), ..recipe.openmp.then_some("-fopenmp"), ..&recipe.cxx_flags]
    }

    pub(super) fn plain_host_flags(&self, sparse: bool) -> Vec<String> {
        words!["-std=c++14", "-fPIC", ..self.common_flags(sparse)]
    }

    pub(super) fn host_flags(&self, sparse: bool) -> Vec<String> {
        [self.plain_host_flags(sparse), self.host_options()].concat()
    }

    /// Compiler caches miss on precompiled headers, which differ from run to run.
    pub(super) fn precompiles_for(&self, unit: &Unit) -> bool {
        unit.traits.starts_with_internal_header && !unit.is_sparse && self.target.launcher.is_none()
    }

    pub(super) fn host_steps(&self, unit: &Unit) -> Vec<Step> {
        let flags = self.host_flags(unit.is_sparse);
        let precompiled = self.precompiles_for(unit).then(|| format!("{PRECOMPILED}.gch"));
        let include = precompiled.iter().flat_map(|_| ["-include", PRECOMPILED]);
        let compile = words![..self.launch(&self.cxx()), ..&flags, ..include, "-c", unit.source, "-o", unit.object()];
        let object =
            unit.step(StepKind::Host, "host", Script::of(&compile)).needing(precompiled.clone()).making(unit.object());
        let header = precompiled.map(|output| {
            let precompile = words![self.cxx(), ..&flags, "-x", "c++-header", PRECOMPILED, "-o", output];
            Step::new(StepKind::Header, PRECOMPILED, "precompile", Script::of(&precompile)).making(output)
        });
        header.into_iter().chain([object]).collect()
    }
}
