//! The audit of a package that lies in a prefix, among other files.

use std::io::Read;
use std::path::Path;

use super::Manifest;
use super::audit::{self, Place};
use crate::{Error, Result};

impl Manifest {
    /// Audits the package that is installed or unpacked in `prefix`, as [`Package::verify`](super::Package::verify)
    /// does an archive. Other files there are left alone.
    pub fn verify_prefix(prefix: impl AsRef<Path>) -> Result<Self> {
        let (prefix, mut json) = (prefix.as_ref(), Vec::new());
        if !prefix.join(Self::PATH).is_file() {
            return Err(Error::audit(format!("{} is a folder with no {}", prefix.display(), Self::PATH)).with_hint(
                "give a prefix that a package is installed in, or one tarball, such as dist/linux-64/NAME.tar.bz2",
            ));
        }
        fs_err::File::open(prefix.join(Self::PATH))?.take(Self::MAX_BYTES).read_to_end(&mut json)?;
        let manifest = Self::parse(&json).map_err(|error| error.at(prefix.display()))?;
        audit::audit(prefix, &manifest, &[], Place::Prefix).map_err(|error| error.at(prefix.display()))?;
        Ok(manifest)
    }
}
