//! Makes the commit, and lands it.

use std::time::Duration;

use git2::Oid;

use super::{Base, Build, Destination};
use crate::repo::git::{Provenance, Push, Remote, Repository, Snapshot, SpecRepository, SpecState};
use crate::review::plan::{Deletion, Plan};
use crate::text::{Result, count, error};

const PUSH_ATTEMPTS: u32 = 16;
const LISTED_IN_MESSAGE: usize = 50;

/// What the user has consented to.
pub struct Permissions<'a> {
    pub allow_delete: &'a [String],
    pub allow_rollback: bool,
}

pub struct Outcome {
    /// Absent where nothing changed.
    pub commit: Option<Oid>,
    pub branch: String,
    /// What changed, in a few words.
    pub summary: String,
    pub deletions: Vec<Deletion>,
    pub drift: Vec<String>,
    pub needs_bootstrap: bool,
    pub spec: Option<SpecState>,
}

impl Build<'_> {
    /// Every check of [`Self::publish`], with nothing committed.
    pub fn rehearse(&self, destination: Destination, permissions: &Permissions) -> Result<()> {
        let repository = self.repository(
            destination,
            matches!(destination, Destination::Remote { .. }),
        )?;
        let snapshot = Snapshot::new(&self.files);
        Base::of(self, &snapshot, repository.as_ref(), destination)?
            .guard(self, destination, permissions)
            .map(drop)
    }

    pub fn publish(&self, destination: Destination, permissions: &Permissions) -> Result<Outcome> {
        let repository = self
            .repository(destination, true)?
            .ok_or_else(|| error("the target has vanished"))?;
        let snapshot = Snapshot::new(&self.files);
        match destination {
            Destination::Remote { review } => {
                self.push(&repository, &snapshot, review, permissions)
            }
            _ => self.commit_locally(&repository, &snapshot, destination, permissions),
        }
    }

    fn commit_locally(
        &self,
        repository: &Repository,
        snapshot: &Snapshot,
        destination: Destination,
        permissions: &Permissions,
    ) -> Result<Outcome> {
        let target = &self.compiler.zone.target;
        let reference = repository.working_reference(&target.branch)?;
        let base = Base::of(self, snapshot, Some(repository), destination)?;
        let deletions = base.guard(self, destination, permissions)?;
        // A sealed file must never be missing for a Secret that the target has, so the spec goes first.
        let written = self.write_spec()?;
        let outcome = self.commit(
            repository,
            snapshot,
            &base,
            reference.trim_start_matches("refs/heads/"),
            deletions,
        )?;
        if let Some(tip) = outcome.commit.or(base.tip) {
            repository.switch(
                &reference,
                (base.tip, tip),
                &target.path,
                snapshot,
                &base.survey,
                || written.keep(),
            )?;
        }
        Ok(outcome)
    }

    fn push(
        &self,
        repository: &Repository,
        snapshot: &Snapshot,
        review: Option<&str>,
        permissions: &Permissions,
    ) -> Result<Outcome> {
        let (target, destination) = (&self.compiler.zone.target, Destination::Remote { review });
        let (remote, branch) = (
            Remote {
                repository,
                url: &target.repo,
            },
            review.unwrap_or(&target.branch),
        );
        let mut attempt = 0;
        loop {
            // The watched branch is what a review branch will be merged into, so it is guarded either way.
            let mut base = Base::of(self, snapshot, Some(repository), destination)?;
            let deletions = base.guard(self, destination, permissions)?;
            let seen = if review.is_some() {
                remote.fetch(branch)?
            } else {
                base.tip
            };
            if let Some(tip) = seen.filter(|tip| {
                base.tip
                    .is_none_or(|watched| !repository.is_ancestor(*tip, watched))
            }) {
                base = Base::at(self, snapshot, repository, Some(tip))?;
                base.guard(
                    self,
                    destination,
                    &Permissions {
                        allow_delete: &["all".to_owned()],
                        ..*permissions
                    },
                )?;
            }
            let outcome = self.commit(repository, snapshot, &base, branch, deletions)?;
            attempt += 1;
            match outcome
                .commit
                .map(|commit| remote.push(commit, branch, seen))
                .transpose()?
            {
                Some(Push::Raced(refusal)) if attempt == PUSH_ATTEMPTS => {
                    return Err(refusal.into());
                }
                // Writers that lost together must not come back together.
                Some(Push::Raced(_)) => std::thread::sleep(Duration::from_millis(
                    getrandom::u64().unwrap_or(0) % u64::from(100 * attempt),
                )),
                Some(Push::Landed) | None => {
                    let tip = outcome.commit.or(base.tip).filter(|_| review.is_none());
                    let shown = tip.map_or(Ok(()), |tip| self.show(repository, snapshot, tip));
                    return shown.map(|()| outcome).map_err(|fault| {
                        fault.noting("the remote is up to date; only out/ is behind")
                    });
                }
            }
        }
    }

    /// Puts what was published in place of the preview.
    fn show(&self, repository: &Repository, snapshot: &Snapshot, published: Oid) -> Result<()> {
        let target = &self.compiler.zone.target;
        let reference = repository.working_reference(&target.branch)?;
        let preview = repository.tip(&reference)?;
        repository.follow_others(preview, published, &target.path)?;
        let survey = repository.survey(&target.path, snapshot, &[])?;
        repository.switch(
            &reference,
            (preview, published),
            &target.path,
            snapshot,
            &survey,
            || (),
        )
    }

    fn commit(
        &self,
        repository: &Repository,
        snapshot: &Snapshot,
        base: &Base,
        branch: &str,
        deletions: Vec<Deletion>,
    ) -> Result<Outcome> {
        let (plan, path) = (base.plan(self), &self.compiler.zone.target.path);
        let mut outcome = Outcome {
            commit: None,
            branch: branch.to_owned(),
            summary: summary(&plan),
            needs_bootstrap: plan.needs_bootstrap(),
            drift: plan.drift.clone(),
            deletions,
            spec: None,
        };
        if !plan.groups.is_empty() {
            outcome.spec = SpecRepository(self.workspace.root()).state(self.name());
            let provenance = Provenance {
                zone: self.name().to_owned(),
                path: path.clone(),
                spec: outcome.spec.clone(),
            };
            let message = format!(
                "Zone {}: {}\n\n{}\n{provenance}",
                self.name(),
                outcome.summary,
                body(&plan, &outcome.deletions)
            );
            outcome.commit =
                Some(repository.commit(base.tip, path, snapshot, &base.comparison, &message)?);
        }
        Ok(outcome)
    }
}

/// `update shop/dev`, or `create 3 environments, update 1 add-on`.
fn summary(plan: &Plan) -> String {
    use crate::compile::layout::Part;
    if let [group] = &plan.groups[..] {
        return format!("{} {}", group.action(), group.part.name());
    }
    let actions: Vec<_> = plan
        .groups
        .iter()
        .map(|group| (group.action(), group.part))
        .collect();
    let mut phrases = Vec::new();
    for verb in ["create", "update", "delete"] {
        let tally = |is_one: fn(&Part) -> bool| {
            actions
                .iter()
                .filter(|(action, part)| *action == verb && is_one(part))
                .count()
        };
        let tallies = [
            (
                tally(|it| matches!(it, Part::Environment { .. })),
                "environment",
            ),
            (tally(|it| matches!(it, Part::Addon { .. })), "add-on"),
        ];
        let counted: Vec<String> = tallies
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, noun)| count(*n, noun))
            .collect();
        phrases.extend((!counted.is_empty()).then(|| format!("{verb} {}", counted.join(" and "))));
    }
    if phrases.is_empty() {
        "update Argo CD's own objects".to_owned()
    } else {
        phrases.join(", ")
    }
}

fn body(plan: &Plan, deletions: &[Deletion]) -> String {
    let deleted = deletions
        .iter()
        .map(|deletion| format!("- with consent, delete {}\n", deletion.description));
    let changed = plan
        .groups
        .iter()
        .map(|group| format!("- {} {}\n", group.action(), group.part.name()));
    let more = (deletions.len() + plan.groups.len())
        .checked_sub(LISTED_IN_MESSAGE)
        .filter(|more| *more > 0);
    deleted
        .chain(changed)
        .take(LISTED_IN_MESSAGE)
        .chain(more.map(|more| format!("- and {more} more\n")))
        .collect()
}
