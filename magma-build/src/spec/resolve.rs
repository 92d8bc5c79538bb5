//! Layers of options become targets: flags, then a named target, the environment, the defaults.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::arch_list::{self, Native};
use super::imports::Imports;
use super::setting::Setting;
use super::source::{Identified, Identify, Unidentified};
use super::values::{
    MAX_JOBS, blas, blas_flags, container, format, name_or_path, number, routine_names, shard, toolkit_list,
    toolkit_version, with_version,
};
use super::{Arch, Backend, Blas, Config, Environment, Format, Options, Recipe, Source, Target, Toolkit, Version};
use super::{name, patch, per_arch, python, rules};
use crate::platform::Platform;
use crate::spec::data::MAGMA;
use crate::support::option_names::ARCH;
use crate::support::{digest, text};
use crate::{Error, Result};

/// The default date of an archive's files is 2000-01-01, because tar warns about files dated 1970.
const DEFAULT_EPOCH: u64 = 946_684_800;
/// Each target holds its own patches and takes some milliseconds to plan.
const MOST_TARGETS: usize = 1000;

/// With no `names`, all of the file's targets, or the flags alone if it has none.
pub(crate) fn resolve(
    flags: &Options,
    config: &Config,
    names: &[&str],
    env: &Environment,
    native: Native,
    identify: Identify,
) -> Result<Vec<Target>> {
    // A table with several toolkits or back ends gives targets called TABLE-…, which can be named too.
    let is_part = |name: &str, table: &str| name.strip_prefix(table).is_some_and(|rest| rest.starts_with('-'));
    let is_table = |name: &str| config.target_names().any(|table| table == name);
    let check_count = |count: usize| match count {
        ..=MOST_TARGETS => Ok(()),
        _ => Err(Error::usage(format!("one run takes at most {MOST_TARGETS} targets, and this has more"))
            .with_hint("name some of the targets on the command line, or split the file")),
    };
    check_count(if names.is_empty() { config.targets.len() } else { names.len() })?;
    let mut targets = Vec::new();
    for (table, options) in &config.targets {
        let is_whole = names.is_empty() || names.contains(&table.as_str());
        if is_whole || names.iter().any(|name| !is_table(name) && is_part(name, table)) {
            let all = Layers::new(Some(table), flags.over(options), config, env, identify).targets(native)?;
            targets.extend(all.into_iter().filter(|target| is_whole || names.contains(&target.name())));
            check_count(targets.len())?;
        }
    }
    if let Some(unknown) = names.iter().find(|name| !is_table(name) && targets.iter().all(|t| t.name() != **name)) {
        let hint = match config.targets.is_empty() {
            true => format!("targets are named in {}; an architecture goes after {ARCH}", Config::FILE_NAME),
            false => text::did_you_mean(unknown, config.target_names()),
        };
        return Err(Error::usage(format!("there is no target `{unknown}`")).with_hint(hint));
    }
    if config.targets.is_empty() {
        Layers::new(None, flags.clone(), config, env, identify).targets(native)
    } else {
        Ok(targets)
    }
}

struct Layers<'a> {
    name: Option<&'a str>,
    /// The flags and the named target, which both rank above the environment.
    upper: Options,
    env: &'a Environment,
    all: Options,
    identify: Identify<'a>,
}

impl<'a> Layers<'a> {
    fn new(
        name: Option<&'a str>,
        upper: Options,
        config: &Config,
        env: &'a Environment,
        identify: Identify<'a>,
    ) -> Self {
        Self { name, all: upper.over(&config.defaults), upper, env, identify }
    }

    /// One target for each back end in the architecture list, and each toolkit.
    fn targets(&self, native: Native) -> Result<Vec<Target>> {
        let list =
            self.upper.get("arch").cloned().or_else(|| self.env.archs()).or_else(|| self.all.get("arch").cloned());
        let list = list.ok_or_else(|| {
            Error::usage(format!(
                "no architecture is given{}",
                self.name.map(|n| format!(" for `{n}`")).unwrap_or_default()
            ))
            .with_hint(format!(
                "pass {ARCH}, such as {ARCH} sm_90, {ARCH} gfx942 or {ARCH} native, or set `arch` in the file"
            ))
        })?;
        let archs = list.parse(|text| arch_list::parse(text, native))?;
        let backends: BTreeSet<_> = archs.iter().map(Arch::backend).collect();
        let toolkits: BTreeSet<_> = backends.iter().map(|backend| backend.built_from()).collect();
        if let Some(toolkit) = self.all.get("toolkit").filter(|_| toolkits.len() > 1) {
            return Err(Error::usage("one toolkit cannot compile both CUDA and ROCm architectures")
                .with_hint("use DESIRED_CUDA and DESIRED_ROCM, or a named target for each")
                .at(&toolkit.origin));
        }
        let (mut targets, imports) = (Vec::new(), self.imports()?);
        for &backend in &backends {
            let vendor = backend.label().to_owned();
            let name = match self.name {
                Some(name) if backends.len() == 1 => name.to_owned(),
                Some(name) => format!("{name}-{vendor}"),
                None => vendor,
            };
            let archs: Vec<_> = archs.iter().filter(|arch| arch.backend() == backend).cloned().collect();
            rules::check_feature_modes(&archs).map_err(|error| error.at(&list.origin))?;
            let toolkits = self.toolkits(backend.built_from())?;
            for toolkit in &toolkits {
                let version = toolkit.version.filter(|_| toolkits.len() > 1);
                let name = version.map_or(name.clone(), |version| format!("{name}-{version}"));
                let target = self.target(name, backend, archs.clone(), toolkit.clone(), &imports)?;
                rules::check(&target, target.toolkit.version).map_err(|error| match self.name {
                    Some(name) => error.at(format!("target `{name}`")),
                    None => error,
                })?;
                targets.extend(if self.on("per-arch") { per_arch::split(target)? } else { vec![target] });
            }
        }
        Ok(targets)
    }

    /// The host's variables say nothing of what is in a container.
    fn tools_env(&self) -> Environment {
        if self.all.get("container").is_some() { Environment::default() } else { self.env.clone() }
    }

    fn target(
        &self,
        name: String,
        backend: Backend,
        archs: Vec<Arch>,
        toolkit: Toolkit,
        imports: &Imports,
    ) -> Result<Target> {
        let all = &self.all;
        let container = all.get("container").map(container).transpose()?;
        let tools_env = &self.tools_env();
        let container = container.map(|name| with_version(name, toolkit.version)).transpose()?;
        let blas = all.get("blas").map_or(Ok(Blas::Open), |setting| blas(setting, tools_env))?;
        let format = all.parse("format", format)?.unwrap_or(Format::Bz2);
        let blas = if format == Format::Whl && blas == Blas::Open { Blas::OpenWheel } else { blas };
        let (sha256, version) = (all.parse("sha256", digest::parse)?, all.parse("magma-version", str::parse)?);
        let Identified { source, version: found } = (self.identify)(&Unidentified {
            source: all.get("source").map_or(Ok(Source::Default), Source::parse)?,
            sha256: sha256.clone(),
            offline: self.on("offline"),
            needs_version: version.is_none(),
        })?;
        let recipe = self.recipe(backend, archs, version.or(found).unwrap_or(MAGMA.default), &blas, format, imports)?;
        let target = Target {
            name,
            is_named: self.name.is_some(),
            recorded_fixes: None,
            toolkit,
            source,
            sha256,
            allow_untested: self.on("allow-untested"),
            patches: patch::select(recipe.magma_version, recipe.fortran, &recipe.without_patches, all.get("patch"))?,
            local_inputs: self.local_inputs().chain(imports.files.iter().cloned()).collect(),
            unindexed_names: imports.unindexed.iter().cloned().collect(),
            split_from: None,
            recipe,
            blas,
            cxx: tools_env.get("CXX").map(|setting| setting.text()),
            fortran_compiler: tools_env.get("FC").map(|setting| setting.text()),
            container,
            launcher: all.get("launcher").map(|s| s.parse(|text| name_or_path(s, text))).transpose()?,
            shard: all.parse("shard", shard)?,
            name_template: all.get("name").map_or(name::DEFAULT_TEMPLATE.into(), Setting::text),
            out: all.get("out").map_or("dist".into(), |setting| setting.base.join(setting.text())),
            format,
            jobs: all.parse("jobs", |text| number(text, 1, MAX_JOBS as u64))?.map(|jobs| jobs as usize),
            offline: self.on("offline"),
            force: self.on("force"),
        };
        // Options are text, so such a path has lost its real name by now.
        all.parse("out", |text| match text.contains(char::REPLACEMENT_CHARACTER) {
            true => Err(Error::usage(format!("{text} is not UTF-8")).with_hint("name another folder")),
            false => Ok(()),
        })?;
        // Whether the name's template is valid does not depend on the version that is filled in.
        all.parse("name", |_| target.package_name(MAGMA.default))?;
        Ok(target)
    }

    fn local_inputs(&self) -> impl Iterator<Item = PathBuf> {
        let settings = ["patch", "source"].into_iter().filter_map(|key| self.all.get(key));
        let paths = settings.flat_map(|setting| setting.values.iter().flat_map(|value| setting.path(value)));
        paths.filter(|path| path.exists())
    }

    fn on(&self, key: &str) -> bool {
        self.all.switch(key) == Some(true)
    }

    fn recipe(
        &self,
        backend: Backend,
        archs: Vec<Arch>,
        magma_version: Version,
        blas: &Blas,
        format: Format,
        imports: &Imports,
    ) -> Result<Recipe> {
        let all = &self.all;
        let (static_library, shared) = match (all.switch("static"), all.switch("shared")) {
            (None, None) if format == Format::Whl => (false, true),
            (None, None) => (backend.built_from() != Backend::Hip, backend.built_from() == Backend::Hip),
            (Some(false), Some(false)) => {
                return Err(Error::usage("`static` and `shared` are both false").with_hint("set one of them to true"));
            }
            (first, second) => (first.unwrap_or(second == Some(false)), second.unwrap_or(first == Some(false))),
        };
        let epoch = self.env.get("SOURCE_DATE_EPOCH").map(|s| s.parse(|text| number(text, 0, u32::MAX.into())));
        Ok(Recipe {
            backend,
            archs,
            compiled_with: Vec::new(),
            platform: all.parse("platform", str::parse)?.unwrap_or_else(Platform::host),
            magma_version: Version { patch: magma_version.patch.or(Some(0)), ..magma_version },
            routines: self.routines(imports)?,
            static_library,
            shared,
            ilp64: self.on("ilp64"),
            openmp: self.openmp()?,
            sparse: self.on("sparse"),
            fortran: all.switch("fortran").unwrap_or(imports.uses_modules),
            slim: self.on("slim"),
            blas: match blas {
                Blas::Open => "openblas".into(),
                Blas::OpenWheel => python::OPENBLAS.into(),
                Blas::Mkl { .. } => "mkl".into(),
                Blas::StaticMkl => "mkl-static".into(),
                Blas::Libraries(paths) => {
                    text::join(paths.iter().filter_map(|path| Some(path.file_name()?.display())), ";")
                }
            },
            cxx_flags: self.flags("cxx-flag")?,
            device_flags: self.flags("device-flag")?,
            link_flags: [self.flags("link-flag")?, all.get("blas").map_or(Ok(Vec::new()), blas_flags)?].concat(),
            without_patches: all.parse("without-patch", patch::builtin_names)?.unwrap_or_default(),
            generates_copies: true,
            build_number: all.parse("build-number", |text| number(text, 0, u32::MAX.into()))?.unwrap_or(1) as u32,
            epoch: epoch.transpose()?.unwrap_or(DEFAULT_EPOCH),
        })
    }

    /// Without OpenMP, MAGMA compiles several sparse routines to functions that do nothing and report success.
    fn openmp(&self) -> Result<bool> {
        match (self.all.switch("openmp"), self.on("sparse")) {
            (Some(false), true) => {
                Err(Error::usage("the sparse library needs OpenMP: without it, parilut and parict would do nothing")
                    .with_hint("remove `openmp = false`, or leave the sparse library out"))
            }
            (chosen, is_sparse) => Ok(chosen.unwrap_or(is_sparse)),
        }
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

    fn imports(&self) -> Result<Imports> {
        let Some(setting) = self.all.get("routines-from") else { return Ok(Imports::default()) };
        let paths: Result<Vec<_>> = setting.values.iter().map(|value| setting.path(value)).collect();
        paths.and_then(|paths| Imports::of(&paths)).map_err(|error| error.at(&setting.origin))
    }

    fn routines(&self, imports: &Imports) -> Result<Option<Vec<String>>> {
        let mut names = self.all.parse("routines", routine_names)?.unwrap_or_default();
        names.extend(imports.symbols.iter().cloned());
        // A program that uses only a module's own procedures must not get the whole library.
        names.extend((names.is_empty() && imports.uses_modules).then(|| "magma_init".to_owned()));
        Ok((!names.is_empty() && !names.contains("all")).then(|| names.into_iter().collect()))
    }

    fn toolkits(&self, backend: Backend) -> Result<Vec<Toolkit>> {
        let home = self.tools_env().toolkit_home(backend);
        let folder = |setting: &Setting| setting.parse(|text| Ok((setting.path(text)?, setting.origin.clone())));
        let named = self.upper.get("toolkit").cloned().or_else(|| self.env.toolkit_version(backend));
        let named = named.or_else(|| self.all.get("toolkit").filter(|_| home.is_none()).cloned());
        let versions = named.as_ref().map(toolkit_list).transpose()?.unwrap_or_default();
        if !versions.is_empty() {
            let folder = home.as_ref().map(folder).transpose()?;
            return Ok(versions.into_iter().map(|v| Toolkit { version: Some(v), folder: folder.clone() }).collect());
        }
        let version =
            named.as_ref().map(|setting| setting.parse(|text| toolkit_version(text, setting))).transpose()?.flatten();
        let place = named.filter(|_| version.is_none()).or(home);
        Ok(vec![Toolkit { version, folder: place.as_ref().map(folder).transpose()? }])
    }
}
