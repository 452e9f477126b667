//! Finds the commit that Argo CD reads, where that may not be the one that a build goes on top of.
//!
//! `target.repo` and `target.branch` say where Argo CD is meant to read, which after an edit is not
//! where it does. So every branch is searched for a *copy* of the zone's folder, and each copy's
//! [`Address`] says whether it could be the live one.

use git2::Oid;

use super::address::Address;
use super::ownership;
use super::target::TargetRepository;
use crate::repo::git::{Branches, SpecRepository};
use crate::text::Result;

/// The zone's folder, as one commit has it.
pub struct ZoneCopy {
    /// The branch that the commit is, or was, the tip of.
    pub branch: String,
    pub commit: Oid,
    pub path: String,
    pub address: Address,
}

impl ZoneCopy {
    pub fn is_at_its_address(&self) -> bool {
        self.address.branch == self.branch
    }
}

impl TargetRepository<'_> {
    /// The zone's folder at the tip of a branch, whatever its path there.
    pub fn copy_at(&self, branch: &str, tip: Option<Oid>) -> Result<Option<ZoneCopy>> {
        let Some(commit) = tip else {
            return Ok(None);
        };
        let zone = &self.build.compiler.zone;
        let Some(path) = ownership::find_folder(zone, &self.repository, commit)? else {
            return Ok(None);
        };

        // A folder that does not say where it belongs may well be live where it is.
        let address = Address::read(&self.repository, commit, &path)?.unwrap_or_else(|| Address {
            repo: zone.target.repo.value.clone(),
            branch: branch.to_owned(),
        });
        Ok(Some(ZoneCopy {
            branch: branch.to_owned(),
            commit,
            path,
            address,
        }))
    }

    /// The copy on another branch that Argo CD is more likely to read than `watched`, which is the
    /// copy on `target.branch`.
    pub fn live_on_another_branch(
        &self,
        branches: &Branches,
        watched: Option<&ZoneCopy>,
    ) -> Result<Option<ZoneCopy>> {
        let mut candidates = Vec::new();
        for (branch, tip) in branches {
            if *branch == self.settings().branch {
                continue;
            }
            let Some(copy) = self.copy_at(branch, Some(*tip))? else {
                continue;
            };

            let is_candidate = match watched {
                Some(watched) if watched.is_at_its_address() => {
                    copy.is_at_its_address()
                        && self.is_newer(&copy, watched)?
                        && self.may_be_from_this_spec(copy.commit, &self.build.compiler.zone.name)
                }
                Some(_) => copy.is_at_its_address(),
                // If a copy's own branch is gone, it was probably renamed to this one.
                None => copy.is_at_its_address() || !branches.contains_key(&copy.address.branch),
            };
            if is_candidate {
                let changed = self.repository.last_change(copy.commit, &copy.path)?;
                candidates.push(((copy.is_at_its_address(), changed.time), copy));
            }
        }

        let likeliest = candidates.into_iter().max_by_key(|(rank, _)| *rank);
        Ok(likeliest.map(|(_, copy)| copy))
    }

    /// Whether `copy` has a change that `other` may lack.
    pub fn is_newer(&self, copy: &ZoneCopy, other: &ZoneCopy) -> Result<bool> {
        let repository = &self.repository;
        let change = repository.last_change(copy.commit, &copy.path)?;
        let other_change = repository.last_change(other.commit, &other.path)?;
        Ok(
            change.time >= other_change.time
                && !repository.is_ancestor(change.commit, other.commit),
        )
    }

    /// False only if the zone's last build before `commit` names a spec commit that this checkout
    /// lacks. Another spec, or another branch of this one, may publish to the same repository.
    pub fn may_be_from_this_spec(&self, commit: Oid, zone: &str) -> bool {
        let last_build = self.repository.last_build(Some(commit), zone);
        let specs = last_build.map_or(Vec::new(), |build| build.provenance.specs);
        let checkout = SpecRepository::of(self.build.workspace);
        specs.is_empty() || specs.iter().any(|spec| checkout.includes(&spec.commit))
    }
}
