//! What the tests do to the disk itself: read all of a folder, and run out of room.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Sandbox;

/// Every file below a folder, with its bytes. A missing folder has no files.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let Some(children) = unless_missing(folder, fs::read_dir(folder)) else {
        return found;
    };
    for child in children {
        let path = child.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path));
        } else if let Some(content) = unless_missing(&path, fs::read(&path)) {
            found.insert(path, content);
        }
    }
    found
}

/// What was read from `path`, or `None` if it is gone: another process may be removing it. Any
/// other failure panics, or a search for a leaked secret would pass without having looked.
fn unless_missing<T>(path: &Path, read: io::Result<T>) -> Option<T> {
    match read {
        Ok(content) => Some(content),
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        Err(cause) => panic!("{}: {cause}", path.display()),
    }
}

/// Asserts that `action` adds, changes and removes no file below `folder`.
#[track_caller]
pub fn assert_untouched(folder: &Path, action: impl FnOnce()) {
    let before = files(folder);
    action();
    // `assert_eq` would print every byte of every file.
    assert!(files(folder) == before, "{} changed", folder.display());
}

impl Sandbox {
    /// zonegen, with writes failing as on a full disk once a file has this many blocks.
    pub fn zonegen_on_a_full_disk(&self, blocks: u32, arguments: &[&str]) -> Command {
        let limit_and_run = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" "$@""#);
        let mut shell = self.command("sh");
        shell.args(["-c", &limit_and_run, env!("CARGO_BIN_EXE_zonegen")]);
        shell.args(arguments);
        shell
    }
}
