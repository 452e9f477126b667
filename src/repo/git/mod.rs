//! The target repository. libgit2 reads and writes local objects; the `git` program fetches, pushes and signs,
//! so that users' credentials and configuration just work.

mod history;
mod pack;
mod program;
mod remote;
mod repository;
mod tree;

mod worktree;

pub use history::{Provenance, SpecRepository, SpecState};
pub use remote::{Push, Remote, published};
pub use repository::Repository;
pub use tree::{Comparison, Snapshot};

pub use worktree::Survey;

impl From<git2::Error> for crate::text::Error {
    fn from(cause: git2::Error) -> Self {
        let failed = crate::text::error(format!("git: {}", cause.message()));
        failed.hint("check the disk and the repository (`git status`, `git fsck`), then run zonegen again").into()
    }
}
