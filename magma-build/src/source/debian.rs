//! Debian's source archive, through the mirror and the client that apt has set up.

use std::path::Path;

use crate::support::context::Context;
use crate::support::http;
use crate::support::runner::{Runner, Tool};
use crate::{Error, ErrorKind, Result};

/// apt's own downloader, which knows the machine's proxies, credentials and mirror lists.
const APT_HELPER: &str = "/usr/lib/apt/apt-helper";

pub(super) fn has_apt() -> bool {
    Path::new(APT_HELPER).exists()
}

/// The Debian mirror to use, if the user named one or the machine runs Debian.
pub(super) fn mirror(context: &Context) -> Result<Option<String>> {
    if let Some(mirror) = std::env::var("MAGMA_BUILD_DEBIAN_MIRROR").ok().filter(|url| !url.is_empty()) {
        return Ok(Some(mirror));
    }
    let os = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    let field = |name: &str| os.lines().find_map(|line| Some(line.strip_prefix(name)?.trim_matches('"')));
    if field("ID=") != Some("debian") {
        return Ok(None);
    }
    // Without release information this answers even before the first `apt-get update`.
    let query = Tool::new("apt-get").args([
        "indextargets",
        "--no-release-info",
        "--format",
        "$(RELEASE) $(COMPONENT) $(REPO_URI)",
    ]);
    // apt needs room for temporary files even for this.
    let scratch = context.cache.scratch()?;
    let targets = context.host().answer(&query.env("TMPDIR", scratch.path()))?.unwrap_or_default();
    let suites = [field("VERSION_CODENAME=").unwrap_or("sid"), "sid", "unstable", "testing", "stable"];
    let mut mirrors: Vec<_> = suites
        .iter()
        .flat_map(|suite| targets.lines().filter_map(move |line| line.strip_prefix(suite)?.strip_prefix(" main ")))
        .collect();
    // Other vendors' repositories use Debian's suite names too.
    mirrors.sort_by_key(|url| !url.trim_end_matches('/').ends_with("/debian"));
    Ok(mirrors.first().map(|url| (*url).to_owned()))
}

pub(super) fn download(url: &str, file: &Path, host: &Runner) -> Result<()> {
    let timeout = format!("Acquire::http::Timeout={}", http::stall_limit().as_secs());
    // The cache is not open to the user that apt would switch to.
    let settings = ["-o", &timeout, "-o", "Acquire::Retries=0", "-o", "APT::Sandbox::User=root"];
    let output = host.run(&Tool::new(APT_HELPER).args(settings).args(["download-file", url]).arg(file))?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = output.complaint();
    let cause = complaint.split_once("  ").map_or(complaint.as_str(), |(_, cause)| cause);
    Err(Error::new(ErrorKind::Network, format!("{}: {cause}", http::public_url(url))))
}
