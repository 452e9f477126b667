//! The target repository, and the little that zonegen asks git about the spec repository.
//!
//! libgit2 reads and writes local objects. The `git` program fetches, pushes and signs, so that
//! users' credentials and configuration work as they do everywhere else.
//!
//! A build changes a repository in these steps:
//!
//! 1. [`Repository::lock`] waits for any other zonegen.
//! 2. A [`Snapshot`] hashes the build's files, which are the wanted state. A [`Comparison`] says
//!    how they differ from the last commit, and a [`Survey`] how they differ from the disk.
//! 3. [`Repository::commit`] writes the new objects. Nothing refers to them yet.
//! 4. [`Repository::switch`] moves the branch, which is one atomic step, and then updates the files
//!    and the index. With `--push`, [`Remote::push`] comes first.
//!
//! The order makes a build safe to kill. The repository is always valid, at the old commit or at
//! the new one, and the [`journal`] tells the next run that there is a job to finish.

mod branches;
mod checkout;
mod commit;
mod comparison;
mod identity;
mod index;
mod journal;
mod object;
mod pack;
mod paths;
mod program;
mod provenance;
mod read;
mod remote;
mod repository;
mod same_repository;
mod snapshot;
mod spec_repository;
mod survey;

pub use branches::Branches;
pub use checkout::ReferenceUpdate;
pub use comparison::Comparison;
pub use paths::RepositoryPaths;
pub use program::{Git, Outcome as GitOutcome};
pub use provenance::{LastBuild, Provenance};
pub use remote::{Push, Remote, ask_remote, published_tip};
pub use repository::Repository;
pub use same_repository::refuse_target_among_inputs;
pub use snapshot::{Amendments, Snapshot, TargetFolder};
pub use spec_repository::{SpecRepository, SpecState};
pub use survey::Survey;

use crate::text::{Error, error};

impl From<git2::Error> for Error {
    fn from(cause: git2::Error) -> Self {
        let hint =
            "check the disk and the repository (`git status`, `git fsck`), then run zonegen again";
        error(format!("git: {}", cause.message())).hint(hint).into()
    }
}

/// The full name of a branch's reference.
fn branch_reference(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
