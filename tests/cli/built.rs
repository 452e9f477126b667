//! Ways to read what `zonegen build` wrote. Folders are named from the top of the zone's output.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, documents, find};

/// The folder of the environment `shop/dev`.
pub const DEV: &str = "environments/shop/main/dev";
/// The folder of the environment `shop/prod`.
pub const PROD: &str = "environments/shop/main/prod";

const OUTPUT: &str = "out/acme/zone-acme";

impl Sandbox {
    /// The text of every built file, by its path.
    pub fn output(&self) -> BTreeMap<String, String> {
        files_below(&self.path(OUTPUT))
    }

    /// Every Kubernetes object below a folder.
    pub fn objects(&self, folder: &str) -> Vec<Value> {
        files_below(&self.path(OUTPUT).join(folder))
            .values()
            .flat_map(|file| documents(file))
            .filter(|document| document["kind"].is_string())
            .collect()
    }

    /// The object `Kind/name` below a folder. There must be one.
    #[track_caller]
    pub fn object(&self, folder: &str, kind_and_name: &str) -> Value {
        let (kind, name) = kind_and_name.split_once('/').unwrap();
        find(&self.objects(folder), kind, name).clone()
    }

    /// `Kind/name` of every object below a folder.
    pub fn object_names(&self, folder: &str) -> Vec<String> {
        self.objects(folder).iter().map(kind_and_name).collect()
    }

    pub fn has_object(&self, folder: &str, kind_and_name: &str) -> bool {
        self.object_names(folder)
            .contains(&kind_and_name.to_owned())
    }
}

fn kind_and_name(object: &Value) -> String {
    let kind = text(&object["kind"]);
    let name = text(&object["metadata"]["name"]);
    format!("{kind}/{name}")
}

/// The text of every file below a folder, by its relative path. A missing folder has no files.
pub fn files_below(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    if !folder.exists() {
        return files;
    }

    for child in fs::read_dir(folder).unwrap() {
        let path = child.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            for (below, content) in files_below(&path) {
                files.insert(format!("{name}/{below}"), content);
            }
        } else {
            files.insert(name.to_owned(), fs::read_to_string(&path).unwrap());
        }
    }
    files
}

/// The first document of a YAML text.
#[track_caller]
pub fn yaml(text: &str) -> Value {
    documents(text).remove(0)
}

/// A value that must be a string.
#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else {
        panic!("{value} is not text");
    };
    text
}

/// A value that must be a list.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    let Some(list) = value.as_array() else {
        panic!("{value} is not a list");
    };
    list
}

#[track_caller]
pub fn annotation<'a>(object: &'a Value, key: &str) -> &'a str {
    text(&object["metadata"]["annotations"][key])
}

/// The object's sync wave. Argo CD applies lower waves first.
#[track_caller]
pub fn wave(object: &Value) -> i32 {
    annotation(object, "argocd.argoproj.io/sync-wave")
        .parse()
        .unwrap()
}

/// The `spec` of a built NetworkPolicy.
#[track_caller]
pub fn policy_spec(sandbox: &Sandbox, folder: &str, name: &str) -> Value {
    sandbox.object(folder, &format!("NetworkPolicy/{name}"))["spec"].take()
}

/// The name of the namespace that a rule's peer selects.
pub fn namespace_of(peer: &Value) -> &Value {
    &peer["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"]
}

/// Asserts that the text stands somewhere in the value, written as JSON.
#[track_caller]
pub fn assert_mentions(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "no {text} in {value:#}");
}

/// Asserts that the text stands nowhere in the value, written as JSON.
#[track_caller]
pub fn assert_never_mentions(value: &Value, text: &str) {
    assert!(!value.to_string().contains(text), "{text} in {value:#}");
}
