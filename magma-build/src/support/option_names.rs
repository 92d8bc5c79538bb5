//! How messages name an option. A Rust caller knows it as a method, and a user of the command line as a flag.

use std::fmt;
use std::sync::OnceLock;

static SPELLING: OnceLock<fn(&str) -> String> = OnceLock::new();

/// Changes how errors, hints and events name an option, for the whole process. Only the first call has an effect.
///
/// By default they name the method that sets the option, as in ``pass `force` to replace it``. A program whose users set
/// the options in another way, such as through flags, gives a function that turns an option's name into theirs. The name
/// is in lower case with hyphens, as in `without-patch`.
///
/// ```
/// use magma_build::{Builder, Options};
///
/// magma_build::spell_options_with(|name| format!("--{name}"));
/// let error = Builder::new()?.targets(&Options::new().arch("sm_90").format("rar")).unwrap_err();
/// assert_eq!(error.to_string(), "--format: unknown format `rar`");
/// # Ok::<(), magma_build::Error>(())
/// ```
pub fn spell_options_with(spelling: fn(&str) -> String) {
    SPELLING.get_or_init(|| spelling);
}

/// An option in a message, as in `format!("pass {FORCE} to replace it")`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct OptionName(pub &'static str);

impl fmt::Display for OptionName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (SPELLING.get(), self.0) {
            (Some(spelling), name) => f.write_str(&spelling(name)),
            (None, "static") => f.write_str("`static_library`"),
            (None, "add") => f.write_str("`tarball`"),
            (None, "git") => f.write_str("`checkout`"),
            (None, name) => write!(f, "`{}`", name.replace('-', "_")),
        }
    }
}

#[cfg(feature = "s3")]
pub(crate) const ACL: OptionName = OptionName("acl");
pub(crate) const ADD: OptionName = OptionName("add");
pub(crate) const ALLOW_UNTESTED: OptionName = OptionName("allow-untested");
pub(crate) const ARCH: OptionName = OptionName("arch");
pub(crate) const BASE: OptionName = OptionName("base");
pub(crate) const BLAS: OptionName = OptionName("blas");
#[cfg(feature = "s3")]
pub(crate) const BUILD_NUMBER: OptionName = OptionName("build-number");
pub(crate) const CASE: OptionName = OptionName("case");
pub(crate) const CONTAINER: OptionName = OptionName("container");
pub(crate) const CXX_FLAG: OptionName = OptionName("cxx-flag");
pub(crate) const DEVICE_FLAG: OptionName = OptionName("device-flag");
pub(crate) const FORCE: OptionName = OptionName("force");
pub(crate) const FORMAT: OptionName = OptionName("format");
pub(crate) const FORTRAN: OptionName = OptionName("fortran");
pub(crate) const GIT: OptionName = OptionName("git");
pub(crate) const ILP64: OptionName = OptionName("ilp64");
#[cfg(feature = "s3")]
pub(crate) const INSTANCE_ROLE: OptionName = OptionName("instance-role");
pub(crate) const LAUNCHER: OptionName = OptionName("launcher");
pub(crate) const LIMITS_FROM: OptionName = OptionName("limits-from");
pub(crate) const LINK_FLAG: OptionName = OptionName("link-flag");
pub(crate) const MAGMA_VERSION: OptionName = OptionName("magma-version");
pub(crate) const MODULEFILE: OptionName = OptionName("modulefile");
pub(crate) const NAME: OptionName = OptionName("name");
pub(crate) const OFFLINE: OptionName = OptionName("offline");
pub(crate) const OPENMP: OptionName = OptionName("openmp");
pub(crate) const OUT: OptionName = OptionName("out");
pub(crate) const PATCH: OptionName = OptionName("patch");
pub(crate) const PER_ARCH: OptionName = OptionName("per-arch");
pub(crate) const PIP: OptionName = OptionName("pip");
pub(crate) const PLATFORM: OptionName = OptionName("platform");
pub(crate) const PREFIX: OptionName = OptionName("prefix");
pub(crate) const RACES: OptionName = OptionName("races");
#[cfg(feature = "s3")]
pub(crate) const REMOTE: OptionName = OptionName("remote");
pub(crate) const ROUTINES: OptionName = OptionName("routines");
pub(crate) const SHA256: OptionName = OptionName("sha256");
pub(crate) const SHARED: OptionName = OptionName("shared");
pub(crate) const SOURCE: OptionName = OptionName("source");
pub(crate) const SPARSE: OptionName = OptionName("sparse");
pub(crate) const TIMEOUT: OptionName = OptionName("timeout");
pub(crate) const TOOLKIT: OptionName = OptionName("toolkit");
pub(crate) const WITHOUT_PATCH: OptionName = OptionName("without-patch");
