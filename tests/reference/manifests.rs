//! Writing manifests for another program to read, and comparing what two programs made of them.

use serde_json::Value;

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// A YAML stream of manifests, each as one line of JSON.
pub fn stream<'a>(manifests: impl IntoIterator<Item = &'a Value>) -> String {
    let mut yaml = String::new();
    for manifest in manifests {
        yaml += &format!("---\n{manifest}\n");
    }
    yaml
}

/// A line for each place at which two values differ, as in `/spec/replicas: 2, not 3`.
pub fn differences(ours: &Value, theirs: &Value) -> Vec<String> {
    differences_at("", ours, theirs)
}

fn differences_at(pointer: &str, ours: &Value, theirs: &Value) -> Vec<String> {
    let mut found = Vec::new();
    if ours == theirs {
        return found;
    }

    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            let absent = Value::from("<absent>");
            let only_theirs = theirs.keys().filter(|key| !ours.contains_key(*key));
            for key in ours.keys().chain(only_theirs) {
                found.extend(differences_at(
                    &format!("{pointer}/{key}"),
                    ours.get(key).unwrap_or(&absent),
                    theirs.get(key).unwrap_or(&absent),
                ));
            }
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
                found.extend(differences_at(&format!("{pointer}/{index}"), ours, theirs));
            }
        }
        _ => found.push(format!("{pointer}: {ours}, not {theirs}")),
    }
    found
}
