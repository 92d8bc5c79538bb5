//! What a build would do, worked out without downloading or compiling anything.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::compile::tree_index::is_indexed_release;
use crate::compile::{fixes, routines, tree_index};
use crate::estimate::cold_build::{self, Estimate};
use crate::package::replace;
use crate::source;
use crate::spec::data::GPUS;
use crate::spec::index::Index;
use crate::spec::{Target, Version, generic, rules};
use crate::support::cache::Cache;
use crate::support::context::Context;
use crate::support::option_names::TOOLKIT;
use crate::support::runner::Runner;
use crate::support::text;
use crate::toolchain::{self, Installation, Toolchain};
use crate::{Arch, Backend, Builder, Cancel, Error, Result};

/// What building one target would make. The fields are the keys of `plan --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The target's name.
    pub target: String,
    /// The package's file name. A wheel's lacks the digest of its files, and has the tag `linux`, which the build may
    /// change to a `manylinux`.
    pub package: String,
    /// Where the package would be written.
    #[serde(serialize_with = "crate::support::text::lossy_path")]
    pub path: PathBuf,
    /// `linux-64` or `linux-aarch64`.
    pub platform: String,
    /// CUDA or HIP.
    pub backend: Backend,
    /// The architectures, by their canonical names.
    pub archs: Vec<Arch>,
    /// The toolkit's major and minor version.
    pub toolkit_version: String,
    /// MAGMA's version.
    pub magma_version: String,
    /// Where the source would come from.
    pub source: String,
    /// The file names of the patches that would be applied, in order.
    pub patches: Vec<String>,
    /// Whether those are known to fit. They are not if they must be tried on a source that is not downloaded yet.
    pub patches_checked: bool,
    /// The routines; `None` for the whole library.
    pub routines: Option<Vec<String>>,
    /// `static`, `shared` or both.
    pub libraries: Vec<String>,
    /// The image or root directory that the tools would run in.
    pub container: Option<String>,
    /// What it would take with nothing cached.
    pub estimate: Estimate,
    /// The share of the compilers' estimated time, from 0 to 1, whose steps are in the bucket, if one was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_in_remote: Option<f64>,
    /// A shorter list of architectures for the same GPUs, where AMD's generic targets give one.
    pub generic: Option<GenericOffer>,
    /// What it would take with [`slim`](crate::Options::slim), where that saves over a quarter of the time.
    pub slim: Option<Estimate>,
}

fn slim_offer(target: &Target, toolkit: Version, own: &Estimate, cache: &Cache) -> Option<Estimate> {
    let mut other = target.clone();
    other.recipe.slim = true;
    Some(cold_build::estimate(&other, toolkit, cache)).filter(|slim| 4 * slim.cpu_seconds < 3 * own.cpu_seconds)
}

/// A list with generic targets in place of their processors. It is never chosen for the user, since the code differs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GenericOffer {
    /// What to pass as the architectures.
    pub archs: Vec<Arch>,
    /// What that would take with nothing cached.
    pub estimate: Estimate,
}

impl GenericOffer {
    fn of(target: &Target, toolkit: Version, cache: &Cache) -> Option<Self> {
        let mut other = target.clone();
        other.recipe.archs = generic::cover(target.archs(), toolkit)?;
        Some(Self { estimate: cold_build::estimate(&other, toolkit, cache), archs: other.recipe.archs })
    }
}

impl Builder {
    /// Says what building `targets` would do, and refuses what a build would refuse before compiling, as far as that
    /// can be known here. Nothing is downloaded or compiled.
    pub fn plan(&self, targets: &[Target]) -> Result<Vec<Plan>> {
        self.plan_each(targets, |target, plan| {
            replace::check(target, plan.toolkit_version.parse()?, &plan.path)?;
            self.try_source(target, plan)?;
            // A toolkit or an image that is not here yet is taken at its word, so its tools cannot be asked.
            let Ok(runner) = Runner::new(target.container.as_deref(), &self.cache, true, &self.cancel) else {
                return Ok(());
            };
            let Ok(found) = toolchain::locate(target, &runner, &self.cache) else { return Ok(()) };
            Toolchain::check(target, found.as_ref(), &runner).map(drop)
        })
    }

    /// The plans for any machine. `check_here` refuses a target for what this machine has or lacks.
    pub(super) fn plan_each(
        &self,
        targets: &[Target],
        check_here: impl Fn(&Target, &mut Plan) -> Result<()>,
    ) -> Result<Vec<Plan>> {
        let plan = |target: &Target| {
            let mut plan = Plan::without_building(target, &self.cache, &self.cancel)?;
            check_here(target, &mut plan)?;
            Ok(plan)
        };
        let named = |target: &Target| {
            let name = |error: Error| error.at(format!("target `{}`", target.name));
            plan(target).map_err(|error| if targets.len() > 1 { name(error) } else { error })
        };
        let plans = targets.iter().map(named).collect::<Result<Vec<_>>>()?;
        check_distinct(&plans)?;
        Ok(plans)
    }

    /// Patches the source as a build would, if the source is here and the result is not known beforehand. The routines
    /// and the estimate are then those of that tree.
    fn try_source(&self, target: &Target, plan: &mut Plan) -> Result<()> {
        let is_at_hand = source::check_without_download(target, &self.cache)?;
        // The index speaks only for the dense library of one release.
        let is_indexed = |names: &&Vec<String>| is_indexed_release(target) && routines::resolve_by_index(names).is_ok();
        let unknown_names = target.recipe.routines.as_ref().filter(|names| !is_indexed(names));
        if !is_at_hand || plan.patches_checked && is_indexed_release(target) && unknown_names.is_none() {
            return Ok(());
        }
        let context = Context { offline: true, ..self.context(&[])? };
        let tree = source::prepare(&source::fetch(target, &context)?, target, &context)?;
        fixes::check(&tree, target, &context.events)?;
        (plan.patches, plan.patches_checked) = (tree.patches.iter().map(|patch| patch.name.clone()).collect(), true);
        let table = tree_index::table(&tree.root, target, target.recipe.routines.is_some())?;
        let index = Index::parse(&table);
        target.recipe.routines.iter().try_for_each(|names| routines::resolve_in(&index, names).map(drop))?;
        plan.estimate = cold_build::estimate_with(&index, target, plan.toolkit_version.parse()?, &self.cache);
        Ok(())
    }
}

impl Plan {
    /// A declared version is taken at its word, so this works where no toolkit is installed.
    pub(crate) fn without_building(target: &Target, cache: &Cache, cancel: &Cancel) -> Result<Self> {
        let unlisted = target
            .archs()
            .iter()
            .filter_map(Arch::amd)
            .find(|arch| GPUS.hip.processors().all(|name| *name != arch.processor));
        if let (Some(version), None) = (target.toolkit.version, unlisted) {
            return Self::for_toolkit(target, version, cache);
        }
        let found = Runner::new(target.container.as_deref(), cache, true, cancel).and_then(|runner| {
            let found = toolchain::locate(target, &runner, cache)?;
            if let Some(toolkit) = &found {
                rules::check(target, Some(toolkit.version))?;
                toolchain::vendor(target.backend()).check_archs(target, toolkit, &runner)?;
            }
            Ok(found)
        });
        match (found, unlisted) {
            (Ok(found), _) => Self::for_installation(target, found.as_ref(), cache),
            (Err(error), _) if error.kind() != crate::ErrorKind::Toolchain => Err(error),
            (Err(_), Some(arch)) => {
                Err(Error::usage(format!("unknown architecture `{}`, and no compiler is here to ask", arch.processor))
                    .with_hint(text::did_you_mean(&arch.processor, GPUS.hip.processors())))
            }
            (Err(error), None) => {
                let hint = format!(
                    "to plan without it, give its version to {TOOLKIT}; to build, {}",
                    error.hint().unwrap_or("install it")
                );
                Err(error.with_hint(hint))
            }
        }
    }

    /// `found` is what [`toolchain::locate`] gave.
    pub(crate) fn for_installation(target: &Target, found: Option<&Installation>, cache: &Cache) -> Result<Self> {
        let version = found.map(|toolkit| toolkit.version.series()).or(target.toolkit.version);
        Self::for_toolkit(target, version.unwrap_or(GPUS.cuda.provisioned), cache)
    }

    /// It also refuses a target whose build is certain to fail.
    fn for_toolkit(target: &Target, toolkit: Version, cache: &Cache) -> Result<Self> {
        rules::check(target, Some(toolkit))?;
        let recipe = &target.recipe;
        rules::check_include_paths(recipe)?;
        target.patches.iter().filter(|patch| !patch.automatic).try_for_each(source::check_syntax)?;
        if let Some(names) = recipe.routines.as_ref().filter(|_| tree_index::is_stored(target)) {
            routines::resolve_by_index(names)?;
        }
        let estimate = cold_build::estimate(target, toolkit, cache);
        crate::compile::check_reach(target, estimate.library_bytes)?;
        let kinds = [(recipe.static_library, "static"), (recipe.shared, "shared")];
        Ok(Self {
            target: target.name.clone(),
            package: target.file_name(toolkit)?,
            path: target.package_path(toolkit)?,
            platform: target.platform().to_owned(),
            backend: recipe.backend,
            archs: recipe.archs.clone(),
            toolkit_version: toolkit.to_string(),
            magma_version: recipe.magma_version.to_string(),
            source: target.source.label(),
            patches: target.patches.iter().map(|patch| patch.name.clone()).collect(),
            patches_checked: source::is_known_to_fit(target),
            routines: recipe.routines.clone(),
            libraries: kinds.iter().filter(|(wanted, _)| *wanted).map(|(_, kind)| (*kind).to_owned()).collect(),
            container: target.container.clone(),
            slim: slim_offer(target, toolkit, &estimate, cache),
            estimate,
            share_in_remote: None,
            generic: GenericOffer::of(target, toolkit, cache),
        })
    }
}

pub(crate) fn check_distinct(plans: &[Plan]) -> Result<()> {
    let mut writers = HashMap::new();
    for plan in plans {
        if let Some(earlier) = writers.insert(&plan.path, plan) {
            return Err(Error::usage(format!(
                "the targets `{}` and `{}` would both write {}",
                earlier.target,
                plan.target,
                plan.path.display()
            ))
            .with_hint("give one of them another `name` or `build-number`; a name may hold {target}"));
        }
    }
    Ok(())
}
