//! `--format`, for the commands whose result is a list of findings.

use std::path::Path;

use super::{Answer, output};
use crate::repo::git::RepositoryPaths;
use crate::text::finding::NotChecked;
use crate::text::finding::export::{self, JsonReport};
use crate::text::{Error, Finding, Result, Severity, count};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum FindingFormat {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A Code Quality report for GitLab
    Gitlab,
}

/// The result of such a command.
#[derive(Default)]
pub struct Found {
    pub findings: Vec<Finding>,
    pub not_checked: NotChecked,
}

/// Shows findings as a command comes upon them, and keeps them for its end.
pub struct Reporter {
    format: FindingFormat,
    pub found: Found,
}

impl Found {
    pub fn note_not_checked(&self) {
        if self.not_checked.is_empty() {
            return;
        }
        let kinds = output::first_few(&Vec::from_iter(self.not_checked.iter().cloned()));
        output::note(&format!("Not checked against a schema:{kinds}"));
        output::note(
            "`zonegen cluster crds` saves a cluster's schemas, for `check`, `verify` and `lint --env`.",
        );
    }
}

impl FindingFormat {
    /// Prints the findings to stderr, so that a CI job's log is readable whatever the format.
    fn show(self, found: &Error) {
        // GitHub is skipped: its log shows the annotations already, and would take a line of users'
        // text for a workflow command.
        if self != Self::Github {
            output::report(found);
        }
    }

    /// Prints the findings to stdout, for a program to read. For `Text` it prints nothing, since
    /// each command has a text form of its own. The paths in the findings start from `folder`.
    pub fn export(self, found: &Found, folder: &Path) -> Result<()> {
        let findings = &found.findings;
        match self {
            Self::Text => Ok(()),
            Self::Json => output::print_json(&JsonReport::new(findings, &found.not_checked)),
            Self::Github => {
                let paths = RepositoryPaths::seen_from(folder);
                output::print(export::github_annotations(findings, &|file| paths.of(file)))
            }
            Self::Gitlab => {
                let paths = RepositoryPaths::seen_from(folder);
                output::print_json(&export::gitlab_issues(findings, &|file| paths.of(file)))
            }
        }
    }
}

impl Reporter {
    pub fn new(format: FindingFormat) -> Self {
        Self {
            format,
            found: Found::default(),
        }
    }

    pub fn report(&mut self, findings: impl Into<Error>) {
        let findings = findings.into();
        self.format.show(&findings);
        self.found.findings.extend(findings.findings);
    }

    /// In any format but text, standard output is kept for the findings alone.
    pub fn print_summary(&self, line: &str) -> Result<()> {
        if self.format == FindingFormat::Text {
            return output::print(format!("{line}\n"));
        }
        output::note(line);
        Ok(())
    }

    /// Ends a command that has come to `outcome`. The paths in the findings start from `folder`.
    pub fn conclude(
        mut self,
        outcome: Result<()>,
        deny_warnings: bool,
        folder: &Path,
    ) -> Result<Answer> {
        let answer = match outcome {
            Ok(()) => self.answer(deny_warnings),
            Err(fault) => {
                self.report(fault);
                Answer::Findings
            }
        };
        self.format.export(&self.found, folder)?;
        Ok(answer)
    }

    fn answer(&self, deny_warnings: bool) -> Answer {
        let findings = &self.found.findings;
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        if findings.iter().any(is_error) {
            return Answer::Findings;
        }
        if deny_warnings && !findings.is_empty() {
            let warnings = count(findings.len(), "warning");
            output::note(&format!("Failed: {warnings}, with --deny-warnings."));
            return Answer::Findings;
        }
        Answer::Yes
    }
}
