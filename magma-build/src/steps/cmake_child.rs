//! Building a CMake project with the `cmake` crate. It panics on a failure and cannot capture output, so it runs in a
//! child process.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::platform::Platform;
use crate::support::runner::Tool;
use crate::toolchain::BuildTools;

/// It holds the version, since the project's fields may change with any release.
const FLAG: &str = concat!("--magma-build-cmake-worker-", env!("CARGO_PKG_VERSION"));

#[derive(Serialize, Deserialize)]
pub(crate) struct Project {
    pub source: PathBuf,
    /// The build folder is `build` in this one.
    pub out: PathBuf,
    pub cxx: PathBuf,
    pub definitions: Vec<(String, String)>,
}

impl Project {
    /// The command with which `program` builds all that can be built. Ninja's output is the command's.
    pub fn command(mut self, program: &Path, tools: &BuildTools, jobs: usize) -> Result<Tool> {
        self.definitions.push(("CMAKE_MAKE_PROGRAM".into(), tools.ninja.path.to_string_lossy().into_owned()));
        let project = serde_json::to_string(&self).map_err(std::io::Error::other)?;
        let tool = Tool::new(program).arg(FLAG).arg(project).env("CMAKE", &tools.cmake.path);
        Ok(tool.env("NUM_JOBS", jobs.to_string()).env("NINJA_STATUS", "[%f/%t] ").env("RUST_BACKTRACE", "0"))
    }
}

/// Builds the project if this process was started for that.
pub(crate) fn serve() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|flag| flag == FLAG)?;
    let project = arguments.next().and_then(|json| serde_json::from_slice::<Project>(json.as_encoded_bytes()).ok());
    let Some(project) = project else { return Some(ExitCode::FAILURE) };
    let triple = Platform::host().triple();
    let mut config = cmake::Config::new(&project.source);
    for (name, value) in &project.definitions {
        config.define(name, value);
    }
    // Outside a build script, the crate must be told what Cargo would tell it.
    config.target(&triple).host(&triple).out_dir(&project.out).profile("None").no_default_flags(true);
    config.define("CMAKE_CXX_COMPILER", &project.cxx).generator("Ninja").build_target("all").build_arg("-k0").build();
    Some(ExitCode::SUCCESS)
}
