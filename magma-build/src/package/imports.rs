//! Whether a package has all that a program calls.

use std::path::PathBuf;

use super::Package;
use crate::platform::binary::Symbols;
use crate::spec::imports::Imports;
use crate::support::option_names::{FORTRAN, ROUTINES};
use crate::support::text;
use crate::{Error, Result};

impl Package {
    /// Audits the package as [`verify`](Self::verify) does, and fails unless it has every routine that `callers` use.
    /// Gives the number of those routines.
    ///
    /// `callers` are programs, libraries, objects, source files or folders, as for
    /// [`Options::routines_from`](crate::Options::routines_from).
    pub fn verify_for(&self, callers: &[PathBuf]) -> Result<usize> {
        let (imports, scratch) = (Imports::of(callers)?, tempfile::tempdir()?);
        let (root, mut symbols) = (self.audited_in(scratch.path())?, Symbols::default());
        for library in &self.manifest.libraries {
            symbols.add(Symbols::of_file(&root.join(&library.path))?);
        }
        let missing: Vec<_> = imports.symbols.difference(&symbols.defined).collect();
        let name = &self.manifest.name;
        if !missing.is_empty() {
            return Err(Error::audit(format!("{name} lacks {}", text::join(&missing, ", ")))
                .with_hint(format!("build it again with {ROUTINES} {} added", text::join(&missing, ","))));
        }
        if imports.uses_modules && !self.manifest.fortran {
            return Err(Error::audit(format!("{name} lacks MAGMA's Fortran modules"))
                .with_hint(format!("build it again with {FORTRAN}")));
        }
        Ok(imports.symbols.len())
    }
}
