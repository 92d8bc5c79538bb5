//! The C++ compiler.

use std::path::PathBuf;

use crate::platform::Platform;
use crate::spec::Target;
use crate::support::option_names::{CXX_FLAG, FORTRAN, LAUNCHER, PLATFORM};
use crate::support::runner::{Runner, Tool};
use crate::support::shell::words;
use crate::{Error, Result};

const BINUTILS: [&str; 2] = ["ar", "objcopy"];
const NUMBERED_COMPILERS: std::ops::RangeInclusive<u32> = 7..=20;

#[derive(Debug, Clone)]
pub(crate) struct HostCompiler {
    pub path: PathBuf,
}

impl HostCompiler {
    /// The one that the environment names, then the platform's default, then the others from the newest down.
    pub fn installed(cxx: Option<&str>, platform: Platform, runner: &Runner) -> Result<Vec<Self>> {
        let prefix = if platform == Platform::host() { String::new() } else { format!("{}-", platform.multiarch()) };
        let numbered = NUMBERED_COMPILERS.rev().map(|major| format!("{prefix}g++-{major}"));
        // An image may be of that platform itself.
        let others = words![format!("{prefix}g++"), ..numbered, "g++", "c++", "clang++"];
        let named = named_by_cc(platform).filter(|_| runner.is_host());
        let found = runner.which(&words![..named, ..cxx, ..others])?;
        if let Some(cxx) = cxx.filter(|cxx| found.iter().all(|(name, _)| name != cxx)) {
            return Err(Error::toolchain(format!("CXX is `{cxx}`, which is not a program {}", runner.place()))
                .with_hint(format!(
                    "set CXX to a compiler alone; flags go after {CXX_FLAG}, and a compiler cache after {LAUNCHER}"
                )));
        }
        Ok(found.into_iter().map(|(_, path)| Self { path }).collect())
    }

    /// What it compiles for; empty if it does not say.
    pub fn triple(&self, runner: &Runner) -> String {
        runner.answer(&Tool::new(&self.path).arg("-dumpmachine")).ok().flatten().unwrap_or_default().trim().to_owned()
    }

    /// The same, if that is `platform` or it does not say.
    pub(super) fn triple_for(&self, platform: Platform, runner: &Runner) -> Result<String> {
        let (triple, cpu) = (self.triple(runner), platform.row().cpu);
        if triple.is_empty() || triple.starts_with(cpu) {
            return Ok(triple);
        }
        Err(Error::toolchain(format!(
            "{} compiles for {triple}, and the package is for {platform}",
            self.path.display()
        ))
        .with_hint(format!("set CXX to a compiler for {cpu}, or choose another {PLATFORM}")))
    }

    /// The first line of `--version`, without the name that it was called by.
    pub fn version(&self, runner: &Runner) -> Result<String> {
        let banner = runner.require(&Tool::new(&self.path).arg("--version"), &self.path.to_string_lossy())?;
        let line = banner.lines().next().unwrap_or_default();
        Ok(match line.split_once(" (") {
            Some((name, rest)) if !name.contains(' ') => format!("gcc ({rest}"),
            _ => line.to_owned(),
        })
    }
}

/// The compiler that Rust's build scripts use for `platform`, which `CXX_<triple>` and `TARGET_CXX` choose too.
fn named_by_cc(platform: Platform) -> Option<String> {
    let mut build = cc::Build::new();
    build.cpp(true).target(&platform.triple()).host(&Platform::host().triple()).opt_level(0).debug(false);
    let compiler = build.cargo_metadata(false).cargo_warnings(false).no_default_flags(true).try_get_compiler().ok()?;
    // That is its default, and may be a clang. g++ is what the toolkits support best.
    Some(compiler.path().to_string_lossy().into_owned()).filter(|name| name != "c++")
}

/// The compilers that may serve `target`.
pub(super) fn candidates(target: &Target, runner: &Runner) -> Result<Vec<HostCompiler>> {
    let platform = target.recipe.platform;
    let compilers = HostCompiler::installed(target.cxx.as_deref(), platform, runner)?;
    if compilers.is_empty() || runner.which(&BINUTILS)?.len() < BINUTILS.len() {
        return Err(Error::toolchain(format!("a C++ compiler, ar and objcopy are needed {}", runner.place()))
            .with_hint("install g++ and binutils"));
    }
    if target.cxx.is_some() {
        compilers[0].triple_for(platform, runner)?;
    }
    if target.is_cross() && !compilers.iter().any(|compiler| compiler.triple(runner).starts_with(platform.row().cpu)) {
        return Err(Error::toolchain(format!("no C++ compiler for {platform} was found {}", runner.place()))
            .with_hint(format!(
                "install g++-{}, or set CXX to a cross compiler",
                platform.multiarch().replace('_', "-")
            )));
    }
    Ok(compilers)
}

/// The Fortran compiler, if `target` needs one.
pub(super) fn fortran(target: &Target, runner: &Runner) -> Result<Option<String>> {
    if !target.recipe.fortran {
        return Ok(None);
    }
    let multiarch = target.recipe.platform.multiarch();
    let (usual, package) = match target.is_cross() {
        true => (format!("{multiarch}-gfortran"), format!("gfortran-{}", multiarch.replace('_', "-"))),
        false => ("gfortran".to_owned(), "gfortran".to_owned()),
    };
    let name = target.fortran_compiler.clone().unwrap_or(usual);
    let is_gfortran =
        runner.answer(&Tool::new(&name).arg("--version"))?.is_some_and(|text| text.starts_with("GNU Fortran"));
    is_gfortran.then_some(Some(name.clone())).ok_or_else(|| {
        Error::toolchain(format!("{FORTRAN} needs gfortran, and `{name}` is not one {}", runner.place()))
            .with_hint(format!("install {package}, or set FC to it"))
    })
}
