//! Asks about the history of the spec repository, and never changes it.
//!
//! The `git` program answers. libgit2 cannot open every format of repository, and the guards that
//! rest on these answers would then lapse without a word. Where git has no answer either,
//! [`SpecRepository::fault`] says why.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::program::{Git, Outcome};
use crate::repo::workspace::Workspace;
use crate::text::is_within;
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
    /// Whether any input of the build is not as that commit has it.
    pub is_dirty: bool,
}

impl<'a> SpecRepository<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self {
            root: workspace.root(),
        }
    }

    /// Why git cannot read the repository, as when it distrusts its owner. `None` if it can, or if
    /// there is no repository.
    pub fn fault(&self) -> Option<String> {
        let mut folders = self.root.ancestors();
        if !folders.any(|folder| folder.join(".git").exists()) {
            return None;
        }
        match self.git().run(&["rev-parse", "--git-dir"]) {
            Ok(Outcome::Succeeded { .. }) => None,
            Ok(Outcome::Failed { output }) => Some(output),
            Err(fault) => Some(fault.messages().join("\n")),
        }
    }

    /// The checked-out version of `inputs`, which are files and folders. `None` outside a
    /// repository, and in one with no commit.
    pub fn state(&self, inputs: &BTreeSet<String>) -> Option<SpecState> {
        let commit = self.git().ask(&["rev-parse", "--verify", "HEAD"])?;
        // What git cannot vouch for counts as changed.
        let is_changed = self.has_changes(inputs).unwrap_or(true);
        Some(SpecState {
            commit,
            is_dirty: is_changed || !self.ignored(inputs).is_empty(),
        })
    }

    /// The files among `inputs` that git ignores. A nested repository is listed as a whole.
    pub fn ignored(&self, inputs: &BTreeSet<String>) -> Vec<String> {
        let question = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
        ];
        let listing = self.ask_about(&question, inputs).unwrap_or_default();
        listing
            .split_terminator('\0')
            .map(|path| path.trim_end_matches('/'))
            .filter(|path| holds_any(path, inputs))
            .map(str::to_owned)
            .collect()
    }

    /// Whether git has the file at this real path, or `git add` would take it. With no repository
    /// yet, that holds for any file in the spec's folder.
    pub fn would_commit(&self, file: &Path) -> bool {
        let path = file.to_string_lossy();
        let question = [
            "ls-files",
            "--cached",
            "--others",
            "--exclude-standard",
            "--",
            &path,
        ];
        match self.git().ask(&question) {
            Some(listing) => !listing.is_empty(),
            None => file.starts_with(self.root),
        }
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

    fn has_changes(&self, inputs: &BTreeSet<String>) -> Option<bool> {
        // `git status` gives paths from the top of the repository, which may be above the spec.
        let prefix = self.git().ask(&["rev-parse", "--show-prefix"])?;
        let question = [
            "status",
            "--porcelain",
            "-z",
            "--branch",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=none",
        ];
        let status = self.ask_about(&question, inputs)?;

        // The first entry names the branch. Each other is two letters, a space and a path.
        for entry in status.split_terminator('\0').skip(1) {
            let path = entry.get(3..)?.strip_prefix(&prefix)?.trim_end_matches('/');
            // A submodule is listed as a whole, and a deleted file is an input only by its folder.
            if holds_any(path, inputs) || inputs.iter().any(|input| is_within(path, input)) {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Asks about the top folders of `inputs`, which may be too many to name one by one.
    fn ask_about(&self, question: &[&str], inputs: &BTreeSet<String>) -> Option<String> {
        let top_folders: BTreeSet<&str> = inputs
            .iter()
            .filter_map(|path| path.split('/').next())
            .collect();

        let mut arguments = question.to_vec();
        arguments.push("--");
        arguments.extend(top_folders);
        self.git().ask(&arguments)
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

/// Whether `path` is one of `inputs`, or a folder above one.
fn holds_any(path: &str, inputs: &BTreeSet<String>) -> bool {
    let folder = format!("{path}/");
    let first_below = inputs.range(folder.clone()..).next();
    inputs.contains(path) || first_below.is_some_and(|input| input.starts_with(&folder))
}

/// Whether the text is a whole SHA-1 or SHA-256, in hexadecimal.
pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
