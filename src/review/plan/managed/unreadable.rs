//! The files of which it cannot be told what Argo CD made of them.
//!
//! A file that a hand edit has broken is read as zonegen last wrote it. That is enough unless the
//! edit may have added or renamed an object too, or zonegen never wrote the file.

use std::collections::HashSet;

use super::reading::is_manifest_file;
use super::side::{Side, read_documents};
use crate::compile::layout::{Folder, Part};
use crate::review::plan::FileChange;

/// Whether the old file at `path` may have put something in the cluster that the inventory lacks.
/// `drift` lists the files that were edited by hand.
pub fn is_unreadable(before: &Side, path: &str, drift: &[String]) -> bool {
    let Some(text) = before.text(path) else {
        return false;
    };
    // Argo CD syncs neither of these.
    if matches!(Part::of(path), Part::Bootstrap | Part::Marker) {
        return false;
    }
    // zonegen's one chart is no plain YAML. Its Application is guarded like any other chart's.
    if Folder::ConsoleVaultChart.holds(path) {
        return drift.iter().any(|edited| edited == path);
    }
    if is_program(path) {
        return true;
    }
    if !is_manifest_file(path) {
        // A link or a submodule may stand in for a whole folder.
        return !file_name(path).contains('.') && text.starts_with(FileChange::NO_TEXT);
    }

    read_documents(path, text).is_none()
        && before
            .as_built(path)
            .is_none_or(|as_built| names_more_than(text, as_built))
}

/// Whether the file has Argo CD run a program on its folder, and not read it as plain manifests.
fn is_program(path: &str) -> bool {
    const NAMES: [&str; 4] = [
        "kustomization.yaml",
        "kustomization.yml",
        "Kustomization",
        "Chart.yaml",
    ];
    let name = file_name(path);
    NAMES.contains(&name) || name.starts_with(".argocd-source") || name.ends_with(".jsonnet")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `text` has a line that `as_built` has not, and that may be part of an object's identity.
fn names_more_than(text: &str, as_built: &str) -> bool {
    let known: HashSet<&str> = as_built.lines().collect();
    text.lines()
        .filter(|line| !known.contains(line))
        .any(|line| line.contains("kind") || line.contains("name"))
}
