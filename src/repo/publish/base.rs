//! The commit that a build would go on top of, and how the build differs from it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::SystemTime;

use git2::Oid;

use super::address::Address;
use super::live::ZoneCopy;
use super::returning::Return;
use super::target::TargetRepository;
use super::{Build, Destination, amend, kept_hooks, ownership};
use crate::compile::Files;
use crate::repo::git::{Amendments, LastBuild, Provenance, Snapshot, Survey};
use crate::review::plan::{FileChange, Plan, Revisions, Share};
use crate::text::{Finding, Result, warning};

pub struct Base<'a> {
    pub build: &'a Build<'a>,
    pub destination: Destination<'a>,
    /// Absent if the branch has no commit yet.
    pub tip: Option<Oid>,
    /// The zone's folder in that commit.
    pub folder: Option<Oid>,
    /// What the plan is to see of the new commit.
    pub files: Cow<'a, Files>,
    /// The files in which those differ from the base, sorted by path.
    pub changes: Vec<FileChange>,
    /// How the new commit differs from the compiled files.
    pub amendments: Amendments,
    /// With `--only`, what is published and what is not.
    pub share: Option<Share>,
    /// How the files on disk differ from the build. It is empty unless the base is the checked-out
    /// commit.
    pub survey: Survey,
    /// What the newest commit that zonegen made for the zone was built from.
    pub last_build: Option<Provenance>,
    /// Whether the zone's folder is there, and is not as any known build left it.
    pub is_of_unknown_origin: bool,
    /// The files that commits have changed since zonegen's last one.
    committed_edits: Vec<String>,
    /// What zonegen last wrote in each of those, if anything.
    as_built: HashMap<String, String>,
    /// Another commit that Argo CD reads, or may read. The build is guarded against it too.
    pub live: Option<Box<Live<'a>>>,
    /// The messages of the builds that will be pushed along with this one. What they had consent to
    /// delete needs none again.
    pub later_builds: Vec<String>,
    /// The parts that come back. They are guarded against what they left running.
    pub returns: Vec<Return>,
    /// What the user should know of the base, though it stops nothing.
    pub warnings: Vec<Finding>,
}

pub struct Live<'a> {
    pub base: Base<'a>,
    pub address: Address,
    /// Whether the zone is moving from there to an address that Argo CD cannot be reading yet. What
    /// the new address holds then counts for nothing.
    pub is_only_one: bool,
}

impl TargetRepository<'_> {
    /// The watched branch of the remote, or the local repository as it is checked out.
    pub fn base(&self) -> Result<Base<'_>> {
        let mut base = match self.destination {
            Destination::Preview => self.checked_out_base()?,
            Destination::Clone(_) => self.clone_base()?,
            Destination::Remote { review, only } => self.remote_base(review, only)?,
        };
        if !matches!(self.destination, Destination::Preview) {
            base.warnings.extend(self.renamed_zone_warnings(base.tip)?);
        }
        base.returns = self.returns(&base)?;
        Ok(base)
    }

    /// The base at the commit `tip`. Fails if the zone's folder in that commit is not this zone's
    /// to write.
    pub fn base_at(&self, tip: Option<Oid>) -> Result<Base<'_>> {
        let base = self.base_amended(tip, Amendments::new())?;
        let amendments = self.amendments(tip, &base.changes)?;
        if amendments.is_empty() {
            return Ok(base);
        }
        self.base_amended(tip, amendments)
    }

    /// Like [`Self::base_at`], with amendments that may have been made for another commit.
    pub fn base_amended(&self, tip: Option<Oid>, mut amendments: Amendments) -> Result<Base<'_>> {
        let repository = &self.repository;
        let zone = &self.build.compiler.zone;
        let path = &zone.target.path;

        let folder = repository.folder(tip, path)?;
        let last_build = self.last_build(tip, folder)?;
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

        let committed_edits = match last_built_here {
            Some(_) => repository.differences(folder_as_built, folder)?,
            None => Vec::new(),
        };
        let mut as_built = HashMap::new();
        for file in &committed_edits {
            if let Some(text) = repository.read(last_built_here, &format!("{path}/{file}"))? {
                as_built.insert(file.clone(), text);
            }
        }

        let files = amend::amended(&self.build.files, &amendments);
        let snapshot = self.snapshot.with(&amendments);
        let mut changes = repository.compare(&snapshot, folder)?.changes;
        let kept = kept_hooks::take_from(&mut changes, &files, SystemTime::now());
        amendments.extend(kept.into_iter().map(|(path, text)| (path, Some(text))));
        Ok(Base {
            tip,
            folder,
            files,
            changes,
            amendments,
            last_build,
            is_of_unknown_origin: folder.is_some() && folder != folder_as_built,
            committed_edits,
            as_built,
            ..Base::empty(self.build, self.destination)
        })
    }

    /// Has the build guarded against `live` too. `watched` is the copy on `target.branch`.
    pub fn compare_with_live<'t>(
        &'t self,
        base: &mut Base<'t>,
        live: &ZoneCopy,
        watched: Option<&ZoneCopy>,
    ) -> Result<()> {
        let address = Address::of(self.settings());
        let is_moving = !live.address.is_same_as(&address);
        if is_moving {
            base.warnings.push(self.move_warning(live));
        }
        if base.tip == Some(live.commit) {
            return Ok(());
        }

        let live_base = self
            .base_amended(Some(live.commit), base.amendments_of_files())
            .map_err(|fault| fault.noting(&comparison_note(&live.address)))?;
        let may_read_watched = watched.is_some_and(|copy| copy.address.is_same_as(&address));
        base.live = Some(Box::new(Live {
            base: live_base,
            address: live.address.clone(),
            is_only_one: is_moving && !may_read_watched,
        }));
        Ok(())
    }

    pub fn move_warning(&self, live: &ZoneCopy) -> Finding {
        let (old, new) = (&live.address, Address::of(self.settings()));
        warning(format!(
            "the zone was last published for {old}, so this build is compared with that"
        ))
        .hint(format!(
            "if Argo CD still reads it, `zonegen bootstrap --force` moves Argo CD to {new}"
        ))
    }

    /// The build that `folder` in the commit `tip` comes from, or else the last one before it.
    fn last_build(&self, tip: Option<Oid>, folder: Option<Oid>) -> Result<Option<LastBuild>> {
        let repository = &self.repository;
        let (zone, path) = (self.build.name(), &self.settings().path);
        // A commit that has no folder at the path did not make this one.
        let made_folder = |commit| repository.folder(Some(commit), path).ok().flatten() == folder;

        let last = repository.last_build(tip, zone);
        if folder.is_none() || last.as_ref().is_some_and(|last| made_folder(last.commit)) {
            return Ok(last);
        }

        // A squash merge may drop the trailers, which the review branch still has.
        let branches = repository.known_branches()?;
        for branch_tip in branches.into_values().filter(|tip| made_folder(*tip)) {
            if let Some(squashed) = repository.last_build(Some(branch_tip), zone)
                && made_folder(squashed.commit)
                && last
                    .as_ref()
                    .is_none_or(|last| !repository.is_ancestor(squashed.commit, last.commit))
            {
                return Ok(Some(squashed));
            }
        }
        Ok(last)
    }
}

/// Says what a refusal is about, where that is not the commit that the build goes on top of.
pub fn comparison_note(live: &Address) -> String {
    format!(
        "the build was compared with the zone as last seen on {live}, which Argo CD may be running"
    )
}

impl<'a> Base<'a> {
    /// The base of a zone's first preview, to which every file is new.
    pub fn without_preview(build: &'a Build<'a>, snapshot: &Snapshot) -> Result<Self> {
        Ok(Self {
            changes: snapshot.compare_with_nothing()?.changes,
            ..Self::empty(build, Destination::Preview)
        })
    }

    fn empty(build: &'a Build<'a>, destination: Destination<'a>) -> Self {
        Self {
            build,
            destination,
            tip: None,
            folder: None,
            files: Cow::Borrowed(&build.files),
            changes: Vec::new(),
            amendments: Amendments::new(),
            share: None,
            survey: Survey::default(),
            last_build: None,
            is_of_unknown_origin: false,
            committed_edits: Vec::new(),
            as_built: HashMap::new(),
            live: None,
            later_builds: Vec::new(),
            returns: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The amendments, less the hooks that are kept, of which each base has its own.
    pub fn amendments_of_files(&self) -> Amendments {
        let mut amendments = self.amendments.clone();
        amendments.retain(|path, text| self.files.get(path) == text.as_ref());
        amendments
    }

    pub fn plan(&self) -> Plan<'_> {
        let revisions = Revisions {
            zone: &self.build.compiler.zone,
            files: &self.files,
            changed_files: &self.changes,
            as_built: &self.as_built,
        };
        Plan::new(revisions, self.drift())
    }

    /// The hand edits that the build overwrites. A committed one is not among them if the spec has
    /// since come to give the same text.
    fn drift(&self) -> Vec<String> {
        let changes = &self.changes;
        let mut drift = self.committed_edits.clone();
        drift.retain(|path| changes.binary_search_by(|file| file.path.cmp(path)).is_ok());

        drift.extend_from_slice(&self.survey.edited);
        drift.sort();
        drift.dedup();
        drift
    }
}
