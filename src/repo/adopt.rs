//! Puts a drafted environment into the spec, for `adopt`, with the selectors, the rules and the quota
//! that `suggest` finds for what runs.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::edit::ProjectFiles;
use super::suggest::{Adviser, Line};
use crate::kube::{Lenient, slot};
use crate::review::adopt::{Draft, Subject};
use crate::review::rendered::{Renderer, Selection};
use crate::text::finding::Edit;
use crate::text::{Finding, Result};

/// The fields of a draft that a project's own file cannot set.
const FOR_ZONE_FILE: [&str; 2] = ["stage", "namespace"];

pub struct Adoption<'a> {
    pub draft: Draft,
    /// What `verify --live` finds in it.
    pub findings: Vec<Finding>,
    /// With the draft in them.
    pub files: ProjectFiles<'a>,
}

/// `files` is the spec as it is, and `cluster` the one that the subject was read from.
pub fn adopt<'a>(
    files: &ProjectFiles<'a>,
    subject: &Subject,
    cluster: &dyn Renderer,
) -> Result<Adoption<'a>> {
    let reference = format!("{}/{}", subject.project, subject.name);
    let mut draft = subject.draft();

    let first_files = with_environment(files, subject, &draft.fields)?;
    let adviser = Adviser {
        compiler: &first_files.load()?,
        files: first_files,
        renderer: cluster,
        selection: &Selection::Only(BTreeSet::from([reference.clone()])),
    };
    let advice = adviser.advise()?;
    for line in advice.lines {
        take_up(&mut draft, line, &reference);
    }

    let files = with_environment(files, subject, &draft.fields)?;
    files.load()?;
    Ok(Adoption {
        draft,
        findings: advice.left,
        files,
    })
}

/// Adds a suggested line to the draft. What it would change beyond the draft is only listed.
fn take_up(draft: &mut Draft, Line { suggestion, .. }: Line, reference: &str) {
    let remedy = suggestion.remedy;
    let keys = Vec::from_iter(remedy.keys.iter().map(String::as_str));
    let (place, evidence) = (keys.join("."), suggestion.evidence.join("; "));
    // A new secret would be sealed, and a Secret that a pod lacks is no part of what runs.
    if remedy.environment != reference || keys.first() == Some(&"secrets") {
        let environment = &remedy.environment;
        return draft.gaps.push(format!(
            "`{place}` of {environment} lacks a line: {evidence}"
        ));
    }
    if let Some(guess) = &remedy.guess {
        draft.gaps.push(format!("`{place}` is a guess: {guess}"));
    }

    let Some((first, below)) = keys.split_first() else {
        return;
    };
    let field = slot(draft.fields.entry(*first).or_insert(Value::Null), below);
    *field = match remedy.edit {
        Edit::Set(value) => value,
        Edit::Append(item) => field.items().iter().cloned().chain([item]).collect(),
    };
}

/// If the project has a file of its own, that gets all that it may hold.
fn with_environment<'a>(
    files: &ProjectFiles<'a>,
    subject: &Subject,
    fields: &Map<String, Value>,
) -> Result<ProjectFiles<'a>> {
    let mut files = files.clone();
    let keys = ["environments", subject.name];
    let (usual, in_zone_file) = (
        files.spot(subject.project, &keys)?,
        files.zone_spot(subject.project, &keys),
    );
    if usual == in_zone_file {
        files.apply(&usual, &Edit::Set(fields.clone().into()))?;
        return Ok(files);
    }

    let (reserved, others): (Map<_, _>, Map<_, _>) = fields
        .clone()
        .into_iter()
        .partition(|(key, _)| FOR_ZONE_FILE.contains(&key.as_str()));
    files.apply(&in_zone_file, &Edit::Set(reserved.into()))?;
    files.apply(&usual, &Edit::Set(others.into()))?;
    Ok(files)
}
