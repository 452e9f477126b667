//! `--format`, for the commands whose result is a list of findings.

use crate::repo::git::RepositoryPaths;
use std::path::Path;

use super::output;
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
        // GitHub shows annotations in the log, and would take users' text there for commands.
        if self != Self::Github {
            output::report(found);
        }
    }

    /// Prints the findings for a program to read. Text is left to the command. The findings name
    /// their files from `folder`.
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
