//! Prints results to stdout and everything else to stderr, and lays out lists. Colour
//! needs a terminal and no `NO_COLOR`.

use std::io::{self, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use serde::Serialize;

use crate::text::{Context, Error, Finding, Result};

const MOST_NAMES_SHOWN: usize = 10;

/// `--format`, for a result that a script may read.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Writes a result exactly as it is.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    write_result(io::stdout().lock(), bytes.as_ref())
}

fn write_result(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // A closed pipe is no error: a reader such as `head` has had all that it wanted.
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context(|| "cannot write the output".to_owned()),
    }
}

/// Writes a result as indented JSON.
pub fn print_json(result: &impl Serialize) -> Result<()> {
    let json =
        serde_json::to_string_pretty(result).context(|| "cannot write the output".to_owned())?;
    print(json + "\n")
}

/// Writes a result that may have colours, and strips them if stdout should have none.
pub fn print_coloured(text: &str) -> Result<()> {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        return print(anstream::adapter::strip_str(text).to_string());
    }
    // A Windows console shows the codes of colours as text, until anstream has set it up.
    write_result(anstream::stdout().lock(), text.as_bytes())
}

/// Writes a line to stderr. If that fails, there is nowhere left to say so.
pub fn note(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Writes findings to stderr. An [`Error`] is a list of findings, warnings among them.
pub fn report(found: &Error) {
    let _ = anstream::stderr().write_all(found.to_string().as_bytes());
}

pub fn warn(warning: Finding) {
    report(&warning.into());
}

/// The first few of many names, each on a new, indented line.
pub fn first_few(names: &[String]) -> String {
    let mut text = String::new();
    for name in names.iter().take(MOST_NAMES_SHOWN) {
        text += &format!("\n  {}", name.escape_debug());
    }
    if names.len() > MOST_NAMES_SHOWN {
        text += &format!("\n  and {} more", names.len() - MOST_NAMES_SHOWN);
    }
    text
}
