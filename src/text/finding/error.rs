//! Why a command stopped.

use std::fmt::Display;

use super::{Code, Finding, Place, code};
use crate::text::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

code! {
    COMMAND_FAILED {
        name: "command-failed",
        severity: Error,
        waivable: false,
        finds: "An argument names something that does not exist, or a file, a program or a server \
                could not be used.",
        why: "zonegen could not do its work, so the zone itself may be fine.",
        example: "$ zonegen check no-such-zone",
        fix: "Follow the message, and run the command again.",
    }
}

/// A failure of the command itself. A fault in a zone or a manifest has a code of its own.
pub fn error(message: impl Into<String>) -> Finding {
    COMMAND_FAILED.finding(message)
}

/// The findings that stopped a command.
#[derive(Clone, Debug)]
pub struct Error {
    pub findings: Vec<Finding>,
    /// Printed after the findings, to say how far the command had got.
    pub notes: Vec<String>,
}

impl From<Vec<Finding>> for Error {
    fn from(findings: Vec<Finding>) -> Self {
        Self {
            findings,
            notes: Vec::new(),
        }
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        vec![finding].into()
    }
}

impl Error {
    /// Adds a cause to every finding, for faults found in text that the user did not write.
    pub fn caused_by(mut self, span: &Span, label: &str) -> Self {
        for finding in &mut self.findings {
            finding.places.push(Place::new(span, label));
        }
        self
    }

    /// Blames `span` first, and keeps the places found so far as causes.
    pub fn blamed_on(mut self, span: &Span) -> Self {
        for finding in &mut self.findings {
            finding.places.insert(0, Place::new(span, ""));
        }
        self
    }

    /// Gives `code` to each failure that has none of its own.
    pub fn or_code(mut self, code: &'static Code) -> Self {
        for finding in &mut self.findings {
            if *finding.code == COMMAND_FAILED {
                finding.code = code;
                finding.is_waivable = code.waivable;
            }
        }
        self
    }

    /// Gives a next step to each finding that has none.
    pub fn or_hint(mut self, hint: &str) -> Self {
        for finding in &mut self.findings {
            finding.hint.get_or_insert_with(|| hint.to_owned());
        }
        self
    }

    pub fn noting(mut self, note: &str) -> Self {
        self.notes.push(note.to_owned());
        self
    }

    /// The messages alone, safe to print.
    pub fn messages(&self) -> Vec<String> {
        self.findings
            .iter()
            .map(|finding| finding.redact(&finding.message))
            .collect()
    }
}

/// Turns another library's error into ours.
pub trait Context<T> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| error(format!("{}: {cause}", doing())).into())
    }
}
