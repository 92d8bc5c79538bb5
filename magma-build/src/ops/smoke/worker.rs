//! The worker: a child process that loads MAGMA, so that a crash of the library can be reported as a result.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use magma_smoke::{Abi, Case, Library};
use serde::{Deserialize, Serialize};

use super::Pose;
use super::report::{CaseReport, SmokeGpu, SmokeOutcome};
use crate::support::context::Context;
use crate::support::runner::{Output, Runner, Tool};
use crate::support::text;
use crate::{Arch, Backend, Error, Manifest, Result};

/// It holds the version, since messages and cases may change with any release.
const WORKER_FLAG: &str = concat!("--magma-build-smoke-worker-", env!("CARGO_PKG_VERSION"));

static THIS_PROGRAM_SERVES: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    library: PathBuf,
    backend: Backend,
    ilp64: bool,
    archs: Vec<Arch>,
    cases: Vec<String>,
    /// The file for [`Message`]s. MAGMA itself prints to both standard streams.
    messages: PathBuf,
}

impl Job {
    pub fn new(library: &Path, manifest: &Manifest, cases: &[Case], scratch: &Path) -> Self {
        Self {
            library: library.to_owned(),
            backend: manifest.backend,
            ilp64: manifest.integer_bits == 64,
            archs: manifest.archs.clone(),
            cases: cases.iter().map(ToString::to_string).collect(),
            messages: scratch.join("messages"),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    /// What the worker is about to do, so that a crash or a hang can be attributed to it.
    Doing(String),
    Unloadable(String),
    Loaded {
        version: String,
        emulated: bool,
        /// The cases whose routine the library lacks.
        absent: BTreeSet<String>,
    },
    Gpu(SmokeGpu),
    Starting(String),
    Case(CaseReport),
    Stopped(SmokeOutcome, String),
    Finished,
}

/// Lets this program serve as the child process of [`Builder::smoke`](crate::Builder::smoke).
///
/// Call it first in `main`. In that child it runs the cases and gives the status to end with;
/// otherwise it does nothing.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     if let Some(status) = magma_build::smoke_worker() {
///         return status;
///     }
///     // The program's own work, which may call `Builder::smoke`.
///     std::process::ExitCode::SUCCESS
/// }
/// ```
pub fn smoke_worker() -> Option<ExitCode> {
    THIS_PROGRAM_SERVES.store(true, Ordering::Relaxed);
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|flag| flag == WORKER_FLAG)?;
    let job = arguments.next().and_then(|job| serde_json::from_slice(job.as_encoded_bytes()).ok());
    Some(if job.is_some_and(|job| serve(&job).is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve(job: &Job) -> io::Result<()> {
    let file = std::fs::File::create(&job.messages)?;
    let send = |message: Message| (&file).write_all((serde_json::to_string(&message)? + "\n").as_bytes());
    let stopped = |error: magma_smoke::Error| match error {
        magma_smoke::Error::Load(reason) => Message::Unloadable(reason),
        magma_smoke::Error::NoGpu(reason) => Message::Stopped(
            SmokeOutcome::NoGpu,
            format!("the package links and loads, but no kernel was run: {reason}"),
        ),
        magma_smoke::Error::DriverTooOld(reason) => Message::Stopped(SmokeOutcome::DriverTooOld, reason),
        other => Message::Stopped(SmokeOutcome::GpuError, other.to_string()),
    };

    send(Message::Doing("loading".into()))?;
    let abi = if job.backend.built_from() == Backend::Hip { Abi::hip() } else { Abi::cuda() };
    // SAFETY: the audit has compared the manifest with the library's own record. If both lie, only this process suffers.
    let loaded = unsafe { Library::open(&job.library, abi.ilp64(job.ilp64)) };
    let (version, magma) = match loaded.and_then(|magma| Ok((magma.version()?, magma))) {
        Ok(loaded) => loaded,
        Err(error) => return send(stopped(error)),
    };
    let wanted = magma_smoke::cases().into_iter().filter(|case| job.cases.contains(&case.to_string()));
    let (present, absent): (Vec<_>, Vec<_>) = wanted.partition(|case| magma.has(case));
    let absent = absent.iter().map(ToString::to_string).collect();
    send(Message::Loaded { version, emulated: magma.is_emulated(), absent })?;

    if !magma.is_emulated() {
        send(Message::Doing("looking for a GPU".into()))?;
        let gpu = match magma.gpu() {
            Ok(gpu) => SmokeGpu { name: gpu.name, arch: gpu.arch, driver: gpu.driver },
            Err(error) => return send(stopped(error)),
        };
        send(Message::Gpu(gpu.clone()))?;
        // If the GPU's architecture is unknown to us, the cases are run and show whether the package works on it.
        if gpu.arch.parse::<Arch>().is_ok_and(|arch| !arch.is_covered_by(&job.archs)) {
            let held = text::join(&job.archs, ", ");
            let reason = format!("the package has no code for {} ({}), only {held}", gpu.name, gpu.arch);
            return send(Message::Stopped(SmokeOutcome::GpuNotCovered, reason));
        }
    }
    for case in present {
        send(Message::Starting(case.to_string()))?;
        match magma.run(&case) {
            Ok(measurement) => send(Message::Case(CaseReport::measured(&case, measurement)))?,
            Err(error) => return send(stopped(error)),
        }
    }
    send(Message::Finished)
}

pub(super) fn program(named: Option<&Path>, runner: &Runner) -> Result<PathBuf> {
    if let Some(named) = named {
        return Ok(named.to_owned());
    }
    if THIS_PROGRAM_SERVES.load(Ordering::Relaxed) {
        return Ok(std::env::current_exe()?);
    }
    runner.which(&["magma-build"])?.pop().map(|(_, path)| path).ok_or_else(|| {
        Error::usage("smoke tests run in a child process, and there is no program to start for it")
            .with_hint("call magma_build::smoke_worker first in main, or put magma-build on the PATH")
    })
}

/// What became of a worker.
pub(super) struct Ending {
    pub messages: Vec<Message>,
    /// `Err` holds the time after which a silent worker was stopped.
    pub process: std::result::Result<Output, Duration>,
}

pub(super) fn supervise(
    program: &Path,
    job: &Job,
    folders: &[PathBuf],
    pose: &Pose,
    timeout: Duration,
    context: &Context,
) -> Result<Ending> {
    let search_path = std::env::join_paths(folders).map_err(io::Error::other)?;
    let worker = Tool::new(program).arg(WORKER_FLAG).arg(serde_json::to_string(job).map_err(io::Error::other)?);
    let worker = pose.variables.iter().fold(worker, |worker, (name, value)| worker.env(name, value));
    let written = || job.messages.metadata().map_or(0, |metadata| metadata.len());
    let process =
        context.host().run_within(&worker.env("LD_LIBRARY_PATH", search_path), timeout, written)?.ok_or(timeout);
    let messages = std::fs::read_to_string(&job.messages).unwrap_or_default();
    let messages: Vec<_> = messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    if let (true, Ok(output)) = (messages.is_empty(), &process) {
        return Err(Error::toolchain(format!(
            "{} did not work as the smoke worker: {}",
            program.display(),
            output.complaint()
        ))
        .with_hint(concat!(
            "it must be magma-build ",
            env!("CARGO_PKG_VERSION"),
            ", or call that release's smoke_worker"
        )));
    }
    Ok(Ending { messages, process })
}
