use std::path::PathBuf;
use std::process::ExitCode;

use magma_build::{Package, Result};

use crate::{Session, output};

#[derive(clap::Args)]
pub struct Inspect {
    /// The tarball
    package: PathBuf,
}

impl Inspect {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let package = Package::open(&self.package)?;
        let manifest = package.manifest();
        if session.json {
            output::json(manifest);
            return Ok(ExitCode::SUCCESS);
        }
        let unpacked = manifest.files.values().fold(0, |sum, file| file.size.saturating_add(sum));
        let [packed, unpacked] = [fs_err::metadata(&self.package)?.len(), unpacked].map(output::size);
        let lapack = if manifest.needs_lapack { "" } else { ", which it does not call" };
        let general = [
            ("MAGMA", manifest.magma_version.clone()),
            ("toolkit", format!("{} {}", manifest.backend, manifest.toolkit_version)),
            ("architectures", output::list(&manifest.archs)),
            ("routines", manifest.routines.as_ref().map_or("all".into(), output::list)),
            ("BLAS", format!("{} with {}-bit integers{lapack}", manifest.blas, manifest.integer_bits)),
            ("size", format!("{packed}; {unpacked} in {} files", manifest.files.len())),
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
