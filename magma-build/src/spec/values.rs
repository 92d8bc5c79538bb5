//! Reading each option's value.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::setting::Setting;
use super::{Blas, Environment, Format, Shard, Version, plain};
use crate::support::option_names::{LINK_FLAG, OPENMP};
use crate::support::text;
use crate::{Error, Result};

pub(super) const MAX_JOBS: usize = 4096;

/// `13.0`, `13.0.2`, `cu130` or `rocm6.4`; nothing for a folder.
pub(super) fn toolkit_version(text: &str, setting: &Setting) -> Result<Option<Version>> {
    let lower = text.to_lowercase();
    let bare = ["cuda", "cu", "rocm"].iter().find_map(|prefix| lower.strip_prefix(prefix)).unwrap_or(&lower);
    let version = match bare.len() {
        3 if bare.bytes().all(|byte| byte.is_ascii_digit()) => format!("{}.{}", &bare[..2], &bare[2..]).parse(),
        _ => bare.parse::<Version>(),
    };
    match version {
        Ok(version) => Ok(Some(version.series())),
        Err(_) if text.contains('/') || setting.path(text)?.is_dir() => Ok(None),
        Err(_) => Err(Error::usage(format!("`{text}` is neither a toolkit's version nor a folder"))
            .with_hint("give the major and the minor number, such as 13.0 or 6.4, or the toolkit's folder")),
    }
}

pub(super) fn routine_names(list: &str) -> Result<BTreeSet<String>> {
    // Some full symbol names have capitals.
    let spelled = |name: &str| if name.starts_with("magma") { name.to_owned() } else { name.to_lowercase() };
    let names: BTreeSet<_> = text::items(list).map(spelled).collect();
    let hint = "name routines such as gemm or dgetrf_gpu, or `all`";
    match names.iter().find(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
        Some(name) => Err(Error::usage(format!("`{name}` cannot be a routine's name")).with_hint(hint)),
        None if names.is_empty() => Err(Error::usage("the list of routines is empty").with_hint(hint)),
        None => Ok(names),
    }
}

/// The versions in a list of toolkits; none for one toolkit.
pub(super) fn toolkit_list(setting: &Setting) -> Result<Vec<Version>> {
    let text = setting.text();
    let versions: Option<BTreeSet<_>> = text::items(&text).map(|item| toolkit_version(item, setting).ok()?).collect();
    match versions {
        Some(versions) if text::items(&text).count() > 1 => Ok(versions.into_iter().collect()),
        None if setting.values.len() > 1 => Err(Error::usage("a list of toolkits takes versions only")
            .with_hint("write it like [\"12.9\", \"13.0\"], and give a folder a target of its own")
            .at(&setting.origin)),
        _ => Ok(Vec::new()),
    }
}

pub(super) fn blas(setting: &Setting, env: &Environment) -> Result<Blas> {
    let unknown = |text: &str| {
        Error::usage(format!("unknown BLAS `{text}`"))
            .with_hint("give openblas, mkl, mkl-static, or the paths of the .so or .a files that hold LAPACK and BLAS")
    };
    let library = |text: &str| {
        let file = PathBuf::from(text).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_library = plain::is_plain(&file) && (file.contains(".so") || file.ends_with(".a"));
        if is_library { setting.path(text) } else { Err(unknown(text)) }
    };
    setting.parse(|text| match text.to_lowercase().as_str() {
        "openblas" => Ok(Blas::Open),
        "mkl" => Ok(Blas::Mkl { root: env.get("MKLROOT").map(|root| root.path(&root.text())).transpose()? }),
        "mkl-static" => Ok(Blas::StaticMkl),
        _ => {
            // CMake and Spack write a list of libraries so, and name OpenBLAS in it twice.
            let mut paths: Vec<PathBuf> = Vec::new();
            for path in blas_items(setting).filter(|item| !item.starts_with('-')).map(library) {
                let path = path?;
                match paths.iter().find(|earlier| earlier.file_name() == path.file_name()) {
                    None => paths.push(path),
                    Some(earlier) if *earlier == path => {}
                    Some(earlier) => {
                        let message = format!("{} and {} have one name", earlier.display(), path.display());
                        return Err(Error::usage(message).with_hint("give only one of them"));
                    }
                }
            }
            if paths.is_empty() { Err(unknown(text)) } else { Ok(Blas::Libraries(paths)) }
        }
    })
}

fn blas_items(setting: &Setting) -> impl Iterator<Item = &str> {
    setting.values.iter().flat_map(|value| value.split(';')).map(str::trim).filter(|item| !item.is_empty())
}

/// The linker flags that CMake's FindLAPACK lists among the libraries, without those that every link has.
pub(super) fn blas_flags(setting: &Setting) -> Result<Vec<String>> {
    const USUAL: [&str; 5] = ["-lm", "-lpthread", "-pthread", "-Wl,--start-group", "-Wl,--end-group"];
    let mut flags = Vec::new();
    for flag in blas_items(setting).filter(|item| item.starts_with('-') && !USUAL.contains(item)) {
        if !flag.strip_prefix("-l").is_some_and(plain::is_plain) {
            return Err(Error::usage(format!("`{flag}` is neither a library's path nor an -l flag"))
                .with_hint(format!("give other flags to {LINK_FLAG}, and pass {OPENMP} in place of -fopenmp"))
                .at(&setting.origin));
        }
        flags.extend((!flags.iter().any(|earlier| earlier == flag)).then(|| flag.to_owned()));
    }
    Ok(flags)
}

/// A root directory becomes an absolute path, which no image's name is.
pub(super) fn container(setting: &Setting) -> Result<String> {
    setting.parse(|text| {
        if text.is_empty() || text.starts_with('-') {
            return Err(
                Error::usage(format!("`{text}` is neither an image nor a folder")).with_hint("name one of them")
            );
        }
        let path = setting.path(text)?;
        let is_folder = text.starts_with(['/', '.', '~']) || path.join("usr").is_dir();
        Ok(if is_folder { path.to_string_lossy().into_owned() } else { text.to_owned() })
    })
}

/// An image's tag usually holds the toolkit's version, which then need not be written twice.
pub(super) fn with_version(container: String, toolkit: Option<Version>) -> Result<String> {
    const FIELD: &str = "{toolkit}";
    match toolkit {
        Some(version) => Ok(container.replace(FIELD, &version.to_string())),
        None if !container.contains(FIELD) => Ok(container),
        None => {
            Err(Error::usage(format!("{container} needs the toolkit's version"))
                .with_hint("give a version as `toolkit`"))
        }
    }
}

pub(super) fn name_or_path(setting: &Setting, text: &str) -> Result<String> {
    Ok(if text.contains('/') { setting.path(text)?.to_string_lossy().into_owned() } else { text.to_owned() })
}

pub(super) fn number(text: &str, least: u64, most: u64) -> Result<u64> {
    text.parse().ok().filter(|number| (least..=most).contains(number)).ok_or_else(|| {
        Error::usage(format!("`{text}` cannot be used"))
            .with_hint(format!("give a whole number from {least} to {most}"))
    })
}

pub(super) fn format(text: &str) -> Result<Format> {
    let ending = format!(".{}", text.trim_start_matches('.').to_lowercase());
    let known = Format::ARCHIVES.into_iter().find(|format| format.extension().ends_with(&ending));
    known.or((ending == ".dir").then_some(Format::Dir)).ok_or_else(|| {
        Error::usage(format!("unknown format `{text}`")).with_hint("the formats are bz2, gz, zst, whl and dir")
    })
}

pub(super) fn shard(text: &str) -> Result<Shard> {
    let numbers = text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
    match numbers {
        Some((index, count)) if (1..=count).contains(&index) && count <= MAX_JOBS => Ok(Shard { index, count }),
        _ => {
            Err(Error::usage(format!("`{text}` is not a shard"))
                .with_hint("write I/N, with I from 1 to N, such as 2/4"))
        }
    }
}
