//! The base of a commit to a local repository: what is checked out there. In the user's own clone,
//! that is not always what Argo CD reads.

use std::fs;

use super::address::Address;
use super::base::Base;
use super::live::ZoneCopy;
use super::ownership;
use super::target::TargetRepository;
use crate::compile::layout::File;
use crate::text::{Finding, Result, error};

impl TargetRepository<'_> {
    pub fn clone_base(&self) -> Result<Base<'_>> {
        let mut base = self.checked_out_base()?;
        let reference = self.working_reference()?;
        let branch = reference.trim_start_matches("refs/heads/");
        let checked_out = self.copy_at(branch, base.tip)?;
        if let Some(copy) = &checked_out {
            self.check_not_repointed(copy)?;
        }

        let branches = self.repository.known_branches()?;
        let watched_branch = &self.settings().branch;
        let pushed = self.copy_at(watched_branch, branches.get(watched_branch).copied())?;

        if let Some(pushed) = &pushed
            && pushed.path != self.settings().path
            && self.repository.folder(base.tip, &pushed.path)?.is_none()
        {
            return Err(ownership::path_changed(&pushed.path, &self.settings().path).into());
        }

        // The clone may be the first to have the zone.
        let watched = if branch == watched_branch {
            pushed.or(checked_out)
        } else {
            pushed
        };

        if let Some(live) = self.live_on_another_branch(&branches, watched.as_ref())? {
            self.compare_with_live(&mut base, &live, watched.as_ref())?;
        } else if let Some(live) = &watched {
            self.compare_with_live(&mut base, live, Some(live))?;
        }

        // Argo CD gets all the commits that are not pushed yet at once.
        if let Some(live) = &mut base.live
            && let (Some(tip), Some(live_tip)) = (base.tip, live.base.tip)
        {
            live.base.later_builds = self.repository.messages_of_builds(live_tip, tip)?;
        }
        Ok(base)
    }

    pub fn checked_out_base(&self) -> Result<Base<'_>> {
        let repository = &self.repository;
        let path = &self.settings().path;

        let tip = repository.tip(&self.working_reference()?)?;
        let mut base = self.base_at(tip)?;
        let snapshot = self.snapshot.with(&base.amendments);
        let changes = repository.compare(&snapshot, base.folder)?.changes;
        base.survey = repository.survey(path, &snapshot, &changes)?;

        // A folder that is on disk but was never committed must have our marker too. A killed run
        // leaves no such folder, since it commits before it writes a file.
        if !base.survey.has_no_files && repository.folder(tip, path)?.is_none() {
            ownership::check_marker(&self.build.compiler.zone, self.checked_out_marker()?)?;
        }
        Ok(base)
    }

    /// The text of the marker on disk. One that cannot be read counts as none, so the folder is
    /// refused.
    fn checked_out_marker(&self) -> Result<Option<String>> {
        let Some(folder) = self.repository.folder_on_disk(&self.settings().path)? else {
            return Ok(None);
        };
        Ok(fs::read_to_string(folder.join(&*File::Marker.path())).ok())
    }

    /// Refuses to write a new address anywhere but at that address. Once the commit reached the
    /// branch that Argo CD reads, the ApplicationSets would follow the new address at once, and
    /// delete whatever is missing there.
    fn check_not_repointed(&self, checked_out: &ZoneCopy) -> Result<(), Finding> {
        let (old, new) = (&checked_out.address, Address::of(self.settings()));
        let repointed = error(format!(
            "this build would send Argo CD from {old} to {new}, \
             and have it delete whatever is missing there"
        ));

        if old.branch != new.branch && checked_out.branch != new.branch {
            return Err(repointed.hint(format!(
                "set `target.branch` back; to move the zone, check out {} in the clone, \
                 or use --push",
                new.branch
            )));
        }

        let remote = self.repository.remote_url();
        if !old.is_in_repository(&new.repo) && !remote.is_some_and(|url| new.is_in_repository(&url))
        {
            return Err(repointed.hint(
                "set `target.repo` back; to move the zone, build in a clone of the new repository, \
                 or use --push",
            ));
        }
        Ok(())
    }
}
