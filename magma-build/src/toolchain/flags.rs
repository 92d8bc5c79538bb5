//! The compilers' flags.

use super::Toolchain;
use crate::spec::Backend;
use crate::support::shell::{Script, words};

impl Toolchain<'_> {
    /// The folders of the build that `#include` searches, in order.
    pub fn include_folders(&self, sparse: bool) -> Vec<String> {
        let facts = self.vendor.facts();
        let of_sparse =
            [format!("{}/include", facts.sparse_folder), format!("{}/control", facts.sparse_folder), "testing".into()];
        let of_magma = words!["include", "control", facts.kernel_folder, ..of_sparse.iter().filter(|_| sparse)];
        words!["config", ..of_magma.iter().map(|folder| format!("src/{folder}"))]
    }

    fn macros(&self) -> Vec<String> {
        self.vendor.macros(self.toolkit.version, self.target.recipe.magma_version)
    }

    /// What every compiler gets. The optimisation level is that of MAGMA's Release build.
    pub(super) fn common_flags(&self, sparse: bool) -> Vec<String> {
        let macros = words!["NDEBUG", "ADD_", ..self.vendor.facts().header_macros, ..self.macros()];
        // MAGMA calls hundreds of cuSPARSE's deprecated functions, and those warnings would bury all others.
        let macros = words![..macros, ..sparse.then_some("DISABLE_CUSPARSE_DEPRECATED")];
        // Naming the system's own folder would change the order in which it is searched.
        let toolkit = (self.toolkit.layout.include != *"/usr/include").then_some("toolkit-include");
        let math = self.toolkit.layout.math_include.iter().map(|_| "toolkit-math-include");
        let folders = words![..self.include_folders(sparse), ..toolkit, ..math];
        words![
            "-O3",
            ..macros.iter().map(|name| format!("-D{name}")),
            ..folders.iter().map(|folder| format!("-I{folder}"))
        ]
    }

    /// gcc would otherwise report a system header by where its links lead, and a changed link would go unseen.
    fn exact_paths(&self) -> Option<&'static str> {
        self.host_is_gcc().then_some("-fno-canonical-system-headers")
    }

    fn folder_maps(&self) -> impl Iterator<Item = String> {
        self.own_folders.iter().map(|(folder, name)| format!("-fdebug-prefix-map={folder}={name}"))
    }

    pub fn host_flags(&self, sparse: bool) -> Vec<String> {
        let recipe = &self.target.recipe;
        words![
            "-std=c++14",
            "-fPIC",
            ..self.exact_paths(),
            ..self.folder_maps(),
            ..self.common_flags(sparse),
            ..self.lapack.compile_flags(),
            ..recipe.openmp.then_some("-fopenmp"),
            ..&recipe.cxx_flags,
            ..self.overrides(&recipe.cxx_flags, &[])
        ]
    }

    /// The build folder comes first: it has links to the very files that `--blas` names.
    pub fn library_folders(&self) -> [&'static str; 2] {
        ["-L.", "-Ltoolkit-lib"]
    }

    /// Undoes those of a packager's flags that would spoil a library. `prefix` hands a flag to the host side.
    fn overrides(&self, users: &[String], prefix: &[&str]) -> Vec<String> {
        let has = |parts: &[&str]| users.iter().any(|flag| parts.iter().any(|part| flag.contains(part)));
        let all = [
            // MAGMA marks nothing for export, so a shared library would be empty.
            (self.target.recipe.shared && has(&["-fvisibility="]), "-fvisibility=default"),
            // An object would hold one compiler's own bytecode, which neither the audit nor a consumer can read.
            (has(&["-flto"]), "-fno-lto"),
            (has(&["-fPIE", "-fpie"]), "-fPIC"),
        ];
        all.into_iter().filter(|(is_needed, _)| *is_needed).flat_map(|(_, flag)| words![..prefix, flag]).collect()
    }

    /// The driver of the compiler for kernel files.
    pub fn device_compiler(&self) -> String {
        match self.target.backend() {
            Backend::Cpu | Backend::CpuHip => self.cxx(),
            _ => format!("toolkit/bin/{}", self.toolkit.compiler),
        }
    }

    pub fn device_flags(&self, source: &str, sparse: bool) -> Vec<String> {
        let flags =
            self.vendor.device_flags(&words![self.cxx(), ..self.exact_paths()], source, self.common_flags(sparse));
        let users = &self.target.recipe.device_flags;
        let maps = self.folder_maps().map(|map| match self.target.backend() {
            // nvcc splits this value at commas, and hands the rest to a shell.
            Backend::Cuda => format!("-Xcompiler={}", Script::quote(&[map]).replace(',', "\\,")),
            _ => map,
        });
        words![..flags, ..maps, ..users, ..self.overrides(users, self.vendor.facts().host_flag.as_slice())]
    }
}
