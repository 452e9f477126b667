//! Add-ons that come back, and environments that were let go and come back.
//!
//! Both keep running once they are removed, and their objects still name their Applications. If an
//! Application of such a name returns, it prunes those of them that it lacks. So the build is also
//! compared with the last commit that had them.

use std::collections::HashMap;

use git2::Oid;

use super::Build;
use super::base::Base;
use super::target::TargetRepository;
use crate::compile::layout::{File, Part};
use crate::compile::parameters::EnvironmentParameters;
use crate::review::plan::{Deletion, FileChange, Plan, Revisions, read_documents};
use crate::text::{Finding, Result, is_within};

/// A part that is new to the base, and that left something running when it went.
pub struct Return {
    name: String,
    is_environment: bool,
    /// From the last commit that had it, to the build.
    changes: Vec<FileChange>,
}

impl Return {
    /// What it would prune of what it left.
    pub fn deletions(&self, build: &Build) -> Vec<Deletion> {
        let name = &self.name;
        let mut deletions = self.with_plan(build, |plan| plan.deletions());
        deletions.retain(|deletion| is_within(&deletion.name, name));
        for deletion in &mut deletions {
            deletion.description += &format!(", if it still runs since {name} was removed");
            deletion.abandoned_addon = None;
        }
        deletions
    }

    /// Refuses new values for the Secrets that an environment left. An add-on is most often
    /// uninstalled before it returns.
    pub fn secret_refusals(&self, build: &Build, may_roll_back: bool) -> Vec<Finding> {
        if !self.is_environment {
            return Vec::new();
        }
        let zone = &build.compiler.zone;
        self.with_plan(build, |plan| {
            plan.secret_refusals(zone, &build.secrets, may_roll_back)
        })
    }

    fn with_plan<T>(&self, build: &Build, read: impl FnOnce(&Plan) -> T) -> T {
        let revisions = Revisions {
            zone: &build.compiler.zone,
            files: &build.files,
            changed_files: &self.changes,
            as_built: &HashMap::new(),
        };
        read(&Plan::new(revisions, Vec::new()))
    }
}

impl TargetRepository<'_> {
    pub fn returns(&self, base: &Base) -> Result<Vec<Return>> {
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

        let mut returns = Vec::new();
        for part in parts {
            if let Some(last) = self.last_running(tip, part)?.filter(|last| *last != tip) {
                returns.push(self.return_since(last, part)?);
            }
        }
        Ok(returns)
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

    fn return_since(&self, commit: Oid, part: Part) -> Result<Return> {
        let folder = self
            .repository
            .folder(Some(commit), &self.settings().path)?;
        let mut changes = self.repository.compare(&self.snapshot, folder)?.changes;
        let is_environment = matches!(part, Part::Environment { .. });
        if is_environment {
            changes.retain(|file| Part::of(&file.path) == part);
        }
        Ok(Return {
            name: part.name(),
            is_environment,
            changes,
        })
    }
}

fn namespace_file(part: Part) -> String {
    part.folder() + &File::Namespace.path()
}
