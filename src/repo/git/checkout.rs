//! Moves a branch to a new commit, and brings the files on disk in line with it.

use std::path::Path;
use std::{fs, io};

use git2::Oid;
use git2::build::{CheckoutBuilder, TreeUpdateBuilder};
use rayon::prelude::*;

use super::snapshot::Blob;
use super::{Repository, Snapshot, Survey, TargetFolder, index};
use crate::repo::workspace::remove_empty_parents;
use crate::text::{Result, error};

const REFLOG_MESSAGE: &str = "zonegen build";

/// The move of a branch, or of a detached HEAD.
#[derive(Clone, Copy)]
pub struct ReferenceUpdate<'a> {
    pub reference: &'a str,
    /// The commit that the reference is at now. `None` if the reference does not exist yet.
    pub old: Option<Oid>,
    pub new: Oid,
}

/// The job of making the target's folder on disk match a snapshot.
pub struct Checkout<'a> {
    /// The top of the work tree.
    root: &'a Path,
    /// The target's folder, from `root`.
    pub path: &'a str,
    /// The same folder, on disk.
    pub folder: &'a Path,
    pub snapshot: &'a Snapshot<'a>,
    pub survey: &'a Survey,
}

impl Repository {
    /// Moves a reference to a commit that holds `folder`, and checks that folder out.
    /// No file outside it is touched.
    ///
    /// `on_moved` is called once the reference has moved, before any file is written.
    pub fn switch(
        &self,
        update: ReferenceUpdate,
        folder: &TargetFolder,
        survey: &Survey,
        on_moved: impl FnOnce(),
    ) -> Result<()> {
        self.journal().record_checkout(update.reference, || {
            // The reference goes first. Its move is atomic, and may be refused, in which case
            // nothing has changed. The files can be written again by any later run.
            self.update_reference(update)?;

            // The commit stands even if the checkout fails, so the caller hears of it first.
            on_moved();
            self.check_out(folder.path, folder.snapshot, survey)
        })
    }

    /// Checks out what others changed outside `path` between two commits. Files that were edited
    /// here are spared.
    ///
    /// Call this before [`Self::switch`]: libgit2 tells an edit by comparing a file with HEAD.
    pub fn check_out_others_changes(&self, old: Option<Oid>, new: Oid, path: &str) -> Result<()> {
        let old_tree = old.map(|old| self.tree_without(old, path)).transpose()?;
        let new_tree = self.tree_without(new, path)?;
        let changed_paths = self.differences(old_tree, Some(new_tree))?;
        if changed_paths.is_empty() {
            return Ok(());
        }

        let mut options = CheckoutBuilder::new();
        options
            .safe()
            .allow_conflicts(true)
            .recreate_missing(true)
            .disable_pathspec_match(true);
        for changed in &changed_paths {
            options.path(changed);
        }

        self.journal().record(&[], || {
            let commit = self.git.find_object(new, None)?;
            Ok(self.git.checkout_tree(&commit, Some(&mut options))?)
        })
    }

    /// Moves the reference. Fails unless it is still at `old`, or with `None`, still does not
    /// exist.
    fn update_reference(&self, update: ReferenceUpdate) -> Result<()> {
        let ReferenceUpdate {
            reference,
            old,
            new,
        } = update;
        if old == Some(new) {
            return Ok(());
        }

        // In an empty clone, HEAD may name another branch, so it is pointed at ours. That comes
        // before our branch is made, so that a kill between the two steps leaves an empty clone,
        // and not a commit that HEAD misses.
        if !self.git.is_bare() && reference != "HEAD" && self.tip("HEAD")?.is_none() {
            self.git.set_head(reference)?;
        }

        let may_exist = old.is_some();
        if let Some(old) = old {
            self.git
                .reference_matching(reference, new, may_exist, old, REFLOG_MESSAGE)?;
        } else {
            self.git
                .reference(reference, new, may_exist, REFLOG_MESSAGE)?;
        }
        Ok(())
    }

    fn check_out(&self, path: &str, snapshot: &Snapshot, survey: &Survey) -> Result<()> {
        // A bare repository has no files to check out.
        let (Some(root), Some(folder)) = (self.git.workdir(), self.folder_on_disk(path)?) else {
            return Ok(());
        };
        let checkout = Checkout {
            root,
            path,
            folder: &folder,
            snapshot,
            survey,
        };

        if let Err(cause) = checkout.update_files() {
            let message =
                format!("the commit is made, but its files could not be checked out: {cause}");
            let hint = "check the disk space and permissions, then run zonegen again";
            return Err(error(message).hint(hint).into());
        }

        // The index comes last, since it records each file's size and times as they are on disk.
        index::update(&self.git, &checkout)
    }

    /// A commit's tree, less whatever is at `path`.
    fn tree_without(&self, commit: Oid, path: &str) -> Result<Oid> {
        let tree = self.git.find_commit(commit)?.tree()?;
        if tree.get_path(Path::new(path)).is_err() {
            return Ok(tree.id());
        }
        Ok(TreeUpdateBuilder::new()
            .remove(path)
            .create_updated(&self.git, &tree)?)
    }
}

impl Checkout<'_> {
    fn update_files(&self) -> io::Result<()> {
        // Strays go first. One may have the name of a new folder, or be a link that a write would
        // follow out of the repository.
        for stray in &self.survey.strays {
            let stray = self.folder.join(stray);
            fs::remove_file(&stray)?;
            remove_empty_parents(&stray, self.root);
        }

        self.survey
            .outdated
            .par_iter()
            .try_for_each(|position| self.write_file(&self.snapshot.files[*position]))
    }

    fn write_file(&self, file: &Blob) -> io::Result<()> {
        let path = self.folder.join(file.path);
        match fs::write(&path, file.text) {
            Ok(()) => return Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
            }
            // A folder that holds no file is no stray, and may have the file's name.
            Err(_) if path.is_dir() => fs::remove_dir_all(&path)?,
            Err(cause) => return Err(cause),
        }
        fs::write(&path, file.text)
    }
}
