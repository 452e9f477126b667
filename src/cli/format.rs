//! `--format`, for the commands whose result is a list of findings.

use std::path::Path;

use super::output;
use crate::repo::git::RepositoryPaths;
use crate::text::finding::export::{self, JsonReport};
use crate::text::{Error, Finding, Result};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum FindingFormat {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A Code Quality report for GitLab
    Gitlab,
}

impl FindingFormat {
    /// Prints the findings to stderr, so that a CI job's log is readable whatever the format.
    pub fn show(self, found: &Error) {
        // GitHub is skipped: its log shows the annotations already, and would take a line of users'
        // text for a workflow command.
        if self != Self::Github {
            output::report(found);
        }
    }

    /// Prints the findings to stdout, for a program to read. For `Text` it prints nothing, since
    /// each command has a text form of its own. The paths in the findings start from `folder`.
    pub fn export(self, findings: &[Finding], folder: &Path) -> Result<()> {
        match self {
            Self::Text => Ok(()),
            Self::Json => output::print_json(&JsonReport::new(findings)),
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
