//! Getting the source onto this machine, checked before anything is unpacked.

use std::path::{Path, PathBuf};

use super::{debian, git};
use crate::spec::data::MAGMA;
use crate::spec::{Source, Target, Version};
use crate::support::cache::{Area, Cache};
use crate::support::context::Context;
use crate::support::files::{self, Partial};
use crate::support::option_names::{OFFLINE, SHA256, SOURCE};
use crate::support::transfer::{Request, Transfer};
use crate::support::{digest, http};
use crate::{Error, ErrorKind, Event, Result};

const MAX_DOWNLOAD_BYTES: u64 = 2_000_000_000;

/// An archive or a folder that holds the source.
pub(crate) struct Origin {
    pub path: PathBuf,
    /// How the recipe names it.
    pub label: String,
    /// The SHA-256 of the archive or of the folder's files, or the git commit.
    pub identity: String,
}

impl Origin {
    /// A pinned archive goes by its publisher's name however it came here, so that a mirror
    /// gives the same package.
    fn new(path: PathBuf, source: &Source, identity: String) -> Self {
        let releases = || MAGMA.releases.values();
        let source = match &identity {
            sha256 if releases().any(|release| release.debian_sha256.as_ref() == Some(sha256)) => &Source::Debian,
            sha256 if releases().any(|release| release.upstream_sha256 == *sha256) => &Source::Upstream,
            _ => source,
        };
        Self { path, label: source.label(), identity }
    }

    pub fn is_pinned(&self) -> bool {
        [Source::Debian.label(), Source::Upstream.label()].contains(&self.label)
    }
}

/// An archive that can be downloaded, and the checksum that it must have.
struct Archive {
    source: Source,
    sha256: Option<String>,
}

pub(crate) fn fetch(target: &Target, context: &Context) -> Result<Origin> {
    match &target.source {
        Source::Path(path) => local(path, target),
        Source::Git { url, commit } => {
            Ok(Origin::new(git::fetch(url, commit, context)?, &target.source, commit.clone()))
        }
        Source::Url(_) | Source::Default | Source::Upstream | Source::Debian => {
            let folder = context.cache.area(Area::Sources);
            let _only_downloader = context.cache.lock("sources")?.exclusive(&context.cancel)?;
            files::remove_abandoned(&folder);
            let archives = archives(target);
            cached(&archives, &folder, context)?.map_or_else(|| download_any(&archives, &folder, target, context), Ok)
        }
    }
}

/// Refuses what [`fetch`] is bound to refuse, and says whether it can do without a download.
pub(crate) fn check_without_download(target: &Target, cache: &Cache) -> Result<bool> {
    let folder = cache.area(Area::Sources);
    let is_at_hand = match &target.source {
        Source::Path(_) => true,
        Source::Url(url) if target.sha256.is_none() => {
            return Err(unpinned(url)
                .with_hint(format!("pass {SHA256}; `build` downloads the archive and prints its checksum")));
        }
        Source::Git { url, commit } => !Source::is_remote(url) || folder.join(git::archive_name(commit)).exists(),
        _ => archives(target).into_iter().filter_map(|archive| archive.sha256).any(|name| folder.join(name).exists()),
    };
    if is_at_hand || !target.offline { Ok(is_at_hand) } else { Err(not_cached()) }
}

fn unpinned(url: &str) -> Error {
    Error::usage(format!("the source {} has no checksum, so it could be anything", http::public_url(url)))
}

fn not_cached() -> Error {
    Error::new(ErrorKind::Source, format!("the source is not in the cache, and {OFFLINE} forbids downloading it"))
        .with_hint(format!("build once without {OFFLINE}, or pass {SOURCE} with the archive's path"))
}

fn local(path: &Path, target: &Target) -> Result<Origin> {
    if !path.exists() {
        return Err(Error::usage(format!("the source {} does not exist", path.display()))
            .with_hint(format!("{SOURCE} takes upstream, debian, an archive, a folder, a URL or git+URL#REF")));
    }
    let found = if path.is_dir() { digest::of_folder(path)? } else { digest::of_file(path)? };
    check(&found, target.sha256.as_deref()).map_err(|error| error.at(path.display()))?;
    Ok(Origin::new(path.to_owned(), &target.source, found))
}

fn check(found: &str, expected: Option<&str>) -> Result<()> {
    match expected {
        Some(expected) if expected != found => {
            Err(Error::new(ErrorKind::Source, format!("its SHA-256 is {found}, not {expected}"))
                .with_hint(format!("check that the source and {SHA256} belong together")))
        }
        _ => Ok(()),
    }
}

/// The archives that would do, best first.
fn archives(target: &Target) -> Vec<Archive> {
    let release = MAGMA.releases.get(&target.recipe.magma_version);
    let debian = release.and_then(|release| release.debian_sha256.clone()).map(|pin| (Source::Debian, Some(pin)));
    let upstream = (Source::Upstream, release.map(|release| release.upstream_sha256.clone()));
    let mut pinned: Vec<_> = debian.into_iter().chain([upstream]).collect();
    match &target.source {
        Source::Url(_) => pinned = vec![(target.source.clone(), None)],
        named => pinned.retain(|(source, _)| *named == Source::Default || source == named),
    }
    // If the user's checksum is that of a known archive, only that archive is tried.
    if target.sha256.is_some() && pinned.iter().any(|(_, pin)| *pin == target.sha256) {
        pinned.retain(|(_, pin)| *pin == target.sha256);
    }
    pinned.into_iter().map(|(source, pin)| Archive { source, sha256: target.sha256.clone().or(pin) }).collect()
}

fn cached(archives: &[Archive], folder: &Path, context: &Context) -> Result<Option<Origin>> {
    for archive in archives {
        let Some(sha256) = &archive.sha256 else { continue };
        let path = folder.join(sha256);
        match digest::of_file(&path) {
            Ok(found) if found == *sha256 => return Ok(Some(Origin::new(path, &archive.source, found))),
            Ok(_) => {
                context.events.warn("the cached source archive is damaged; downloading it again");
                fs_err::remove_file(path)?;
            }
            Err(_) => {}
        }
    }
    Ok(None)
}

/// The URLs of an archive. Debian's archive has none if no Debian mirror is known, and upstream's is then tried first.
fn urls(archive: &Archive, version: Version, context: &Context) -> Result<Vec<String>> {
    Ok(match &archive.source {
        Source::Url(url) => vec![url.clone()],
        Source::Debian => {
            let files = MAGMA.releases.get(&version).into_iter().flat_map(|release| &release.debian_pool);
            let mirror = debian::mirror(context)?;
            files.filter_map(|file| Some(format!("{}/{file}", mirror.as_ref()?.trim_end_matches('/')))).collect()
        }
        _ => {
            let template = std::env::var("MAGMA_BUILD_UPSTREAM_URL").unwrap_or_else(|_| MAGMA.upstream.clone());
            vec![template.replace("{version}", &version.to_string())]
        }
    })
}

fn download_any(archives: &[Archive], folder: &Path, target: &Target, context: &Context) -> Result<Origin> {
    if context.offline {
        return Err(not_cached());
    }
    let version = target.recipe.magma_version;
    let mut hint = format!("check the network and the checksum, or download the archive and pass its path to {SOURCE}");
    let mut failures = Vec::new();
    for archive in archives {
        let urls = urls(archive, version, context)?;
        if urls.is_empty() {
            hint += "; apt names no Debian mirror here, and MAGMA_BUILD_DEBIAN_MIRROR can name one";
        }
        for url in urls {
            if let Some(failure) = failures.last() {
                context.events.warn(format!("{failure}; trying another place"));
            }
            let what = format!("MAGMA {version} from {}", http::public_url(&url));
            context.events.emit(Event::Download { what, bytes: None, license: "BSD-3-Clause".into() });
            match download(archive, &url, folder, context) {
                Err(error) if matches!(error.kind(), ErrorKind::Network | ErrorKind::Source) => failures.push(error),
                outcome => return outcome,
            }
        }
    }
    let causes: String = failures.iter().map(|failure| format!("\n  {failure}")).collect();
    let error = Error::new(ErrorKind::Network, format!("cannot get MAGMA's source{causes}")).with_hint(hint);
    Err(failures.pop().into_iter().fold(error, Error::caused_by))
}

/// Makes one attempt, since the caller has other places to try.
fn download_over_http(url: &str, file: &Path, context: &Context) -> Result<()> {
    let request =
        Request { save_to: Some(file), limit: MAX_DOWNLOAD_BYTES, follows_redirects: true, ..Request::new("GET") };
    let failed = |cause: String| Error::new(ErrorKind::Network, format!("{}: {cause}", http::public_url(url)));
    match Transfer::new(&context.cancel, &context.events).attempt(url, &request) {
        Ok(reply) if reply.is_success() => Ok(()),
        Ok(reply) => Err(failed(reply.describe())),
        Err(error) if matches!(error.kind(), ErrorKind::Network | ErrorKind::Audit) => {
            Err(failed(error.to_string()).caused_by(error))
        }
        Err(error) => Err(error),
    }
}

fn download(archive: &Archive, url: &str, folder: &Path, context: &Context) -> Result<Origin> {
    let scratch = context.cache.scratch()?;
    let file = scratch.path().join("download");
    if archive.source == Source::Debian && debian::has_apt() {
        debian::download(url, &file, &context.host())?;
    } else {
        download_over_http(url, &file, context)?;
    }
    let url = http::public_url(url);
    let found = digest::of_file(&file)?;
    super::unpack::check_is_archive(&file, &context.cancel).map_err(|error| error.at(&url))?;
    check(&found, archive.sha256.as_deref()).map_err(|error| error.at(&url))?;
    // Copied, since sources/ may be a link to another disk.
    let path = folder.join(&found);
    let mut kept = Partial::new(&path)?;
    std::io::copy(&mut fs_err::File::open(&file)?, kept.writer())?;
    kept.commit()?;
    // It stays in the cache, so the run with the checksum downloads nothing.
    if archive.sha256.is_none() {
        return Err(unpinned(&url).with_hint(format!("if its publisher gives the same SHA-256, pass {SHA256} {found}")));
    }
    Ok(Origin::new(path, &archive.source, found))
}
