//! Brings the checked-out files and the index in line with a commit, inside the target's folder and nowhere else.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use git2::build::CheckoutBuilder;
use git2::{IndexEntry, IndexTime, Oid};
use rayon::prelude::*;

use super::tree::{Blob, FILE_MODE};
use super::{Repository, Snapshot};
use crate::repo::workspace::remove_empty_parents;
use crate::review::plan::FileChange;
use crate::text::{Context, Result, error};

/// The files on disk that are not as a snapshot has them, by their path in its folder.
#[derive(Default)]
pub struct Survey {
    /// Missing or different.
    outdated: Vec<usize>,
    strays: Vec<String>,
    /// Changed by hand and not committed.
    pub edited: Vec<String>,
    pub is_empty: bool,
}

impl Repository {
    /// The target's folder on disk. A link on the way to it would take writes elsewhere.
    pub fn checked_out(&self, path: &str) -> Result<Option<PathBuf>> {
        let Some(root) = self.git.workdir() else {
            return Ok(None);
        };
        let folder = root.join(path);
        let is_foreign = |part: &&Path| part.symlink_metadata().is_ok_and(|it| !it.is_dir());
        match folder
            .ancestors()
            .take_while(|part| *part != root)
            .find(is_foreign)
        {
            Some(part) => Err(error(format!("{} is not a folder", part.display()))
                .hint("move it away")
                .into()),
            None => Ok(Some(folder)),
        }
    }

    /// `changes` lead from the checked-out commit to the snapshot.
    pub fn survey(
        &self,
        path: &str,
        snapshot: &Snapshot,
        changes: &[FileChange],
    ) -> Result<Survey> {
        let Some(folder) = self.checked_out(path)? else {
            return Ok(Survey {
                is_empty: true,
                ..Survey::default()
            });
        };
        self.git.index().map_err(|cause| {
            let unreadable = error(format!(
                "cannot read the target's index: {}",
                cause.message()
            ));
            unreadable.hint("zonegen cannot use a sparse or split index: make a plain clone")
        })?;
        let on_disk = if folder.exists() {
            walk(&folder, "").context(|| format!("cannot list {}", folder.display()))?
        } else {
            Vec::new()
        };
        let regular: HashSet<&str> = on_disk
            .iter()
            .filter(|(_, is_file)| *is_file)
            .map(|(path, _)| path.as_str())
            .collect();
        let holds = |path: &str, text: &str| {
            regular.contains(path)
                && fs::read(folder.join(path)).is_ok_and(|it| it == text.as_bytes())
        };
        let files = &snapshot.files;
        let outdated: Vec<usize> = (0..files.len())
            .into_par_iter()
            .filter(|at| !holds(files[*at].path, files[*at].text))
            .collect();
        let is_stray = |(path, is_file): &&(String, bool)| {
            !is_file || files.binary_search_by(|it| it.path.cmp(path)).is_err()
        };
        let strays: Vec<String> = on_disk
            .iter()
            .filter(is_stray)
            .map(|(path, _)| path.clone())
            .collect();

        let committed: HashMap<&str, Option<&str>> = changes
            .iter()
            .map(|it| (it.path.as_str(), it.old.as_deref()))
            .collect();
        let is_edited = |path: &&str| match committed.get(path) {
            Some(Some(text)) => !holds(path, text),
            Some(None) => regular.contains(path),
            None => true,
        };
        let differing = outdated
            .iter()
            .map(|at| files[*at].path)
            .chain(strays.iter().map(String::as_str));
        let edited = differing
            .filter(|_| !self.was_interrupted)
            .filter(is_edited)
            .map(str::to_owned)
            .collect();
        Ok(Survey {
            edited,
            is_empty: on_disk.is_empty(),
            outdated,
            strays,
        })
    }

    /// Moves `reference` from `old` to `new`, whose folder at `path` is the snapshot, and has the files follow.
    /// `moved` is called as soon as there is no way back.
    pub fn switch(
        &self,
        reference: &str,
        (old, new): (Option<Oid>, Oid),
        path: &str,
        snapshot: &Snapshot,
        survey: &Survey,
        moved: impl FnOnce(),
    ) -> Result<()> {
        self.journaled(reference, || {
            if old != Some(new) {
                self.advance(reference, old, new)?;
            }
            moved();
            let Some((root, folder)) = self.git.workdir().zip(self.checked_out(path)?) else {
                return Ok(());
            };
            let written = write_files(root, &folder, snapshot, survey);
            written.map_err(|cause| {
                let behind = error(format!(
                    "the commit is made, but its files could not be checked out: {cause}"
                ));
                behind.hint("make room, then run zonegen again")
            })?;
            self.update_index(path, &folder, snapshot, survey)
        })
    }

    /// Checks out what others changed outside `path` between two commits, sparing files that were edited here.
    pub fn follow_others(&self, old: Option<Oid>, new: Oid, path: &str) -> Result<()> {
        let tree = |commit| self.git.find_commit(commit).map(|commit| commit.tree_id());
        let (old, new) = (old.map(tree).transpose()?, tree(new)?);
        let without_ours = |tree: Option<Oid>| -> Result<Option<Oid>> {
            let Some(tree) = tree.map(|id| self.git.find_tree(id)).transpose()? else {
                return Ok(None);
            };
            if tree.get_path(Path::new(path)).is_err() {
                return Ok(Some(tree.id()));
            }
            Ok(Some(
                git2::build::TreeUpdateBuilder::new()
                    .remove(path)
                    .create_updated(&self.git, &tree)?,
            ))
        };
        let paths = self.differences(without_ours(old)?, without_ours(Some(new))?)?;
        if paths.is_empty() {
            return Ok(());
        }
        let mut options = CheckoutBuilder::new();
        options
            .safe()
            .allow_conflicts(true)
            .recreate_missing(true)
            .disable_pathspec_match(true);
        paths.iter().fold(&mut options, CheckoutBuilder::path);
        self.journaled("HEAD", || {
            Ok(self
                .git
                .checkout_tree(&self.git.find_object(new, None)?, Some(&mut options))?)
        })
    }

    fn update_index(
        &self,
        path: &str,
        folder: &Path,
        snapshot: &Snapshot,
        survey: &Survey,
    ) -> Result<()> {
        let mut index = self.git.index()?;
        index.read(false)?;
        let prefix = format!("{path}/");
        let ours = index
            .iter()
            .filter(|entry| entry.path.starts_with(prefix.as_bytes()));
        let mut staged: HashMap<Vec<u8>, (Oid, u32)> = ours
            .map(|it| (it.path[prefix.len()..].to_vec(), (it.id, it.mode)))
            .collect();
        let rewritten: HashSet<usize> = survey.outdated.iter().copied().collect();
        let is_behind = |(at, blob): &(usize, &Blob)| {
            staged.remove(blob.path.as_bytes()) != Some((blob.id, FILE_MODE.unsigned_abs()))
                || rewritten.contains(at)
        };
        let behind: Vec<&Blob> = snapshot
            .files
            .iter()
            .enumerate()
            .filter(is_behind)
            .map(|(_, blob)| blob)
            .collect();
        if behind.is_empty() && staged.is_empty() {
            return Ok(());
        }
        for stale in staged.keys() {
            index.remove_path(Path::new(&format!(
                "{prefix}{}",
                String::from_utf8_lossy(stale)
            )))?;
        }
        let entries: io::Result<Vec<IndexEntry>> = behind
            .par_iter()
            .map(|blob| index_entry(&prefix, folder, blob))
            .collect();
        for entry in entries.context(|| format!("cannot read {}", folder.display()))? {
            index.add(&entry)?;
        }
        Ok(index.write()?)
    }
}

/// Everything below a folder but folders, each with whether it is a plain file. Links are not followed.
fn walk(folder: &Path, prefix: &str) -> io::Result<Vec<(String, bool)>> {
    let below = |entry: fs::DirEntry| {
        let (path, kind) = (
            format!("{prefix}{}", entry.file_name().to_string_lossy()),
            entry.file_type()?,
        );
        if kind.is_dir() {
            walk(&entry.path(), &format!("{path}/"))
        } else {
            Ok(vec![(path, kind.is_file())])
        }
    };
    let entries: Vec<fs::DirEntry> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    Ok(entries
        .into_par_iter()
        .map(below)
        .collect::<io::Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

fn write_files(root: &Path, folder: &Path, snapshot: &Snapshot, survey: &Survey) -> io::Result<()> {
    for stray in survey.strays.iter().map(|stray| folder.join(stray)) {
        fs::remove_file(&stray)?;
        remove_empty_parents(&stray, root);
    }
    survey
        .outdated
        .par_iter()
        .map(|at| &snapshot.files[*at])
        .try_for_each(|blob| {
            let path = folder.join(blob.path);
            fs::write(&path, blob.text).or_else(|_| {
                // Its folder is new, or an empty one has its name.
                let _ = fs::remove_dir_all(&path);
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                fs::write(&path, blob.text)
            })
        })
}

/// git's index keeps the low 32 bits of each figure.
fn index_entry(prefix: &str, folder: &Path, blob: &Blob) -> io::Result<IndexEntry> {
    let file = folder.join(blob.path).symlink_metadata()?;
    Ok(IndexEntry {
        ctime: IndexTime::new(file.ctime() as i32, file.ctime_nsec() as u32),
        mtime: IndexTime::new(file.mtime() as i32, file.mtime_nsec() as u32),
        dev: file.dev() as u32,
        ino: file.ino() as u32,
        mode: FILE_MODE.unsigned_abs(),
        uid: file.uid(),
        gid: file.gid(),
        file_size: file.len() as u32,
        id: blob.id,
        flags: 0,
        flags_extended: 0,
        path: format!("{prefix}{}", blob.path).into_bytes(),
    })
}
