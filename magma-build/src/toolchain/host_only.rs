//! The tools for programs that use a package, which have no kernels of their own.

use super::blas::Lapack;
use super::{HostCompiler, Toolchain, toolkit, vendor};
use crate::Result;
use crate::spec::Target;
use crate::support::context::Context;

impl<'a> Toolchain<'a> {
    /// This machine's compilers with the toolkit's headers. Nothing is probed, because the toolkit's own compiler never
    /// runs, and so need not accept `host`.
    pub fn for_host_files(
        target: &'a Target,
        host: HostCompiler,
        fortran: Option<String>,
        context: &Context,
    ) -> Result<Self> {
        let (runner, vendor, lapack) = (context.host(), vendor(target.backend()), Lapack::default());
        let toolkit = toolkit::locate(target, &runner, &context.cache)?;
        let toolkit = toolkit.map_or_else(|| toolkit::provision(target, &runner, context), Ok)?;
        let versions = [("c++".to_owned(), host.version(&runner)?)].into();
        let (binutils_prefix, own_folders) = Default::default();
        Ok(Self { target, runner, vendor, toolkit, host, binutils_prefix, fortran, lapack, versions, own_folders })
    }
}
