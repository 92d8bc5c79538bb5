//! Results on standard output, and errors on standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

use anstyle::AnsiColor;
use magma_build::Error;

/// Why a result could not be written.
static LOST: OnceLock<std::io::Error> = OnceLock::new();

/// A closed pipe, such as `head` leaves, is not a failure. Any other error is kept for [`lost_result`].
pub fn result(text: impl Display) {
    let mut stdout = std::io::stdout();
    if let Err(error) = writeln!(stdout, "{text}").and_then(|()| stdout.flush())
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        LOST.get_or_init(|| error);
    }
}

pub fn lost_result() -> Option<&'static std::io::Error> {
    LOST.get()
}

/// Colours are taken out unless a terminal shows them.
pub fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn json(value: &impl serde::Serialize) {
    match serde_json::to_string_pretty(value) {
        Ok(text) => result(text),
        Err(error) => drop(LOST.set(error.into())),
    }
}

pub fn is_interactive() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("CI").is_none_or(|value| value.is_empty())
}

pub const RED: AnsiColor = AnsiColor::Red;
pub const YELLOW: AnsiColor = AnsiColor::Yellow;
const CYAN: AnsiColor = AnsiColor::Cyan;

pub fn label(text: &str, colour: AnsiColor) -> String {
    let style = colour.on_default().bold();
    format!("{style}{text}:{style:#}")
}

/// `subject` is a target's name in brackets, or nothing.
pub fn error(subject: &str, error: &Error) {
    note(format_args!("{} {subject}{error}", label("error", RED)));
    error.hint().into_iter().for_each(hint);
    error.log().into_iter().for_each(|log| note(format_args!("{} {}", label("log", CYAN), log.display())));
}

pub fn hint(text: impl Display) {
    note(format_args!("{} {text}", label("hint", CYAN)));
}

pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        seconds @ 0..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// Rows with their columns lined up.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..N).map(width).collect();
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        cells.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A name and a value on each line; those without a value are left out.
pub fn fields(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let rows =
        fields.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| [format!("  {name}"), value]);
    table(&rows.collect::<Vec<_>>())
}
