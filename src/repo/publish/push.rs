//! Pushes a build that has passed the guards, to the watched branch or to a branch for review.

use std::thread;
use std::time::Duration;

use git2::Oid;

use super::guard::Guarded;
use super::merge_request::MergeRequest;
use super::target::TargetRepository;
use super::{Outcome, Permissions, Proposal, message};
use crate::repo::git::{Push, ReferenceUpdate, Snapshot};
use crate::text::{Finding, Result, error};

const MOST_ATTEMPTS: u32 = 16;

/// How much the longest wait grows with each race that is lost.
const WAIT_STEP_MILLISECONDS: u64 = 100;

pub enum Attempt {
    Landed(Box<Outcome>),
    /// Another writer got there first. If that keeps happening, this is the error.
    Raced(Finding),
}

/// A branch that Argo CD does not watch.
pub struct Review<'a> {
    pub branch: &'a str,
    pub proposal: Option<Proposal>,
}

impl TargetRepository<'_> {
    /// Commits and pushes. `watched` was planned against the branch that Argo CD watches.
    pub fn push(
        &self,
        watched: Guarded,
        review: Option<Review>,
        permissions: &Permissions,
    ) -> Result<Attempt> {
        if let Some(review) = review {
            return self.push_for_review(watched, &review, permissions);
        }

        self.check_preview_is_disposable()?;
        let base = watched.base;
        let outcome = self.write_commit(watched, &self.settings().branch)?;
        let attempt = self.send(outcome, None)?;
        if let Attempt::Landed(outcome) = &attempt
            && let Some(published) = outcome.commit.or(base.tip)
        {
            self.replace_preview(published, &self.snapshot.with(&base.amendments))
                .map_err(|fault| fault.noting("the remote is up to date; only out/ is behind"))?;
        }
        Ok(attempt)
    }

    /// Builds on the review branch while it has commits of its own, and else on the watched one.
    fn push_for_review(
        &self,
        watched: Guarded,
        Review { branch, proposal }: &Review,
        permissions: &Permissions,
    ) -> Result<Attempt> {
        let request = proposal.as_ref().map(|proposal| MergeRequest {
            remote: self.remote(),
            proposal,
            title: format!(
                "Zone {}: {}",
                self.build.name(),
                message::summary(&watched.plan)
            ),
            branch,
            base: &self.settings().branch,
        });
        let has_changes = !watched.plan.groups.is_empty();
        let review_tip = self.remote().fetched_tip(branch)?;
        let has_own_commits = match (review_tip, watched.base.tip) {
            (None, _) => false,
            (Some(_), None) => true,
            (Some(review), Some(watched)) => !self.repository.is_ancestor(review, watched),
        };

        let mut outcome = if has_own_commits {
            let base = self.base_amended(review_tip, watched.base.amendments_of_files())?;
            let mut review = base.guard_review_branch(permissions)?;
            // Deletions are counted from the watched branch, into which this one will be merged.
            review.deletions = watched.deletions;
            review.warnings = watched.warnings;
            Outcome {
                share: watched.base.share.clone(),
                ..self.write_commit(review, branch)?
            }
        } else {
            self.write_commit(watched, branch)?
        };
        // An earlier run may have pushed the branch, and opened no request.
        if outcome.commit.is_none()
            && has_own_commits
            && has_changes
            && let (Some(request), Some(tip)) = (&request, review_tip)
        {
            outcome.merge_request = Some(request.open(tip, None));
        }
        self.send(outcome, request.as_ref())
    }

    /// Pushes the outcome's commit, if it has one.
    fn send(&self, mut outcome: Outcome, request: Option<&MergeRequest>) -> Result<Attempt> {
        let Some(commit) = outcome.commit else {
            return Ok(Attempt::Landed(Box::new(outcome)));
        };
        let options = request.map(MergeRequest::push_options).unwrap_or_default();
        Ok(
            match self.remote().push(commit, &outcome.branch, &options)? {
                Push::Landed { reply } => {
                    outcome.merge_request =
                        request.map(|request| request.open(commit, Some(&reply)));
                    Attempt::Landed(Box::new(outcome))
                }
                Push::Raced(refusal) => Attempt::Raced(refusal),
            },
        )
    }

    /// Refuses to go on if `out/<zone>` has someone's own commit, which [`Self::replace_preview`]
    /// would drop from its branch.
    pub fn check_preview_is_disposable(&self) -> Result<()> {
        if let Some(preview) = self.repository.tip(&self.working_reference()?)?
            && let Some(commit) = self.repository.unpushed_work(preview)?
        {
            let (zone, commit) = (self.build.name(), commit.to_string());
            let message = format!(
                "a push replaces out/{zone}, whose commit {commit:.7} is neither zonegen's nor on \
                 the remote"
            );
            let hint = format!("move out/{zone} away, or delete it; for a clone, use --repo");
            return Err(error(message).hint(hint).into());
        }
        Ok(())
    }

    /// Checks out what was published in `out/<zone>`.
    fn replace_preview(&self, published: Oid, snapshot: &Snapshot) -> Result<()> {
        let repository = &self.repository;
        let path = &self.settings().path;
        let reference = self.working_reference()?;
        let preview = repository.tip(&reference)?;

        repository.set_last_published(published)?;
        repository.check_out_others_changes(preview, published, path)?;
        // The survey is given no changes: those only serve to find hand edits, which a push does
        // not report.
        let survey = repository.survey(path, snapshot, &[])?;
        let update = ReferenceUpdate {
            reference: &reference,
            old: preview,
            new: published,
        };
        repository.switch(update, &self.folder(snapshot), &survey, || ())
    }
}

/// Waits before the next attempt, or fails with `refusal` after too many. The wait is random, so
/// that writers that lost together do not come back together.
pub fn wait_or_give_up(races_lost: u32, refusal: Finding) -> Result<()> {
    if races_lost >= MOST_ATTEMPTS {
        return Err(refusal.into());
    }

    let longest = WAIT_STEP_MILLISECONDS * u64::from(races_lost.max(1));
    // Without randomness there is no wait, which only makes another race more likely.
    let wait = getrandom::u64().unwrap_or(0) % longest;
    thread::sleep(Duration::from_millis(wait));
    Ok(())
}
