//! Collects findings, so that one run reports all that it can.

use std::collections::{BTreeSet, HashSet};

use super::{Error, Finding, Result, Severity, Waiver};
use crate::text::Span;

#[derive(Debug, Default)]
pub struct Findings {
    found: Vec<Finding>,
    notes: Vec<String>,
    /// The code, place and message of each finding so far.
    seen: HashSet<(&'static str, Option<Span>, String)>,
    /// The places given to [`Self::push_root_cause`].
    root_causes: HashSet<Span>,
    not_checked: NotChecked,
}

/// What was let through for lack of a schema, such as `Queue (example.com/v1)`.
pub type NotChecked = BTreeSet<String>;

impl Findings {
    /// Records a finding, unless it repeats an earlier one or is at the place of a root cause.
    /// Repeats are common: a fault in an inherited setting is met once for each environment.
    pub fn push(&mut self, finding: Finding) {
        let span = finding.span();
        if span.is_some_and(|span| self.root_causes.contains(span)) {
            return;
        }
        let mut said = finding.message.clone();
        // All the fields of a rendered object have one place: the line that names its source.
        if let (Some(origin), Some(subject)) = (&finding.origin, &finding.subject) {
            said += &format!("{origin}{}", subject.pointer);
        }
        let key = (finding.code.name, span.cloned(), said);
        if self.seen.insert(key) {
            self.found.push(finding);
        }
    }

    /// Reports a fault, and silences later findings at the same place. They would only follow from
    /// it, or from the stand-in that replaces a value that could not be read.
    pub fn push_root_cause(&mut self, finding: Finding) {
        let span = finding.span().cloned();
        self.push(finding);
        if let Some(span) = span {
            self.root_causes.insert(span);
        }
    }

    /// This is no finding: it fails nothing, and needs no waiver.
    pub fn list_as_not_checked(&mut self, what: String) {
        self.not_checked.insert(what);
    }

    pub fn not_checked(&self) -> &NotChecked {
        &self.not_checked
    }

    pub fn push_error(&mut self, error: Error) {
        self.extend(error.findings);
        self.notes.extend(error.notes);
    }

    /// The value of `result`, or `None` with its findings recorded.
    pub fn ok_or_report<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.push_error(error.into());
                None
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.extend(other.found);
        self.notes.extend(other.notes);
        self.root_causes.extend(other.root_causes);
        self.not_checked.extend(other.not_checked);
    }

    /// Drops what `waivers` silence. Where a waiver names an error that it may not silence, the
    /// error's hint says so.
    ///
    /// Waivers hold for one part of a zone, so call this on that part's own findings, before they
    /// are absorbed into the rest.
    pub fn waive(&mut self, waivers: &[Waiver]) {
        self.found.retain(|finding| !finding.is_waived_by(waivers));

        for finding in &mut self.found {
            if waivers.iter().any(|waiver| waiver.is_about(finding))
                && let Some(hint) = &mut finding.hint
            {
                hint.push_str("; this is an error here, so its waiver must be in zone.yaml");
            }
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Finding) -> bool) {
        self.found.retain(keep);
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn has_errors(&self) -> bool {
        self.found
            .iter()
            .any(|finding| finding.severity == Severity::Error)
    }

    /// Stops with everything found so far, if any of it is an error.
    pub fn checkpoint(&mut self) -> Result<()> {
        if self.has_errors() {
            return Err(self.take());
        }
        Ok(())
    }

    /// Everything found so far, in the order of the files. The collection starts afresh.
    pub fn take(&mut self) -> Error {
        let Self {
            found: mut findings,
            notes,
            ..
        } = std::mem::take(self);
        findings.sort_by(|a, b| a.span().map(Span::order).cmp(&b.span().map(Span::order)));
        Error { findings, notes }
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        for finding in findings {
            self.push(finding);
        }
    }
}
