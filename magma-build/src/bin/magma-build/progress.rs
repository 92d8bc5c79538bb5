//! Shows the library's events: bars for a person, plain lines for a log.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use magma_build::Event;

use crate::output;

const BAR_LENGTH: u64 = 1000;
const FEWEST_STEPS_SHOWN: usize = 5;
const LINE_INTERVAL: Duration = Duration::from_secs(15);

pub struct Progress {
    screen: Option<MultiProgress>,
    /// Each compiling target's bar, and when its last line was printed.
    targets: Mutex<HashMap<String, (ProgressBar, Instant)>>,
}

impl Progress {
    pub fn new() -> Self {
        let screen = output::is_interactive() && !ProgressDrawTarget::stderr().is_hidden();
        Self { screen: screen.then(MultiProgress::new), targets: Mutex::default() }
    }

    pub fn show(&self, target: &str, event: &Event) {
        let subject = subject(target);
        match event {
            Event::Status(text) => self.line(format!("{subject}{text}")),
            Event::Warning(text) => self.line(format!("{} {subject}{text}", output::label("warning", output::YELLOW))),
            Event::Download { what, bytes, license, .. } => {
                let size = bytes.map(|bytes| format!("{}; ", output::size(bytes))).unwrap_or_default();
                self.line(format!("{subject}downloading {what} ({size}licence: {license})"));
            }
            Event::Progress { done, total, fraction, remaining, .. } => {
                let text = format!("{done}/{total} steps, about {} left", output::duration(*remaining));
                // A late round of a step or two, such as the link, is not worth a bar of its own.
                let is_slight = *total < FEWEST_STEPS_SHOWN && *remaining < LINE_INTERVAL;
                self.advance(&subject, *fraction, text, done == total || is_slight);
            }
            _ => {}
        }
    }

    /// Takes down the bars of targets that failed.
    pub fn clear(&self) {
        self.targets
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .drain()
            .for_each(|(_, (bar, _))| bar.finish_and_clear());
    }

    fn line(&self, text: String) {
        match &self.screen {
            Some(screen) => screen.suspend(|| output::note(text)),
            None => output::note(text),
        }
    }

    fn advance(&self, subject: &str, fraction: f64, text: String, is_finished: bool) {
        let mut targets = self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        if is_finished {
            return targets.remove(subject).into_iter().for_each(|(bar, _)| bar.finish_and_clear());
        }
        let is_new = !targets.contains_key(subject);
        let (bar, last_line) = targets.entry(subject.to_owned()).or_insert_with(|| (self.bar(subject), Instant::now()));
        if self.screen.is_none() && (is_new || last_line.elapsed() > LINE_INTERVAL) {
            output::note(format_args!("{subject}{:.0}%, {text}", fraction * 100.0));
            *last_line = Instant::now();
        }
        bar.set_position((fraction * BAR_LENGTH as f64) as u64);
        bar.set_message(text);
    }

    fn bar(&self, subject: &str) -> ProgressBar {
        let Some(screen) = &self.screen else { return ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{prefix}{elapsed_precise} [{bar:24}] {percent}%, {msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        let bar = screen.add(ProgressBar::new(BAR_LENGTH).with_style(style).with_prefix(subject.to_owned()));
        bar.enable_steady_tick(Duration::from_secs(1));
        bar
    }
}

pub fn subject(target: &str) -> String {
    if target.is_empty() { String::new() } else { format!("[{target}] ") }
}
