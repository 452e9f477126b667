//! Which of the target's files a source or a generator reads, and what Argo CD takes from each.

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::side::Side;
use crate::kube::{Lenient, Manifest, kinds};
use crate::text::yaml::SKIP_MARKER;

/// The endings of the files that Argo CD reads in a plain folder.
const MANIFEST_EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

/// The manifests that Argo CD takes from a file of a plain folder.
pub fn manifests(side: &Side, path: &str) -> Vec<Value> {
    let is_skipped = side
        .text(path)
        .is_none_or(|text| text.contains(SKIP_MARKER));
    if is_skipped || !is_manifest_file(path) {
        return Vec::new();
    }
    let mut documents = side.documents(path);
    documents.retain(|document| !document.kind().is_empty() && !document.name().is_empty());

    // An Application that has lost its API group fails to sync, and the live one stays.
    for document in &mut documents {
        if document.is_in_any_group(kinds::APPLICATION) && document.group().is_empty() {
            document["apiVersion"] = kinds::APPLICATION.api_version().into();
        }
    }
    documents
}

pub fn is_manifest_file(path: &str) -> bool {
    MANIFEST_EXTENSIONS
        .iter()
        .any(|ending| path.ends_with(ending))
}

/// The folder of the target that a source syncs as plain manifests, if that is what it does.
pub fn plain_folder<'s>(source: &'s Value, side: &Side) -> Option<&'s str> {
    const PLAIN: [&str; 6] = [
        "repoURL",
        "targetRevision",
        "path",
        "directory",
        "name",
        "ref",
    ];

    let path = source["path"].text();
    let is_plain = source
        .entries()
        .all(|(key, _)| PLAIN.contains(&key.as_str()))
        && source["directory"].entries().all(is_simple_filter)
        && !path.contains("{{")
        && !path.split('/').any(|step| matches!(step, "." | ".."));
    if !is_plain || !side.is_watched_by(source) {
        return None;
    }
    side.in_folder(path)
}

/// Whether a field of `directory` is one that [`files_of`] obeys just as Argo CD does.
fn is_simple_filter((key, value): (&String, &Value)) -> bool {
    match key.as_str() {
        "recurse" => true,
        "include" | "exclude" => !value.text().contains(['{', '[', '\\']),
        _ => false,
    }
}

/// The files that a source syncs as plain manifests.
pub fn files_of<'a>(source: &Value, side: &Side<'a>) -> Vec<&'a str> {
    let Some(folder) = plain_folder(source, side) else {
        return Vec::new();
    };
    let prefix = match folder {
        "" => String::new(),
        _ => format!("{folder}/"),
    };
    let directory = &source["directory"];
    let (include, exclude) = (directory["include"].text(), directory["exclude"].text());

    let mut files = side.paths_starting_with(&prefix);
    files.retain(|path| {
        let name = &path[prefix.len()..];
        (directory["recurse"] == true || !name.contains('/'))
            && (include.is_empty() || matches(include, name))
            && !matches(exclude, name)
    });
    files
}

/// The pattern of a generator that reads the target's own files and does nothing more.
pub fn file_pattern<'g>(set: &Value, generator: &'g Value, side: &Side) -> Option<&'g str> {
    let git = &generator["git"];
    let pattern = git["files"][0]["path"].as_str()?;
    let plain = json!({"git": {
        "repoURL": git["repoURL"],
        "revision": git["revision"],
        "files": [{"path": pattern}],
    }});

    let is_plain = what_is_generated(set, generator) == json!([true, plain]);
    let is_watched = side.is_target(&git["repoURL"]) && side.is_watched_branch(&git["revision"]);
    if !is_plain || !is_watched {
        return None;
    }
    side.in_folder(pattern)
}

/// What decides a generator's parameters, and how they fill a template.
pub fn what_is_generated(set: &Value, generator: &Value) -> Value {
    let mut generator = generator.clone();
    for settings in generator
        .as_object_mut()
        .into_iter()
        .flat_map(|map| map.values_mut())
    {
        if let Some(settings) = settings.as_object_mut() {
            settings.shift_remove("template");
            settings.shift_remove("requeueAfterSeconds");
        }
    }
    json!([set["spec"]["goTemplate"] == true, generator])
}

/// In the patterns of a git generator and of `directory`, `*` matches `/` too.
pub fn matches(pattern: &str, path: &str) -> bool {
    WildMatch::new(pattern).matches(path)
}
