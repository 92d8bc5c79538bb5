//! CMake and Ninja: the machine's own where they are new enough, or else pinned ones.

use std::path::PathBuf;

use super::wheels;
use crate::platform::Platform;
use crate::spec::Version;
use crate::spec::data::{WHEELS, WheelSet};
use crate::support::cache::Cache;
use crate::support::context::Context;
use crate::support::runner::{Runner, Tool};
use crate::{Error, Result};

const OLDEST_CMAKE: (u32, u32) = (3, 18);
const OLDEST_NINJA: (u32, u32) = (1, 10);
/// The first Ninja that takes its jobs from a jobserver.
const JOBSERVER_NINJA: (u32, u32) = (1, 13);

#[derive(Debug, Clone)]
pub(crate) struct BuildTool {
    pub path: PathBuf,
    pub version: Version,
}

impl BuildTool {
    fn is_at_least(&self, version: (u32, u32)) -> bool {
        (self.version.major, self.version.minor) >= version
    }
}

/// They only start the compilers, so their versions are in no cache key and no package.
pub(crate) struct BuildTools {
    pub cmake: BuildTool,
    pub ninja: BuildTool,
}

impl BuildTools {
    pub fn prepare(runner: &Runner, context: &Context) -> Result<Self> {
        let get = |name: &str, set: &WheelSet, oldest| {
            if let Some(tool) = find(name, set, oldest, runner, &context.cache)? {
                return Ok(tool);
            }
            wheels::install(set, context)?;
            find(name, set, oldest, runner, &context.cache)?.ok_or_else(|| {
                Error::toolchain(format!("the {} that was installed does not run {}", set.title, runner.place()))
                    .with_hint(format!("install {name} there"))
            })
        };
        // An older Ninja is used if no newer one can be downloaded. It cannot share jobs between targets.
        let ninja = get("ninja", &WHEELS[&Platform::host()].ninja, JOBSERVER_NINJA).or_else(|error| {
            find("ninja", &WHEELS[&Platform::host()].ninja, OLDEST_NINJA, runner, &context.cache)?.ok_or(error)
        })?;
        Ok(Self { cmake: get("cmake", &WHEELS[&Platform::host()].cmake, OLDEST_CMAKE)?, ninja })
    }

    /// CMake and Ninja as far as they are there already.
    pub fn survey(runner: &Runner, cache: &Cache) -> Result<[(&'static str, Option<BuildTool>); 2]> {
        Ok([
            ("cmake", find("cmake", &WHEELS[&Platform::host()].cmake, OLDEST_CMAKE, runner, cache)?),
            ("ninja", find("ninja", &WHEELS[&Platform::host()].ninja, OLDEST_NINJA, runner, cache)?),
        ])
    }

    pub fn ninja_has_jobserver(&self) -> bool {
        self.ninja.is_at_least(JOBSERVER_NINJA)
    }
}

fn find(name: &str, set: &WheelSet, oldest: (u32, u32), runner: &Runner, cache: &Cache) -> Result<Option<BuildTool>> {
    let on_path = runner.which(&[name])?.into_iter().map(|(_, path)| path);
    let pinned = std::iter::once_with(|| wheels::installed(set, cache)).flatten();
    for path in on_path.chain(pinned.map(|root| runner.inside(&root.join("bin").join(name)))) {
        let banner = runner.answer(&Tool::new(&path).arg("--version"))?.unwrap_or_default();
        // Such as "cmake version 3.25.1" or "1.13.2.git.kitware.jobserver-pipe-1".
        let numbers = banner.split(|c: char| !c.is_ascii_digit() && c != '.').find(|word| word.contains('.'));
        let version = numbers.and_then(|numbers| numbers.trim_end_matches('.').parse().ok());
        if let Some(tool) = version.map(|version| BuildTool { path, version }).filter(|tool| tool.is_at_least(oldest)) {
            return Ok(Some(tool));
        }
    }
    Ok(None)
}
