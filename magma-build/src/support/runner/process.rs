//! Running one child process so that it never outlives the build. Unix only.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::tool::{Output, Tool, command};
use crate::support::cancel::POLL;
use crate::{Cancel, Error, Result};

/// How long a child may take to end by itself once asked to.
const GRACE: Duration = Duration::from_millis(1200);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Out,
    Err,
}

/// `stop` ends what a signal to the child does not reach, such as an engine's container.
pub(super) fn capture(
    tool: &Tool,
    stop: Option<&Tool>,
    cancel: &Cancel,
    mut on_line: impl FnMut(&str) -> Result<()>,
) -> Result<Output> {
    cancel.check()?;
    let (mut stdout, mut stderr) = (String::new(), String::new());
    let status = run(command(tool), stop.map(command), cancel, |stream, line| {
        let text = if stream == Stream::Out { &mut stdout } else { &mut stderr };
        text.extend([line, "\n"]);
        if stream == Stream::Out { on_line(line) } else { Ok(()) }
    })?;
    Ok(Output { status, stdout, stderr })
}

fn run(
    mut command: Command,
    stop: Option<Command>,
    cancel: &Cancel,
    mut on_line: impl FnMut(Stream, &str) -> Result<()>,
) -> Result<ExitStatus> {
    let mut watchdog = stop.map(Watchdog::start).transpose()?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe {
        // If this process is killed outright, the kernel still tells the child to end.
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?));
    }
    let mut child = command.spawn().map_err(|error| {
        let program = command.get_program().to_string_lossy();
        Error::toolchain(format!("cannot start {program}: {error}"))
            .with_hint(format!("install {program}, or put it on the PATH"))
            .caused_by(error)
    })?;
    let (sender, lines) = mpsc::channel();
    forward(child.stdout.take(), Stream::Out, sender.clone());
    forward(child.stderr.take(), Stream::Err, sender);
    let mut follow = || loop {
        cancel.check()?;
        match lines.recv_timeout(POLL) {
            Ok((stream, line)) => on_line(stream, &line)?,
            // A daemon that the child started, such as sccache's, can keep the pipes open.
            Err(RecvTimeoutError::Timeout) if child.try_wait()?.is_some() => {
                while let Ok((stream, line)) = lines.recv_timeout(GRACE) {
                    on_line(stream, &line)?;
                }
                return Ok(child.wait()?);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(child.wait()?),
        }
    };
    let outcome = follow().inspect_err(|_: &Error| terminate(&mut child, watchdog.take()));
    watchdog.into_iter().for_each(Watchdog::dismiss);
    outcome
}

/// A process that runs a command once its input closes: when this is dropped, or the build is killed.
struct Watchdog(Child);

impl Watchdog {
    fn start(command: Command) -> io::Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"read -r _ || exec "$@""#, "sh"]).arg(command.get_program()).args(command.get_args());
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().map(Self)
    }

    fn dismiss(self) {
        let _ = self.0.stdin.as_ref().map(|mut input| input.write_all(b"\n"));
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}

fn forward(pipe: Option<impl Read + Send + 'static>, stream: Stream, to: mpsc::Sender<(Stream, String)>) {
    std::thread::spawn(move || -> io::Result<()> {
        for line in pipe.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
            // Once nobody listens the pipe is still drained, so that the child can finish writing.
            let _ = to.send((stream, String::from_utf8_lossy(&line?).into_owned()));
        }
        Ok(())
    });
}

fn terminate(child: &mut Child, watchdog: Option<Watchdog>) {
    let group = Pid::from_child(child);
    // Ninja passes SIGTERM on to its jobs, which are in groups of their own.
    let _ = kill_process_group(group, Signal::TERM);
    drop(watchdog);
    let deadline = Instant::now() + GRACE;
    while matches!(child.try_wait(), Ok(None)) {
        if Instant::now() > deadline {
            let _ = kill_process_group(group, Signal::KILL);
        }
        std::thread::sleep(POLL);
    }
}
