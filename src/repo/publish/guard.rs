//! Stops a build that would delete without consent, change a secret by accident or undo newer work.

use super::Destination;
use super::base::Base;
use crate::repo::git::{SpecRepository, SpecState};
use crate::review::plan::{Consent, Deletion, Plan, deletion_refusals};
use crate::text::{Finding, Findings, Result, error};

/// What the user has consented to.
pub struct Permissions<'a> {
    pub allow_delete: &'a [String],
    pub allow_rollback: bool,
}

impl Permissions<'_> {
    pub(super) const NONE: Self = Self {
        allow_delete: &[],
        allow_rollback: false,
    };
}

/// A plan that has passed the guards, and so may be committed on top of `base`.
pub struct Guarded<'a> {
    pub base: &'a Base<'a>,
    pub plan: Plan<'a>,
    /// What the user has consented to delete.
    pub deletions: Vec<Deletion>,
}

impl Base<'_> {
    /// Plans the build, and runs every guard.
    pub fn guard(&self, permissions: &Permissions) -> Result<Guarded<'_>> {
        self.guard_with(Consent::Named(permissions.allow_delete), permissions)
    }

    /// Runs the guards against a review branch. Its deletions need no consent, since Argo CD does
    /// not watch that branch.
    pub fn guard_review_branch(&self, permissions: &Permissions) -> Result<Guarded<'_>> {
        self.guard_with(Consent::Everything, permissions)
    }

    fn guard_with(&self, consent: Consent, permissions: &Permissions) -> Result<Guarded<'_>> {
        let plan = self.plan();
        let deletions = plan.deletions();

        let mut refusals = Findings::default();
        refusals.extend(deletion_refusals(&deletions, consent));
        refusals.extend(self.objections(&plan, permissions));
        refusals.checkpoint()?;
        Ok(Guarded {
            base: self,
            plan,
            deletions,
        })
    }

    /// What stops a build, beside its deletions.
    pub fn objections(&self, plan: &Plan, permissions: &Permissions) -> Vec<Finding> {
        // A preview holds no one else's work, and a build that changes nothing undoes none.
        let may_roll_back = permissions.allow_rollback
            || matches!(self.destination, Destination::Preview)
            || plan.groups.is_empty();

        let zone = &self.build.compiler.zone;
        let mut objections = plan.secret_refusals(zone, &self.build.secrets, may_roll_back);
        if !may_roll_back && let Some(rollback) = self.rollback_refusal() {
            objections.push(rollback);
        }
        objections
    }

    /// The refusal, if the target was last built from a spec that is ahead of this checkout.
    fn rollback_refusal(&self) -> Option<Finding> {
        let published = self.last_build.as_ref()?.spec.as_ref()?;
        let spec = SpecRepository::of(self.build.workspace);

        if !spec.includes(&published.commit) {
            return Some(rollback_error(
                published,
                "which this checkout does not include",
                "pull the spec (in CI, fetch its whole history)",
            ));
        }

        if published.is_dirty
            && let Some(checkout) = spec.state(self.build.name())
            && checkout.commit == published.commit
            && !checkout.is_dirty
        {
            return Some(rollback_error(
                published,
                "with changes that were never committed",
                "have their author commit them",
            ));
        }
        None
    }
}

fn rollback_error(published: &SpecState, what_is_missing: &str, next_step: &str) -> Finding {
    let commit = &published.commit;
    error(format!(
        "the target was last built from spec commit {commit:.12}, {what_is_missing}"
    ))
    .hint(format!(
        "{next_step}; to undo that work on purpose, add --allow-rollback"
    ))
}
