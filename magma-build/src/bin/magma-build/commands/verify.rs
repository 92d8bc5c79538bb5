use std::path::PathBuf;
use std::process::ExitCode;

use magma_build::{Arch, Backend, Package, Result};
use serde_json::json;

use crate::{Session, output};

#[derive(clap::Args)]
pub struct Verify {
    /// The tarball
    package: PathBuf,
    /// Also fail unless its code runs on each of these GPUs
    #[arg(long, value_name = "ARCHS", allow_hyphen_values = true)]
    covers: Option<String>,
}

impl Verify {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let gpus = self.covers.as_deref().map(Arch::parse_list).transpose()?.unwrap_or_default();
        let package = Package::open(&self.package)?;
        let manifest = package.manifest();
        package.verify()?;
        manifest.check_covers(&gpus)?;
        let device_objects: usize = manifest.libraries.iter().map(|library| library.device_objects).sum();
        if session.json {
            output::json(&json!({
                "package": self.package.to_string_lossy(), "sha256": package.sha256()?, "backend": manifest.backend,
                "archs": manifest.archs, "covers": gpus,
                "files": manifest.files.len(), "device_objects": device_objects,
            }));
        } else {
            let covers = if gpus.is_empty() { String::new() } else { format!("; runs on {}", output::list(&gpus)) };
            let (files, archs) = (manifest.files.len(), output::list(&manifest.archs));
            let code = match manifest.backend {
                Backend::Cpu => "kernels for the CPU emulator and none for a GPU".into(),
                _ => format!("{device_objects} device objects for {archs}"),
            };
            output::result(format_args!("{} passed: {files} files, {code}{covers}", manifest.name));
        }
        Ok(ExitCode::SUCCESS)
    }
}
