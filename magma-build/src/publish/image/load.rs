//! The check that a package's libraries load in an image, by the image's own loader.

use crate::publish::glibc;
use crate::support::option_names::{ADD, BASE, CONTAINER};
use crate::support::runner::{Runner, Tool};
use crate::support::text;
use crate::{Error, Manifest, Result};

const SCRIPT: &str = include_str!("../../../templates/load-libraries.sh");

/// Refuses a base on which no program could use the package. [`check`] would miss that for a static library, which it
/// cannot load. `architecture` is the engine's name for the base's processor.
pub(super) fn check_base(manifest: &Manifest, architecture: &str, base: &Runner) -> Result<()> {
    let platform = match architecture {
        "amd64" => "linux-64",
        "arm64" => "linux-aarch64",
        other => other,
    };
    if manifest.platform != platform {
        let message = format!("{} is for {}, and the base is for {platform}", manifest.name, manifest.platform);
        return Err(Error::usage(message).with_hint(format!("give a package and a {BASE} of the same platform")));
    }
    let Some((needed, found)) = glibc::shortfall(manifest, base)? else { return Ok(()) };
    Err(Error::audit(format!("{} needs glibc {needed}, and the base has {found}", manifest.name)).with_hint(format!(
        "choose a newer {BASE}, or build the package with {CONTAINER} in this one; nothing was tagged"
    )))
}

/// A static library cannot be loaded, so only the shared libraries that it needs are checked.
pub(super) fn check(manifest: &Manifest, home: &str, image: &Runner) -> Result<()> {
    let own = || manifest.libraries.iter().map(|library| format!("{home}/{}", library.path));
    let loaded = manifest.runtime_libraries.iter().cloned().chain(own().filter(|path| path.ends_with(".so")));
    let output = image.run(&Tool::shell(SCRIPT).args([home, &text::join(loaded, ":")]).args(own()))?;
    // The loader only warns of a library that it was told to preload and cannot.
    let unloadable = output.stderr.lines().filter_map(|line| {
        let (library, rest) = line.split_once("object '")?.1.split_once("' from LD_PRELOAD")?;
        let cause = rest.split_once('(').and_then(|(_, cause)| cause.rsplit_once(')')).unwrap_or_default().0;
        Some(format!("{library}: {cause}"))
    });
    let mut problems: Vec<_> = unloadable.collect();
    if !output.status.success() {
        let last = output.stderr.lines().next_back().map(str::to_owned);
        problems.push(last.unwrap_or_else(|| output.status.to_string()));
    }
    if problems.is_empty() {
        return Ok(());
    }
    Err(Error::audit(format!("{} does not load in the image:\n  {}", manifest.name, problems.join("\n  "))).with_hint(
        format!("choose a {BASE} that has these libraries, or bring them with {ADD} TARBALL:DIR; nothing was tagged"),
    ))
}
