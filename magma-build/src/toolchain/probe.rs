//! A short compile that picks a host compiler and proves the tools before the long one.

use std::path::Path;

use super::blas::Lapack;
use super::{HostCompiler, Installation, Toolchain, host, toolkit, vendor};
use crate::platform::LINUX_64;
use crate::spec::{Blas, Target, rules};
use crate::support::cache::Area;
use crate::support::context::Context;
use crate::support::runner::{Output, Runner, Tool};
use crate::support::shell::{Script, words};
use crate::support::{digest, files};
use crate::{Error, ErrorKind, Result};

const KERNEL: &str = "kernel.cu";
const HEADERS: &str = "headers.cpp";

/// Sets the toolchain's host compiler to the first of `compilers` that works.
fn prove(toolchain: &mut Toolchain, compilers: &[HostCompiler], context: &Context) -> Result<()> {
    if let Some(launcher) = &toolchain.target.launcher
        && toolchain.runner.which(&[launcher])?.is_empty()
    {
        return Err(Error::toolchain(format!("the launcher {launcher} is not a program {}", toolchain.runner.place()))
            .with_hint("install it, or leave --launcher out"));
    }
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
    let triple = toolchain.runner.answer(&Tool::new(toolchain.cxx()).arg("-dumpmachine"))?.unwrap_or_default();
    if !triple.is_empty() && !triple.starts_with(LINUX_64.cpu) {
        let (cxx, triple) = (toolchain.cxx(), triple.trim());
        return Err(Error::toolchain(format!("{cxx} compiles for {triple}, and packages are for {}", LINUX_64.folder))
            .with_hint(format!("set CXX to a compiler for {}", LINUX_64.cpu)));
    }
    let binutils = toolchain.runner.require(&Tool::new("objcopy").arg("--version"), "objcopy")?;
    // The lines that tell of the compiler and not of where it is.
    let banner = toolchain.toolkit.banner.lines().filter(|line| line.contains("version") || line.contains("release"));
    toolchain.versions = [
        (toolchain.vendor.facts().compiler.to_owned(), crate::support::text::join(banner, "; ")),
        ("c++".to_owned(), host_version),
        ("binutils".to_owned(), binutils.lines().next().unwrap_or_default().to_owned()),
    ]
    .into();
    let kernel = words![
        toolchain.device_compiler(),
        ..toolchain.device_flags(KERNEL, false),
        ..toolchain.vendor.probe(toolchain.target.archs()).1,
        ..["-c", KERNEL, "-o", "kernel.o"],
    ];
    let headers = words![toolchain.cxx(), ..toolchain.host_flags(false), "-E", HEADERS, "-o", "/dev/null"];
    // A note that is out of date only makes a fault show later, in the step that meets it.
    let note =
        |command: &[String]| format!("probe-{}", digest::of_fields(command.iter().chain(toolchain.versions.values())));
    let untried: Vec<_> =
        [headers, kernel].into_iter().filter(|command| context.cache.note(&note(command)).is_none()).collect();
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
        text if text.contains("option") || text.contains("argument") => "check --cxx-flag and --device-flag",
        _ => "install a g++ that this toolkit supports, such as g++-12, and set CXX to it",
    };
    Err(Error::toolchain(format!("{} cannot compile: {complaint}", describe(toolchain))).with_hint(hint).with_log(&log))
}

impl<'a> Toolchain<'a> {
    /// `toolkit` is what `locate` found; with none, CUDA is installed.
    pub fn prepare(
        target: &'a Target,
        toolkit: Option<Installation>,
        runner: Runner,
        context: &Context,
    ) -> Result<Self> {
        let vendor = vendor(target.backend());
        // The host compiler first: it takes no time to miss, and the toolkit takes a download.
        let compilers = host::candidates(target.cxx.as_deref(), &runner)?;
        let toolkit = match toolkit {
            Some(toolkit) => toolkit,
            None => toolkit::provision(target.backend(), &target.toolkit, &runner, context)?,
        };
        rules::check(target, Some(toolkit.version))?;
        vendor.check_archs(target, &toolkit, &runner)?;
        let lapack = Lapack::find(target, &runner, context)?;
        let (host, versions) = (compilers[0].clone(), Default::default());
        let mut toolchain = Self { target, runner, vendor, toolkit, host, lapack, versions };
        prove(&mut toolchain, &compilers, context)?;
        Ok(toolchain)
    }

    /// Asks the library itself how wide its integers are. Where nothing will be linked with it and
    /// nobody named it, it is not looked for.
    fn check_lapack(&mut self, folder: &Path, context: &Context) -> Result<()> {
        let recipe = &self.target.recipe;
        let was_named = self.target.blas != Blas::Open;
        if !recipe.shared && !was_named {
            return Ok(());
        }
        files::write(&folder.join("lapack.cpp"), include_str!("../../templates/probe/lapack.cpp"))?;
        let openmp = recipe.openmp.then_some("-fopenmp");
        let link = words![
            self.cxx(),
            "lapack.cpp",
            "-o",
            "lapack",
            ..openmp,
            ..self.lapack.link_flags(),
            ..&recipe.link_flags
        ];
        let mut output = self.run_in(folder, &words![..link, "-Wl,-rpath,$ORIGIN/blas-lib"])?;
        if output.status.success() {
            output = self.run_in(folder, &words!["./lapack"])?;
        }
        context.cancel.check()?;
        let (name, wanted) = (&recipe.blas, recipe.integer_bits());
        match output.stdout.trim().parse::<u32>() {
            Ok(found) if found == wanted => Ok(()),
            Ok(found) => Err(Error::toolchain(format!(
                "{name} has {found}-bit integers, and MAGMA would have {wanted}-bit ones"
            ))
            .with_hint(format!(
                "{} --ilp64, or name another library with --blas",
                if recipe.ilp64 { "drop" } else { "pass" }
            ))),
            Err(_) => {
                let package = if recipe.ilp64 { "libopenblas64-dev" } else { "libopenblas-dev" };
                let error =
                    Error::toolchain(format!("cannot use {name} {}: {}", self.runner.place(), output.complaint()))
                        .with_hint(format!(
                            "install {package}, or pass --blas mkl or --blas with a LAPACK library's path"
                        ));
                // A few routines need no LAPACK, which only their objects can show.
                if was_named || recipe.routines.is_none() {
                    return Err(error);
                }
                self.lapack.missing = Some(error);
                Ok(())
            }
        }
    }
}
