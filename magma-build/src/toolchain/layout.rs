//! Finding a toolkit's headers and libraries where the tools run, which may be inside a container.

use std::path::{Path, PathBuf};

use magma_info::toolkit::{include_folders, library_folders, math_roots};

use crate::Result;
use crate::platform::Platform;
use crate::spec::Version;
use crate::support::runner::{Runner, Tool};

/// A toolkit's files for one platform. What is missing is for the compiler or the linker to report.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub include: PathBuf,
    /// Where cuBLAS's headers are, if apart from the rest.
    pub math_include: Option<PathBuf>,
    pub lib: PathBuf,
    /// The file of each library that was found, by the name that the linker looks for.
    pub libraries: Vec<(String, PathBuf)>,
}

impl Layout {
    /// `names` are as `-l` takes them, the runtime first.
    pub(super) fn find(
        root: &Path,
        version: Version,
        platform: Platform,
        names: &[&str],
        runner: &Runner,
    ) -> Result<Self> {
        let (series, cpu) = (version.series().to_string(), platform.row().cpu);
        let include = runner.first_existing(include_folders(root, cpu))?.unwrap_or_else(|| root.join("include"));
        let of_math = math_roots(root, &series).into_iter().flat_map(|root| include_folders(&root, cpu));
        let of_math: Vec<_> = of_math.collect();
        let math_include = if of_math.is_empty() { None } else { runner.first_existing(of_math)? };
        let layout = Self { include, math_include, lib: root.join("lib"), libraries: Vec::new() };
        layout.with_libraries_in(&library_folders(root, &series, cpu, platform == Platform::host()), names, runner)
    }

    pub(super) fn with_libraries_in(self, folders: &[PathBuf], names: &[&str], runner: &Runner) -> Result<Self> {
        // Wheels have only the names with a version.
        let script = r#"names=$1; shift
            for name in $names; do for folder; do for file in "$folder/lib$name.so" "$folder/lib$name".so.*; do
                if [ -e "$file" ]; then printf 'lib%s.so\t%s\n' "$name" "$file"; continue 3; fi
            done; done; done"#;
        let found = runner.require(&Tool::shell(script).arg(names.join(" ")).args(folders), "looking for libraries")?;
        let pairs = found.lines().filter_map(|line| line.split_once('\t'));
        let libraries: Vec<(String, PathBuf)> = pairs.map(|(name, file)| (name.into(), file.into())).collect();
        let lib = libraries.first().and_then(|(_, file)| file.parent()).map_or(self.lib, Path::to_owned);
        Ok(Self { lib, libraries, ..self })
    }

    /// The build folder's links. A library that the linker would not find in `lib` gets one of its own.
    pub(super) fn links(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let math = self.math_include.iter().map(|folder| ("toolkit-math-include", folder));
        let folders = [("toolkit-include", &self.include), ("toolkit-lib", &self.lib)].into_iter().chain(math);
        let elsewhere = self.libraries.iter().filter(|(name, file)| *file != self.lib.join(name));
        folders.map(|(name, folder)| (name.to_owned(), folder.clone())).chain(elsewhere.cloned())
    }
}
