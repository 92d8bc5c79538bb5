//! A short compile that picks a host compiler and proves the tools before the long one.

use std::path::Path;

use super::{HostCompiler, Toolchain, words};
use crate::cache::Area;
use crate::context::Context;
use crate::runner::{Output, Tool};
use crate::{Error, ErrorKind, Result, digest, files};

const KERNEL: &str = "kernel.cu";
const HEADERS: &str = "headers.cpp";

/// Sets the toolchain's host compiler to the first of `compilers` that works, and its fingerprint.
pub(super) fn prove(toolchain: &mut Toolchain, compilers: &[HostCompiler], context: &Context) -> Result<()> {
    if let Some(launcher) = &toolchain.target.launcher
        && toolchain.runner.which(&[launcher])?.is_empty()
    {
        return Err(Error::toolchain(format!("the launcher {launcher} is not a program {}", toolchain.runner.place()))
            .with_hint("install it, or leave --launcher out"));
    }
    let scratch = context.cache.scratch()?;
    let folder = scratch.path();
    toolchain.furnish(folder)?;
    files::write(&folder.join(KERNEL), include_str!("../../templates/probe/kernel.cu"))?;
    files::write(&folder.join(HEADERS), include_str!("../../templates/probe/headers.cpp"))?;

    let _slot = context.jobs.one(&context.cancel)?;
    let mut first_failure: Option<Error> = None;
    let mut versions_tried = Vec::new();
    for compiler in compilers {
        let Ok(version) = compiler.version(&toolchain.runner) else { continue };
        if versions_tried.contains(&version) {
            continue;
        }
        versions_tried.push(version.clone());
        toolchain.host = compiler.clone();
        match (attempt(toolchain, version, folder, context), first_failure.take()) {
            (Ok(()), None) => return toolchain.check_lapack(folder, context),
            (Ok(()), Some(failure)) if toolchain.target.cxx.is_some() => {
                return Err(failure.with_hint(format!("{0} works: set CXX={0}, or unset CXX", toolchain.cxx())));
            }
            (Ok(()), Some(failure)) => {
                context.events.warn(format!("{failure}; using {} instead", toolchain.cxx()));
                return toolchain.check_lapack(folder, context);
            }
            (Err(error), _) if error.kind() != ErrorKind::Toolchain => return Err(error),
            (Err(error), earlier) => first_failure = earlier.or(Some(error)),
        }
    }
    context.cancel.check()?;
    Err(first_failure.unwrap_or_else(|| Error::toolchain("no C++ compiler runs").with_hint("install g++")))
}

fn attempt(toolchain: &mut Toolchain, host_version: String, folder: &Path, context: &Context) -> Result<()> {
    let preprocess = |flags: Vec<String>| {
        let command = words![toolchain.cxx(), ..flags, "-E", "-P", "-dD", HEADERS];
        require(toolchain, &command, folder, context).map(|output| output.stdout)
    };
    let headers = preprocess(toolchain.plain_host_flags(false))?;
    let host_headers =
        if toolchain.host_options().is_empty() { String::new() } else { preprocess(toolchain.host_flags(false))? };
    let binutils = toolchain.runner.require(&Tool::new("objcopy").arg("--version"), "objcopy")?;
    // The lines that tell of the compiler and not of where it is.
    let banner = toolchain.toolkit.banner.lines().filter(|line| line.contains("version") || line.contains("release"));
    toolchain.versions = [
        (toolchain.vendor.facts().compiler.to_owned(), crate::text::join(banner, "; ")),
        ("c++".to_owned(), host_version),
        ("binutils".to_owned(), binutils.lines().next().unwrap_or_default().to_owned()),
    ]
    .into();
    let support = toolchain.support_files();
    let support = support.iter().map(|(_, content)| content);
    toolchain.kernel_fingerprint = digest::of_fields(toolchain.versions.values().chain([&headers]).chain(support));
    toolchain.fingerprint = digest::of_fields([&toolchain.kernel_fingerprint, &host_headers]);

    let kernel = toolchain.vendor.probe(toolchain, KERNEL);
    let note = format!("probe-{}", digest::of_fields(kernel.iter().chain([&toolchain.kernel_fingerprint])));
    if context.cache.note(&note).is_none() {
        context.events.status(format!("checking {}", describe(toolchain)));
        require(toolchain, &kernel, folder, context)?;
        context.cache.write_note(&note, "passed")?;
    }
    Ok(())
}

fn describe(toolchain: &Toolchain) -> String {
    format!("{} {} with {}", toolchain.target.backend().toolkit(), toolchain.toolkit.version.series(), toolchain.cxx())
}

fn require(toolchain: &Toolchain, command: &[String], folder: &Path, context: &Context) -> Result<Output> {
    let output = toolchain.run_in(folder, command)?;
    if output.status.success() {
        return Ok(output);
    }
    let log = context.cache.area(Area::Logs).join(format!("probe-{}.log", &digest::of_fields(command)[..8]));
    files::write(&log, format!("{}\n{}", super::Script::quote(command), output.stderr))?;
    let complaint = crate::runner::first_error(&output.stderr).unwrap_or_else(|| output.status.to_string());
    let hint = match &complaint {
        text if text.contains("No space left") => crate::error::DISK_FULL_HINT,
        text if text.contains("No such file") || text.contains("not found") => {
            "the toolkit is incomplete: install the development files of its runtime, BLAS and sparse libraries"
        }
        text if text.contains("target ID") => "this processor lacks that feature; leave the suffix out",
        text if text.contains("option") || text.contains("argument") => "check --cxx-flag and --device-flag",
        _ => "install a g++ that this toolkit supports, such as g++-12, and set CXX to it",
    };
    Err(Error::toolchain(format!("{} cannot compile: {complaint}", describe(toolchain))).with_hint(hint).with_log(&log))
}

impl Toolchain<'_> {
    /// Runs a command in a folder that [`furnish`](Self::furnish) has set up.
    pub fn run_in(&self, folder: &Path, command: &[String]) -> Result<Output> {
        self.runner.run(&self.tool_in(folder, command))
    }

    pub fn tool_in(&self, folder: &Path, command: &[String]) -> Tool {
        let tool = Tool::new("env").args(command).within(folder);
        // Debug information would record the build folder; this name is the same for every build.
        let tool = tool.env("PWD", "/proc/self/cwd");
        // Relative, since nvcc cannot take a comma in it. A launcher's daemon outlives the build
        // folder, so it keeps the system's.
        if self.target.launcher.is_some() { tool } else { tool.env("TMPDIR", "tmp") }
    }
}
