//! What a build would change in the target, by object and not by line.
//!
//! A [`Plan`] sorts the changed files into groups, one for each part of the target. `change` reads
//! a group's files as objects, and `objects` compares the old with the new. From that:
//!
//! - `deletions`, `consent` and `secrets` find what must stop a build;
//! - `risks` finds what a reviewer must not miss;
//! - `diff` gathers it all as data, which `render` turns into text or Markdown.

mod change;
mod consent;
mod deletions;
mod diff;
mod objects;
mod render;
mod risks;
mod secrets;

use std::fmt;

use rayon::prelude::*;
use serde::Serialize;

pub use consent::{Consent, deletion_refusals};
pub use deletions::Deletion;
pub use diff::{Diff, ZoneDiff};

use crate::compile::Files;
use crate::compile::layout::Part;

pub struct Plan<'a> {
    pub groups: Vec<Group<'a>>,
    /// Files that were edited by hand, and that a build overwrites.
    pub drift: Vec<String>,
}

/// The changes to one environment, one add-on or one part of the zone itself.
pub struct Group<'a> {
    pub part: Part<'a>,
    pub action: Action,
    changed_files: &'a [FileChange],
    /// Every file of the new build, and not just this group's.
    files: &'a Files,
}

/// A file that differs. Its new text, if it still exists, is in the build's files.
pub struct FileChange {
    pub path: String,
    /// The text that the target has. `None` for a file that is new.
    pub old: Option<String>,
}

/// What a build does to a group or to an object.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
}

impl<'a> Plan<'a> {
    /// `changed_files` are sorted by path, so that those of one part stand together.
    pub fn new(files: &'a Files, changed_files: &'a [FileChange], drift: Vec<String>) -> Self {
        let groups = changed_files
            .par_chunk_by(|one, next| Part::of(&one.path) == Part::of(&next.path))
            .filter_map(|of_one_part| Group::new(files, of_one_part))
            .collect();
        Self { groups, drift }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.drift.is_empty()
    }

    /// Whether a zone that is already running must be bootstrapped again.
    pub fn needs_bootstrap(&self) -> bool {
        self.groups.iter().any(Group::needs_bootstrap)
    }
}

impl<'a> Group<'a> {
    fn new(files: &'a Files, changed_files: &'a [FileChange]) -> Option<Self> {
        let part = Part::of(&changed_files.first()?.path);
        let files_afterwards = paths_starting_with(files, &part.prefix())
            .filter(|path| Part::of(path) == part)
            .count();
        let are_all_new = changed_files.iter().all(|file| file.old.is_none());

        let action = if files_afterwards == 0 {
            Action::Delete
        } else if are_all_new && files_afterwards == changed_files.len() {
            Action::Create
        } else {
            Action::Update
        };
        Some(Self {
            part,
            action,
            changed_files,
            files,
        })
    }

    /// Whether the group changes Argo CD's own installation, which Argo CD does not sync:
    /// `bootstrap/`, or the version of its chart.
    fn needs_bootstrap(&self) -> bool {
        if self.action == Action::Create {
            return false;
        }
        match self.part {
            Part::Bootstrap => true,
            Part::Marker => self.change().argocd_upgrade().is_some(),
            _ => false,
        }
    }
}

fn paths_starting_with<'a>(files: &'a Files, prefix: &str) -> impl Iterator<Item = &'a str> {
    files
        .range(prefix.to_owned()..)
        .map(|(path, _)| path.as_str())
        .take_while(move |path| path.starts_with(prefix))
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
        })
    }
}
