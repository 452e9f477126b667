//! Reads the manual's pages, and compares one with what it should say.

use std::fs;
use std::path::{Path, PathBuf};

use similar::TextDiff;

/// A path in the project's repository.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

#[track_caller]
pub fn read(page: &str) -> String {
    match fs::read_to_string(path(page)) {
        Ok(text) => text,
        Err(cause) => panic!("{page}: {cause}"),
    }
}

/// Asserts the page's whole text. With `UPDATE_DOCS` set, it writes that text first.
#[track_caller]
pub fn assert_page(page: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path(page), expected).unwrap();
    }

    let committed = read(page);
    assert!(
        committed == expected,
        "{page} is outdated. `UPDATE_DOCS=1 cargo test --test docs` makes this change:\n{}",
        TextDiff::from_lines(committed.as_str(), expected).unified_diff()
    );
}
