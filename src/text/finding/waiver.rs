//! Waivers, which silence findings that someone has judged and accepted.

use wildmatch::WildMatchPattern;

use super::{Code, Finding, Severity};

/// `*` is the only wildcard: no name holds a NUL, which stands in for `?`.
type Pattern = WildMatchPattern<'*', '\0'>;

#[derive(Clone, Debug)]
pub struct Waiver {
    pub code: &'static Code,
    /// `Kind/name`, in which `*` is any text. Without it, the waiver is for every object.
    pub object: Option<String>,
    /// False for a waiver from a project's own file, which silences only warnings.
    pub covers_errors: bool,
}

impl Waiver {
    pub(super) fn silences(&self, finding: &Finding) -> bool {
        if finding.code != self.code || !self.code.waivable {
            return false;
        }
        if finding.severity == Severity::Error && !self.covers_errors {
            return false;
        }
        match (&self.object, &finding.subject) {
            (None, _) => true,
            (Some(pattern), Some(subject)) => Pattern::new(pattern).matches(&subject.object),
            (Some(_), None) => false,
        }
    }
}
