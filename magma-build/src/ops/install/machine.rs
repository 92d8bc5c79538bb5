//! What an installed package needs of this machine.

use crate::publish::glibc;
use crate::spec::Version;
use crate::support::option_names::{CONTAINER, FORCE};
use crate::support::runner::Runner;
use crate::toolchain::{Provider, Runtime};
use crate::{Backend, Builder, Error, Manifest, Result};

/// Refuses a package that this machine's C library cannot load. With `force` it only warns, since the prefix may be
/// meant for other machines.
pub(super) fn check_glibc(manifest: &Manifest, force: bool, builder: &Builder) -> Result<()> {
    let Some((needed, here)) = glibc::shortfall(manifest, &Runner::host(&builder.cancel))? else {
        return Ok(());
    };
    let problem = format!("{} needs glibc {needed}, and this machine has {here}", manifest.name);
    if force {
        builder.events.warn(format!("{problem}, so no program that uses it will start here"));
        return Ok(());
    }
    Err(Error::audit(problem).with_hint(format!(
        "build the package here, or with {CONTAINER} in an image that is as old; if the prefix is for other machines, \
         pass {FORCE}"
    )))
}

/// Finds a toolkit that the package can load. It is only a warning if there is none, since the toolkit may be installed
/// later, and until then the loader names the missing library.
pub(super) fn find_toolkit(manifest: &Manifest, builder: &Builder) -> Result<Option<Provider>> {
    let runner = Runner::host(&builder.cancel);
    let Ok(version) = manifest.toolkit_version.parse::<Version>() else { return Ok(None) };
    let runtime = Runtime::new(manifest.backend, version, &manifest.runtime_libraries);
    let variable = if manifest.backend.built_from() == Backend::Hip { "ROCM_PATH" } else { "CUDA_HOME" };
    let provider = runtime.find(builder.environment.toolkit_folder(manifest.backend), &runner, &builder.cache);
    // The emulator brings its own runtime.
    if provider.is_none() && !manifest.backend.is_emulated() {
        let (name, file) = (manifest.backend.toolkit(), &runtime.file);
        builder.events.warn(format!(
            "the package needs {file}, and no {name} on this machine has it; install {name} {version}, or set {variable} \
             to its folder"
        ));
    }
    Ok(provider)
}
