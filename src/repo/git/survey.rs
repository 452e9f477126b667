//! Compares the files on disk with a snapshot, which is the state that the build wants. That shows
//! which files must be written or removed, and which someone has edited by hand. Nothing is changed
//! here.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use path_slash::PathBufExt;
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
    pub(super) strays: Vec<PathBuf>,
    /// The files that were changed by hand and not committed.
    pub edited: Vec<String>,
    /// Whether the target's folder has no file on disk: it is empty or missing, or the repository
    /// is bare.
    pub has_no_files: bool,
}

/// Anything on disk that is not a folder.
struct DiskEntry {
    path: PathBuf,
    /// False for a link, for example.
    is_plain_file: bool,
}

/// The plain files below a folder. Only they are ever read, so that no link is followed.
struct PlainFiles<'a> {
    folder: &'a Path,
    paths: HashSet<Cow<'a, str>>,
}

impl Repository {
    /// Surveys the folder at `path`. `changes` are the files in which the snapshot differs from the
    /// checked-out commit, and serve only to find hand edits.
    pub fn survey(
        &self,
        path: &str,
        snapshot: &Snapshot,
        changes: &[FileChange],
    ) -> Result<Survey> {
        // A bare repository has no files on disk, so there is nothing to write or remove.
        let Some(folder) = self.folder_on_disk(path)? else {
            return Ok(Survey {
                has_no_files: true,
                ..Survey::default()
            });
        };

        // libgit2 reads the index on this thread, while the others list the files.
        let mut on_disk = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            if folder.exists() {
                scope.spawn(|_| on_disk = walk(&folder, Path::new("")));
            }
            self.check_index_is_readable()
        })?;
        let on_disk = on_disk.context(|| format!("cannot list {}", folder.display()))?;
        let plain_files = PlainFiles::new(&folder, &on_disk);
        let mut survey = Survey {
            outdated: outdated(snapshot, &plain_files),
            strays: strays(snapshot, &on_disk),
            edited: Vec::new(),
            has_no_files: on_disk.is_empty(),
        };

        // After an unfinished run no edits are looked for, since files that lag behind the commit
        // would pass for edits.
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

        // Each step down to the folder must be a real folder, since a link would take our writes
        // elsewhere.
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

    /// Refuses an index that libgit2 cannot read. A build updates the index last, so it would
    /// otherwise fail only after the branch has moved.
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
    /// The files that were edited by hand: those that differ on disk both from the snapshot and
    /// from the checked-out commit.
    fn find_edits(
        &self,
        snapshot: &Snapshot,
        changes: &[FileChange],
        on_disk: &PlainFiles,
    ) -> Vec<String> {
        let changes_by_path: HashMap<&str, &FileChange> = changes
            .iter()
            .map(|change| (change.path.as_str(), change))
            .collect();
        let outdated = self
            .outdated
            .iter()
            .map(|position| snapshot.files[*position].path.into());
        let strays = self.strays.iter().map(|path| path.to_slash_lossy());

        let mut edited = Vec::new();
        for path in outdated.chain(strays) {
            let is_edited = match changes_by_path.get(&*path) {
                Some(change) => !on_disk.is_as_committed(change),
                // The commit agrees with the snapshot, so the disk agrees with neither.
                None => true,
            };
            if is_edited {
                edited.push(path.into_owned());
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

fn strays(snapshot: &Snapshot, on_disk: &[DiskEntry]) -> Vec<PathBuf> {
    on_disk
        .par_iter()
        .filter(|found| !found.is_plain_file || !snapshot.has_file(&found.path.to_slash_lossy()))
        .map(|stray| stray.path.clone())
        .collect()
}

impl<'a> PlainFiles<'a> {
    fn new(folder: &'a Path, on_disk: &'a [DiskEntry]) -> Self {
        let paths = on_disk
            .iter()
            .filter(|found| found.is_plain_file)
            .filter_map(|file| file.path.to_slash())
            .collect();
        Self { folder, paths }
    }

    fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    /// Whether a file that the build changes is still as the checked-out commit has it.
    fn is_as_committed(&self, change: &FileChange) -> bool {
        match &change.old {
            Some(committed) => self.has_text(&change.path, committed),
            None => !self.has(&change.path),
        }
    }

    /// With `core.autocrlf`, git checks a file out with other line breaks than it has committed.
    fn has_text(&self, path: &str, text: &str) -> bool {
        self.has(path)
            && read_up_to(&self.folder.join(path), 2 * text.len() + 1)
                .is_ok_and(|on_disk| on_disk == text || on_disk.replace("\r\n", "\n") == text)
    }
}

/// With a limit, no call to the system is spent on the file's size.
fn read_up_to(path: &Path, limit: usize) -> io::Result<String> {
    let mut text = String::with_capacity(limit);
    File::open(path)?
        .take(limit as u64)
        .read_to_string(&mut text)?;
    Ok(text)
}

/// Everything below a folder, with `prefix` before each path. Links are not followed.
fn walk(folder: &Path, prefix: &Path) -> io::Result<Vec<DiskEntry>> {
    let children: Vec<fs::DirEntry> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    let below_each: Vec<Vec<DiskEntry>> = children
        .into_par_iter()
        .map(|child| walk_child(&child, prefix))
        .collect::<io::Result<_>>()?;
    Ok(below_each.into_iter().flatten().collect())
}

fn walk_child(child: &fs::DirEntry, prefix: &Path) -> io::Result<Vec<DiskEntry>> {
    let path = prefix.join(child.file_name());
    let file_type = child.file_type()?;
    if file_type.is_dir() {
        return walk(&child.path(), &path);
    }
    Ok(vec![DiskEntry {
        path,
        is_plain_file: file_type.is_file(),
    }])
}
