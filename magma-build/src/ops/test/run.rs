//! Running the testers' commands side by side, each with a timeout.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::build::{Absent, Testers};
use super::commands::Command;
use super::report::{TestCase, TestStatus};
use super::{options::TestOptions, verdict};
use crate::ops::smoke::Pose;
use crate::support::context::Context;
use crate::support::resources;
use crate::support::runner::Tool;
use crate::{Event, Result};

const THREAD_VARIABLES: [&str; 4] = ["MAGMA_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"];

/// A case for each command, in their order.
pub(super) fn all(
    commands: &[Command],
    testers: &Testers,
    pose: &Pose,
    options: &TestOptions,
    context: &Context,
) -> Result<Vec<TestCase>> {
    let unrun = |command: &Command| match testers.absent.get(&command.tester) {
        Some(Absent::Lacks(routine)) => {
            TestCase::new(command, TestStatus::Skipped, format!("the package has no {routine}"))
        }
        Some(Absent::Broken(cause)) => {
            TestCase::new(command, TestStatus::Failed, format!("it does not build: {cause}"))
        }
        None if options.runs => {
            TestCase::new(command, TestStatus::NotReached, "the time limit was reached before it started".into())
        }
        None => TestCase::new(command, TestStatus::NotReached, "it was only built".into()),
    };
    let mut cases: Vec<_> = commands.iter().map(unrun).collect();
    if !options.runs {
        return Ok(cases);
    }
    let queue = in_rounds(commands, |command| !testers.absent.contains_key(&command.tester));
    context.events.status(format!("running {} commands", queue.len()));
    let (next, done, started) = (AtomicUsize::new(0), AtomicUsize::new(0), Instant::now());
    let time_left = || options.time_limit.map_or(Duration::MAX, |limit| limit.saturating_sub(started.elapsed()));
    let variables = [environment(testers, context)?, pose.variables.clone()].concat();
    let work = || {
        let mut finished = Vec::new();
        while let Some(&place) = queue.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !time_left().is_zero()) {
            let case = one(&commands[place], testers, &variables, options.timeout, context)
                .inspect_err(|_| context.cancel.cancel())?;
            if case.status == TestStatus::Failed {
                context.events.warn(format!("{} failed: {}", case.name, case.reason.as_deref().unwrap_or_default()));
            }
            context.events.emit(Event::evenly(
                done.fetch_add(1, Ordering::Relaxed) + 1,
                queue.len(),
                started.elapsed(),
            ));
            finished.push((place, case));
        }
        Ok(finished)
    };
    let mut finished: Vec<Result<Vec<_>>> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..context.jobs.size()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("a worker does not panic")).collect()
    });
    context.events.emit(Event::evenly(1, 1, started.elapsed()));
    // The error that caused the other commands to be cancelled is the one to report.
    finished.sort_by_key(|result| result.as_ref().is_err_and(|error| error.kind() == crate::ErrorKind::Cancelled));
    for (place, case) in finished.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        cases[place] = case;
    }
    Ok(cases)
}

/// Every tester's first command, then every one's second, so that a run that is cut short has tried them all.
fn in_rounds(commands: &[Command], can_run: impl Fn(&Command) -> bool) -> Vec<usize> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let mut rounds = Vec::new();
    for (place, command) in commands.iter().enumerate().filter(|(_, command)| can_run(command)) {
        rounds.push((*seen.entry(&command.tester).and_modify(|round| *round += 1).or_default(), place));
    }
    rounds.sort_unstable();
    rounds.into_iter().map(|(_, place)| place).collect()
}

/// What a tester gets on top of this process's own environment.
fn environment(testers: &Testers, context: &Context) -> Result<Vec<(&'static str, OsString)>> {
    let library_path = std::env::join_paths(&testers.library_path).map_err(std::io::Error::other)?;
    // Each tester's LAPACK would otherwise start a thread for every core.
    let threads = (resources::cores() / context.jobs.size()).max(1).to_string();
    let unset = THREAD_VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_none());
    Ok(unset.map(|name| (name, OsString::from(&threads))).chain([("LD_LIBRARY_PATH", library_path)]).collect())
}

fn one(
    command: &Command,
    testers: &Testers,
    variables: &[(&str, OsString)],
    timeout: Duration,
    context: &Context,
) -> Result<TestCase> {
    let tool = Tool::new(testers.folder.join(&command.tester)).args(&command.arguments).within(&testers.folder);
    let tool = variables.iter().fold(tool, |tool, (name, value)| tool.env(name, value));
    let started = Instant::now();
    let case = match context.host().run_within(&tool, timeout, || 0)? {
        Some(output) => verdict::judge(command, &output),
        None => TestCase::timed_out(command, timeout),
    };
    Ok(TestCase { seconds: started.elapsed().as_secs_f64(), ..case })
}
