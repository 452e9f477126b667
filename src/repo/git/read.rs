//! Reads the references, folders and files of a repository.
//!
//! A commit or a tree is passed as an `Option`, since a new repository has none. `None` reads as
//! one that is empty.

use std::path::Path;

use git2::{Commit, ErrorCode, Oid, RepositoryState, Tree, TreeEntry};

use super::comparison::committed_text;
use super::object::FOLDER_MODE;
use super::{Comparison, Repository, Snapshot, branch_reference};
use crate::text::{Result, code, error};

code! {
    pub(super) TARGET_PATH_BLOCKED {
        name: "target-path-blocked",
        severity: Error,
        waivable: false,
        finds: "In the target, `target.path` or a folder above it is a file or a link.",
        why: "zonegen would have to replace a file that is not its own, or write through the link.",
        example: "
            $ mv out/acme/zone-acme ../elsewhere
            $ ln -s ../../../elsewhere out/acme/zone-acme
            $ zonegen check
        ",
        fix: "Move the file or the link away, or set another `target.path`.",
    }
}

/// The commit that last changed a folder.
pub struct LastChange {
    pub commit: Oid,
    /// In seconds since 1970.
    pub time: i64,
}

impl Repository {
    /// The reference that a commit moves: whatever is checked out, or else `branch`.
    pub fn working_reference(&self, branch: &str) -> Result<String> {
        if self.git.state() != RepositoryState::Clean {
            let busy = error("a merge or rebase is under way in the target");
            return Err(busy.hint("finish or abort it first").into());
        }

        let head = self.git.find_reference("HEAD")?;
        let is_empty = self.git.references()?.next().is_none();
        let checked_out = head.symbolic_target()?;
        if self.git.is_bare() {
            return Ok(branch_reference(branch));
        }
        Ok(match checked_out {
            // In an empty clone, HEAD names git's default branch, which no one chose.
            Some(_) if is_empty => branch_reference(branch),
            Some(reference) => reference.to_owned(),
            // HEAD is detached.
            None => "HEAD".to_owned(),
        })
    }

    /// The commit that a reference points at, if the reference exists.
    pub fn tip(&self, reference: &str) -> Result<Option<Oid>> {
        if_found(self.git.refname_to_id(reference))
    }

    /// A commit counts as its own ancestor. If the history cannot be read, the answer is no.
    pub fn is_ancestor(&self, ancestor: Oid, of: Oid) -> bool {
        ancestor == of || self.git.graph_descendant_of(of, ancestor).unwrap_or(false)
    }

    /// The tree at `path` in a commit. Anything but a folder there, or on the way, is an error.
    pub fn folder(&self, commit: Option<Oid>, path: &str) -> Result<Option<Oid>> {
        // Each folder on the way is looked up only to fail if it is a file or a link.
        for (slash, _) in path.match_indices('/') {
            self.tree_at(commit, &path[..slash])?;
        }
        self.tree_at(commit, path)
    }

    /// The text of the file at `path` in a commit.
    pub fn read(&self, commit: Option<Oid>, path: &str) -> Result<Option<String>> {
        let Some(entry) = self.entry_at(commit, path)? else {
            return Ok(None);
        };
        if entry.filemode() == FOLDER_MODE {
            return Ok(None);
        }
        committed_text(&self.git, entry.id(), entry.filemode()).map(Some)
    }

    /// The paths of the folders in a commit that hold a file of this name. Nothing below such a
    /// folder is searched.
    pub fn folders_with(&self, commit: Oid, file: &str) -> Result<Vec<String>> {
        let mut found = Vec::new();
        let mut unvisited = vec![(String::new(), self.git.find_commit(commit)?.tree()?)];
        while let Some((prefix, tree)) = unvisited.pop() {
            for entry in tree.iter().filter(|entry| entry.filemode() == FOLDER_MODE) {
                let path = format!("{prefix}{}", String::from_utf8_lossy(entry.name_bytes()));
                let folder = self.git.find_tree(entry.id())?;
                if folder.get_name(file).is_some() {
                    found.push(path);
                } else {
                    unvisited.push((path + "/", folder));
                }
            }
        }
        found.sort();
        Ok(found)
    }

    /// When the folder at `path` became what it is in the commit `tip`, as far as the local history
    /// goes.
    pub fn last_change(&self, tip: Oid, path: &str) -> Result<LastChange> {
        let folder_in = |commit: &Commit| -> Result<Option<Oid>> {
            let entry = self.entry_at(Some(commit.id()), path)?;
            Ok(entry.map(|entry| entry.id()))
        };

        let mut commit = self.git.find_commit(tip)?;
        let folder = folder_in(&commit)?;
        while let Ok(parent) = commit.parent(0)
            && folder_in(&parent)? == folder
        {
            commit = parent;
        }
        Ok(LastChange {
            commit: commit.id(),
            time: commit.time().seconds(),
        })
    }

    /// The newest commit up to `tip` that has anything at `path`, as far as the local history goes.
    pub fn last_with(&self, tip: Oid, path: &str) -> Result<Option<Oid>> {
        if self.entry_at(Some(tip), path)?.is_some() {
            return Ok(Some(tip));
        }
        let removal = self.git.find_commit(self.last_change(tip, path)?.commit)?;
        Ok(removal.parent(0).ok().map(|parent| parent.id()))
    }

    /// How a snapshot differs from the tree `folder`.
    pub fn compare<'a>(
        &self,
        snapshot: &'a Snapshot,
        folder: Option<Oid>,
    ) -> Result<Comparison<'a>> {
        snapshot.compare(&self.git, folder)
    }

    /// The paths in which two trees differ.
    pub fn differences(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<String>> {
        if old == new {
            return Ok(Vec::new());
        }

        let old = self.find_tree(old)?;
        let new = self.find_tree(new)?;
        let diff = self
            .git
            .diff_tree_to_tree(old.as_ref(), new.as_ref(), None)?;
        Ok(diff
            .deltas()
            .filter_map(|delta| delta.new_file().path())
            .map(|path| path.to_string_lossy().into_owned())
            .collect())
    }

    pub(super) fn find_tree(&self, tree: Option<Oid>) -> Result<Option<Tree<'_>>> {
        Ok(tree.map(|id| self.git.find_tree(id)).transpose()?)
    }

    fn tree_at(&self, commit: Option<Oid>, path: &str) -> Result<Option<Oid>> {
        let Some(entry) = self.entry_at(commit, path)? else {
            return Ok(None);
        };
        if entry.filemode() != FOLDER_MODE {
            let message = format!("{path} in the target is not a folder");
            let blocked = TARGET_PATH_BLOCKED.finding(message);
            return Err(blocked.hint("set another `target.path`").into());
        }
        Ok(Some(entry.id()))
    }

    fn entry_at(&self, commit: Option<Oid>, path: &str) -> Result<Option<TreeEntry<'static>>> {
        let Some(commit) = commit else {
            return Ok(None);
        };
        let root = self.git.find_commit(commit)?.tree()?;
        if_found(root.get_path(Path::new(path)))
    }
}

/// Tells "there is none" from libgit2's other failures.
fn if_found<T>(lookup: Result<T, git2::Error>) -> Result<Option<T>> {
    match lookup {
        Ok(found) => Ok(Some(found)),
        Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}
