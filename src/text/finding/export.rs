//! Findings for programs to read: zonegen's own JSON, GitHub Actions' annotations, and GitLab's
//! Code Quality report. None of them quotes a line, and all mask credentials.

use std::collections::HashMap;

use serde::Serialize;

use super::{Finding, NotChecked, Severity};
use crate::text::{Span, digest};

/// Fields may be added within a version, and never removed or changed.
const JSON_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct JsonReport<'a> {
    version: u32,
    findings: Vec<JsonFinding<'a>>,
    #[serde(rename = "notChecked", skip_serializing_if = "NotChecked::is_empty")]
    not_checked: &'a NotChecked,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<&'a [String]>,
}

#[derive(Serialize)]
struct JsonPlace<'a> {
    object: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

impl<'a> JsonReport<'a> {
    pub fn new(findings: &'a [Finding], not_checked: &'a NotChecked) -> Self {
        Self {
            version: JSON_VERSION,
            findings: findings.iter().map(JsonFinding::new).collect(),
            not_checked,
        }
    }
}

impl<'a> JsonFinding<'a> {
    fn new(finding: &'a Finding) -> Self {
        let subject = finding.subject.as_deref();
        let object = subject.map(|subject| subject.object.as_str());
        let related = finding.places.get(1);
        let origin = finding.origin.as_deref();
        Self {
            code: finding.code.name,
            severity: finding.severity,
            message: finding.redact(&finding.message),
            hint: finding.hint.as_deref().map(|hint| finding.redact(hint)),
            pointer: subject.map(|subject| subject.pointer.as_str()),
            place: JsonPlace::new(object, Position::of(finding)),
            related: related.map(|place| {
                JsonPlace::new(place.object.as_deref(), Some(Position::at(&place.span)))
            }),
            template: origin.and_then(|origin| origin.template.as_deref()),
            parts: origin.map(|origin| origin.parts.as_slice()),
        }
    }
}

impl<'a> JsonPlace<'a> {
    fn new(object: Option<&'a str>, position: Option<Position<'a>>) -> Self {
        Self {
            object,
            file: position.map(|position| position.file),
            line: position.map(|position| position.line),
            column: position.map(|position| position.column),
        }
    }
}

#[derive(Clone, Copy)]
struct Position<'a> {
    file: &'a str,
    line: usize,
    column: usize,
}

impl<'a> Position<'a> {
    fn at(span: &'a Span) -> Self {
        Self {
            file: span.file(),
            line: span.line(),
            column: span.column(),
        }
    }

    fn of(finding: &'a Finding) -> Option<Self> {
        if let Some(span) = finding.span() {
            return Some(Self::at(span));
        }
        let file = finding.file.as_ref()?;
        Some(Self {
            file: &file.path,
            line: file.line,
            column: 1,
        })
    }
}

/// Turns a finding's file name into its path from the top of the git repository, which is how
/// GitHub and GitLab know a file.
pub type PathInRepository<'a> = &'a dyn Fn(&str) -> String;

/// One workflow command for each finding, which GitHub shows on the line in a pull request.
pub fn github_annotations(findings: &[Finding], path_of: PathInRepository) -> String {
    let mut commands = String::new();
    for finding in findings {
        let mut properties = format!("title={}", finding.code.name);
        if let Some(Position { file, line, column }) = Position::of(finding) {
            let file = escape_property(&path_of(file));
            properties += &format!(",file={file},line={line},col={column}");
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
pub struct GitLabIssue {
    description: String,
    check_name: &'static str,
    fingerprint: String,
    severity: &'static str,
    location: GitLabLocation,
}

#[derive(Serialize)]
struct GitLabLocation {
    path: String,
    lines: GitLabLines,
}

#[derive(Serialize)]
struct GitLabLines {
    begin: usize,
}

/// The Code Quality report, which GitLab shows in a merge request.
pub fn gitlab_issues(findings: &[Finding], path_of: PathInRepository) -> Vec<GitLabIssue> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut issues = Vec::new();
    for finding in findings {
        // GitLab requires a place, so a finding with none is put on the repository itself.
        let (path, line) = match Position::of(finding) {
            Some(position) => (path_of(position.file), position.line),
            None => (".".to_owned(), 1),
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
    let mut text = finding.message.clone();
    if let Some(origin) = &finding.origin {
        text += &format!("\nnote: {origin}");
    }
    if let Some(hint) = &finding.hint {
        text += &format!("\nhelp: {hint}");
    }
    finding.redact(&text)
}
