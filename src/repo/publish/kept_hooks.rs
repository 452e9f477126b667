//! The hooks of a removed app, which stay in the target for a while.
//!
//! To run a chart's delete hook, Argo CD renders every source of the Application once more, at the
//! newest commit. If `hooks/<app>/` were gone by then, the app would never go. So the build that
//! removes an app leaves that folder as it is, with a dated note in it. No Application reads it
//! afterwards, so later plans are not shown it.

use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, SystemTime};

use indoc::formatdoc;

use crate::compile::Files;
use crate::compile::layout::{self, File, Part};
use crate::review::plan::FileChange;

/// Argo CD reads only YAML and JSON files, so it passes over this one.
const NOTE: &str = "REMOVED";

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_KEPT: u32 = 30;

/// The files that stay, although they are not among the build's `files`. `changes`, which is sorted
/// by path, is left with what the plan is to see.
pub fn take_from(changes: &mut Vec<FileChange>, files: &Files, now: SystemTime) -> Files {
    let mut kept = Files::new();
    let mut expired = Files::new();
    let mut by_folder = take_hooks(changes);

    for (folder, of_folder) in &mut by_folder {
        let note_path = format!("{folder}{NOTE}");
        let is_built = built_in(files, folder).next().is_some();
        match old_text(of_folder, &note_path) {
            // The app is back, and its hooks are as good as new.
            Some(_) if is_built => *of_folder = built_in(files, folder).map(new_file).collect(),
            Some(note) if has_expired(note, now) => {
                expired.extend(old_files(&mem::take(of_folder)))
            }
            Some(_) => kept.extend(old_files(&mem::take(of_folder))),
            None if !is_built && was_read_by_an_app(changes, folder) => {
                kept.extend(old_files(of_folder));
                kept.insert(note_path, note(now));
            }
            None => {}
        }
    }
    changes.extend(by_folder.into_values().flatten());
    changes.sort_by(|one, other| one.path.cmp(&other.path));

    // Tidying alone is no reason for a commit.
    if changes.is_empty() {
        kept.append(&mut expired);
    }
    kept
}

/// Moves out the changes to apps' hooks, by their folders.
fn take_hooks(changes: &mut Vec<FileChange>) -> BTreeMap<String, Vec<FileChange>> {
    let mut by_folder: BTreeMap<String, Vec<FileChange>> = BTreeMap::new();
    for change in mem::take(changes) {
        match layout::hooks_folder_of(&change.path) {
            Some(folder) => by_folder.entry(folder).or_default().push(change),
            None => changes.push(change),
        }
    }
    by_folder
}

fn built_in<'a>(files: &'a Files, folder: &'a str) -> impl Iterator<Item = &'a String> {
    let from_there = files.range(folder.to_owned()..).map(|(path, _)| path);
    from_there.take_while(move |path| path.starts_with(folder))
}

fn new_file(path: impl Into<String>) -> FileChange {
    FileChange {
        path: path.into(),
        old: None,
    }
}

fn old_text<'a>(changes: &'a [FileChange], path: &str) -> Option<&'a str> {
    let position = changes
        .binary_search_by(|change| change.path.as_str().cmp(path))
        .ok()?;
    changes[position].old.as_deref()
}

fn old_files(changes: &[FileChange]) -> Files {
    let mut files = Files::new();
    for change in changes {
        if let Some(text) = &change.old
            && !text.starts_with(FileChange::NO_TEXT)
        {
            files.insert(change.path.clone(), text.clone());
        }
    }
    files
}

/// A folder that someone added by hand is drift like any other.
fn was_read_by_an_app(changes: &[FileChange], folder: &str) -> bool {
    let path = Part::of(folder).folder() + File::Applications.path().as_ref();
    let mut lines = old_text(changes, &path).unwrap_or_default().lines();
    lines.any(|line| {
        line.trim_end_matches('"')
            .ends_with(folder.trim_end_matches('/'))
    })
}

fn note(now: SystemTime) -> String {
    let time = humantime::format_rfc3339_seconds(now).to_string();
    let date = time.split('T').next().unwrap_or_default();
    formatdoc! {"
        {date}

        On that day this app stopped using this folder. Argo CD reads it until the app is gone.
        A build that comes {DAYS_KEPT} days later removes it, and so may you once the app has gone.
    "}
}

fn has_expired(note: &str, now: SystemTime) -> bool {
    let date = note.lines().next().unwrap_or_default();
    let removal = humantime::parse_rfc3339(&format!("{date}T00:00:00Z"));
    removal.is_ok_and(|removal| removal + DAY * DAYS_KEPT < now)
}
