//! Files named on the command line, and answers typed at a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::repo::disk::read_bytes;
use crate::repo::secrets::Bytes;
use crate::text::{Context, Result, Source};

fn name(path: &Path) -> String {
    if path == Path::new("-") {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

/// A file's bytes, or with `-` those of standard input.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_bytes(io::stdin().lock(), &name(path));
    }
    read_bytes(
        File::open(path).context(|| format!("cannot read {}", name(path)))?,
        &name(path),
    )
}

pub fn source(path: &Path) -> Result<Source> {
    Source::decode(name(path), bytes(path)?)
}

pub fn is_terminal() -> bool {
    io::stdin().is_terminal()
}

/// One line, trimmed. `None` at the end of input.
pub fn ask(question: &str) -> Result<Option<String>> {
    let mut answer = String::new();
    let read =
        write!(io::stderr(), "{question}: ").and_then(|()| io::stdin().read_line(&mut answer));
    Ok((read.context(|| "cannot read the answer".to_owned())? > 0)
        .then(|| answer.trim().to_owned()))
}

pub fn ask_hidden(question: &str) -> Result<Bytes> {
    let answer = rpassword::prompt_password(format!("{question} (hidden): "));
    Ok(answer
        .context(|| "cannot read from the terminal".to_owned())?
        .into_bytes()
        .into())
}
