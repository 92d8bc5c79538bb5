//! Running a command and asserting on what it did.

use std::ffi::OsStr;
use std::process::{Child, Command, Stdio};

pub struct Cmd(pub Command);

#[derive(Debug)]
pub struct Run {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Cmd {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.0.arg(arg);
        self
    }

    /// Adds arguments, split as a shell would.
    pub fn words(mut self, words: &str) -> Self {
        self.0.args(shlex::split(words).expect("balanced quotes"));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn spawn(mut self) -> Child {
        let child = self.0.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        child.unwrap_or_else(|error| panic!("{:?}: {error}", self.0))
    }

    pub fn run(self) -> Run {
        Run::of(self.spawn())
    }

    #[track_caller]
    pub fn ok(self) -> Run {
        let command = format!("{:?}", self.0);
        let run = self.run();
        assert_eq!(run.code, Some(0), "{command}\n{}{}", run.stdout, run.stderr);
        run
    }

    /// Asserts the exit status, and that standard error holds each of `words`.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) -> Run {
        let command = format!("{:?}", self.0);
        let run = self.run();
        assert_eq!(run.code, Some(code), "{command}\n{}{}", run.stdout, run.stderr);
        run.says(words)
    }
}

impl Run {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Asserts that standard error holds each of `words`.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in:\n{}", self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.stdout))
    }
}
