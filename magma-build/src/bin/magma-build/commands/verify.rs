use std::path::{Path, PathBuf};
use std::process::ExitCode;

use magma_build::{Arch, Backend, Result};
use serde_json::{Value, json};

use crate::{Session, output, packages};

#[derive(clap::Args)]
pub struct Verify {
    /// Tarballs, wheels, or folders that a package is installed in
    #[arg(value_name = "PACKAGE|PREFIX", required = true)]
    packages: Vec<PathBuf>,
    /// Also fail unless its code runs on each of these GPUs
    #[arg(long, value_name = "ARCHS", allow_hyphen_values = true)]
    covers: Option<String>,
    /// Also fail unless it has every routine that this program, library, source file or folder calls; repeatable
    #[arg(long, value_name = "PATH")]
    routines_from: Vec<PathBuf>,
}

impl Verify {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let gpus = self.covers.as_deref().map(Arch::parse_list).transpose()?.unwrap_or_default();
        let each = packages::without_sidecars(&self.packages)
            .into_iter()
            .map(|path| verify(path, &gpus, &self.routines_from, session));
        match each.collect::<Result<Vec<_>>>()?.as_slice() {
            _ if !session.json => {}
            [only] => output::json(only),
            several => output::json(&several),
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn verify(path: &Path, gpus: &[Arch], callers: &[PathBuf], session: &Session) -> Result<Value> {
    let package = packages::open_anywhere(path)?;
    let routines =
        if callers.is_empty() { package.verify().map(|()| None) } else { package.verify_for(callers).map(Some) }?;
    let (manifest, sha256) = (package.manifest(), (!path.is_dir()).then(|| package.sha256()).transpose()?);
    manifest.check_covers(gpus)?;
    let device_objects: usize = manifest.libraries.iter().map(|library| library.device_objects).sum();
    if !session.json {
        let covers = if gpus.is_empty() { String::new() } else { format!("; runs on {}", output::list(gpus)) };
        let (files, archs) = (manifest.files.len(), output::list(&manifest.archs));
        let code = match manifest.backend {
            Backend::Cpu | Backend::CpuHip => "kernels for the CPU emulator and none for a GPU".into(),
            _ => format!("{device_objects} device objects for {archs}"),
        };
        let called = routines.map(|count| format!("; has the {count} routines that are called")).unwrap_or_default();
        output::result(format_args!("{} passed: {files} files, {code}{covers}{called}", manifest.name));
    }
    Ok(json!({
        "package": path.to_string_lossy(), "sha256": sha256, "backend": manifest.backend,
        "archs": manifest.archs, "covers": gpus,
        "files": manifest.files.len(), "device_objects": device_objects,
    }))
}
