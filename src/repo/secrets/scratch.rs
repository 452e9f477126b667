//! A file for plaintext that an editor must read. Only the user can open it, it is in memory where
//! the system allows, and it is removed even if zonegen is killed.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use tempfile::{Builder, TempDir};

use crate::repo::platform::{private, processes};

pub struct ScratchFile {
    path: PathBuf,
    /// Removes the folder once its input is closed, which the system does however zonegen ends.
    cleaner: Child,
    /// The file has a folder of its own, so that the editor's swap files are removed with it.
    _folder: TempDir,
}

impl ScratchFile {
    pub fn new(text: &str) -> io::Result<Self> {
        let folder =
            private::create_temporary_folder(Builder::new().prefix("zonegen-"), &parent_folder())?;

        // The cleaner is running before any plaintext is written.
        let scratch = Self {
            path: folder.path().join("secret.yaml"),
            cleaner: spawn_cleaner(folder.path())?,
            _folder: folder,
        };
        private::open_to_append(&scratch.path)?.write_all(text.as_bytes())?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchFile {
    /// Waiting for the cleaner closes its input. Should it fail, `TempDir` removes the folder.
    fn drop(&mut self) {
        let _ = self.cleaner.wait();
    }
}

/// The folder that the user chose with `TMPDIR`, or else one that is usually in memory.
fn parent_folder() -> PathBuf {
    let candidates = [
        env::var_os("TMPDIR"),
        env::var_os("XDG_RUNTIME_DIR"),
        cfg!(unix).then(|| "/dev/shm".into()),
    ];
    candidates
        .into_iter()
        .flatten()
        .map(PathBuf::from)
        .find(|folder| folder.is_dir())
        .unwrap_or_else(env::temp_dir)
}

fn spawn_cleaner(folder: &Path) -> io::Result<Child> {
    processes::cleaner(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}
