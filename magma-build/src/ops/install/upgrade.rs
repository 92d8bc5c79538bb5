//! Whether a package can take the place of the one that is installed.

use crate::support::option_names::{FORCE, PREFIX};
use crate::support::runner::Runner;
use crate::support::text;
use crate::toolchain::gpus;
use crate::{Cancel, Error, ErrorKind, Manifest, Result};

/// Refuses a package with which the programs that use the prefix would still start, and then compute wrong results or
/// stop using the GPU. A package that only lacks a routine or a library is let through, since the linker reports that.
pub(super) fn check(installed: &Manifest, new: &Manifest, cancel: &Cancel) -> Result<()> {
    let Some(problem) = problem(installed, new, cancel)? else { return Ok(()) };
    Err(Error::new(ErrorKind::Conflict, format!("{} would replace {}, but {problem}", new.name, installed.name))
        .with_hint(format!("choose another {PREFIX}, or pass {FORCE} to replace it; nothing was installed")))
}

fn problem(installed: &Manifest, new: &Manifest, cancel: &Cancel) -> Result<Option<String>> {
    if !installed.backend.is_emulated() && new.backend.is_emulated() {
        return Ok(Some("it runs on the CPU emulator, and the installed package runs on a GPU".into()));
    }
    let (toolkit, earlier) = (new.backend.toolkit(), installed.backend.toolkit());
    if toolkit != earlier {
        return Ok(Some(format!(
            "it is for {toolkit}, and the programs that use this prefix were built for {earlier}"
        )));
    }
    if new.integer_bits != installed.integer_bits {
        let (bits, earlier) = (new.integer_bits, installed.integer_bits);
        return Ok(Some(format!(
            "its integers have {bits} bits, and the programs that use this prefix pass {earlier}"
        )));
    }
    if new.archs == installed.archs {
        return Ok(None);
    }
    let here = gpus::detect(&Runner::host(cancel))?.into_iter();
    let mut lost = here.filter(|(_, gpu)| gpu.is_covered_by(&installed.archs) && !gpu.is_covered_by(&new.archs));
    Ok(lost.next().map(|(name, gpu)| {
        format!("it has no code for this machine's {name} ({gpu}); it holds {}", text::join(&new.archs, ","))
    }))
}
