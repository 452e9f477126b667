//! Compares a snapshot with the files on disk, to find which must be written or removed, and which
//! someone has edited by hand. Nothing is changed here.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use super::read::TARGET_PATH_BLOCKED;
use super::{Repository, Snapshot};
use crate::review::plan::FileChange;
use crate::text::{Context, Result, error};

/// How the target's folder on disk differs from a snapshot. Paths start from that folder.
#[derive(Default)]
pub struct Survey {
    /// The files that are missing or different on disk, by their position in the snapshot.
    pub(super) outdated: Vec<usize>,
    /// What must be removed: files that the snapshot lacks, and all that is not a plain file.
    pub(super) strays: Vec<String>,
    /// The files that were changed by hand and not committed.
    pub edited: Vec<String>,
    /// Whether there is no file on disk at all.
    pub is_empty: bool,
}

/// Anything on disk that is not a folder.
struct DiskEntry {
    path: String,
    /// False for a link, for example.
    is_plain_file: bool,
}

/// The plain files below a folder. Only they are ever read, so that no link is followed.
struct PlainFiles<'a> {
    folder: &'a Path,
    paths: HashSet<&'a str>,
}

impl Repository {
    /// Surveys the folder at `path`. `changes` lead from the checked-out commit to the snapshot.
    pub fn survey(
        &self,
        path: &str,
        snapshot: &Snapshot,
        changes: &[FileChange],
    ) -> Result<Survey> {
        let Some(folder) = self.folder_on_disk(path)? else {
            return Ok(Survey {
                is_empty: true,
                ..Survey::default()
            });
        };
        self.check_index_is_readable()?;

        let on_disk = if folder.exists() {
            walk(&folder, "").context(|| format!("cannot list {}", folder.display()))?
        } else {
            Vec::new()
        };
        let plain_files = PlainFiles::new(&folder, &on_disk);
        let mut survey = Survey {
            outdated: outdated(snapshot, &plain_files),
            strays: strays(snapshot, &on_disk),
            edited: Vec::new(),
            is_empty: on_disk.is_empty(),
        };

        // After an unfinished run, files that lag behind the commit would pass for edits.
        if !self.was_interrupted {
            survey.edited = survey.find_edits(snapshot, changes, &plain_files);
        }
        Ok(survey)
    }

    /// Where the folder at `path` is on disk. A bare repository has no such place.
    pub fn folder_on_disk(&self, path: &str) -> Result<Option<PathBuf>> {
        let Some(root) = self.git.workdir() else {
            return Ok(None);
        };

        // A link on the way to the folder would take our writes elsewhere.
        let folder = root.join(path);
        for step in folder.ancestors().take_while(|step| *step != root) {
            if step.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                let message = format!("{} is not a folder", step.display());
                let blocked = TARGET_PATH_BLOCKED.finding(message);
                return Err(blocked.hint("move it away").into());
            }
        }
        Ok(Some(folder))
    }

    /// The index is the last thing that a build updates. One that libgit2 cannot read must stop the
    /// build before the branch has moved.
    fn check_index_is_readable(&self) -> Result<()> {
        if let Err(cause) = self.git.index() {
            let message = format!("cannot read the target's index: {}", cause.message());
            let hint = "zonegen cannot use a sparse or split index: make a plain clone";
            return Err(error(message).hint(hint).into());
        }
        Ok(())
    }
}

impl Survey {
    /// Of the paths where the disk differs from the snapshot, those where it differs from the
    /// checked-out commit too.
    fn find_edits(
        &self,
        snapshot: &Snapshot,
        changes: &[FileChange],
        on_disk: &PlainFiles,
    ) -> Vec<String> {
        let committed_texts: HashMap<&str, Option<&str>> = changes
            .iter()
            .map(|change| (change.path.as_str(), change.old.as_deref()))
            .collect();
        let outdated = self.outdated.iter().map(|at| snapshot.files[*at].path);
        let strays = self.strays.iter().map(String::as_str);

        let mut edited = Vec::new();
        for path in outdated.chain(strays) {
            let is_edited = match committed_texts.get(path) {
                // The build changes or removes the file.
                Some(Some(committed)) => !on_disk.has_text(path, committed),
                // The build adds the file.
                Some(None) => on_disk.has(path),
                // The commit agrees with the snapshot, so the disk agrees with neither.
                None => true,
            };
            if is_edited {
                edited.push(path.to_owned());
            }
        }
        edited
    }
}

fn outdated(snapshot: &Snapshot, on_disk: &PlainFiles) -> Vec<usize> {
    snapshot
        .files
        .par_iter()
        .positions(|file| !on_disk.has_text(file.path, file.text))
        .collect()
}

fn strays(snapshot: &Snapshot, on_disk: &[DiskEntry]) -> Vec<String> {
    on_disk
        .iter()
        .filter(|found| !found.is_plain_file || !snapshot.has_file(&found.path))
        .map(|stray| stray.path.clone())
        .collect()
}

impl<'a> PlainFiles<'a> {
    fn new(folder: &'a Path, on_disk: &'a [DiskEntry]) -> Self {
        let paths = on_disk
            .iter()
            .filter(|found| found.is_plain_file)
            .map(|file| file.path.as_str())
            .collect();
        Self { folder, paths }
    }

    fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    fn has_text(&self, path: &str, text: &str) -> bool {
        self.has(path)
            && fs::read(self.folder.join(path)).is_ok_and(|bytes| bytes == text.as_bytes())
    }
}

/// Everything below a folder, with `prefix` before each path. Links are not followed.
fn walk(folder: &Path, prefix: &str) -> io::Result<Vec<DiskEntry>> {
    let children: Vec<fs::DirEntry> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    let below_each: Vec<Vec<DiskEntry>> = children
        .into_par_iter()
        .map(|child| walk_child(&child, prefix))
        .collect::<io::Result<_>>()?;
    Ok(below_each.into_iter().flatten().collect())
}

fn walk_child(child: &fs::DirEntry, prefix: &str) -> io::Result<Vec<DiskEntry>> {
    let path = format!("{prefix}{}", child.file_name().to_string_lossy());
    let file_type = child.file_type()?;
    if file_type.is_dir() {
        return walk(&child.path(), &format!("{path}/"));
    }
    Ok(vec![DiskEntry {
        path,
        is_plain_file: file_type.is_file(),
    }])
}
