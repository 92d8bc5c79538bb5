//! A short test compile, which picks a host compiler and finds a broken toolchain before the real build starts.

use std::path::Path;

use super::blas::Lapack;
use super::{HostCompiler, Installation, Toolchain, host, toolkit, vendor};
use crate::spec::{Target, rules};
use crate::support::cache::Area;
use crate::support::context::Context;
use crate::support::option_names::{CXX_FLAG, DEVICE_FLAG, LAUNCHER};
use crate::support::runner::{Output, Runner, Tool};
use crate::support::shell::{Script, words};
use crate::support::{digest, files};
use crate::{Error, ErrorKind, Result};

const KERNEL: &str = "kernel.cu";
const HEADERS: &str = "headers.cpp";

/// Sets the toolchain's host compiler to the first of `compilers` that works.
fn prove(toolchain: &mut Toolchain, compilers: &[HostCompiler], context: &Context) -> Result<()> {
    let scratch = context.cache.scratch()?;
    let folder = scratch.path();
    toolchain.set_up_folder(folder)?;
    files::write(&folder.join(KERNEL), toolchain.vendor.probe(toolchain.target.archs()).0)?;
    files::write(&folder.join(HEADERS), include_str!("../../templates/probe/headers.cpp"))?;

    let _slot = context.jobs.one(&context.cancel)?;
    let mut first_failure: Option<Error> = None;
    let mut versions_tried = Vec::new();
    for compiler in compilers {
        let Ok(version) = compiler.version(&toolchain.runner) else { continue };
        // A cross compiler can have the same version as the native one.
        let identity = (version.clone(), compiler.triple(&toolchain.runner));
        if versions_tried.contains(&identity) {
            continue;
        }
        versions_tried.push(identity);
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
            // The error from a compiler that the toolkit accepts is more useful than the toolkit's refusal of another
            // compiler.
            (Err(error), Some(earlier)) if is_refusal(&earlier) && !is_refusal(&error) => first_failure = Some(error),
            (Err(error), earlier) => first_failure = earlier.or(Some(error)),
        }
    }
    context.cancel.check()?;
    Err(first_failure.unwrap_or_else(|| Error::toolchain("no C++ compiler runs").with_hint("install g++")))
}

fn is_refusal(error: &Error) -> bool {
    ["unsupported GNU version", "unsupported clang version", " compiles for "]
        .iter()
        .any(|words| error.to_string().contains(words))
}

fn attempt(toolchain: &mut Toolchain, host_version: String, folder: &Path, context: &Context) -> Result<()> {
    let triple = toolchain.host.triple_for(toolchain.target.recipe.platform, &toolchain.runner)?;
    let is_prefixed =
        toolchain.target.is_cross() && !toolchain.runner.which(&[format!("{triple}-objcopy")])?.is_empty();
    toolchain.binutils_prefix = if is_prefixed { format!("{triple}-") } else { String::new() };
    let first_line = |tool: &str| {
        let banner = toolchain.runner.require(&Tool::new(tool).arg("--version"), tool)?;
        Ok::<_, Error>(banner.lines().next().unwrap_or_default().to_owned())
    };
    let (binutils, fortran) =
        (first_line(&toolchain.binutil("objcopy"))?, toolchain.fortran.as_deref().map(first_line).transpose()?);
    // The lines that tell of the compiler and not of where it is.
    let is_version = |line: &&str| (line.contains("version") || line.contains("release")) && !line.contains(": /");
    let banner = toolchain.toolkit.banner.lines().filter(is_version);
    toolchain.versions = [
        (toolchain.toolkit.compiler.to_owned(), crate::support::text::join(banner, "; ")),
        ("c++".to_owned(), host_version),
        ("binutils".to_owned(), binutils),
    ]
    .into();
    toolchain.versions.extend(fortran.map(|version| ("fortran".to_owned(), version)));
    toolchain.own_folders = toolchain.find_own_folders()?;
    let archs = toolchain.target.archs();
    let driver = words![toolchain.device_compiler(), ..toolchain.device_flags(KERNEL, false)];
    let kernel = words![..&driver, ..toolchain.vendor.probe(archs).1, "-c", KERNEL, "-o", "kernel.o"];
    let list = toolchain.vendor.probe_list(archs).map(|arguments| words![..&driver, ..arguments]);
    let headers = words![toolchain.cxx(), ..toolchain.host_flags(false), "-E", HEADERS, "-o", "/dev/null"];
    // If this cached result is out of date, the only harm is that the error shows later, in a real step.
    let note =
        |command: &[String]| format!("probe-{}", digest::of_fields(command.iter().chain(toolchain.versions.values())));
    let untried: Vec<_> = [headers, kernel]
        .into_iter()
        .chain(list)
        .filter(|command| context.cache.note(&note(command)).is_none())
        .collect();
    if !untried.is_empty() {
        context.events.status(format!("checking {}", describe(toolchain)));
    }
    for command in untried {
        require(toolchain, &command, folder, context)?;
        context.cache.write_note(&note(&command), "passed")?;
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
    files::write(&log, format!("{}\n{}", Script::quote(command), output.stderr))?;
    let complaint = crate::support::runner::first_error(&output.stderr).unwrap_or_else(|| output.status.to_string());
    let hint = match &complaint {
        text if text.contains("No space left") => crate::support::error::DISK_FULL_HINT,
        text if text.contains("No such file") || text.contains("not found") => {
            "the toolkit is incomplete: install the development files of its runtime, BLAS and sparse libraries"
        }
        text if text.contains("target ID") => "this processor lacks that feature; leave the suffix out",
        text if ["option", "argument", "'-"].iter().any(|word| text.contains(word)) => {
            &format!("check {CXX_FLAG} and {DEVICE_FLAG}")
        }
        _ => "install a g++ that this toolkit supports, such as g++-12, and set CXX to it",
    };
    Err(Error::toolchain(format!("{} cannot compile: {complaint}", describe(toolchain))).with_hint(hint).with_log(&log))
}

impl<'a> Toolchain<'a> {
    /// Makes the checks that need no download, and gives the host compilers to try. `toolkit` is what `locate` found.
    pub fn check(target: &Target, toolkit: Option<&Installation>, runner: &Runner) -> Result<Vec<HostCompiler>> {
        if let Some(toolkit) = toolkit {
            vendor(target.backend()).check_archs(target, toolkit, runner)?;
            toolkit::cross_wheels(target, toolkit)?;
        }
        if let Some(launcher) = &target.launcher
            && runner.which(&[launcher])?.is_empty()
        {
            return Err(Error::toolchain(format!("the launcher {launcher} is not a program {}", runner.place()))
                .with_hint(format!("install it, or leave {LAUNCHER} out")));
        }
        Lapack::check_is_there(target, runner)?;
        host::fortran(target, runner)?;
        host::candidates(target, runner)
    }

    /// With no `toolkit`, CUDA is installed.
    pub fn prepare(
        target: &'a Target,
        toolkit: Option<Installation>,
        compilers: &[HostCompiler],
        runner: Runner,
        context: &Context,
    ) -> Result<Self> {
        let vendor = vendor(target.backend());
        let toolkit = match toolkit {
            Some(toolkit) => toolkit,
            None => {
                let installed = toolkit::provision(target, &runner, context)?;
                vendor.check_archs(target, &installed, &runner)?;
                installed
            }
        };
        rules::check(target, Some(toolkit.version))?;
        let toolkit = toolkit::complete(target, toolkit, &runner, context)?;
        let lapack = Lapack::find(target, &runner, context)?;
        let (host, fortran) = (compilers[0].clone(), host::fortran(target, &runner)?);
        let (binutils_prefix, versions, own_folders) = Default::default();
        let mut toolchain =
            Self { target, runner, vendor, toolkit, host, binutils_prefix, fortran, lapack, versions, own_folders };
        prove(&mut toolchain, compilers, context)?;
        Ok(toolchain)
    }
}
