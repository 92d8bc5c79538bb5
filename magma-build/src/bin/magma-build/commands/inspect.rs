use std::process::ExitCode;

use magma_build::Result;
use serde_json::Value;

use crate::packages::OnePackage;
use crate::{Session, output};

#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    package: OnePackage,
}

impl Inspect {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let package = self.package.open()?;
        let (manifest, recipe) = (package.manifest(), package.recipe()?);
        if session.json {
            let mut all = serde_json::json!(manifest);
            all["recipe"] = recipe;
            output::json(&all);
            return Ok(ExitCode::SUCCESS);
        }
        let unpacked = manifest.files.values().fold(0, |sum, file| file.size.saturating_add(sum));
        let [packed, unpacked] = [fs_err::metadata(package.path())?.len(), unpacked].map(output::size);
        let lapack = if manifest.needs_lapack { "" } else { ", which it does not call" };
        let of_recipe = |key: &str| match &recipe[key] {
            Value::Array(items) => output::list(items.iter().filter_map(Value::as_str)),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let switches = ["openmp", "sparse", "fortran"].into_iter().filter(|key| recipe[key] == true);
        let general = [
            ("MAGMA", manifest.magma_version.clone()),
            ("toolkit", format!("{} {}", manifest.backend, manifest.toolkit_version)),
            ("architectures", output::list(&manifest.archs)),
            ("routines", manifest.routines.as_ref().map_or("all".into(), output::list)),
            ("BLAS", format!("{} with {}-bit integers{lapack}", manifest.blas, manifest.integer_bits)),
            ("source", format!("{}, {}", of_recipe("source"), of_recipe("source_checksum"))),
            ("patches", of_recipe("patches")),
            ("left out", of_recipe("without_patches")),
            ("with", output::list(switches)),
            ("C++ flags", of_recipe("cxx_flags")),
            ("device flags", of_recipe("device_flags")),
            ("link flags", of_recipe("link_flags")),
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
