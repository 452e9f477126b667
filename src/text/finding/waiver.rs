//! Waivers, which silence findings that someone has judged and accepted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wildmatch::WildMatchPattern;

use super::{Code, Finding, Severity};
use crate::text::Span;

/// A pattern whose only wildcard is `*`. The library also wants a wildcard for one character, and
/// gets NUL, which no name holds.
type Pattern = WildMatchPattern<'*', '\0'>;

#[derive(Clone, Debug)]
pub struct Waiver {
    pub code: &'static Code,
    /// `Kind/name`, in which `*` is any text. Without it, the waiver is for every object.
    pub object: Option<String>,
    /// A JSON pointer. Without it, the waiver is for every field.
    pub field: Option<String>,
    /// Why the finding is accepted; empty on the command line.
    pub reason: String,
    /// False for a waiver from a project's own file, which silences only warnings.
    pub covers_errors: bool,
    /// Where its code is written; none on the command line.
    pub span: Option<Span>,
    /// Whether it has silenced anything. All that inherit the waiver share this.
    pub is_used: Arc<AtomicBool>,
}

impl Waiver {
    /// A waiver of every finding of the code.
    pub fn of(code: &'static Code) -> Self {
        Self {
            code,
            object: None,
            field: None,
            reason: String::new(),
            covers_errors: true,
            span: None,
            is_used: Arc::default(),
        }
    }

    pub fn was_used(&self) -> bool {
        self.is_used.load(Ordering::Relaxed)
    }

    pub(super) fn mark_as_used(&self) {
        self.is_used.store(true, Ordering::Relaxed);
    }

    pub(super) fn silences(&self, finding: &Finding) -> bool {
        self.is_about(finding) && (self.covers_errors || finding.severity == Severity::Warning)
    }

    /// Whether the waiver names the finding's code and object, even if it may not silence errors.
    pub(super) fn is_about(&self, finding: &Finding) -> bool {
        if finding.code != self.code || !finding.is_waivable {
            return false;
        }
        let pointer = finding.subject.as_ref().map(|subject| &subject.pointer);
        let is_about_field = match &self.field {
            Some(field) => pointer == Some(field),
            None => !finding.needs_waiver_of_field,
        };
        if !is_about_field {
            return false;
        }

        match (&self.object, &finding.subject) {
            (None, _) => true,
            // kubectl takes a kind in any case, and so do people.
            (Some(pattern), Some(subject)) => {
                Pattern::new_case_insensitive(pattern).matches(&subject.object)
            }
            (Some(_), None) => false,
        }
    }
}
