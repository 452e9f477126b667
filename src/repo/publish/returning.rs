//! Add-ons that come back, and environments that were let go and come back.
//!
//! Both keep running once they are removed, and their objects still name their Applications. If an
//! Application of such a name returns, it prunes those of them that it lacks. So the build is also
//! compared with the last commit that had them.

use std::collections::HashMap;

use git2::Oid;

use super::base::Base;
use super::target::TargetRepository;
use crate::compile::layout::{File, Part};
use crate::compile::parameters::EnvironmentParameters;
use crate::review::plan::{Deletion, DeletionKind, Plan, Revisions, read_documents};
use crate::text::{Result, is_within};

impl TargetRepository<'_> {
    /// What the parts that are new to `base` would prune of what they once left running.
    pub fn leftover_deletions(&self, base: &Base) -> Result<Vec<Deletion>> {
        let Some(tip) = base.tip else {
            return Ok(Vec::new());
        };

        let new_files = base.changes.iter().filter(|file| file.old.is_none());
        let mut parts = Vec::new();
        for path in new_files.map(|file| &file.path) {
            let part = Part::of(path);
            if matches!(part, Part::Addon { .. }) || *path == namespace_file(part) {
                parts.push(part);
            }
        }
        parts.dedup();

        let mut deletions = Vec::new();
        for part in parts {
            if let Some(last) = self.last_running(tip, part)?.filter(|last| *last != tip) {
                deletions.extend(self.deletions_since(last, part)?);
            }
        }
        Ok(deletions)
    }

    /// The last commit that managed the part, if what it deployed may run on.
    fn last_running(&self, tip: Oid, part: Part) -> Result<Option<Oid>> {
        let repository = &self.repository;
        let in_target = |path: &str| format!("{}/{path}", self.settings().path);
        if let Part::Addon { .. } = part {
            return repository.last_with(tip, &in_target(part.folder().trim_end_matches('/')));
        }

        let path = in_target(&part.parameters().unwrap_or_default());
        let last_text = repository.read(repository.last_with(tip, &path)?, &path)?;
        let last_files = read_documents(&path, &last_text.unwrap_or_default()).unwrap_or_default();
        if last_files
            .iter()
            .any(|file| EnvironmentParameters::read(file).is_let_go)
        {
            return repository.last_with(tip, &in_target(&namespace_file(part)));
        }
        Ok(None)
    }

    fn deletions_since(&self, commit: Oid, part: Part) -> Result<Vec<Deletion>> {
        let folder = self
            .repository
            .folder(Some(commit), &self.settings().path)?;
        let comparison = self.repository.compare(&self.snapshot, folder)?;
        let revisions = Revisions {
            zone: &self.build.compiler.zone,
            files: &self.build.files,
            changed_files: &comparison.changes,
            as_built: &HashMap::new(),
        };

        let name = part.name();
        let mut deletions = Plan::new(revisions, Vec::new()).deletions();
        // An app that does not come back has no Application to prune anything.
        deletions.retain(|deletion| {
            is_within(&deletion.name, &name) && deletion.kind != DeletionKind::App
        });
        for deletion in &mut deletions {
            deletion.description += &format!(", if it still runs since {name} was removed");
            deletion.abandoned_addon = None;
        }
        Ok(deletions)
    }
}

fn namespace_file(part: Part) -> String {
    part.folder() + &File::Namespace.path()
}
