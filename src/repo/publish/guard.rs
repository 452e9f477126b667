//! Stops a build that would delete without consent, change a secret by accident or undo newer work.

use std::collections::HashSet;

use super::base::{Base, Live, comparison_note};
use super::{Destination, Forecast, message};
use crate::review::plan::{Consent, Deletion, Plan, ZoneDiff, deletion_refusals};
use crate::text::{Finding, Findings, Result};

/// What the user has consented to.
pub struct Permissions<'a> {
    pub allow_delete: &'a [String],
    pub allow_rollback: bool,
}

impl Permissions<'_> {
    const NONE: Self = Self {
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
    pub warnings: Vec<Finding>,
}

impl Base<'_> {
    /// Plans the build, and runs every guard against each commit that Argo CD may be reading.
    pub fn guard(&self, permissions: &Permissions) -> Result<Guarded<'_>> {
        let consent = Consent::Named(permissions.allow_delete);
        let Some(live) = &self.live else {
            return self.guard_with(consent, permissions);
        };

        let against_live = live
            .base
            .guard_with(consent, permissions)
            .map_err(|fault| fault.noting(&comparison_note(&live.address)))?;
        if live.is_only_one {
            return Ok(Guarded {
                base: self,
                plan: self.plan(),
                deletions: against_live.deletions,
                warnings: [self.warnings.clone(), against_live.warnings].concat(),
            });
        }

        let mut guarded = self.guard_with(consent, permissions)?;
        let further = not_among(against_live.deletions, &guarded.deletions);
        guarded.deletions.extend(further);
        Ok(guarded)
    }

    /// Runs the guards against a review branch. Its deletions need no consent, since Argo CD does
    /// not watch that branch.
    pub fn guard_review_branch(&self, permissions: &Permissions) -> Result<Guarded<'_>> {
        self.guard_with(Consent::Everything, permissions)
    }

    /// The diff against what Argo CD reads, and all else that the guards would say.
    pub fn forecast(&self, describe: &dyn Fn(&Plan) -> ZoneDiff) -> Forecast {
        if let Some(live) = &self.live
            && live.is_only_one
        {
            let mut forecast = live.base.forecast(describe);
            forecast.objections.extend_from_slice(&self.warnings);
            return forecast;
        }

        let plan = self.plan();
        let mut objections = self.objections(&plan, &Permissions::NONE);
        if objections.is_empty() {
            objections.extend(self.doubt(&plan, &Permissions::NONE));
        }
        objections.extend(deletion_refusals(&self.leftovers(), Consent::Named(&[])));
        if let Some(live) = &self.live {
            objections.extend(live.further_refusals(&plan));
        }
        objections.extend_from_slice(&self.warnings);
        Forecast {
            objections,
            diff: describe(&plan),
        }
    }

    fn guard_with(&self, consent: Consent, permissions: &Permissions) -> Result<Guarded<'_>> {
        let plan = self.plan();
        let deletions = self.new_deletions(&plan);

        let mut refusals = Findings::default();
        refusals.extend(deletion_refusals(&deletions, consent));
        refusals.extend(self.objections(&plan, permissions));
        refusals.checkpoint()?;

        let mut warnings = self.warnings.clone();
        warnings.extend(self.doubt(&plan, permissions));
        Ok(Guarded {
            base: self,
            plan,
            deletions,
            warnings,
        })
    }

    /// All that the build deletes, less what an unpushed build had consent for.
    fn new_deletions(&self, plan: &Plan) -> Vec<Deletion> {
        let has_consent = |deletion: &Deletion| {
            let mut builds = self.later_builds.iter();
            builds.any(|build| message::lists(build, deletion))
        };
        let mut deletions = plan.deletions();
        deletions.extend(self.leftovers());
        deletions.retain(|deletion| deletion.is_protected || !has_consent(deletion));
        deletions
    }

    /// What parts that come back would delete, though the base does not have it.
    fn leftovers(&self) -> Vec<Deletion> {
        let returns = self.returns.iter();
        returns
            .flat_map(|part| part.deletions(self.build))
            .collect()
    }

    /// What stops a build, beside its deletions.
    fn objections(&self, plan: &Plan, permissions: &Permissions) -> Vec<Finding> {
        let may_roll_back = self.may_roll_back(plan, permissions);
        let zone = &self.build.compiler.zone;
        let mut objections = plan.secret_refusals(zone, &self.build.secrets, may_roll_back);
        for part in &self.returns {
            objections.extend(part.secret_refusals(self.build, may_roll_back));
        }
        objections.extend(self.name_collisions());
        if !may_roll_back && let Some(rollback) = self.rollback_refusal() {
            objections.push(rollback);
        }
        objections
    }

    fn doubt(&self, plan: &Plan, permissions: &Permissions) -> Option<Finding> {
        if self.may_roll_back(plan, permissions) {
            return None;
        }
        self.rollback_doubt()
    }

    fn may_roll_back(&self, plan: &Plan, permissions: &Permissions) -> bool {
        // A preview holds no one else's work, and a build that changes nothing undoes none.
        permissions.allow_rollback
            || matches!(self.destination, Destination::Preview)
            || plan.groups.is_empty()
    }
}

impl Live<'_> {
    /// What would stop the build here, less the deletions that the `shown` plan lists already.
    fn further_refusals(&self, shown: &Plan) -> Vec<Finding> {
        let plan = self.base.plan();
        let deletions = not_among(self.base.new_deletions(&plan), &shown.deletions());

        let mut refusals = deletion_refusals(&deletions, Consent::Named(&[]));
        refusals.extend(self.base.objections(&plan, &Permissions::NONE));
        for refusal in &mut refusals {
            refusal.message = format!("compared with {}, {}", self.address, refusal.message);
        }
        refusals
    }
}

fn not_among(mut deletions: Vec<Deletion>, listed: &[Deletion]) -> Vec<Deletion> {
    let listed: HashSet<(&str, bool)> = listed
        .iter()
        .map(|deletion| (deletion.description.as_str(), deletion.is_protected))
        .collect();
    deletions.retain(|deletion| !listed.contains(&(&deletion.description, deletion.is_protected)));
    deletions
}
