//! Makes the commit of a build that has passed the guards, and moves a local branch to it.

use git2::Oid;

use super::base::Base;
use super::guard::Guarded;
use super::merge_request::Opened;
use super::target::TargetRepository;
use super::{Destination, message};
use crate::repo::git::{Provenance, ReferenceUpdate, SpecState};
use crate::review::plan::{Deletion, Share};
use crate::text::{Finding, Result};

/// What publishing a build did.
pub struct Outcome {
    /// Absent where nothing changed.
    pub commit: Option<Oid>,
    pub branch: String,
    /// What changed, in a few words.
    pub summary: String,
    pub deletions: Vec<Deletion>,
    /// The objects that leave git and may stay in the cluster.
    pub left_behind: Vec<String>,
    /// The files whose hand edits were overwritten.
    pub drift: Vec<String>,
    pub needs_bootstrap: bool,
    /// Whether the commit was built from a spec with uncommitted changes.
    pub is_spec_dirty: bool,
    /// With `--only`, what was published and what was not.
    pub share: Option<Share>,
    /// What the guards had to say, though it stopped nothing.
    pub warnings: Vec<Finding>,
    /// Absent if none was asked for, or there is nothing to merge.
    pub merge_request: Option<Result<Opened>>,
}

impl TargetRepository<'_> {
    /// Commits to the checked-out branch, and has the checked-out files follow.
    pub fn commit_locally(&self, guarded: Guarded) -> Result<Outcome> {
        let base = guarded.base;
        let reference = self.working_reference()?;
        let branch = reference.trim_start_matches("refs/heads/");

        // The spec's new files are written first, so that the target never has a Secret whose
        // sealed file is missing. They are taken back unless the branch moves.
        let spec_files = self.build.write_spec_files()?;
        let outcome = self.write_commit(guarded, branch)?;

        // Even with no new commit the files are checked out, which undoes uncommitted hand edits.
        if let Some(new_tip) = outcome.commit.or(base.tip) {
            let update = ReferenceUpdate {
                reference: &reference,
                old: base.tip,
                new: new_tip,
            };
            let snapshot = self.snapshot.with(&base.amendments);
            self.repository
                .switch(update, &self.folder(&snapshot), &base.survey, || {
                    spec_files.keep()
                })?;
        }
        Ok(outcome)
    }

    /// Writes a commit on top of the base, unless nothing differs from it. No branch moves yet.
    pub fn write_commit(&self, guarded: Guarded, branch: &str) -> Result<Outcome> {
        let Guarded {
            base,
            plan,
            deletions,
            warnings,
        } = guarded;
        let mut outcome = Outcome {
            commit: None,
            branch: branch.to_owned(),
            summary: message::summary(&plan),
            deletions,
            left_behind: plan.left_behind(),
            drift: plan.drift.clone(),
            needs_bootstrap: plan.needs_bootstrap(),
            is_spec_dirty: false,
            share: base.share.clone(),
            warnings,
            merge_request: None,
        };
        if plan.groups.is_empty() {
            return Ok(outcome);
        }

        let own_spec = self.build.spec_state();
        outcome.is_spec_dirty = own_spec.as_ref().is_some_and(|spec| spec.is_dirty);
        let provenance = self.provenance(base, own_spec);
        let message = format!(
            "Zone {}: {}\n\n{}\n{provenance}",
            provenance.zone,
            outcome.summary,
            message::body(&plan, &outcome.deletions)
        );
        let repository = &self.repository;
        let snapshot = self.snapshot.with(&base.amendments);
        let changed = repository.compare(&snapshot, base.folder)?;
        let commit = repository.commit(base.tip, &self.folder(&snapshot), &changed, &message)?;

        outcome.commit = Some(commit);
        Ok(outcome)
    }

    fn provenance(&self, base: &Base, own_spec: Option<SpecState>) -> Provenance {
        let mut specs = Vec::new();
        // What a partial rollback holds back is still from the newer spec, and stays guarded as such.
        if let Destination::Remote { only: [_, ..], .. } = self.destination {
            specs.extend(base.specs_ahead().map(|(spec, _)| spec.clone()));
        }
        specs.extend(own_spec);
        Provenance {
            zone: self.build.name().to_owned(),
            path: self.settings().path.clone(),
            specs,
        }
    }
}
