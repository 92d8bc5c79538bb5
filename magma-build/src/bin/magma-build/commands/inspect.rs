use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use magma_build::{BuildInfo, Package, Result};

use crate::{Session, output, packages};

#[derive(clap::Args)]
pub struct Inspect {
    /// A tarball or wheel, the folder that a package is installed in, or a libmagma.so or libmagma.a
    #[arg(value_name = "PACKAGE|PREFIX|LIBRARY", required = true)]
    package: Vec<PathBuf>,
}

impl Inspect {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let [path] = packages::exactly(&self.package);
        if let Some(library) = lone_library(path) {
            show_library(&Package::inspect_library(library)?, session);
            return Ok(ExitCode::SUCCESS);
        }
        let package = packages::open_anywhere(path)?;
        if path.is_dir() {
            // Files in a prefix get replaced, and then its info/ describes a library that is no longer there.
            package.verify()?;
        }
        let (manifest, recipe) = (package.manifest(), package.recipe()?);
        if session.json {
            let mut all = serde_json::json!(manifest);
            all["recipe"] = serde_json::json!(recipe);
            output::json(&all);
            return Ok(ExitCode::SUCCESS);
        }
        let unpacked = manifest.files.values().fold(0, |sum, file| file.size.saturating_add(sum));
        let [packed, unpacked] = [fs_err::metadata(path)?.len(), unpacked].map(output::size);
        let packed = if path.is_dir() { String::new() } else { format!("{packed}; ") };
        let lapack = if manifest.needs_lapack { "" } else { ", which it does not call" };
        let switches = [
            ("openmp", manifest.openmp),
            ("sparse", recipe.has_sparse()),
            ("fortran", recipe.has_fortran()),
            ("slim", recipe.is_slim()),
        ];
        let switches = switches.into_iter().filter_map(|(name, is_on)| is_on.then_some(name));
        let general = [
            ("MAGMA", manifest.magma_version.clone()),
            ("toolkit", format!("{} {}", manifest.backend, manifest.toolkit_version)),
            ("architectures", output::list(&manifest.archs)),
            ("routines", manifest.routines.as_ref().map_or("all".into(), output::list)),
            ("BLAS", format!("{} with {}-bit integers{lapack}", manifest.blas, manifest.integer_bits)),
            ("source", format!("{}, {}", recipe.source(), recipe.source_checksum())),
            ("patches", output::list(recipe.patches())),
            ("left out", output::list(recipe.without_patches())),
            ("with", output::list(switches)),
            ("C++ flags", output::list(recipe.cxx_flags())),
            ("device flags", output::list(recipe.device_flags())),
            ("link flags", output::list(recipe.link_flags())),
            ("size", format!("{packed}{unpacked} in {} files", manifest.files.len())),
            ("loads", output::list(&manifest.runtime_libraries)),
            ("needs", output::list(manifest.requires.iter().map(|(name, version)| format!("{name}_{version}")))),
        ];
        let libraries = manifest.libraries.iter().map(|library| {
            let size = output::size(manifest.files.get(&library.path).map_or(0, |file| file.size));
            ("library", format!("{}, {size}, {} device objects", library.path, library.device_objects))
        });
        let tools = manifest.tools.iter().map(|(name, version)| ("tool", format!("{name}: {version}")));
        output::result(format_args!(
            "{}\n{}",
            manifest.name,
            output::fields(general.into_iter().chain(libraries).chain(tools))
        ));
        Ok(ExitCode::SUCCESS)
    }
}

/// The library that `path` is, or that it holds if it is a prefix whose `info/` was dropped.
fn lone_library(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        let mut libraries = ["lib/libmagma.so", "lib/libmagma.a"].into_iter().map(|name| path.join(name));
        return libraries.find(|library| library.is_file() && !path.join("info/manifest.json").exists());
    }
    let mut start = [0; 4];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).ok()?;
    matches!(&start, b"\x7fELF" | b"!<ar").then(|| path.to_owned())
}

fn show_library(info: &BuildInfo, session: &Session) {
    if session.json {
        return output::result(format_args!("{info:#}"));
    }
    let lacking = magma_info::FIXES.iter().map(|fix| fix.name).filter(|name| !info.has_fix(name));
    let fields = output::fields([
        ("MAGMA", info.magma_version.clone()),
        ("build number", info.build_number.to_string()),
        ("platform", info.platform.clone()),
        ("toolkit", format!("{} {}", info.backend, info.toolkit_version)),
        ("architectures", output::list(&info.archs)),
        ("routines", info.routines.as_ref().map_or("all".into(), output::list)),
        ("integers", format!("{} bits", info.integer_bits)),
        ("patches", output::list(&info.patches)),
        ("lacks the fixes", output::list(lacking)),
    ]);
    output::result(format_args!("{}\n{fields}", info.name));
}
