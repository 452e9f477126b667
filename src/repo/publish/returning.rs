//! Add-ons that come back.
//!
//! A removed add-on keeps running, and its objects still name its Application. If an Application of
//! that name returns, it prunes those of them that it lacks. So the build is also compared with the
//! last commit that had the add-on.

use std::collections::HashMap;

use git2::Oid;

use super::base::Base;
use super::target::TargetRepository;
use crate::compile::layout::Part;
use crate::review::plan::{Deletion, Plan, Revisions};
use crate::text::{Result, is_within};

impl TargetRepository<'_> {
    /// What the add-ons that are new to `base` would prune of what they once left running.
    pub fn leftover_deletions(&self, base: &Base) -> Result<Vec<Deletion>> {
        let Some(tip) = base.tip else {
            return Ok(Vec::new());
        };

        let new_files = base.changes.iter();
        let mut parts: Vec<Part> = new_files
            .filter(|file| file.old.is_none())
            .map(|file| Part::of(&file.path))
            .filter(|part| matches!(part, Part::Addon { .. }))
            .collect();
        parts.dedup();

        let mut deletions = Vec::new();
        for addon in parts {
            let folder = format!("{}/{}", self.settings().path, addon.folder());
            let last = self
                .repository
                .last_with(tip, folder.trim_end_matches('/'))?;
            if let Some(last) = last.filter(|last| *last != tip) {
                deletions.extend(self.deletions_since(last, addon)?);
            }
        }
        Ok(deletions)
    }

    fn deletions_since(&self, commit: Oid, addon: Part) -> Result<Vec<Deletion>> {
        let folder = self
            .repository
            .folder(Some(commit), &self.settings().path)?;
        let comparison = self.repository.compare(&self.snapshot, folder)?;
        let revisions = Revisions {
            target: self.settings(),
            files: &self.build.files,
            changed_files: &comparison.changes,
            as_built: &HashMap::new(),
        };

        let name = addon.name();
        let mut deletions = Plan::new(revisions, Vec::new()).deletions();
        deletions.retain(|deletion| is_within(&deletion.name, &name));
        for deletion in &mut deletions {
            deletion.description += &format!(", if it still runs since {name} was removed");
            deletion.abandoned_addon = None;
        }
        Ok(deletions)
    }
}
