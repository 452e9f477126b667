//! Reads YAML with a library that zonegen does not use, so that one mistake cannot hide another.

use serde_json::Value;

/// Each document of a YAML stream.
#[track_caller]
pub fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

/// The first document of this kind and name. There must be one.
#[track_caller]
pub fn find<'a>(documents: &'a [Value], kind: &str, name: &str) -> &'a Value {
    for document in documents {
        if document["kind"] == kind && document["metadata"]["name"] == name {
            return document;
        }
    }
    panic!("no {kind}/{name}")
}
