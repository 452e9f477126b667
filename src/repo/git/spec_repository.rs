//! Asks about the history of the spec repository, and never changes it.
//!
//! The `git` program answers. libgit2 cannot open every format of repository, and the guards that
//! rest on these answers would then lapse without a word.

use std::collections::HashSet;
use std::path::Path;

use super::program::Git;
use crate::repo::workspace::Workspace;
use crate::zone::sealed;

/// The git repository that the spec's root folder is in. There may be none.
pub struct SpecRepository<'a> {
    root: &'a Path,
}

/// Which version of the spec is checked out.
#[derive(Clone)]
pub struct SpecState {
    /// In hexadecimal: SHA-1 or SHA-256.
    pub commit: String,
    /// Whether the zone's files have uncommitted changes.
    pub is_dirty: bool,
}

impl<'a> SpecRepository<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self {
            root: workspace.root(),
        }
    }

    /// The checked-out version of a zone's spec. `None` outside a repository, and in one with no
    /// commit.
    pub fn state(&self, zone: &str) -> Option<SpecState> {
        let status = self.git().ask(&[
            "status",
            "--porcelain=v2",
            "--branch",
            "-unormal",
            "--",
            &format!("zones/{zone}"),
            &sealed::folder(zone),
            "overlays",
        ])?;

        // Headers start with `#`, and each other line is a changed file.
        let commit = status
            .lines()
            .filter_map(|line| line.strip_prefix("# branch.oid "))
            .find(|commit| is_commit_id(commit))?;
        Some(SpecState {
            commit: commit.to_owned(),
            is_dirty: status.lines().any(|line| !line.starts_with('#')),
        })
    }

    /// Whether the checked-out commit is `commit` or comes after it.
    pub fn includes(&self, commit: &str) -> bool {
        let question = ["merge-base", "--is-ancestor", commit, "HEAD"];
        self.git().ask(&question).is_some()
    }

    /// The paths of a zone's sealed files in the checked-out commit. There are none outside a
    /// repository, or before its first commit.
    pub fn sealed_files(&self, zone: &str) -> HashSet<String> {
        let folder = sealed::folder(zone);
        let question = ["ls-tree", "-rz", "--name-only", "HEAD", "--", &folder];
        let Some(listing) = self.git().ask(&question) else {
            return HashSet::new();
        };
        listing.split('\0').map(str::to_owned).collect()
    }

    fn git(&self) -> Git {
        Git::within(self.root).envs([
            // Keeps `git status` from locking the index, which would get in the way of the user's
            // own git.
            ("GIT_OPTIONAL_LOCKS", "0"),
            // Keeps a partial clone from going to the network for a commit that it lacks.
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_LITERAL_PATHSPECS", "1"),
        ])
    }
}

/// Whether the text is a whole SHA-1 or SHA-256, in hexadecimal.
pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
