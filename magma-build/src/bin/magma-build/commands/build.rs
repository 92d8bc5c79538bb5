use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use magma_build::{Builder, Builds, Built, Error, ErrorKind, Outcome, Result, Target};
use serde_json::json;

use crate::bucket::RemoteOptions;
use crate::options::BuildOptions;
use crate::progress::{self, Progress};
use crate::timings::Timings;
use crate::{Session, output};

#[derive(clap::Args)]
pub struct Build {
    /// Stop every target once one has failed
    #[arg(long)]
    fail_fast: bool,
    /// Write a trace of the steps that Perfetto opens [default: timings.json in the folder for packages]
    #[arg(long, value_name = "FILE", require_equals = true, num_args = 0..=1)]
    timings: Option<Option<PathBuf>>,
    /// Also print the files on this machine that the targets read, for build.rs
    #[arg(long, hide = true)]
    inputs: bool,
    #[command(flatten)]
    options: BuildOptions,
    #[command(flatten)]
    remote: RemoteOptions,
}

impl Build {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let watchers = Arc::new((Progress::new(), Timings::default()));
        let (progress, timings) = &*watchers;
        let listening = watchers.clone();
        let builder = Builder::new()?.cancel_on(&session.cancel_on_signal()).fail_fast(self.fail_fast).on_event(
            move |target, event| {
                listening.0.show(target, event);
                listening.1.record(target, event);
            },
        );
        let (builder, targets) = self.options.resolve(self.remote.apply(builder)?)?;
        let results = builder.build_all(&targets)?;
        progress.clear();
        report(&results, session.json);
        let read = results.succeeded().flat_map(Built::files_read);
        for input in targets.iter().flat_map(Target::local_inputs).chain(read).filter(|_| self.inputs) {
            output::result(format_args!("input: {}", input.display()));
        }
        if let Some(file) = self.timings {
            let file = file.unwrap_or_else(|| targets[0].out().join("timings.json"));
            timings.write(&file)?;
            output::note(format_args!("timings: {}", file.display()));
        }
        Ok(results.error().map_or(ExitCode::SUCCESS, crate::exit_code))
    }
}

fn report(results: &Builds, as_json: bool) {
    let is_matrix = results.iter().count() > 1;
    for (target, result) in results.iter() {
        match result {
            Err(error) if is_matrix => output::error(&progress::subject(target.name()), error),
            Err(error) => output::error("", error),
            Ok(built) if built.outcome() == Outcome::Shard => {
                output::note("this shard's steps are in the cache's steps/ folder")
            }
            Ok(built) if !as_json => output::result(built.package().display()),
            Ok(_) => {}
        }
    }
    if as_json {
        output::json(&results.iter().map(|(target, result)| json_row(target, result)).collect::<Vec<_>>());
    }
    if is_matrix {
        let heading = ["target", "result", "time", "package"].map(String::from);
        let rows = results.iter().map(|(target, result)| table_row(target, result));
        output::note(format_args!("\n{}", output::table(&[heading].into_iter().chain(rows).collect::<Vec<_>>())));
    }
}

fn json_row(target: &Target, result: Result<&Built, &Error>) -> serde_json::Value {
    match result {
        Ok(built) => json!({
            "target": target.name(), "outcome": built.outcome(), "seconds": built.elapsed().as_secs_f64(),
            "package": built.package().file_name().map(|name| name.to_string_lossy()), "path": built.package().to_string_lossy(),
            "toolkit": built.toolkit().map(|folder| folder.to_string_lossy()),
            "inputs": target.local_inputs().iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        }),
        Err(error) => json!({
            "target": target.name(), "outcome": "failed", "error": error.to_string(), "hint": error.hint(), "log": error.log(),
        }),
    }
}

fn table_row(target: &Target, result: Result<&Built, &Error>) -> [String; 4] {
    let (outcome, time, package) = match result {
        Ok(built) => {
            let outcome = json!(built.outcome()).as_str().unwrap_or_default().replace('-', " ");
            (outcome, output::duration(built.elapsed()), built.package().display().to_string())
        }
        Err(error) if error.kind() == ErrorKind::Cancelled => ("stopped".into(), String::new(), String::new()),
        Err(_) => ("FAILED".into(), String::new(), String::new()),
    };
    [target.name().to_owned(), outcome, time, package]
}
