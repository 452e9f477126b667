//! Asks the questions of `init`. A flag gives each question's default, so a script answers with
//! flags.

use std::cell::RefCell;
use std::env;
use std::path::{Path, PathBuf};

use secrecy::ExposeSecret;

use crate::cli::{input, output};
use crate::repo::secrets::Bytes;
use crate::text::{Result, Source, error};

pub struct Interview {
    /// When this is false, nothing is asked, and each answer is its default.
    pub is_interactive: bool,
    /// The files from which secrets were read.
    pub secret_files: RefCell<Vec<PathBuf>>,
}

impl Interview {
    /// `None` if there is neither an answer nor a default.
    pub fn text(&self, question: &str, default: Option<&str>) -> Result<Option<String>> {
        if self.is_interactive {
            let prompt = format!("{question} [{}]", default.unwrap_or("none"));
            if let Some(answer) = input::ask(&prompt)?
                && !answer.is_empty()
            {
                return Ok(Some(answer));
            }
        }
        Ok(default.map(str::to_owned))
    }

    /// Asks a question that has a default, and so always gets an answer.
    pub fn text_or(&self, question: &str, default: &str) -> Result<String> {
        let answer = self.text(question, Some(default))?;
        Ok(answer.unwrap_or_else(|| default.to_owned()))
    }

    /// Asks until the answer is valid. The default always passes, or a bad flag would keep a script
    /// here for ever. A bad default is refused later, with a message that says why.
    pub fn valid_text(
        &self,
        question: &str,
        default: &str,
        is_valid: fn(&str) -> bool,
    ) -> Result<String> {
        loop {
            let answer = self.text_or(question, default)?;
            if answer == default || is_valid(&answer) {
                return Ok(answer);
            }
            output::note("That is not a valid answer.");
        }
    }

    pub fn yes_or_no(&self, question: &str, default: bool) -> Result<bool> {
        let default = if default { "yes" } else { "no" };
        let is_valid = |answer: &str| matches!(answer, "yes" | "y" | "no" | "n");
        let answer = self.valid_text(question, default, is_valid)?;
        Ok(answer.starts_with('y'))
    }

    pub fn path(&self, question: &str, default: Option<&Path>) -> Result<Option<PathBuf>> {
        let default = default.map(|path| path.display().to_string());
        let answer = self.text(question, default.as_deref())?;
        Ok(answer.as_deref().map(expand_tilde))
    }

    /// Reads a file that holds a secret, and keeps its path.
    pub fn secret_source(&self, file: &Path) -> Result<Source> {
        self.secret_files.borrow_mut().push(file.to_owned());
        input::source(file)
    }

    /// The secret in `file`, or else one that is typed without being shown.
    pub fn secret(&self, question: &str, file: Option<&Path>) -> Result<Option<Bytes>> {
        if let Some(file) = file {
            return read_secret(&self.secret_source(file)?).map(Some);
        }
        if !self.is_interactive {
            return Ok(None);
        }

        let typed = input::ask_hidden(question)?;
        if typed.expose_secret().is_empty() {
            return Ok(None);
        }
        Ok(Some(typed))
    }
}

/// Replaces a leading `~/` with the home folder, since no shell has expanded a path that was typed
/// as an answer.
fn expand_tilde(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), env::home_dir()) {
        (Some(below_home), Some(home)) => home.join(below_home),
        _ => PathBuf::from(path),
    }
}

/// The text of a file, which must not be blank.
fn read_secret(source: &Source) -> Result<Bytes> {
    let secret = source.text();
    if secret.trim().is_empty() {
        let empty = error(format!("{} is empty", source.name()));
        return Err(empty.hint("put the secret in it").into());
    }
    Ok(secret.as_bytes().to_vec().into())
}
