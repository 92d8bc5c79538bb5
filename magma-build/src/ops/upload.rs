//! Publishing packages in a bucket.

use crate::{Builder, Package, Remote, Result, Uploaded, publish};

impl Builder {
    /// Audits all of `packages`, and then publishes each under its file name, if `remote` says to
    /// [`publish`](Remote::publish). A dry run needs neither credentials nor a network.
    ///
    /// A name that already has a different package fails with [`Conflict`](crate::ErrorKind::Conflict). After any
    /// failure, the same call
    /// goes on where it stopped.
    pub fn upload(&self, packages: &[Package], remote: &Remote) -> Result<Vec<Uploaded>> {
        publish::upload(packages, remote, &self.cancel, &self.events)
    }
}
