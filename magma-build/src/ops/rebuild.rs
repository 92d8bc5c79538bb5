//! Building a package again from its own recipe, and comparing.

use std::path::Path;

use serde::Serialize;

use crate::ops::pipeline::Job;
use crate::package::recipe;
use crate::spec::{Fixes, Recipe, python};
use crate::support::cache::Store;
use crate::support::option_names::{CONTAINER, CXX_FLAG, DEVICE_FLAG, LINK_FLAG, SOURCE};
use crate::support::shell::Script;
use crate::support::text;
use crate::toolchain::vendor;
use crate::{BuildInfo, Builder, Config, Difference, Error, ErrorKind, Options, Package, Result, Target};

/// How a package compares with a new build of its recipe.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether the two tarballs have the same bytes.
    pub identical: bool,
    /// The package's SHA-256.
    pub original_sha256: String,
    /// The SHA-256 of the new build.
    pub rebuilt_sha256: String,
    /// What [`Package::diff`] finds. The package is the first of the two, and the new build is the second.
    pub differences: Vec<Difference>,
}

impl Builder {
    /// Builds `package` again from its `info/recipe`, with no cached step.
    ///
    /// The recipe decides all that it records. `options` say where things are on this machine:
    /// `toolkit`, `container`, `source`, `blas`, `jobs` and `offline`.
    ///
    /// A compiler's flag can run any program. So a recipe that has flags is refused, unless `options` name a container
    /// or give the same flags.
    pub fn rebuild(&self, package: &Package, options: &Options) -> Result<Comparison> {
        let scratch = self.cache.scratch()?;
        let unpacked = scratch.path().join("original");
        package.unpack(&unpacked)?;
        let (mut target, checksum) = recipe::read(&unpacked, &package.manifest().name, |recipe| {
            let options = options.clone().arch(text::join(&recipe.archs, ",")).out(scratch.path()).allow_untested(true);
            let options = options.platform(recipe.platform.row().name).static_library(recipe.static_library);
            let is_mkl = ["mkl", "mkl-static"].contains(&recipe.blas.as_str());
            let options = if is_mkl { options.blas(&recipe.blas) } else { options };
            let options = if recipe.blas == python::OPENBLAS { options.format("whl") } else { options };
            let target = self.clone().config(Config::default()).targets(&options)?.swap_remove(0);
            check_flags(recipe, &target)?;
            Ok(target)
        })?;
        let BuildInfo { fixes: present, unapplied_fixes: unapplied, .. } = package.build_info_in(&unpacked)?;
        target.recorded_fixes = Some(Fixes { present, unapplied });
        let mut context = self.context(std::slice::from_ref(&target))?;
        context.events = self.events.about(&target.name);
        let rebuilt = context.within_jobs(|| {
            Job::with(&target, &context, |mut job| {
                let found = &job.inputs.source_checksum;
                if *found != checksum {
                    return Err(Error::new(ErrorKind::Source, format!("the source is {found}, not {checksum}"))
                        .with_hint(format!("pass the package's own source to {SOURCE}")));
                }
                if target.container.is_none() {
                    check_source_list(&job.tree.root, vendor(target.backend()).facts().source_list)?;
                }
                job.make(&Store::at(scratch.path().join("steps")), None)?;
                Package::open(&job.plan.path)
            })
        })?;
        let (original_sha256, rebuilt_sha256) = (package.sha256()?, rebuilt.sha256()?);
        let differences = package.diff_in(&rebuilt, scratch.path(), &self.cancel)?;
        Ok(Comparison { identical: original_sha256 == rebuilt_sha256, original_sha256, rebuilt_sha256, differences })
    }
}

fn check_flags(recipe: &Recipe, local: &Target) -> Result<()> {
    let flags = |recipe: &Recipe| {
        let kinds =
            [(CXX_FLAG, &recipe.cxx_flags), (DEVICE_FLAG, &recipe.device_flags), (LINK_FLAG, &recipe.link_flags)];
        let each = kinds.into_iter().flat_map(|(kind, flags)| flags.iter().map(move |f| format!("{kind}={f}")));
        each.collect::<Vec<_>>()
    };
    let (stored, given) = (flags(recipe), flags(&local.recipe));
    if stored == given || given.is_empty() && local.container.is_some() {
        return Ok(());
    }
    if stored.is_empty() {
        return Err(Error::usage("the package was built with no flags").with_hint("leave the flags out"));
    }
    // A stranger's flag must not be able to hide itself with a terminal's control characters.
    let visible = |flag: &String| flag.replace(char::is_control, "\u{fffd}");
    let shown = Script::quote(&stored.iter().map(visible).collect::<Vec<_>>());
    Err(Error::usage(format!("the package's recipe has flags, which could run any program on this machine: {shown}"))
        .with_hint(format!(
            "pass {CONTAINER} to run the tools there; or, if you trust these flags, pass the same ones"
        )))
}

/// CMake runs MAGMA's list of source files as a script, so a stranger's patch or source could put any command into it.
fn check_source_list(root: &Path, list: &str) -> Result<()> {
    let script = std::fs::read(root.join(list)).unwrap_or_default();
    let command = text::pattern(r"(?-u)(\w+)\s*\(");
    let mut commands = command.captures_iter(&script).map(|found| found[1].escape_ascii().to_string().to_lowercase());
    let Some(other) = commands.find(|name| name != "set" && name != "list") else { return Ok(()) };
    Err(Error::usage(format!("the package's {list} has the command {other}(), which CMake would run on this machine"))
        .with_hint(format!("pass {CONTAINER} to run the tools there")))
}
