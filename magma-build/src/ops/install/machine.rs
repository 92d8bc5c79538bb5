//! What an installed package needs of this machine.

use crate::spec::Version;
use crate::support::runner::{Runner, Tool};
use crate::toolchain::{Provider, Runtime};
use crate::{Backend, Builder, Manifest, Result};

/// The toolkit that can serve the package. Warns of whatever would keep a program with it from starting.
pub(super) fn check(manifest: &Manifest, builder: &Builder) -> Result<Option<Provider>> {
    let runner = Runner::host(&builder.cancel);
    let glibc = runner.answer(&Tool::new("getconf").arg("GNU_LIBC_VERSION"))?;
    let parse = |text: &str| text.trim().trim_start_matches("glibc ").parse::<Version>().ok();
    if let Some(needed) = manifest.requires.get("GLIBC").and_then(|text| parse(text))
        && let Some(here) = glibc.as_deref().and_then(parse).filter(|here| *here < needed)
    {
        builder.events.warn(format!(
            "the package needs glibc {needed}, and this machine has {here}; build it here, or with --container in an \
             image that is as old"
        ));
    }
    let Ok(version) = manifest.toolkit_version.parse::<Version>() else { return Ok(None) };
    let runtime = Runtime::new(manifest.backend, version, &manifest.runtime_libraries);
    let variable = if manifest.backend == Backend::Hip { "ROCM_PATH" } else { "CUDA_HOME" };
    let provider = runtime.find(builder.environment.toolkit_folder(manifest.backend), &runner, &builder.cache);
    // The emulator brings its own runtime.
    if provider.is_none() && manifest.backend != Backend::Cpu {
        let (name, file) = (manifest.backend.toolkit(), &runtime.file);
        builder.events.warn(format!(
            "the package needs {file}, and no {name} on this machine has it; install {name} {version}, or set {variable} \
             to its folder"
        ));
    }
    Ok(provider)
}
