//! What verifying the sources found, with secrets masked as at the terminal.

use serde::Serialize;

use crate::text::{Finding, Severity};

#[derive(Serialize)]
pub struct FindingFacts {
    severity: String,
    code: &'static str,
    message: String,
    hint: Option<String>,
    /// The line to change.
    line: Option<String>,
    /// The chart's template or the manifest's file.
    template: Option<String>,
    /// Each part of the zone that has the fault, such as `shop/prod/api`.
    parts: Vec<String>,
}

/// The errors come first.
pub fn all(findings: &[Finding]) -> Vec<FindingFacts> {
    let mut sorted = Vec::from_iter(findings);
    sorted.sort_by_key(|finding| finding.severity != Severity::Error);
    sorted.into_iter().map(FindingFacts::new).collect()
}

impl FindingFacts {
    fn new(finding: &Finding) -> Self {
        let origin = finding.origin.as_deref().cloned().unwrap_or_default();
        Self {
            severity: finding.severity.to_string(),
            code: finding.code.name,
            message: finding.redact(&finding.message),
            hint: finding.hint.as_deref().map(|hint| finding.redact(hint)),
            line: finding.span().map(ToString::to_string),
            template: origin.template,
            parts: origin.parts,
        }
    }
}
