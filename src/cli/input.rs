//! Files named on the command line, and answers typed at a terminal.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::output;
use crate::repo::secrets::Bytes;
use crate::repo::workspace::Workspace;
use crate::repo::{disk, publish};
use crate::text::{Context, Result, Source};

/// A file's bytes, or with `-` those of standard input.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    bytes_named(path, &name(path))
}

/// As [`bytes`], for a file that messages must call by another name.
pub fn bytes_named(path: &Path, name: &str) -> Result<Vec<u8>> {
    if is_stdin(path) {
        disk::read_bytes(io::stdin().lock(), name)
    } else {
        disk::read_file(path, name)
    }
}

/// A file's text, or with `-` that of standard input.
pub fn source(path: &Path) -> Result<Source> {
    Source::decode(name(path), bytes(path)?)
}

/// Warns of each of these files of secrets that would be committed along with the spec.
pub fn warn_if_in_git(workspace: &Workspace, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
    for path in paths {
        let mut path = path.as_ref();
        if is_stdin(path) {
            // On Linux, this leads to the file of `< FILE`.
            path = Path::new("/dev/stdin");
        }
        if let Some(warning) = publish::check_clear_input(workspace, path) {
            output::warn(warning);
        }
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file.
fn name(path: &Path) -> String {
    if is_stdin(path) {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

/// Whether there is someone to ask.
pub fn is_terminal() -> bool {
    io::stdin().is_terminal()
}

/// One line, trimmed. `None` at the end of input.
pub fn ask(question: &str) -> Result<Option<String>> {
    let mut answer = String::new();
    let length = write!(io::stderr(), "{question}: ")
        .and_then(|()| io::stdin().read_line(&mut answer))
        .context(|| "cannot read the answer".to_owned())?;
    if length == 0 {
        return Ok(None);
    }
    Ok(Some(answer.trim().to_owned()))
}

/// One line that the terminal does not show.
pub fn ask_hidden(question: &str) -> Result<Bytes> {
    let answer = rpassword::prompt_password(format!("{question} (hidden): "))
        .context(|| "cannot read from the terminal".to_owned())?;
    Ok(answer.into_bytes().into())
}
