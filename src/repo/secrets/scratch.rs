//! A file for plaintext that an editor must read. Only the user can open it, it is in memory where
//! the system allows, and it is removed even if zonegen is killed.

use std::env;
use std::fs::{OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// Waits until its standard input is closed, and then removes the folder `$1`.
const CLEANER_SCRIPT: &str = "trap '' HUP INT TERM; read -r _; rm -rf \"$1\"";

pub struct ScratchFile {
    path: PathBuf,
    /// Runs [`CLEANER_SCRIPT`]. The system closes its input however zonegen ends.
    cleaner: Child,
    /// The file has a folder of its own, so that the editor's swap files are removed with it.
    _folder: TempDir,
}

impl ScratchFile {
    pub fn new(text: &str) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("zonegen-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent_folder())?;

        // The cleaner is running before any plaintext is written.
        let scratch = Self {
            path: folder.path().join("secret.yaml"),
            cleaner: spawn_cleaner(folder.path())?,
            _folder: folder,
        };
        let mut file = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&scratch.path)?;
        file.write_all(text.as_bytes())?;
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
        Some("/dev/shm".into()),
    ];
    candidates
        .into_iter()
        .flatten()
        .map(PathBuf::from)
        .find(|folder| folder.is_dir())
        .unwrap_or_else(env::temp_dir)
}

fn spawn_cleaner(folder: &Path) -> io::Result<Child> {
    Command::new("sh")
        .args(["-c", CLEANER_SCRIPT, "sh"])
        .arg(folder)
        // In a process group of its own, the cleaner outlives a Ctrl-C, which goes to zonegen's
        // whole group.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}
