//! The base of a push: the remote's watched branch, or whatever has the zone in its place.

use super::address::Address;
use super::base::Base;
use super::live::ZoneCopy;
use super::target::TargetRepository;
use crate::repo::git::Branches;
use crate::text::{Finding, Result, error};

impl TargetRepository<'_> {
    /// Fetches the remote. `review` is the branch that the build is for, if not the watched one.
    /// `only` names the parts to publish, unless it is empty.
    pub fn remote_base(&self, review: Option<&str>, only: &[String]) -> Result<Base<'_>> {
        let address = Address::of(self.settings());
        // This comes before the fetch, which forgets the branches that are gone.
        let last_published = self.repository.last_published(&address.branch)?;
        let branches = self.remote().fetch()?;

        let tip = branches.get(&address.branch).copied();
        let watched = self.copy_at(&address.branch, tip)?;
        let elsewhere = self.live_beside_review(&branches, watched.as_ref(), review)?;
        let remembered = self.copy_at(&address.branch, last_published)?;

        let mut base = match (tip, &elsewhere) {
            (None, Some(live)) if only.is_empty() => return self.new_branch_base(live, review),
            _ => self.base_at(tip)?,
        };
        if !only.is_empty() {
            base = self.narrow(base, only)?;
        }

        if let Some(live) = elsewhere {
            self.compare_with_live(&mut base, &live, watched.as_ref())?;
        } else if let Some(remembered) = remembered {
            let is_same_address = remembered.address.is_same_as(&address);
            if is_same_address && tip.is_none() {
                return Err(self.vanished_branch_error().into());
            }
            // A branch that was rewound is still what Argo CD reads, so long as it has the zone.
            let may_be_live = match &watched {
                Some(watched) => !is_same_address && self.is_newer(&remembered, watched)?,
                None => true,
            };
            if may_be_live {
                self.compare_with_live(&mut base, &remembered, watched.as_ref())?;
            }
        }
        Ok(base)
    }

    /// Refuses a review branch that Argo CD may be reading, since its deletions are not guarded.
    fn check_review_branch(&self, branch: &str, branches: &Branches) -> Result<()> {
        let watched = &self.settings().branch;
        let copy = self.copy_at(branch, branches.get(branch).copied())?;
        if branch != watched && copy.is_some_and(|copy| copy.is_at_its_address()) {
            let message = format!(
                "Argo CD may be reading {branch}, and this build would send it on to {watched}"
            );
            let hint = format!("give --branch a new name, or set `target.branch: {branch}`");
            return Err(error(message).hint(hint).into());
        }
        Ok(())
    }

    /// A zone's first build may be on the review branch alone, which does not make that live.
    fn live_beside_review(
        &self,
        branches: &Branches,
        watched: Option<&ZoneCopy>,
        review: Option<&str>,
    ) -> Result<Option<ZoneCopy>> {
        let mut others = branches.clone();
        if let Some(review) = review {
            self.check_review_branch(review, branches)?;
            others.remove(review);
        }
        self.live_on_another_branch(&others, watched)
    }

    /// The watched branch does not exist, so it starts from the one that has the zone. That also
    /// brings along whatever else Argo CD reads there, such as the console's files.
    fn new_branch_base(&self, live: &ZoneCopy, review: Option<&str>) -> Result<Base<'_>> {
        let (watched, holder) = (&self.settings().branch, live.branch.escape_debug());
        if live.address.branch == *watched {
            let message =
                format!("the target has no branch {watched}, but {holder} has a build for it");
            let hint = format!(
                "if {watched} was renamed, rename it back or set `target.branch: {holder}`; \
                 if not, create it from {holder}"
            );
            return Err(error(message).hint(hint).into());
        }
        if review.is_some_and(|review| review != watched) {
            let message = format!("the target has no branch {watched} to merge this build into");
            let hint = format!("create it from {holder}, which has the zone");
            return Err(error(message).hint(hint).into());
        }

        let mut base = self.base_at(Some(live.commit))?;
        base.warnings.push(self.move_warning(live));
        Ok(base)
    }

    fn vanished_branch_error(&self) -> Finding {
        let (address, zone) = (Address::of(self.settings()), self.build.name());
        error(format!(
            "{address} is gone, though out/{zone} has seen the zone there"
        ))
        .hint(format!(
            "restore the branch; only if no cluster runs the zone, delete out/{zone} to start anew"
        ))
    }
}
