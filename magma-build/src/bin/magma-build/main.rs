//! The command line: arguments in, the library's events and results out.

mod bucket;
mod commands;
mod junit;
mod options;
mod output;
mod packages;
mod progress;
mod timings;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use magma_build::{Cancel, ErrorKind};

/// Builds MAGMA for CUDA and ROCm into audited, reproducible tarballs.
#[derive(Parser)]
#[command(name = "magma-build", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

/// What every command is given.
struct Session {
    json: bool,
}

impl Session {
    /// A builder that shows its events and stops on a signal.
    fn builder(&self) -> magma_build::Result<magma_build::Builder> {
        let (builder, progress) = (magma_build::Builder::new()?, progress::Progress::new());
        Ok(builder.cancel_on(&self.cancel_on_signal()).on_event(move |target, event| progress.show(target, event)))
    }

    /// A token that Ctrl-C and SIGTERM cancel, for commands that have child processes to stop.
    fn cancel_on_signal(&self) -> Cancel {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let cancel = Cancel::new();
        if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) {
            let cancel = cancel.clone();
            std::thread::spawn(move || {
                if signals.forever().next().is_some() {
                    cancel.cancel();
                    // After this long the child processes have ended, and only a read from a silent server can still be
                    // blocking.
                    std::thread::sleep(std::time::Duration::from_millis(1800));
                    std::process::exit(1);
                }
            });
        }
        cancel
    }
}

fn exit_code(error: &magma_build::Error) -> ExitCode {
    ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
}

fn main() -> ExitCode {
    if let Some(status) = magma_build::smoke_worker() {
        return status;
    }
    magma_build::spell_options_with(|name| format!("--{name}"));
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // clap would ignore a failure to write the help or the version.
        Err(request) if !request.use_stderr() && !std::io::stdout().is_terminal() => {
            output::result(request.to_string().trim_end());
            return finish(ExitCode::SUCCESS);
        }
        Err(error) => error.exit(),
    };
    let status = cli.command.run(&Session { json: cli.json }).unwrap_or_else(|error| {
        output::error("", &error);
        exit_code(&error)
    });
    finish(status)
}

fn finish(status: ExitCode) -> ExitCode {
    let Some(cause) = output::lost_result() else { return status };
    output::note(format_args!("{} cannot write to standard output: {cause}", output::label("error", output::RED)));
    output::hint("the command did its work; run it again with its output sent elsewhere");
    ExitCode::FAILURE
}
