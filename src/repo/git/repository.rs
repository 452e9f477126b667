//! Creates, opens and locks a local repository that zonegen commits to: `out/<zone>`, or the
//! user's own clone.

use std::fs::{self, File};
use std::path::Path;

use git2::{ErrorCode, RepositoryInitOptions};

use super::journal::Journal;
use super::program::Git;
use crate::repo::wait;
use crate::text::{Context, Result, error};

/// A repository that no other zonegen is using, for as long as this value lives.
pub struct Repository {
    pub(super) git: git2::Repository,
    /// Whether the last run was killed, or failed, while it was changing the repository.
    pub(super) was_interrupted: bool,
    /// Keeps other zonegens out. The system releases the lock when the process ends, however it
    /// ends.
    _lock: File,
}

impl Repository {
    /// Opens a repository once no other zonegen has it, and clears up after one that was killed.
    pub fn lock(path: &Path) -> Result<Self> {
        let git = open(path)?;

        // The work trees of a clone share its branches, so the lock is on the folder they share.
        let lock = wait::lock(git.commondir(), &path.display().to_string())?;

        // Only with the lock held is a journal sure to belong to a run that has ended.
        let was_interrupted = Journal::of(&git).recover();
        Ok(Self {
            git,
            was_interrupted,
            _lock: lock,
        })
    }

    /// Makes an empty repository at `path`, with `url` for its origin.
    pub fn create(path: &Path, branch: &str, url: &str) -> Result<()> {
        let cannot_create = || format!("cannot create {}", path.display());
        let parent = path.parent().unwrap_or(path);
        fs::create_dir_all(parent).context(cannot_create)?;

        // This file keeps out/ out of the spec repository, whatever that repository's own
        // .gitignore says. It is written first, so that it also covers whatever a killed run leaves
        // here.
        fs::write(parent.join(".gitignore"), "*\n").context(cannot_create)?;

        // The repository is made beside its place and moved in, so that there is never half of one.
        let scratch = tempfile::tempdir_in(parent).context(cannot_create)?;
        let staged = scratch.path().join("new");
        let mut options = RepositoryInitOptions::new();
        options
            .initial_head(branch)
            .origin_url(url)
            .external_template(false);
        git2::Repository::init_opts(&staged, &options)?;
        fs::rename(&staged, path).context(cannot_create)
    }

    pub(super) fn journal(&self) -> Journal<'_> {
        Journal::of(&self.git)
    }

    /// The `git` program, pointed at this repository.
    pub(super) fn program(&self) -> Git {
        Git::at(self.git.path())
    }
}

fn open(path: &Path) -> Result<git2::Repository> {
    // Objects are hashed as they are written. Hashing each again as it is read only costs time.
    git2::opts::strict_hash_verification(false);
    // Otherwise each new entry of the index is looked up, which maps all of a new pack into memory.
    git2::opts::strict_object_creation(false);

    git2::Repository::open(path).map_err(|cause| {
        let hint = match cause.code() {
            ErrorCode::NotFound => {
                "give the top folder of a clone; a folder in out/ may simply be deleted"
            }
            ErrorCode::Owner => "run zonegen as its owner, or list it in git's safe.directory",
            _ => "zonegen cannot use SHA-256, reftable or partial repositories: make a plain clone",
        };
        let message = format!(
            "cannot open the git repository {}: {}",
            path.display(),
            cause.message()
        );
        error(message).hint(hint).into()
    })
}
