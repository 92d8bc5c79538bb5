//! Running steps through the project's CMake project and Ninja.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::diagnose::{Failure, blame_disk, diagnose};
use super::schedule::Schedule;
use super::step::Step;
use super::step::display;
use crate::inputs::changed;
use crate::support::context::Context;
use crate::support::files;
use crate::support::shell::words;
use crate::support::stamp::CLOCK_TICK;
use crate::toolchain::{BuildTools, Toolchain};
use crate::{Error, ErrorKind, Event, Result};

const PROJECT: [(&str, &str); 4] = [
    ("cmake/find-license.sh", include_str!("../../cmake/find-license.sh")),
    ("cmake/CMakeLists.txt", include_str!("../../cmake/CMakeLists.txt")),
    ("cmake/list-sources.cmake", include_str!("../../cmake/list-sources.cmake")),
    ("cmake/run-step.sh", include_str!("../../cmake/run-step.sh")),
];

/// A file that is touched during this many runs of one step is taken to be changing.
const MOST_RUNS_IN_DOUBT: u32 = 3;

/// What became of a step that succeeded.
pub(crate) enum Verdict {
    Kept,
    /// This file may have been changed and changed back while the step ran, so the step must run again.
    InDoubt(String),
}

/// Takes a step's rank, its processor time, what it printed, and a time at which it had not started yet.
type OnFinished<'f> = dyn FnMut(usize, Duration, &str, SystemTime) -> Result<()> + 'f;

pub(crate) struct Ninja<'a> {
    toolchain: &'a Toolchain<'a>,
    tools: BuildTools,
    schedule: &'a dyn Schedule,
    /// Stands for the compilers in a compiler cache's own keys.
    compilers: String,
    folder: &'a Path,
    log_path: PathBuf,
    log: fs_err::File,
    context: &'a Context,
}

/// A line that `run-step.sh` prints.
struct Finished {
    id: usize,
    status: i32,
    /// Seconds since the machine started.
    started: f64,
    ended: f64,
}

impl Finished {
    fn parse(line: &str) -> Option<Self> {
        let [id, status, started, ended] = line.strip_prefix("finished-step ")?.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            id: id.parse().ok()?,
            status: status.parse().ok()?,
            started: started.parse().ok()?,
            ended: ended.parse().ok()?,
        })
    }
}

impl<'a> Ninja<'a> {
    pub fn new(
        toolchain: &'a Toolchain<'a>,
        schedule: &'a dyn Schedule,
        compilers: String,
        folder: &'a Path,
        log_path: PathBuf,
        context: &'a Context,
    ) -> Result<Self> {
        let tools = BuildTools::prepare(&toolchain.runner, context)?;
        PROJECT.iter().try_for_each(|(path, text)| files::write(&folder.join(path), text))?;
        files::create_parent(&log_path)?;
        Ok(Self {
            toolchain,
            tools,
            schedule,
            compilers,
            folder,
            log: fs_err::File::create(&log_path)?,
            log_path,
            context,
        })
    }

    pub fn folder(&self) -> &'a Path {
        self.folder
    }

    pub fn schedule(&self) -> &'a dyn Schedule {
        self.schedule
    }

    fn cmake(&self, args: &[String]) -> Result<()> {
        let output = self.toolchain.run_in(self.folder, &words![self.tools.cmake.path.display(), ..args])?;
        if output.status.success() {
            return Ok(());
        }
        write!(&self.log, "{}{}", output.stdout, output.stderr)?;
        let error = Error::new(ErrorKind::Compile, format!("CMake failed: {}", output.complaint()));
        Err(blame_disk(error.with_log(&self.log_path), self.folder))
    }

    /// One line for each file in MAGMA's source list: its library, then its path.
    pub fn list_sources(&self, list: &str) -> Result<String> {
        self.cmake(&words![format!("-DLIST=src/{list}"), "-DOUTPUT=sources.txt", "-P", "cmake/list-sources.cmake"])?;
        Ok(fs_err::read_to_string(self.folder.join("sources.txt"))?)
    }

    /// Runs `steps`, and tells `on_done` of each that succeeds, what it printed, and a time at which it had not
    /// started yet. After a compiler is killed, the rest is run again with fewer jobs.
    pub fn run(
        &self,
        steps: &[Step],
        mut on_done: impl FnMut(&Step, &str, SystemTime) -> Result<Verdict>,
    ) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        let mut progress = self.schedule.track(steps);
        let mut left: BTreeSet<_> = (0..steps.len()).collect();
        let mut jobs = self.context.jobs.size();
        let (mut is_last_try, mut doubts) = (false, vec![0; steps.len()]);
        loop {
            let (positions, remaining): (Vec<_>, Vec<_>) =
                left.iter().map(|&position| (position, &steps[position])).unzip();
            let (order, waits): (Vec<_>, Vec<_>) = self.schedule.order(&remaining, jobs).into_iter().unzip();
            let ranked: Vec<_> = order.iter().map(|position| remaining[*position]).collect();
            self.configure(&ranked, &waits)?;
            // The outputs of the steps that must run again, and of those that have used such an output.
            let (mut doubtful, mut cause) = (BTreeSet::new(), None);
            let failure = self.build(&ranked, jobs, &mut |rank, cpu, output, started| {
                let (step, position) = (ranked[rank], positions[order[rank]]);
                if step.inputs.iter().any(|input| doubtful.contains(input)) {
                    doubtful.extend(&step.outputs);
                } else if let Verdict::InDoubt(file) = on_done(step, output, started)? {
                    doubts[position] += 1;
                    if doubts[position] == MOST_RUNS_IN_DOUBT {
                        return Err(changed(&file));
                    }
                    doubtful.extend(&step.outputs);
                    cause = Some(file);
                } else {
                    left.remove(&position);
                    progress.advance(step, cpu);
                }
                Ok(())
            })?;
            if let (None, Some(file)) = (&failure, &cause) {
                let file = display(file);
                self.context
                    .events
                    .status(format!("{file} was touched during the build; running the affected steps again"));
                continue;
            }
            match failure {
                // A compiler cache's hits say nothing of the machine's speed.
                None if self.toolchain.target.launcher.is_some() => return Ok(()),
                None => return progress.calibrate(),
                Some(failure) if failure.was_killed && !is_last_try => {
                    jobs = (jobs / 2).max(1);
                    is_last_try = jobs == 1;
                    self.context
                        .events
                        .warn(format!("a compiler was killed, most likely for memory; going on with {jobs} at a time"));
                }
                Some(failure) => return Err(blame_disk(failure.error, self.folder)),
            }
        }
    }

    fn configure(&self, steps: &[&Step], waits: &[Option<String>]) -> Result<()> {
        files::remove_folder(&self.folder.join("steps"))?;
        let made_here: BTreeSet<_> = steps.iter().flat_map(|step| &step.outputs).collect();
        let mut declarations = String::new();
        for (rank, step) in steps.iter().enumerate() {
            let id = step_name(rank);
            files::write(&self.folder.join(format!("steps/{id}.sh")), &step.script)?;
            // An output that is left from the cache or from a failed run must be deleted, or Ninja would skip its step.
            step.outputs.iter().for_each(|output| drop(std::fs::remove_file(self.folder.join(output))));
            let inputs = step.inputs.iter().filter(|input| made_here.contains(input));
            let inputs = crate::support::text::join(inputs.chain(&waits[rank]), " ");
            declarations += &format!("magma_step({id} OUTPUTS {} INPUTS {inputs})\n", step.outputs.join(" "));
        }
        files::write(&self.folder.join("steps/all.cmake"), declarations)?;
        self.cmake(&words![
            "-S",
            "cmake",
            "-B",
            ".",
            "-G",
            "Ninja",
            format!("-DCMAKE_MAKE_PROGRAM={}", self.tools.ninja.path.display())
        ])
    }

    fn build(&self, steps: &[&Step], jobs: usize, on_done: &mut OnFinished<'_>) -> Result<Option<Failure>> {
        let (pool, runner) = (&self.context.jobs, &self.toolchain.runner);
        // Ninja runs one job without asking the jobserver, so that one's slot is held here.
        let shares_pool = self.tools.ninja_has_jobserver() && jobs == pool.size();
        let slots = pool.up_to(if shares_pool { 1 } else { jobs }, &self.context.cancel)?;
        let ninja = self.toolchain.tool_in(self.folder, &words![self.tools.ninja.path.display()]);
        // A compiler cache must not answer from its own lists of headers, which miss new files, nor from its own
        // idea of the compiler, which misses the programs that a driver starts.
        let ninja = ninja.env("CCACHE_NODIRECT", "1").env("CCACHE_COMPILERCHECK", format!("string:{}", self.compilers));
        let ninja = ninja.env("SCCACHE_DIRECT", "false").env("SCCACHE_C_CUSTOM_CACHE_BUSTER", &self.compilers);
        let ninja = match shares_pool {
            true => ninja.env("MAKEFLAGS", format!("-j{jobs} --jobserver-auth=fifo:{}", self.jobserver_link()?)),
            false => ninja.arg(format!("-j{}", slots.count)),
        };
        let mut failure: Option<Failure> = None;
        let (mut boot, launched, mut earliest) = (None, SystemTime::now(), f64::INFINITY);
        let output = runner.stream(&ninja, |line| {
            let Some(finished) = Finished::parse(line).filter(|finished| finished.id < steps.len()) else {
                return Ok(());
            };
            let (step, id) = (steps[finished.id], step_name(finished.id));
            let read =
                |extension| std::fs::read(self.folder.join(format!("steps/{id}.{extension}"))).unwrap_or_default();
            let output = String::from_utf8_lossy(&read("log")).into_owned();
            writeln!(&self.log, "# {} ({})\n{}{output}", display(&step.file), step.action, step.script)?;
            if finished.status != 0 {
                if failure.is_none() {
                    self.context
                        .events
                        .status(format!("{} failed; letting the running steps finish", display(&step.file)));
                    failure = Some(diagnose(step, finished.status, &output, &self.log_path));
                }
                return Ok(());
            }
            let seconds = |value: f64| Duration::try_from_secs_f64(value).unwrap_or_default();
            let boot = *boot.get_or_insert_with(|| SystemTime::now() - seconds(finished.ended));
            let cpu = seconds(cpu_seconds(&String::from_utf8_lossy(&read("times"))));
            let (started, wall) = (boot + seconds(finished.started), seconds(finished.ended - finished.started));
            self.context.events.emit(Event::Step {
                file: display(&step.file).into(),
                action: step.action.clone(),
                started,
                wall,
                cpu,
            });
            // No step started before Ninja did, so this errs towards too early, as a coarse clock's stamps may too.
            earliest = earliest.min(finished.started);
            let not_before = launched + seconds(finished.started - earliest).saturating_sub(CLOCK_TICK);
            on_done(finished.id, cpu, &output, not_before)
        })?;
        if output.status.success() || failure.is_some() {
            return Ok(failure);
        }
        write!(&self.log, "{}{}", output.stdout, output.stderr)?;
        let error = Error::new(ErrorKind::Compile, format!("Ninja failed: {}", output.complaint()))
            .with_hint("run the same command again; it compiles only what is left");
        Err(blame_disk(error.with_log(&self.log_path), self.folder))
    }

    /// MAKEFLAGS has no quoting, so the pipe goes by a relative name without spaces.
    fn jobserver_link(&self) -> Result<&'static str> {
        const LINK: &str = "jobserver";
        if self.folder.join(LINK).symlink_metadata().is_err() {
            fs_err::os::unix::fs::symlink(
                self.toolchain.runner.inside(&self.context.jobs.path()),
                self.folder.join(LINK),
            )?;
        }
        Ok(LINK)
    }
}

/// Names that sort as the ranks do.
fn step_name(rank: usize) -> String {
    format!("{rank:06}")
}

/// The sum of what the shell's `times` prints, such as `0m1.25s 0m0.10s`.
fn cpu_seconds(times: &str) -> f64 {
    let seconds = |time: &str| {
        let (minutes, seconds) = time.strip_suffix('s')?.split_once('m')?;
        Some(minutes.parse::<f64>().ok()? * 60.0 + seconds.parse::<f64>().ok()?)
    };
    times.split_whitespace().filter_map(seconds).sum()
}
