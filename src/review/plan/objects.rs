//! Two sets of objects, and how they differ. It does not matter here where they came from: two
//! commits, or two renderings of a chart.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::kube::{Lenient, Manifest, ObjectId};
use crate::sops::ENCRYPTED_KEYS;

/// Stands for the kind of a document that is no manifest, so that it sorts among the objects.
const DATA_FILE_KIND: &str = "File";

/// One YAML document: a manifest, or the content of a data file such as a chart's values.
pub struct ComparedDocument {
    pub file: String,
    pub body: Value,
}

/// Documents by identity, in the order in which `diff` lists them.
#[derive(Default)]
pub struct ObjectSet(BTreeMap<ObjectId, ComparedDocument>);

#[derive(Default)]
pub struct ObjectComparison {
    pub before: ObjectSet,
    pub after: ObjectSet,
}

/// A document that is new, or that differs from what it was.
pub struct Written<'a> {
    pub old: Option<&'a ComparedDocument>,
    pub new: &'a ComparedDocument,
}

impl ObjectComparison {
    /// The documents that only the old set has. That includes an object whose API group has
    /// changed, since the API server takes it for another object.
    pub fn removed(&self) -> impl Iterator<Item = &ComparedDocument> {
        self.before
            .0
            .iter()
            .filter(|(id, _)| !self.after.0.contains_key(id))
            .map(|(_, old)| old)
    }

    pub fn written(&self) -> impl Iterator<Item = Written<'_>> {
        self.after.0.iter().filter_map(|(id, new)| {
            let old = self.before.0.get(id);
            if old.is_some_and(|old| old.body == new.body) {
                return None;
            }
            Some(Written { old, new })
        })
    }
}

impl ObjectSet {
    /// Of two documents with one identity, the later stays.
    pub fn insert(&mut self, document: ComparedDocument) {
        self.0.insert(document.id(), document);
    }

    pub fn documents(&self) -> impl Iterator<Item = &ComparedDocument> {
        self.0.values()
    }

    pub fn data_file(&self, file: &str) -> Option<&Value> {
        let document = self.0.get(&data_file_id(file))?;
        Some(&document.body)
    }

    /// A document with the same namespace, kind and name as `other`, in any API group.
    pub fn namesake_of(&self, other: &ComparedDocument) -> Option<&ComparedDocument> {
        // Identities sort by group last, and the empty group first. So any namesake is the first
        // identity from this one on.
        let wanted = ObjectId {
            group: String::new(),
            ..other.id()
        };
        let (id, document) = self.0.range(&wanted..).next()?;
        if id.namespace != wanted.namespace || id.kind != wanted.kind || id.name != wanted.name {
            return None;
        }
        Some(document)
    }
}

impl ComparedDocument {
    pub fn is_manifest(&self) -> bool {
        !self.body.kind().is_empty() && !self.body.name().is_empty()
    }

    /// `Kind/name`, or the path of a data file.
    pub fn title(&self) -> String {
        if self.is_manifest() {
            self.body.title()
        } else {
            self.file.clone()
        }
    }

    fn id(&self) -> ObjectId {
        if !self.is_manifest() {
            return data_file_id(&self.file);
        }

        // The scope of an unknown kind is a guess, and a wrong one must not hide a move to
        // another namespace. So the namespace counts as it is written.
        let mut id = self.body.id();
        self.body.namespace().clone_into(&mut id.namespace);
        id
    }
}

fn data_file_id(file: &str) -> ObjectId {
    ObjectId {
        namespace: String::new(),
        kind: DATA_FILE_KIND.to_owned(),
        name: file.to_owned(),
        group: String::new(),
    }
}

/// The keys of a SopsSecret's templates, or of a Secret itself.
pub fn secret_keys(secret: &Value) -> Vec<String> {
    let templates = secret["spec"]["secretTemplates"].items();
    let mut keys = Vec::new();
    for holder in templates.iter().chain([secret]) {
        for field in ENCRYPTED_KEYS {
            keys.extend(holder[field].entries().map(|(key, _)| key.clone()));
        }
    }
    keys
}

/// The keys that the old version of a secret has, and the new one lacks.
pub fn lost_keys(old: &Value, new: &Value) -> Vec<String> {
    let remaining = secret_keys(new);
    let mut lost = secret_keys(old);
    lost.retain(|key| !remaining.contains(key));
    lost
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn set_of(api_version: &str, kind: &str, namespace: &str) -> ObjectSet {
        let mut set = ObjectSet::default();
        set.insert(ComparedDocument {
            file: "any.yaml".to_owned(),
            body: json!({
                "apiVersion": api_version,
                "kind": kind,
                "metadata": {"name": "one", "namespace": namespace},
            }),
        });
        set
    }

    #[test]
    fn a_new_api_version_updates_the_same_object() {
        let comparison = ObjectComparison {
            before: set_of("example.com/v1", "Queue", "shop"),
            after: set_of("example.com/v2", "Queue", "shop"),
        };

        assert_eq!(comparison.removed().count(), 0);
        assert!(comparison.written().next().unwrap().old.is_some());
    }

    #[test]
    fn an_object_in_a_new_api_group_is_only_a_namesake() {
        let comparison = ObjectComparison {
            before: set_of("example.com/v1", "Queue", "shop"),
            after: set_of("example.org/v1", "Queue", "shop"),
        };

        assert_eq!(comparison.removed().count(), 1);
        let written = comparison.written().next().unwrap();
        assert!(written.old.is_none());
        assert!(comparison.before.namesake_of(written.new).is_some());
    }

    #[test]
    fn a_kind_that_only_looks_cluster_scoped_leaves_its_namespace() {
        let comparison = ObjectComparison {
            before: set_of("cluster.x-k8s.io/v1beta1", "ClusterClass", "shop"),
            after: set_of("cluster.x-k8s.io/v1beta1", "ClusterClass", "blog"),
        };

        assert_eq!(comparison.removed().count(), 1);
    }
}
