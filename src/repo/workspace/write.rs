//! Changes files of the spec repository: all of them, or none.
//!
//! Each file is written beside its place and then renamed, so that a killed run never leaves half
//! of one.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::{NamedTempFile, TempPath};

use super::Workspace;
use crate::text::{Context, Result};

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
        let cannot_lock = || format!("cannot lock zones/{zone}");
        let folder = File::open(self.path(&format!("zones/{zone}"))).context(cannot_lock)?;
        folder.lock().context(cannot_lock)?;
        Ok(folder)
    }

    /// Gives each path its content. A content of `None` removes the file.
    pub fn write<'a>(
        &self,
        files: impl IntoIterator<Item = (String, Option<&'a [u8]>)>,
    ) -> Result<Undo<'_>> {
        // Every file is written before any is moved in, so that a full disk changes nothing.
        let changes: Vec<StagedChange> = Vec::from_iter(files)
            .into_par_iter()
            .map(|(relative, content)| self.stage_change(&relative, content))
            .collect::<Result<_>>()?;

        // If a change fails, `undo` is dropped, and takes back the ones before it.
        let mut undo = Undo {
            workspace: self,
            backups: Vec::new(),
        };
        for change in changes {
            undo.backups.push(change.apply()?);
        }
        Ok(undo)
    }

    fn stage_change(&self, relative: &str, content: Option<&[u8]>) -> Result<StagedChange> {
        let path = self.path(relative);
        let replacement = content
            .map(|content| write_beside(&path, content))
            .transpose()
            .context(|| format!("cannot write {relative}"))?;
        Ok(StagedChange { path, replacement })
    }
}

impl StagedChange {
    fn apply(self) -> Result<Backup> {
        let Self { path, replacement } = self;
        let content = fs::read(&path).ok();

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
    /// The error that led here is the one to report, so failures to undo are not.
    fn drop(&mut self) {
        for Backup { path, content } in self.backups.drain(..) {
            if let Some(content) = content {
                if let Ok(original) = write_beside(&path, &content) {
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
    // As for any new file, the umask decides who may read it.
    tempfile::Builder::new()
        .prefix(name)
        .rand_bytes(0)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
}

/// Removes the folders above `path`, below `root`, for as long as they are empty.
pub fn remove_empty_parents(path: &Path, root: &Path) {
    for folder in path.ancestors().skip(1) {
        if folder == root || fs::remove_dir(folder).is_err() {
            return;
        }
    }
}
