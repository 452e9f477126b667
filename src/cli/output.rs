//! Results go to stdout and everything else to stderr. Colour needs a terminal and no NO_COLOR.

use std::io::{self, ErrorKind, Write};

use crate::text::{Context, Error, Finding, Result};

/// Writes a result exactly as it is.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    write(io::stdout().lock(), bytes.as_ref())
}

/// Writes a result as indented JSON.
pub fn print_json(result: &impl serde::Serialize) -> Result<()> {
    let json =
        serde_json::to_string_pretty(result).context(|| "cannot write the output".to_owned())?;
    print(json + "\n")
}

/// Writes a result that may have colours.
pub fn show(text: &str) -> Result<()> {
    if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        return print(anstream::adapter::strip_str(text).to_string());
    }
    print(text)
}

/// A reader that has gone away has had all it wanted.
fn write(mut stream: impl Write, bytes: &[u8]) -> Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context(|| "cannot write the output".to_owned()),
    }
}

/// If stderr fails there is nowhere left to say so.
pub fn note(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub fn report(found: &Error) {
    let _ = anstream::stderr().write_all(found.to_string().as_bytes());
}

pub fn warn(warning: Finding) {
    report(&warning.into());
}

/// Rows with their columns aligned. The first row is the heading.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] = std::array::from_fn(|at| {
        rows.iter()
            .map(|row| row[at].chars().count())
            .max()
            .unwrap_or(0)
            .min(80)
    });
    let line = |row: &[String; N]| {
        let cells: Vec<String> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// The first few of many names.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 10;
    let more = names
        .len()
        .checked_sub(SHOWN)
        .filter(|more| *more > 0)
        .map(|more| format!("and {more} more"));
    names
        .iter()
        .take(SHOWN)
        .cloned()
        .chain(more)
        .map(|name| format!("\n  {}", name.escape_debug()))
        .collect()
}

/// For commands whose result a script may read.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}
