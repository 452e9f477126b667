//! What a build would change in the target, by object and not by line.
//!
//! A [`Plan`] sorts the changed files into groups, one for each part of the target, and reads each
//! in two ways. `managed` finds what Argo CD would lose, and `change` and `objects` which fields
//! differ. From that:
//!
//! - `deletions`, `consent` and `secrets` find what must stop a build;
//! - `partial` finds what must go with a part that is published by itself;
//! - `risks` finds what a reviewer must not miss;
//! - `workloads` renders the sources that change, if it is asked to;
//! - `diff` gathers it all as data, which `render` turns into text or Markdown.

mod change;
mod consent;
mod deletions;
mod diff;
mod managed;
mod objects;
mod partial;
mod render;
mod risks;
mod secrets;
mod workloads;

use std::collections::HashSet;
use std::fmt;

use rayon::prelude::*;
use serde::Serialize;

pub use consent::{Consent, deletion_refusals};
pub use deletions::Deletion;
pub use diff::{Diff, ZoneDiff};
pub use managed::{Revisions, read_documents};
pub use partial::Share;
pub use workloads::Comparer;

use self::managed::{Fate, Loss, LossKind, Side, Trunk};
use crate::compile::Files;
use crate::compile::layout::Part;
use crate::compile::parameters::EnvironmentParameters;
use crate::text::on_one_line;
use crate::zone::model::Zone;

pub struct Plan<'a> {
    pub groups: Vec<Group<'a>>,
    /// Files that were edited by hand, and that a build overwrites.
    pub drift: Vec<String>,
    zone: &'a Zone,
    files: &'a Files,
    trunk: Trunk<'a>,
}

/// The changes to one environment, one add-on or one part of the zone itself.
pub struct Group<'a> {
    pub part: Part<'a>,
    pub action: Action,
    /// `None` unless it is an environment that is let go on just one side.
    parting: Option<Parting>,
    /// Empty if the group changes only through an ApplicationSet.
    changed_files: &'a [FileChange],
    losses: Vec<Loss>,
    /// The files of which it cannot be told what they held.
    unreadable: Vec<&'a str>,
    /// Every file of the new build, and not just this group's.
    files: &'a Files,
}

/// The two builds that concern an environment which is retired with `keep: workloads`.
#[derive(Clone, Copy, PartialEq)]
enum Parting {
    /// This one lets go of it.
    Now,
    /// An earlier one did, and this one removes its empty Applications, or declares it again.
    Earlier,
}

/// A file that differs. Its new text, if it still exists, is in the build's files.
pub struct FileChange {
    pub path: String,
    /// The text that the target has. `None` for a file that is new.
    pub old: Option<String>,
}

impl FileChange {
    /// Starts the old text of a link, a submodule or a binary file. No YAML starts with it.
    pub const NO_TEXT: char = '@';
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
    pub fn new(revisions: Revisions<'a>, drift: Vec<String>) -> Self {
        let trunk = Trunk::new(revisions);
        let trunk_losses = trunk.losses();

        // The files are sorted by path, so those of one part stand together.
        let mut groups: Vec<Group> = revisions
            .changed_files
            .par_chunk_by(|one, next| Part::of(&one.path) == Part::of(&next.path))
            .filter_map(|of_one_part| Group::new(revisions.files, of_one_part))
            .collect();
        if trunk.changes_every_branch() || !trunk_losses.is_empty() {
            add_unchanged_groups(revisions.files, &mut groups);
        }

        groups.par_iter_mut().for_each(|group| {
            group.parting = group.find_parting(&trunk);
            // Such Applications delete nothing, which their files alone do not show.
            if group.parting.is_some() {
                return;
            }
            if trunk.changes_every_branch() || !group.changed_files.is_empty() {
                group.losses = trunk.branch_losses(group.part, group.changed_files);
            }
            group.unreadable = group
                .changed_files
                .iter()
                .map(|file| file.path.as_str())
                .filter(|path| managed::is_unreadable(trunk.before(), path, &drift))
                .collect();
        });
        for loss in trunk_losses {
            let part = Part::of(&loss.file);
            if let Some(group) = groups.iter_mut().find(|group| group.part == part) {
                group.losses.push(loss);
            }
        }
        groups.retain(|group| !group.changed_files.is_empty() || !group.losses.is_empty());

        Self {
            groups,
            drift,
            zone: revisions.zone,
            files: revisions.files,
            trunk,
        }
    }

    /// What leaves git and may stay in the cluster, as `Kind/name of shop/dev`. Groups that go
    /// or move as a whole are left out, since their deletions say what stays.
    pub fn left_behind(&self) -> Vec<String> {
        let mut left = Vec::new();
        for group in &self.groups {
            let moves = |loss: &Loss| matches!(loss.kind, LossKind::Moves { .. });
            if group.part == Part::Bootstrap
                || group.goes_as_a_whole()
                || group.losses.iter().any(moves)
            {
                continue;
            }
            for loss in &group.losses {
                if let LossKind::Leaves { fate, .. } = loss.kind
                    && fate != Fate::Deleted
                {
                    let line = format!("{} of {}", loss.object, group.part.name());
                    left.push(on_one_line(&line));
                }
            }
        }
        left
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.drift.is_empty()
    }

    /// Whether a zone that is already running must be bootstrapped again.
    pub fn needs_bootstrap(&self) -> bool {
        self.groups.iter().any(Group::needs_bootstrap)
    }
}

/// Adds a group for each part whose files all stay the same.
fn add_unchanged_groups<'a>(files: &'a Files, groups: &mut Vec<Group<'a>>) {
    let mut known: HashSet<Part> = groups.iter().map(|group| group.part).collect();
    for path in files.keys() {
        let part = Part::of(path);
        if known.insert(part) {
            groups.push(Group::unchanged(files, part));
        }
    }
}

impl<'a> Group<'a> {
    fn unchanged(files: &'a Files, part: Part<'a>) -> Self {
        Self {
            part,
            action: Action::Update,
            parting: None,
            changed_files: &[],
            losses: Vec::new(),
            unreadable: Vec::new(),
            files,
        }
    }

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
            action,
            changed_files,
            ..Self::unchanged(files, part)
        })
    }

    /// `update shop/dev`.
    pub fn headline(&self) -> String {
        match self.parting {
            Some(Parting::Now) => format!("let go of {}", self.part.name()),
            _ => format!("{} {}", self.action, self.part.name()),
        }
    }

    fn find_parting(&self, trunk: &Trunk) -> Option<Parting> {
        let path = self.part.parameters()?;
        if self.changed_files.iter().all(|file| file.path != path) {
            return None;
        }
        let is_let_go =
            |side: &Side| EnvironmentParameters::read(&side.parameters(self.part)).is_let_go;
        match (is_let_go(trunk.before()), is_let_go(trunk.after())) {
            (false, true) => Some(Parting::Now),
            (true, false) => Some(Parting::Earlier),
            _ => None,
        }
    }

    /// Whether the group changes Argo CD's own installation, which Argo CD does not sync:
    /// `bootstrap/`, or the version of its chart.
    fn needs_bootstrap(&self) -> bool {
        if self.action == Action::Create {
            return false;
        }
        match self.part {
            Part::Bootstrap => !self.changed_files.is_empty(),
            Part::Marker => self.change().argocd_upgrade().is_some(),
            _ => false,
        }
    }
}

/// `api` for the Application `shop-main-dev-api`, if `part` is that environment.
fn app_of_application<'n>(part: Part, application: &'n str) -> Option<&'n str> {
    let Part::Environment {
        project,
        cluster,
        name,
    } = part
    else {
        return None;
    };
    application.strip_prefix(&format!("{project}-{cluster}-{name}-"))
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
