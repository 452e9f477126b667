//! The commit that a build would go on top of, and whether it may.

use git2::Oid;

use super::{Build, Destination, Permissions};
use crate::compile::parameters::Marker;
use crate::kube::Manifest;
use crate::repo::git::{
    Comparison, Provenance, Remote, Repository, Snapshot, SpecRepository, SpecState, Survey,
};
use crate::review::plan::{Deletion, Plan};
use crate::text::yaml;
use crate::text::{Finding, Findings, Result, Source, error};

pub struct Base<'a> {
    pub(super) tip: Option<Oid>,
    pub(super) comparison: Comparison<'a>,
    /// The checked-out files, where the base is the checked-out commit.
    pub(super) survey: Survey,
    drift: Vec<String>,
    last_build: Option<Provenance>,
}

impl<'a> Base<'a> {
    /// The watched branch of the remote, or the local repository as it is checked out.
    pub fn of(
        build: &Build,
        snapshot: &'a Snapshot,
        repository: Option<&Repository>,
        destination: Destination,
    ) -> Result<Self> {
        let target = &build.compiler.zone.target;
        let Some(repository) = repository else {
            let comparison = snapshot.compare(None, None)?;
            return Ok(Self {
                tip: None,
                comparison,
                survey: Survey::default(),
                drift: Vec::new(),
                last_build: None,
            });
        };
        if matches!(destination, Destination::Remote { .. }) {
            return Self::at(
                build,
                snapshot,
                repository,
                Remote {
                    repository,
                    url: &target.repo,
                }
                .fetch(&target.branch)?,
            );
        }
        let tip = repository.tip(&repository.working_reference(&target.branch)?)?;
        let mut base = Self::at(build, snapshot, repository, tip)?;
        base.survey = repository.survey(&target.path, snapshot, &base.comparison.changes)?;
        if !base.survey.is_empty
            && !repository.was_interrupted
            && repository.folder(tip, &target.path)?.is_none()
        {
            let marker = repository
                .checked_out(&target.path)?
                .and_then(|it| std::fs::read_to_string(it.join(MARKER_FILE)).ok());
            check_owner(build, marker)?;
        }
        base.drift.extend(base.survey.edited.iter().cloned());
        base.drift.sort();
        base.drift.dedup();
        Ok(base)
    }

    pub(super) fn at(
        build: &Build,
        snapshot: &'a Snapshot,
        repository: &Repository,
        tip: Option<Oid>,
    ) -> Result<Self> {
        let path = &build.compiler.zone.target.path;
        let folder = repository.folder(tip, path)?;
        let last = repository.last_build(tip, build.name());
        let built = last
            .as_ref()
            .filter(|(_, it)| it.path == *path)
            .map(|(commit, _)| repository.folder(Some(*commit), path));
        let built = built.transpose()?;
        let marker = repository.read(tip, &format!("{path}/{MARKER_FILE}"))?;
        // A marker that was deleted by hand from a folder that we built is drift like any other.
        if folder.is_some() && (marker.is_some() || built.is_none()) {
            check_owner(build, marker)?;
        }
        check_neighbours(build, repository, tip, last.as_ref().map(|(_, it)| it))?;
        Ok(Self {
            tip,
            comparison: repository.compare(snapshot, folder)?,
            survey: Survey::default(),
            drift: built
                .map(|built| repository.differences(built, folder))
                .transpose()?
                .unwrap_or_default(),
            last_build: last.map(|(_, provenance)| provenance),
        })
    }

    pub fn plan<'b>(&'b self, build: &'b Build) -> Plan<'b> {
        // An edit that the spec has caught up with is not overwritten.
        let changes = &self.comparison.changes;
        let differs = |path: &&String| {
            changes.binary_search_by(|it| it.path.cmp(path)).is_ok()
                || self.survey.edited.contains(path)
        };
        Plan::new(
            &build.files,
            changes,
            self.drift.iter().filter(differs).cloned().collect(),
        )
    }

    /// Stops a build that would delete without consent, change a secret by accident or undo newer work.
    pub fn guard(
        &self,
        build: &Build,
        destination: Destination,
        permissions: &Permissions,
    ) -> Result<Vec<Deletion>> {
        let (plan, mut findings) = (self.plan(build), Findings::default());
        let deletions = plan.deletions();
        Deletion::refusals(&deletions, permissions.allow_delete)
            .into_iter()
            .chain(self.objections(build, &plan, destination, permissions.allow_rollback))
            .for_each(|refusal| findings.push(refusal));
        findings.checkpoint().map(|()| deletions)
    }

    /// What stops a build, beside its deletions. A preview holds no one else's work, so it may go back.
    pub fn objections(
        &self,
        build: &Build,
        plan: &Plan,
        destination: Destination,
        allow_rollback: bool,
    ) -> Vec<Finding> {
        let may_go_back =
            allow_rollback || matches!(destination, Destination::Preview) || plan.groups.is_empty();
        let mut found = plan.secret_refusals(&build.compiler.zone, &build.secrets, may_go_back);
        found.extend((!may_go_back).then(|| self.rollback(build)).flatten());
        found
    }

    fn rollback(&self, build: &Build) -> Option<Finding> {
        let (published, spec) = (
            self.last_build.as_ref()?.spec.as_ref()?,
            SpecRepository(build.workspace.root()),
        );
        let is_without_changes = |it: SpecState| it.commit == published.commit && !it.is_dirty;
        let (what, hint) = if !spec.includes(&published.commit) {
            (
                "which this checkout does not include",
                "pull the spec (in CI, fetch its whole history)",
            )
        } else if published.is_dirty && spec.state(build.name()).is_some_and(is_without_changes) {
            (
                "with changes that were never committed",
                "have their author commit them",
            )
        } else {
            return None;
        };
        let older = error(format!(
            "the target was last built from spec commit {:.12}, {what}",
            published.commit
        ));
        Some(older.hint(format!(
            "{hint}; to undo that work on purpose, add --allow-rollback"
        )))
    }
}

fn check_owner(build: &Build, marker: Option<String>) -> Result<(), Finding> {
    let zone = &build.compiler.zone;
    let marker = marker
        .and_then(|text| yaml::parse_one(Source::new(MARKER_FILE, text)).ok())
        .map(|it| it.to_value())
        .unwrap_or_default();
    let folder = format!("the target's folder {}", zone.target.path);
    match marker["zone"].text() {
        "" => Err(error(format!("{folder} was not written by zonegen"))
            .hint("set another `target.path`, or move the folder away")),
        other if other != zone.name.value => {
            Err(error(format!("{folder} belongs to zone {other}"))
                .hint("set another `target.path`"))
        }
        _ if marker["format"] != Marker::FORMAT => {
            Err(error(format!("{folder} was written by a newer zonegen")).hint("upgrade zonegen"))
        }
        _ => Ok(()),
    }
}

/// Two folders for one zone would fight over it, and a folder inside another zone's would be deleted by its next build.
fn check_neighbours(
    build: &Build,
    repository: &Repository,
    tip: Option<Oid>,
    last: Option<&Provenance>,
) -> Result<()> {
    let path = &build.compiler.zone.target.path;
    let is_ours = |folder: &str| {
        repository
            .read(tip, &format!("{folder}/{MARKER_FILE}"))
            .map(|marker| marker.is_some())
    };
    if let Some(last) = last.filter(|last| last.path != *path)
        && is_ours(&last.path)?
    {
        let hint = format!(
            "set `target.path` back, or `git mv` the folder to {path} in the target and bootstrap again at once"
        );
        return Err(error(format!(
            "the target has this zone in {}, where Argo CD reads it",
            last.path
        ))
        .hint(hint)
        .into());
    }
    for (slash, _) in path.match_indices('/') {
        if is_ours(&path[..slash])? {
            return Err(error(format!("{path} is inside another zone's folder"))
                .hint("set another `target.path`")
                .into());
        }
    }
    Ok(())
}

const MARKER_FILE: &str = "zonegen.yaml";
