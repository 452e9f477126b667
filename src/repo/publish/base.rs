//! The commit that a build would go on top of, and how the build differs from it.

use std::fs;

use git2::Oid;

use super::target::TargetRepository;
use super::{Build, Destination, ownership};
use crate::compile::layout::File;
use crate::repo::git::{Comparison, LastBuild, Provenance, Snapshot, Survey};
use crate::review::plan::Plan;
use crate::text::Result;

pub struct Base<'a> {
    pub build: &'a Build<'a>,
    pub destination: Destination<'a>,
    /// Absent if the branch has no commit yet.
    pub tip: Option<Oid>,
    pub comparison: Comparison<'a>,
    /// How the files on disk differ from the build. It is empty unless the base is the checked-out
    /// commit.
    pub survey: Survey,
    /// What the newest commit that zonegen made for the zone was built from.
    pub last_build: Option<Provenance>,
    /// The files that were changed by hand since zonegen's last commit, whether committed or not.
    hand_edits: Vec<String>,
}

impl TargetRepository<'_> {
    /// The watched branch of the remote, or the local repository as it is checked out.
    pub fn base(&self) -> Result<Base<'_>> {
        match self.destination {
            Destination::Remote { .. } => {
                self.base_at(self.remote().fetch(&self.settings().branch)?)
            }
            Destination::Preview | Destination::Clone(_) => self.checked_out_base(),
        }
    }

    /// The base at the commit `tip`. Fails if the zone's folder in that commit is not this zone's
    /// to write.
    pub fn base_at(&self, tip: Option<Oid>) -> Result<Base<'_>> {
        let repository = &self.repository;
        let zone = &self.build.compiler.zone;
        let path = &zone.target.path;

        let folder = repository.folder(tip, path)?;
        let last_build = repository.last_build(tip, self.build.name());
        let last_built_here = match &last_build {
            Some(LastBuild { commit, provenance }) if provenance.path == *path => Some(*commit),
            _ => None,
        };
        let last_build = last_build.map(|build| build.provenance);
        let folder_as_built = repository.folder(last_built_here, path)?;

        // An existing folder must have this zone's marker. The exception is a folder that we built
        // and whose marker was deleted by hand, which is drift like any other.
        let marker = ownership::read_marker(repository, tip, path)?;
        if folder.is_some() && (marker.is_some() || last_built_here.is_none()) {
            ownership::check_marker(zone, marker)?;
        }
        ownership::check_path(zone, repository, tip, last_build.as_ref())?;

        let comparison = repository.compare(&self.snapshot, folder)?;
        let hand_edits = match last_built_here {
            Some(_) => repository.differences(folder_as_built, folder)?,
            None => Vec::new(),
        };
        Ok(Base {
            build: self.build,
            destination: self.destination,
            tip,
            comparison,
            survey: Survey::default(),
            last_build,
            hand_edits,
        })
    }

    fn checked_out_base(&self) -> Result<Base<'_>> {
        let repository = &self.repository;
        let path = &self.settings().path;

        let tip = repository.tip(&self.working_reference()?)?;
        let mut base = self.base_at(tip)?;
        base.survey = repository.survey(path, &self.snapshot, &base.comparison.changes)?;

        // A folder that is on disk but was never committed must have our marker too, unless a
        // killed run left its files there.
        if !base.survey.has_no_files
            && !repository.was_interrupted
            && repository.folder(tip, path)?.is_none()
        {
            ownership::check_marker(&self.build.compiler.zone, self.checked_out_marker()?)?;
        }

        base.hand_edits.extend_from_slice(&base.survey.edited);
        base.hand_edits.sort();
        base.hand_edits.dedup();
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
}

impl<'a> Base<'a> {
    /// The base of a zone's first preview, to which every file is new.
    pub fn without_preview(build: &'a Build<'a>, snapshot: &'a Snapshot) -> Result<Self> {
        Ok(Self {
            build,
            destination: Destination::Preview,
            tip: None,
            comparison: snapshot.compare_with_nothing()?,
            survey: Survey::default(),
            last_build: None,
            hand_edits: Vec::new(),
        })
    }

    pub fn plan(&self) -> Plan<'_> {
        let mut drift = self.hand_edits.clone();
        drift.retain(|path| self.is_overwritten(path));
        Plan::new(&self.build.files, &self.comparison.changes, drift)
    }

    /// Whether the build overwrites the hand edit of a file. It does not if the edit was committed
    /// and the spec has since come to give the same text.
    fn is_overwritten(&self, path: &String) -> bool {
        let changes = &self.comparison.changes;
        let differs_from_commit = changes.binary_search_by(|file| file.path.cmp(path)).is_ok();
        differs_from_commit || self.survey.edited.contains(path)
    }
}
