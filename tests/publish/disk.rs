//! What the tests do to the disk itself: read all of a folder, write a script, run out of room.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Sandbox, run};

/// Every file below a folder, with its bytes. Another process may be removing them meanwhile, so
/// what cannot be read is no error.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let Ok(children) = fs::read_dir(folder) else {
        return found;
    };
    for child in children.flatten() {
        let path = child.path();
        if child.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(files(&path));
        } else {
            let content = fs::read(&path).unwrap_or_default();
            found.insert(path, content);
        }
    }
    found
}

/// `action` adds, changes and removes no file below `folder`.
#[track_caller]
pub fn assert_untouched(folder: &Path, action: impl FnOnce()) {
    let before = files(folder);
    action();
    // `assert_eq` would print every byte of every file.
    assert!(files(folder) == before, "{} changed", folder.display());
}

impl Sandbox {
    /// Writes an executable shell script beside the spec repository, and returns its full path.
    pub fn script(&self, path: &str, body: &str) -> String {
        let path = self.outside(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();

        // A child writes it, since a file that this process had open for writing while another
        // test forked could not be run.
        let mut writer = self.command("sh");
        writer.args(["-c", r#"cat > "$0""#]).arg(&path);
        run(&mut writer, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();

        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    }

    /// zonegen, with writes failing as on a full disk once a file has this many blocks.
    pub fn zonegen_on_a_full_disk(&self, blocks: u32, arguments: &[&str]) -> Command {
        let limit_and_run = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" "$@""#);
        let mut shell = self.command("sh");
        shell.args(["-c", &limit_and_run, env!("CARGO_BIN_EXE_zonegen")]);
        shell.args(arguments);
        shell
    }
}
