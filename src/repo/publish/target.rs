//! Where a build goes, and the local git repository through which it gets there.

use std::path::{Path, PathBuf};

use super::Build;
use crate::repo::git::{Remote, Repository, Snapshot, TargetFolder};
use crate::text::{Result, error};
use crate::zone::model::Target;

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// `out/<zone>`.
    Preview,
    /// The user's own clone.
    Clone(&'a Path),
    /// The remote's watched branch, or a branch for review. `out/<zone>` holds the git objects.
    Remote {
        review: Option<&'a str>,
        /// The names of the parts to publish. With none, it is the whole zone.
        only: &'a [String],
    },
}

/// A destination's repository, locked, with the build that is to go into it.
pub struct TargetRepository<'a> {
    pub build: &'a Build<'a>,
    pub destination: Destination<'a>,
    pub repository: Repository,
    /// The build's files as git objects.
    pub snapshot: Snapshot<'a>,
}

impl<'a> TargetRepository<'a> {
    /// Locks the destination's repository. `out/<zone>` is created first, if it is needed and not
    /// there yet.
    pub fn open(build: &'a Build<'a>, destination: Destination<'a>) -> Result<Self> {
        let repository = match destination {
            Destination::Clone(path) => Repository::lock(path)?,
            Destination::Preview | Destination::Remote { .. } => open_preview(build)?,
        };
        Ok(Self {
            build,
            destination,
            repository,
            snapshot: Snapshot::new(&build.files),
        })
    }

    /// The zone's `target`: its repository, branch and folder.
    pub fn settings(&self) -> &Target {
        &self.build.compiler.zone.target
    }

    pub fn remote(&self) -> Remote<'_> {
        Remote {
            repository: &self.repository,
            url: &self.settings().repo,
        }
    }

    /// The zone's folder, holding `snapshot`.
    pub fn folder<'s>(&'s self, snapshot: &'s Snapshot) -> TargetFolder<'s> {
        TargetFolder {
            path: &self.settings().path,
            snapshot,
        }
    }

    /// The reference that a local commit moves.
    pub fn working_reference(&self) -> Result<String> {
        self.repository.working_reference(&self.settings().branch)
    }
}

fn open_preview(build: &Build) -> Result<Repository> {
    let path = preview_path(build);
    if path.is_symlink() {
        let linked = error(format!("out/{} is a link", build.name()))
            .hint("remove it, since zonegen rewrites the history there; for a clone, use --repo");
        return Err(linked.into());
    }
    if !has_preview(build) {
        let target = &build.compiler.zone.target;
        Repository::create(&path, &target.branch, &target.repo)?;
    }
    Repository::lock(&path)
}

/// Whether there is anything at `out/<zone>` but an empty folder.
pub fn has_preview(build: &Build) -> bool {
    let path = preview_path(build);
    match path.read_dir() {
        Ok(mut contents) => contents.next().is_some(),
        Err(_) => path.exists(),
    }
}

fn preview_path(build: &Build) -> PathBuf {
    build.workspace.path(&format!("out/{}", build.name()))
}
