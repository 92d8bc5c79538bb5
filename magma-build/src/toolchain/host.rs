//! The C++ compiler.

use std::path::PathBuf;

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
    /// `CXX`, then the default compiler, then the others from the newest down.
    pub fn installed(cxx: Option<&str>, runner: &Runner) -> Result<Vec<Self>> {
        let numbered = NUMBERED_COMPILERS.rev().map(|major| format!("g++-{major}"));
        let found = runner.which(&words![..cxx, "g++", ..numbered, "c++", "clang++"])?;
        if let Some(cxx) = cxx.filter(|cxx| found.first().is_none_or(|(name, _)| name != cxx)) {
            return Err(Error::toolchain(format!("CXX is `{cxx}`, which is not a program {}", runner.place()))
                .with_hint(
                    "set CXX to a compiler alone; flags go after --cxx-flag, and a compiler cache after --launcher",
                ));
        }
        Ok(found.into_iter().map(|(_, path)| Self { path }).collect())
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

pub(super) fn candidates(cxx: Option<&str>, runner: &Runner) -> Result<Vec<HostCompiler>> {
    let compilers = HostCompiler::installed(cxx, runner)?;
    if compilers.is_empty() || runner.which(&BINUTILS)?.len() < BINUTILS.len() {
        return Err(Error::toolchain(format!("a C++ compiler, ar and objcopy are needed {}", runner.place()))
            .with_hint("install g++ and binutils"));
    }
    Ok(compilers)
}
