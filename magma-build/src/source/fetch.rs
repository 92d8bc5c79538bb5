//! Getting the source onto this machine, checked before anything is unpacked.

use std::path::{Path, PathBuf};

use super::{debian, git};
use crate::cache::Area;
use crate::context::Context;
use crate::data::MAGMA;
use crate::files::{self, Partial};
use crate::spec::{Source, Target};
use crate::{Error, ErrorKind, Event, Result, digest, http};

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

/// One place that an archive can be downloaded from.
struct Mirror {
    source: Source,
    url: String,
    sha256: Option<String>,
}

pub(crate) fn fetch(target: &Target, context: &Context) -> Result<Origin> {
    match &target.source {
        Source::Path(path) => local(path, target),
        Source::Git { url, commit } => {
            Ok(Origin::new(git::fetch(url, commit, context)?, &target.source, commit.clone()))
        }
        Source::Url(url) => {
            let mirror = Mirror { source: target.source.clone(), url: url.clone(), sha256: target.sha256.clone() };
            first_that_answers(&[mirror], target, context)
        }
        Source::Default | Source::Upstream | Source::Debian => {
            first_that_answers(&release_mirrors(target, context)?, target, context)
        }
    }
}

fn local(path: &Path, target: &Target) -> Result<Origin> {
    if !path.exists() {
        return Err(Error::usage(format!("the source {} does not exist", path.display()))
            .with_hint("--source takes upstream, debian, an archive, a folder, a URL or git+URL#COMMIT"));
    }
    let found = if path.is_dir() { digest::of_folder(path)? } else { digest::of_file(path)? };
    check(&found, target.sha256.as_deref()).map_err(|error| error.at(path.display()))?;
    Ok(Origin::new(path.to_owned(), &target.source, found))
}

fn check(found: &str, expected: Option<&str>) -> Result<()> {
    match expected {
        Some(expected) if expected != found => {
            Err(Error::new(ErrorKind::Source, format!("its SHA-256 is {found}, not {expected}"))
                .with_hint("check that the source and --sha256 belong together"))
        }
        _ => Ok(()),
    }
}

fn release_mirrors(target: &Target, context: &Context) -> Result<Vec<Mirror>> {
    let version = target.recipe.magma_version;
    let release = MAGMA.releases.get(&version);
    let template = std::env::var("MAGMA_BUILD_UPSTREAM_URL").unwrap_or_else(|_| MAGMA.upstream.clone());
    let upstream = Mirror {
        source: Source::Upstream,
        url: template.replace("{version}", &version.to_string()),
        sha256: release.map(|release| release.upstream_sha256.clone()),
    };
    let apt_mirror = if target.source == Source::Upstream { None } else { debian::mirror(&context.host())? };
    let debian = release.into_iter().flat_map(|release| {
        release.debian_pool.iter().filter_map(|file| {
            let url = format!("{}/{file}", apt_mirror.as_ref()?.trim_end_matches('/'));
            Some(Mirror { source: Source::Debian, url, sha256: release.debian_sha256.clone() })
        })
    });
    // Debian's mirror is only known where apt is Debian's, and there it comes first.
    let mut mirrors: Vec<_> = debian.chain([upstream]).collect();
    mirrors.retain(|mirror| target.source == Source::Default || mirror.source == target.source);
    if mirrors.is_empty() {
        return Err(Error::new(ErrorKind::Source, "no Debian mirror is known: this machine's apt is not Debian's")
            .with_hint("set MAGMA_BUILD_DEBIAN_MIRROR to a mirror's URL, or pass --source upstream"));
    }
    if let Some(sha256) = &target.sha256 {
        // A checksum that is one archive's pin picks that archive.
        if mirrors.iter().any(|mirror| mirror.sha256.as_ref() == Some(sha256)) {
            mirrors.retain(|mirror| mirror.sha256.as_ref() == Some(sha256));
        }
        mirrors.iter_mut().for_each(|mirror| mirror.sha256 = Some(sha256.clone()));
    }
    Ok(mirrors)
}

fn first_that_answers(mirrors: &[Mirror], target: &Target, context: &Context) -> Result<Origin> {
    let folder = context.cache.area(Area::Sources);
    let _only_downloader = context.cache.lock("sources")?.exclusive(&context.cancel)?;
    files::remove_abandoned(&folder);
    for mirror in mirrors {
        let Some(sha256) = &mirror.sha256 else { continue };
        let path = folder.join(sha256);
        match digest::of_file(&path) {
            Ok(found) if found == *sha256 => return Ok(Origin::new(path, &mirror.source, found)),
            Ok(_) => {
                context.events.warn("the cached source archive is damaged; downloading it again");
                fs_err::remove_file(path)?;
            }
            Err(_) => {}
        }
    }
    if context.offline {
        return Err(Error::new(
            ErrorKind::Source,
            "the source is not in the cache, and --offline forbids downloading it",
        )
        .with_hint("build once without --offline, or pass --source with the archive's path"));
    }
    let mut failures = Vec::new();
    for mirror in mirrors {
        if let Some(failure) = failures.last() {
            context.events.warn(format!("{failure}; trying another place"));
        }
        let what = format!("MAGMA {} from {}", target.recipe.magma_version, http::public_url(&mirror.url));
        context.events.emit(Event::Download { what, bytes: None, license: "BSD-3-Clause".into() });
        match download(mirror, &folder, context) {
            Err(error) if matches!(error.kind(), ErrorKind::Network | ErrorKind::Source) => {
                failures.push(error.to_string())
            }
            outcome => return outcome,
        }
    }
    Err(Error::new(ErrorKind::Network, format!("cannot get MAGMA's source:\n  {}", failures.join("\n  "))).with_hint(
        "check the network and the checksum, or download the archive yourself and pass its path to --source",
    ))
}

fn download(mirror: &Mirror, folder: &Path, context: &Context) -> Result<Origin> {
    let scratch = context.cache.scratch()?;
    let file = scratch.path().join("download");
    if mirror.source == Source::Debian && debian::has_apt() {
        debian::download(&mirror.url, &file, &context.host())?;
    } else {
        http::download(&mirror.url, &mut fs_err::File::create(&file)?, MAX_DOWNLOAD_BYTES, &context.cancel)?;
    }
    let url = http::public_url(&mirror.url);
    let found = digest::of_file(&file)?;
    super::unpack::check_is_archive(&file, &context.cancel).map_err(|error| error.at(&url))?;
    check(&found, mirror.sha256.as_deref()).map_err(|error| error.at(&url))?;
    if mirror.sha256.is_none() {
        context
            .events
            .warn(format!("nothing vouches for {url}, so every build downloads it; pin it with --sha256 {found}"));
    }
    // Copied, since sources/ may be a link to another disk.
    let path = folder.join(&found);
    let mut kept = Partial::new(&path)?;
    std::io::copy(&mut fs_err::File::open(&file)?, kept.writer())?;
    kept.commit()?;
    Ok(Origin::new(path, &mirror.source, found))
}
