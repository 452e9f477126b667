//! Findings for programs to read: zonegen's own JSON, GitHub Actions' annotations, and GitLab's
//! Code Quality report. None of them quotes a line, and all mask credentials.

use std::collections::HashMap;

use serde::Serialize;

use super::{Finding, Place, Severity};
use crate::text::{digest, redact};

/// Fields may be added within a version, and never removed or changed.
const JSON_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct JsonReport<'a> {
    version: u32,
    findings: Vec<JsonFinding<'a>>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    code: &'static str,
    severity: Severity,
    message: String,
    hint: Option<String>,
    pointer: Option<&'a str>,
    #[serde(flatten)]
    place: JsonPlace<'a>,
    /// The first of the finding's other causes.
    related: Option<JsonPlace<'a>>,
}

#[derive(Serialize)]
struct JsonPlace<'a> {
    object: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

impl<'a> JsonReport<'a> {
    pub fn new(findings: &'a [Finding]) -> Self {
        Self {
            version: JSON_VERSION,
            findings: findings.iter().map(JsonFinding::new).collect(),
        }
    }
}

impl<'a> JsonFinding<'a> {
    fn new(finding: &'a Finding) -> Self {
        let subject = finding.subject.as_deref();
        let object = subject.map(|subject| subject.object.as_str());
        let related = finding.places.get(1);
        Self {
            code: finding.code.name,
            severity: finding.severity,
            message: redact(&finding.message),
            hint: finding.hint.as_deref().map(redact),
            pointer: subject.map(|subject| subject.pointer.as_str()),
            place: JsonPlace::new(object, finding.places.first()),
            related: related.map(|place| JsonPlace::new(place.object.as_deref(), Some(place))),
        }
    }
}

impl<'a> JsonPlace<'a> {
    fn new(object: Option<&'a str>, place: Option<&'a Place>) -> Self {
        let span = place.map(|place| &place.span);
        Self {
            object,
            file: span.map(|span| span.file()),
            line: span.map(|span| span.line()),
            column: span.map(|span| span.column()),
        }
    }
}

/// One workflow command for each finding, which GitHub shows on the line in a pull request.
pub fn github_annotations(findings: &[Finding]) -> String {
    let mut commands = String::new();
    for finding in findings {
        let mut properties = format!("title={}", finding.code.name);
        if let Some(span) = finding.span() {
            let file = escape_property(span.file());
            properties += &format!(",file={file},line={},col={}", span.line(), span.column());
        }
        let message = escape_data(&with_next_step(finding));
        commands += &format!("::{} {properties}::{message}\n", finding.severity);
    }
    commands
}

/// Keeps users' text from ending the command, or starting another.
fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// One item of a Code Quality report.
#[derive(Serialize)]
pub struct GitLabIssue<'a> {
    description: String,
    check_name: &'static str,
    fingerprint: String,
    severity: &'static str,
    location: GitLabLocation<'a>,
}

#[derive(Serialize)]
struct GitLabLocation<'a> {
    path: &'a str,
    lines: GitLabLines,
}

#[derive(Serialize)]
struct GitLabLines {
    begin: usize,
}

/// The Code Quality report, which GitLab shows in a merge request.
pub fn gitlab_issues(findings: &[Finding]) -> Vec<GitLabIssue<'_>> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut issues = Vec::new();
    for finding in findings {
        // GitLab requires a place, so a finding with none is put on the repository itself.
        let (path, line) = match finding.span() {
            Some(span) => (span.file(), span.line()),
            None => (".", 1),
        };
        let description = with_next_step(finding);

        // GitLab tells new findings from old by the fingerprint, so it must survive a move to
        // another line. It also shows only one of those that share a fingerprint.
        let identity = format!("{}\n{path}\n{description}", finding.code.name);
        let occurrence = occurrences.entry(identity.clone()).or_default();
        *occurrence += 1;

        issues.push(GitLabIssue {
            description,
            check_name: finding.code.name,
            fingerprint: digest::short(&format!("{identity}\n{occurrence}")),
            severity: match finding.severity {
                Severity::Error => "critical",
                Severity::Warning => "minor",
            },
            location: GitLabLocation {
                path,
                lines: GitLabLines { begin: line },
            },
        });
    }
    issues
}

fn with_next_step(finding: &Finding) -> String {
    match &finding.hint {
        Some(hint) => redact(&format!("{}\nhelp: {hint}", finding.message)),
        None => redact(&finding.message),
    }
}
