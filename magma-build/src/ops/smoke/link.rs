//! From an unpacked package to a shared library that can be loaded.

use std::path::{Path, PathBuf};

use magma_smoke::Case;

use super::SmokeOptions;
use crate::platform::Platform;
use crate::platform::binary::Symbols;
use crate::spec::{Environment, Version, python};
use crate::support::cache::Scratch;
use crate::support::context::Context;
use crate::support::option_names::{CASE, SHARED, TOOLKIT};
use crate::support::runner::{Runner, Tool};
use crate::support::shell::words;
use crate::support::text;
use crate::toolchain::{self, HostCompiler, Runtime, vendor};
use crate::{Error, ErrorKind, Manifest, Result};

pub(super) struct Loadable {
    pub library: PathBuf,
    /// Where the libraries that it needs are, besides the system's folders.
    pub folders: Vec<PathBuf>,
    /// Holds the library, if that was linked from a static package.
    _scratch: Option<Scratch>,
}

pub(super) fn prepare(
    prefix: &Path,
    manifest: &Manifest,
    cases: &[Case],
    options: &SmokeOptions,
    environment: &Environment,
    context: &Context,
) -> Result<Loadable> {
    let runner = context.host();
    let folders = library_folders(manifest, options, environment, context)?;
    let shared = prefix.join("lib/libmagma.so");
    if shared.exists() {
        return Ok(Loadable { library: shared, folders, _scratch: None });
    }

    manifest
        .check_runs_here()
        .map_err(|error| error.with_hint(format!("a worker for another platform needs a {SHARED} package")))?;
    let compiler = compiler("a static package has to be linked before it can run", environment, &runner)?;
    let (inputs, missing) = find_all(&manifest.link_libraries, manifest, &folders, &compiler.path, &runner)?;
    // Any library that is still missing is LAPACK or OpenMP, and GEMM needs neither.
    let left_out = missing.map(|names| format!("{names} is not installed"));
    let archive = prefix.join("lib/libmagma.a");
    if let Some(reason) = &left_out {
        let defined = Symbols::of_file(&archive)?.defined;
        if let Some(case) = cases.iter().find(|case| !case.is_gemm() && defined.contains(&case.routine())) {
            return Err(Error::toolchain(format!("{reason}, so {} cannot be linked and tested", case.routine()))
                .with_hint(format!("install it, or add its folder to LD_LIBRARY_PATH; {CASE} gemm tests only GEMM")));
        }
    }
    let symbols = magma_smoke::symbols(cases.iter().filter(|case| left_out.is_none() || case.is_gemm()));

    context.events.status("linking the package into a shared library");
    let scratch = context.cache.scratch()?;
    let library = scratch.path().join("libmagma-smoke.so");
    let link = Tool::new(&compiler.path)
        .args(["-shared", "-Wl,-z,defs,--no-as-needed", "-o"])
        .arg(&library)
        // Only the archive's members that these need are taken; one that it lacks is no error.
        .args(symbols.iter().map(|symbol| format!("-Wl,--undefined={symbol}")))
        .arg(archive)
        .args(inputs);
    let output = runner.run(&link)?;
    if !output.status.success() {
        let hint = match &left_out {
            Some(reason) => format!("{reason}: install it, or add its folder to LD_LIBRARY_PATH"),
            None => {
                "run `magma-build verify` on it; if it is sound, this machine's g++ may be older than the builder's"
                    .into()
            }
        };
        return Err(Error::new(ErrorKind::Compile, format!("the package does not link: {}", output.complaint()))
            .with_hint(hint));
    }
    Ok(Loadable { library, folders, _scratch: Some(scratch) })
}

/// The libraries that a program of the package's own needs beside it.
pub(crate) struct Dependencies {
    pub compiler: HostCompiler,
    pub files: Vec<PathBuf>,
    /// Where they are found when it runs, besides the system's folders.
    pub folders: Vec<PathBuf>,
}

/// LAPACK is among them even if the package calls none of it, or hides its own.
pub(crate) fn dependencies(
    manifest: &Manifest,
    options: &SmokeOptions,
    environment: &Environment,
    context: &Context,
) -> Result<Dependencies> {
    let (runner, folders) = (context.host(), library_folders(manifest, options, environment, context)?);
    let compiler = compiler("MAGMA's testers must be compiled", environment, &runner)?;
    let lapack = (!manifest.needs_lapack || ["mkl-static", python::OPENBLAS].contains(&manifest.blas.as_str()))
        .then_some(if manifest.integer_bits == 64 { "openblas64" } else { "openblas" });
    // The compiler's driver adds its own.
    let searched = manifest.link_libraries.iter().filter(|name| !["stdc++", "m", "pthread"].contains(&name.as_str()));
    match find_all(&words![..searched, ..lapack], manifest, &folders, &compiler.path, &runner)? {
        (files, None) => Ok(Dependencies { compiler, files, folders }),
        (_, Some(names)) => Err(Error::toolchain(format!("MAGMA's testers need {names}, not found on this machine"))
            .with_hint("install it, or add its folder to LD_LIBRARY_PATH")),
    }
}

fn compiler(need: &str, environment: &Environment, runner: &Runner) -> Result<HostCompiler> {
    let first = HostCompiler::installed(environment.value("CXX"), Platform::host(), runner)?.into_iter().next();
    first.ok_or_else(|| Error::toolchain(format!("{need}, and there is no C++ compiler")).with_hint("install g++"))
}

/// The files of those that are found, and the names of the rest. Without the toolkit's, nothing can run.
fn find_all(
    names: &[String],
    manifest: &Manifest,
    folders: &[PathBuf],
    compiler: &Path,
    runner: &Runner,
) -> Result<(Vec<PathBuf>, Option<String>)> {
    let (mut files, mut missing) = (Vec::new(), Vec::new());
    for name in names {
        match find_library(name, manifest, folders, compiler, runner)? {
            Some(file) => files.push(file),
            None => missing.push(name.as_str()),
        }
    }
    let names = text::join(missing.iter().map(|name| format!("lib{name}")), ", ");
    if vendor(manifest.backend).facts().libraries.iter().any(|name| missing.contains(name)) {
        return Err(Error::toolchain(format!("the package needs {names}, not found on this machine"))
            .with_hint(toolkit_hint(manifest)));
    }
    if manifest.backend.is_emulated() && !missing.is_empty() {
        return Err(Error::toolchain(format!("the emulator needs {names}, not found on this machine"))
            .with_hint("install it, or add its folder to LD_LIBRARY_PATH"));
    }
    Ok((files, (!missing.is_empty()).then_some(names)))
}

pub(super) fn toolkit_hint(manifest: &Manifest) -> String {
    format!(
        "install {} {}, or pass its folder to {TOOLKIT}; other libraries are found through LD_LIBRARY_PATH",
        manifest.backend.toolkit(),
        manifest.toolkit_version
    )
}

fn library_folders(
    manifest: &Manifest,
    options: &SmokeOptions,
    environment: &Environment,
    context: &Context,
) -> Result<Vec<PathBuf>> {
    let (backend, version) = (manifest.backend, manifest.toolkit_version.parse::<Version>()?);
    let runtime = Runtime::new(backend, version, &manifest.runtime_libraries);
    let toolkit = match &options.toolkit {
        _ if backend.is_emulated() => None,
        Some(root) => Some(runtime.within(&std::path::absolute(root)?).ok_or_else(|| {
            let (root, name) = (root.display(), backend.toolkit());
            Error::usage(format!("{TOOLKIT}: {root} does not hold the libraries of {name} {}", version.major))
                .with_hint(toolkit_hint(manifest))
        })?),
        None => runtime.find(environment.toolkit_folder(backend), &context.host(), &context.cache),
    };
    let needs_mkl = manifest.link_libraries.iter().any(|name| name.starts_with("mkl_"));
    let mkl = needs_mkl.then(|| toolchain::mkl_folder(environment.value("MKLROOT"), &context.cache)).flatten();
    let openblas = (manifest.blas == python::OPENBLAS && manifest.needs_lapack)
        .then(|| toolchain::openblas_wheel_folder(manifest.platform.parse()?, manifest.integer_bits, context))
        .transpose()?;
    let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let inherited = std::env::split_paths(&inherited).filter_map(|folder| std::path::absolute(folder).ok());
    Ok(toolkit.into_iter().flat_map(|toolkit| toolkit.folders).chain(mkl).chain(openblas).chain(inherited).collect())
}

/// Where a library that the package links is on this machine, in the version that it was built with.
fn find_library(
    name: &str,
    manifest: &Manifest,
    folders: &[PathBuf],
    compiler: &Path,
    runner: &Runner,
) -> Result<Option<PathBuf>> {
    let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.so"), str::to_owned);
    let files = match manifest.runtime_libraries.iter().find(|soname| soname.starts_with(&file)) {
        Some(soname) => vec![soname.clone()],
        // A machine that only runs programs has no unversioned name.
        None => vec![file.clone(), format!("{file}.0"), format!("lib{name}.a")],
    };
    for file in files {
        if let Some(path) = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file()) {
            return Ok(Some(path));
        }
        // If the compiler cannot find the file, it prints the name unchanged.
        let answer = runner.answer(&Tool::new(compiler).arg(format!("-print-file-name={file}")))?;
        if let Some(path) = answer.map(|answer| PathBuf::from(answer.trim())).filter(|path| path.is_absolute()) {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
