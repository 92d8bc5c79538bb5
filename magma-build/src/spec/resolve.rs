//! Layers of options become targets: flags, then a named target, the environment, the defaults.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::arch_list::{self, Native};
use super::options::Setting;
use super::{
    Arch, Backend, Blas, Config, Environment, Format, Options, Recipe, Shard, Source, Target, Toolkit, Version,
};
use super::{name, patch, rules};
use crate::data::MAGMA;
use crate::{Error, Result, binary, digest, text};

/// 2000-01-01; tar warns of entries dated 1970.
const DEFAULT_EPOCH: u64 = 946_684_800;
const MAX_JOBS: usize = 4096;

/// With no `names`, all of the file's targets, or the flags alone if it has none.
pub(crate) fn resolve(
    flags: &Options,
    config: &Config,
    names: &[&str],
    env: &Environment,
    native: Native,
) -> Result<Vec<Target>> {
    if let Some(unknown) = names.iter().find(|name| config.target_names().all(|known| known != **name)) {
        let hint = match config.targets.is_empty() {
            true => format!("targets are named in {}; an architecture goes after --arch", Config::FILE_NAME),
            false => text::did_you_mean(unknown, config.target_names()),
        };
        return Err(Error::usage(format!("there is no target `{unknown}`")).with_hint(hint));
    }
    if config.targets.is_empty() {
        return Layers::new(None, flags.clone(), config, env).targets(native);
    }
    let chosen = config.targets.iter().filter(|(name, _)| names.is_empty() || names.contains(&name.as_str()));
    let targets =
        chosen.map(|(name, options)| Layers::new(Some(name), flags.over(options), config, env).targets(native));
    Ok(targets.collect::<Result<Vec<_>>>()?.concat())
}

struct Layers<'a> {
    name: Option<&'a str>,
    /// What outranks the environment.
    upper: Options,
    env: &'a Environment,
    all: Options,
}

impl<'a> Layers<'a> {
    fn new(name: Option<&'a str>, upper: Options, config: &Config, env: &'a Environment) -> Self {
        Self { name, all: upper.over(&config.defaults), upper, env }
    }

    /// One target for each back end in the architecture list.
    fn targets(&self, native: Native) -> Result<Vec<Target>> {
        let list =
            self.upper.get("arch").cloned().or_else(|| self.env.archs()).or_else(|| self.all.get("arch").cloned());
        let list = list.ok_or_else(|| {
            Error::usage(format!(
                "no architecture is given{}",
                self.name.map(|n| format!(" for `{n}`")).unwrap_or_default()
            ))
            .with_hint("pass --arch, such as --arch sm_90, --arch gfx942 or --arch native, or set `arch` in the file")
        })?;
        let archs = list.parse(|text| arch_list::parse(text, native))?;
        let backends: BTreeSet<_> = archs.iter().map(Arch::backend).collect();
        if let Some(toolkit) = self.all.get("toolkit").filter(|_| backends.len() > 1) {
            return Err(Error::usage("one toolkit cannot serve both CUDA and ROCm architectures")
                .with_hint("use DESIRED_CUDA and DESIRED_ROCM, or a named target for each")
                .at(&toolkit.origin));
        }
        let target = |&backend: &Backend| {
            let vendor = backend.toolkit().to_lowercase();
            let name = match self.name {
                Some(name) if backends.len() == 1 => name.to_owned(),
                Some(name) => format!("{name}-{vendor}"),
                None => vendor,
            };
            let archs: Vec<_> = archs.iter().filter(|arch| arch.backend() == backend).cloned().collect();
            rules::check_feature_modes(&archs).map_err(|error| error.at(&list.origin))?;
            let target = self.target(name, backend, archs)?;
            rules::check(&target, target.toolkit.version).map_err(|error| match self.name {
                Some(name) => error.at(format!("target `{name}`")),
                None => error,
            })?;
            Ok(target)
        };
        backends.iter().map(target).collect()
    }

    fn target(&self, name: String, backend: Backend, archs: Vec<Arch>) -> Result<Target> {
        let all = &self.all;
        let container = all.get("container").map(container).transpose()?;
        // The host's variables say nothing of what is in a container.
        let tools_env = if container.is_some() { &Environment::default() } else { self.env };
        let toolkit = self.toolkit(backend, tools_env)?;
        let container = container.map(|name| with_version(name, toolkit.version)).transpose()?;
        let blas = all.get("blas").map_or(Ok(Blas::Open), |setting| blas(setting, tools_env))?;
        let recipe = self.recipe(backend, archs, &blas)?;
        let target = Target {
            name,
            toolkit,
            source: all.get("source").map_or(Ok(Source::Default), Source::parse)?,
            sha256: all.parse("sha256", sha256)?,
            allow_untested: self.on("allow-untested"),
            patches: patch::select(recipe.magma_version, all.get("patch"))?,
            local_inputs: self.local_inputs(),
            recipe,
            blas,
            cxx: tools_env.get("CXX").map(|setting| setting.text()),
            container,
            launcher: all.get("launcher").map(|s| s.parse(|text| name_or_path(s, text))).transpose()?,
            shard: all.parse("shard", shard)?,
            name_template: all.get("name").map_or(name::DEFAULT_TEMPLATE.into(), Setting::text),
            out: all.get("out").map_or("dist".into(), |setting| setting.base.join(setting.text())),
            format: all.parse("format", format)?.unwrap_or(Format::Bz2),
            jobs: all.parse("jobs", |text| number(text, 1, MAX_JOBS as u64))?.map(|jobs| jobs as usize),
            offline: self.on("offline"),
        };
        // Whether a template is sound does not depend on the version that goes into it.
        all.parse("name", |_| target.package_name(MAGMA.default))?;
        Ok(target)
    }

    fn local_inputs(&self) -> Vec<PathBuf> {
        let settings = ["patch", "source", "routines-from"].into_iter().filter_map(|key| self.all.get(key));
        let paths = settings.flat_map(|setting| setting.values.iter().flat_map(|value| setting.path(value)));
        paths.filter(|path| path.exists()).collect()
    }

    fn on(&self, key: &str) -> bool {
        self.all.switch(key) == Some(true)
    }

    fn recipe(&self, backend: Backend, archs: Vec<Arch>, blas: &Blas) -> Result<Recipe> {
        let all = &self.all;
        let (static_library, shared) = match (all.switch("static"), all.switch("shared")) {
            (None, None) => (backend == Backend::Cuda, backend == Backend::Hip),
            (Some(false), Some(false)) => {
                return Err(Error::usage("`static` and `shared` are both false").with_hint("set one of them to true"));
            }
            (first, second) => (first.unwrap_or(second == Some(false)), second.unwrap_or(first == Some(false))),
        };
        let magma_version = all.parse("magma-version", str::parse::<Version>)?.unwrap_or(MAGMA.default);
        let epoch = self.env.get("SOURCE_DATE_EPOCH").map(|s| s.parse(|text| number(text, 0, u32::MAX.into())));
        Ok(Recipe {
            backend,
            archs,
            magma_version: Version { patch: magma_version.patch.or(Some(0)), ..magma_version },
            routines: self.routines()?,
            static_library,
            shared,
            ilp64: self.on("ilp64"),
            openmp: self.on("openmp"),
            sparse: self.on("sparse"),
            blas: match blas {
                Blas::Open => "openblas".into(),
                Blas::Mkl { .. } => "mkl".into(),
                Blas::Library(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            },
            cxx_flags: self.flags("cxx-flag")?,
            device_flags: self.flags("device-flag")?,
            link_flags: self.flags("link-flag")?,
            build_number: all.parse("build-number", |text| number(text, 0, u32::MAX.into()))?.unwrap_or(1) as u32,
            epoch: epoch.transpose()?.unwrap_or(DEFAULT_EPOCH),
        })
    }

    fn flags(&self, key: &str) -> Result<Vec<String>> {
        let Some(setting) = self.all.get(key) else { return Ok(Vec::new()) };
        setting
            .values
            .iter()
            .try_for_each(|flag| rules::check_flag(flag))
            .map_err(|error| error.at(&setting.origin))?;
        Ok(setting.values.clone())
    }

    fn routines(&self) -> Result<Option<Vec<String>>> {
        let mut names = self.all.parse("routines", routine_names)?.unwrap_or_default();
        if let Some(setting) = self.all.get("routines-from") {
            let imports = |file: &String| magma_imports(&setting.path(file)?);
            let imported: Result<Vec<_>> = setting.values.iter().map(imports).collect();
            names.extend(imported.map_err(|error| error.at(&setting.origin))?.concat());
        }
        Ok((!names.is_empty() && !names.contains("all")).then(|| names.into_iter().collect()))
    }

    fn toolkit(&self, backend: Backend, tools_env: &Environment) -> Result<Toolkit> {
        let home = tools_env.toolkit_home(backend);
        let folder = |setting: &Setting| setting.parse(|text| Ok((setting.path(text)?, setting.origin.clone())));
        let named = self.upper.get("toolkit").cloned().or_else(|| self.env.toolkit_version(backend));
        let named = named.or_else(|| self.all.get("toolkit").filter(|_| home.is_none()).cloned());
        let version =
            named.as_ref().map(|setting| setting.parse(|text| toolkit_version(text, setting))).transpose()?.flatten();
        let place = named.filter(|_| version.is_none()).or(home);
        Ok(Toolkit { version, folder: place.as_ref().map(folder).transpose()? })
    }
}

/// `13.0`, `13.0.2`, `cu130` or `rocm6.4`; nothing for a folder.
fn toolkit_version(text: &str, setting: &Setting) -> Result<Option<Version>> {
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

fn routine_names(list: &str) -> Result<BTreeSet<String>> {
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

fn magma_imports(file: &Path) -> Result<Vec<String>> {
    let hint = "give an ELF program, library, archive or object that calls MAGMA, from before MAGMA is linked into it statically";
    let symbols = binary::Symbols::of_file(file).map_err(|error| Error::usage(error.to_string()).with_hint(hint))?;
    let is_magma = |name: &&String| name.starts_with("magma") && !symbols.defined.contains(*name);
    let imports: Vec<_> = symbols.undefined.iter().filter(is_magma).cloned().collect();
    if imports.is_empty() {
        return Err(Error::usage(format!("{} imports no MAGMA function", file.display())).with_hint(hint));
    }
    Ok(imports)
}

fn blas(setting: &Setting, env: &Environment) -> Result<Blas> {
    setting.parse(|text| match text.to_lowercase().as_str() {
        "openblas" => Ok(Blas::Open),
        "mkl" => Ok(Blas::Mkl { root: env.get("MKLROOT").map(|root| root.path(&root.text())).transpose()? }),
        _ => {
            let file = PathBuf::from(text).file_name().unwrap_or_default().to_string_lossy().into_owned();
            if !(name::is_plain(&file) && (file.contains(".so") || file.ends_with(".a"))) {
                return Err(Error::usage(format!("unknown BLAS `{text}`"))
                    .with_hint("give openblas, mkl, or the path of a .so or .a file that holds BLAS and LAPACK"));
            }
            setting.path(text).map(Blas::Library)
        }
    })
}

/// A root directory becomes an absolute path, which no image's name is.
fn container(setting: &Setting) -> Result<String> {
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
fn with_version(container: String, toolkit: Option<Version>) -> Result<String> {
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

fn name_or_path(setting: &Setting, text: &str) -> Result<String> {
    Ok(if text.contains('/') { setting.path(text)?.to_string_lossy().into_owned() } else { text.to_owned() })
}

fn number(text: &str, least: u64, most: u64) -> Result<u64> {
    text.parse().ok().filter(|number| (least..=most).contains(number)).ok_or_else(|| {
        Error::usage(format!("`{text}` cannot be used"))
            .with_hint(format!("give a whole number from {least} to {most}"))
    })
}

fn sha256(text: &str) -> Result<String> {
    let hex = text.strip_prefix("sha256:").unwrap_or(text);
    if !digest::is_hex(hex, 64) {
        return Err(
            Error::usage(format!("`{text}` is not a SHA-256")).with_hint("give the 64 digits that sha256sum prints")
        );
    }
    Ok(hex.to_lowercase())
}

fn format(text: &str) -> Result<Format> {
    let ending = format!(".{}", text.trim_start_matches('.').to_lowercase());
    let known = Format::ALL.into_iter().find(|format| format.extension().ends_with(&ending));
    known.ok_or_else(|| Error::usage(format!("unknown format `{text}`")).with_hint("the formats are bz2, gz and zst"))
}

fn shard(text: &str) -> Result<Shard> {
    let numbers = text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
    match numbers {
        Some((index, count)) if (1..=count).contains(&index) && count <= MAX_JOBS => Ok(Shard { index, count }),
        _ => {
            Err(Error::usage(format!("`{text}` is not a share"))
                .with_hint("write I/N, with I from 1 to N, such as 2/4"))
        }
    }
}
