//! Changes files of the spec repository: all of them, or none.
//!
//! Each file is written beside its place, synced to disk and then renamed, so that neither a killed
//! run nor a loss of power leaves half of one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::{Builder, NamedTempFile, TempPath};

use super::Workspace;
use super::sync::{sync, sync_all};
use crate::repo::platform::files;
use crate::repo::wait;
use crate::text::{Context, Result};

/// A change to one file, by its path in the spec repository.
pub enum FileEdit {
    Write { path: String, content: Vec<u8> },
    Remove { path: String },
}

/// Puts written files back as they were when it is dropped, unless they are kept.
#[must_use]
pub struct Undo<'a> {
    workspace: &'a Workspace,
    backups: Vec<Backup>,
}

/// A change to one file, ready to take effect.
struct StagedChange {
    path: PathBuf,
    /// `None` removes the file.
    replacement: Option<TempPath>,
}

/// A file as it was before a change.
struct Backup {
    path: PathBuf,
    /// `None` if there was no such file.
    content: Option<Vec<u8>>,
}

impl Workspace {
    /// Keeps other zonegen processes off a zone until the result is dropped. The system releases
    /// the lock after a crash.
    pub fn lock(&self, zone: &str) -> Result<File> {
        let folder = format!("zones/{zone}");
        wait::lock(&self.path(&folder), &folder)
    }

    /// Locks each of the zones in turn, as [`Self::lock`] does.
    pub fn lock_all(&self, zones: &[String]) -> Result<Vec<File>> {
        zones.iter().map(|zone| self.lock(zone)).collect()
    }

    /// Makes all of the edits, or none.
    pub fn write(&self, edits: &[FileEdit]) -> Result<Undo<'_>> {
        let written = self.write_or_undo(edits);
        if written.is_err() {
            // Folders that were made for the files would pass for a zone that exists.
            for edit in edits {
                remove_empty_parents(&self.path(edit.path()), self.root());
            }
        }
        written
    }

    fn write_or_undo(&self, edits: &[FileEdit]) -> Result<Undo<'_>> {
        // Every file is written before any is moved in, so that a full disk changes nothing.
        let changes: Vec<StagedChange> = edits
            .par_iter()
            .map(|edit| self.stage_change(edit))
            .collect::<Result<_>>()?;
        let staged: Vec<&Path> = changes
            .iter()
            .filter_map(|change| change.replacement.as_deref())
            .collect();
        sync_all(&staged)?;

        // If a change fails, `undo` is dropped, and takes back the ones before it.
        let mut undo = Undo {
            workspace: self,
            backups: Vec::new(),
        };
        for change in changes {
            undo.backups.push(change.apply()?);
        }

        // A file's name is kept in its folder, and a new folder's in the one above.
        let folders: BTreeSet<&Path> = undo
            .backups
            .iter()
            .flat_map(|backup| backup.path.ancestors().skip(1))
            .filter(|folder| folder.starts_with(self.root()))
            .collect();
        sync_all(&Vec::from_iter(folders))?;
        Ok(undo)
    }

    fn stage_change(&self, edit: &FileEdit) -> Result<StagedChange> {
        let (path, replacement) = match edit {
            FileEdit::Write { path, content } => {
                let written = write_beside(&self.path(path), content)
                    .context(|| format!("cannot write {path}"))?;
                (path, Some(written))
            }
            FileEdit::Remove { path } => (path, None),
        };
        Ok(StagedChange {
            path: self.path(path),
            replacement,
        })
    }
}

impl FileEdit {
    pub fn write(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self::Write {
            path: path.into(),
            content: content.into(),
        }
    }

    pub fn path(&self) -> &str {
        match self {
            Self::Write { path, .. } | Self::Remove { path } => path,
        }
    }
}

impl StagedChange {
    fn apply(self) -> Result<Backup> {
        let Self { path, replacement } = self;
        let content = match fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.context(|| format!("cannot read {}", path.display()))?),
        };

        let applied = match replacement {
            Some(replacement) => replacement.persist(&path).map_err(io::Error::from),
            None => fs::remove_file(&path),
        };
        applied.context(|| format!("cannot write {}", path.display()))?;
        Ok(Backup { path, content })
    }
}

impl Undo<'_> {
    pub fn keep(mut self) {
        self.backups.clear();
    }
}

impl Drop for Undo<'_> {
    /// Restores each file. A failure to do so is ignored, since the error that led here is the one
    /// to report.
    fn drop(&mut self) {
        for Backup { path, content } in self.backups.drain(..) {
            if let Some(content) = content {
                if let Ok(original) = write_beside(&path, &content)
                    && sync(&original).is_ok()
                {
                    let _ = original.persist(&path);
                }
            } else {
                let _ = fs::remove_file(&path);
                remove_empty_parents(&path, self.workspace.root());
            }
        }
    }
}

/// Writes a hidden file in the folder of `path`. It is removed when the result is dropped.
fn write_beside(path: &Path, content: &[u8]) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;

    // The name is always the same, so that the next run clears away what a killed one left.
    let name = format!(".{}.new", path.file_name().unwrap_or_default().display());
    let mut file = match create_temporary(folder, &name) {
        Ok(file) => file,
        Err(cause) => {
            fs::remove_file(folder.join(&name)).map_err(|_| cause)?;
            create_temporary(folder, &name)?
        }
    };

    file.write_all(content)?;
    Ok(file.into_temp_path())
}

fn create_temporary(folder: &Path, name: &str) -> io::Result<NamedTempFile> {
    files::create_ordinary(Builder::new().prefix(name).rand_bytes(0), folder)
}

/// Removes the folders above `path`, below `root`, for as long as they are empty.
pub fn remove_empty_parents(path: &Path, root: &Path) {
    for folder in path.ancestors().skip(1) {
        if folder == root || fs::remove_dir(folder).is_err() {
            return;
        }
    }
}
