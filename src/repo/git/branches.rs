//! What a local repository knows of its remote, without asking it.

use std::collections::BTreeMap;

use git2::Oid;

use super::Repository;
use super::provenance::is_build;
use crate::text::Result;

/// The tip of each branch, by the branch's name.
pub type Branches = BTreeMap<String, Oid>;

/// In `out/<zone>`: the last commit that was known to be on the watched branch. Unlike a tracking
/// reference, it outlives that branch.
const PUBLISHED: &str = "refs/zonegen/published";

pub(super) const ORIGIN: &str = "origin";

impl Repository {
    /// Each branch as it was last fetched, or else as it is here.
    pub fn known_branches(&self) -> Result<Branches> {
        let mut branches = self.branches_below("refs/heads/")?;
        branches.extend(self.branches_below(&tracking_prefix(&self.remote_name()))?);
        Ok(branches)
    }

    /// Where the checked-out branch gets pushed, if the repository has a remote.
    pub fn remote_url(&self) -> Option<String> {
        let setting = format!("remote.{}.url", self.remote_name());
        self.git.config().ok()?.get_string(&setting).ok()
    }

    /// The last commit that was known to be published. The first time, that is the tip that
    /// `watched` had when it was last fetched.
    pub fn last_published(&self, watched: &str) -> Result<Option<Oid>> {
        if let Some(published) = self.tip(PUBLISHED)? {
            return Ok(Some(published));
        }
        let fetched = self.tip(&(tracking_prefix(ORIGIN) + watched))?;
        if let Some(fetched) = fetched {
            self.set_last_published(fetched)?;
        }
        Ok(fetched)
    }

    pub fn set_last_published(&self, commit: Oid) -> Result<()> {
        if self.tip(PUBLISHED)? == Some(commit) {
            return Ok(());
        }
        self.journal().record(&[PUBLISHED], || {
            let may_exist = true;
            self.git.reference(PUBLISHED, commit, may_exist, "")?;
            Ok(())
        })
    }

    /// A commit that leads to `tip`, that zonegen did not make, and that the remote is not known to
    /// have had.
    pub fn unpushed_work(&self, tip: Oid) -> Result<Option<Oid>> {
        let mut history = self.git.revwalk()?;
        history.push(tip)?;
        let fetched = self.branches_below(&tracking_prefix(ORIGIN))?;
        for pushed in fetched.into_values().chain(self.tip(PUBLISHED)?) {
            history.hide(pushed)?;
        }

        for id in history {
            let commit = self.git.find_commit(id?)?;
            if !is_build(&commit) {
                return Ok(Some(commit.id()));
            }
        }
        Ok(None)
    }

    /// The message of each build that leads to `tip` and not to `earlier`.
    pub fn messages_of_builds(&self, earlier: Oid, tip: Oid) -> Result<Vec<String>> {
        let mut history = self.git.revwalk()?;
        history.push(tip)?;
        history.hide(earlier)?;

        let mut messages = Vec::new();
        for id in history {
            let commit = self.git.find_commit(id?)?;
            if is_build(&commit) {
                messages.push(String::from_utf8_lossy(commit.message_bytes()).into_owned());
            }
        }
        Ok(messages)
    }

    /// The references whose names start with `prefix`, by the rest of their names.
    pub(super) fn branches_below(&self, prefix: &str) -> Result<Branches> {
        let mut branches = Branches::new();
        for reference in self.git.references_glob(&format!("{prefix}*"))? {
            let reference = reference?;
            let name = String::from_utf8_lossy(reference.name_bytes());
            // `origin/HEAD` has no target of its own, and is no branch.
            if let (Some(branch), Some(tip)) = (name.strip_prefix(prefix), reference.target()) {
                branches.insert(branch.to_owned(), tip);
            }
        }
        Ok(branches)
    }

    /// The remote that the checked-out branch follows; or else the only one; or else `origin`.
    fn remote_name(&self) -> String {
        self.followed_remote()
            .or_else(|| self.only_remote())
            .unwrap_or_else(|| ORIGIN.to_owned())
    }

    fn followed_remote(&self) -> Option<String> {
        let head = self.git.head().ok()?;
        let remote = self.git.branch_upstream_remote(head.name().ok()?).ok()?;
        // A branch that follows another local one has the remote `.`.
        Some(String::from_utf8_lossy(&remote).into_owned()).filter(|name| name != ".")
    }

    fn only_remote(&self) -> Option<String> {
        let remotes = self.git.remotes().ok()?;
        if remotes.len() != 1 {
            return None;
        }
        Some(String::from_utf8_lossy(remotes.get_bytes(0)?).into_owned())
    }
}

/// What the names of a remote's tracking references start with.
pub(super) fn tracking_prefix(remote: &str) -> String {
    format!("refs/remotes/{remote}/")
}
