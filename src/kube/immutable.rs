//! The updates that the API server refuses, because a field cannot change.

use serde_json::{Value, json};

use super::annotations::is_hook;
use super::{Kind, Lenient, Manifest, Quantity, kinds};

/// What the server fills in, by the field's last key. Writing it out is no change.
const DEFAULTS: [(&str, &str); 7] = [
    ("attachRequired", "true"),
    ("completions", "1"),
    ("podManagementPolicy", r#""OrderedReady""#),
    ("reclaimPolicy", r#""Delete""#),
    ("type", r#""Opaque""#),
    ("volumeBindingMode", r#""Immediate""#),
    ("volumeMode", r#""Filesystem""#),
];

const CLUSTER_IP: &str = "/spec/clusterIP";
pub const STORAGE: &str = "/spec/resources/requests/storage";

/// The fields in which `new` differs from `old`, and may not.
pub fn refused_changes(old: &Value, new: &Value) -> Vec<&'static str> {
    // A hook is made anew, and never changed.
    if is_hook(new) {
        return Vec::new();
    }
    let mut fields = Kind::of(new).map_or(Vec::new(), |kind| kind.immutable_fields.to_vec());
    if old["immutable"] == true {
        fields.extend(["/immutable", "/data", "/binaryData", "/stringData"]);
    }
    fields.retain(|field| as_stored(old, field) != as_stored(new, field));
    // The server keeps the address that a Service has, if an update gives none.
    fields.retain(|field| *field != CLUSTER_IP || !as_stored(new, CLUSTER_IP).is_null());

    if new.is(kinds::PERSISTENT_VOLUME_CLAIM)
        && let (Some(was), Some(is)) = (old.pointer(STORAGE), new.pointer(STORAGE))
        && Quantity::exceeds(was, is)
    {
        fields.push(STORAGE);
    }
    if new.is(kinds::CUSTOM_RESOURCE_DEFINITION) && drops_stored_version(old, new) {
        fields.push("/spec/versions");
    }
    fields
}

/// The update is accepted, and does not do what it says.
pub fn stays_headless(old: &Value, new: &Value) -> bool {
    new.is(kinds::SERVICE)
        && as_stored(old, CLUSTER_IP) == "None"
        && as_stored(new, CLUSTER_IP).is_null()
}

/// Server-side apply leaves in the `rollingUpdate` that the server filled in, and `Recreate` allows
/// none.
pub fn is_refused_server_side(old: &Value, new: &Value) -> bool {
    let (was, is) = (&old["spec"]["strategy"], &new["spec"]["strategy"]);
    new.is(kinds::DEPLOYMENT)
        && is["type"] == "Recreate"
        && was["type"] != "Recreate"
        && was["rollingUpdate"].is_null()
}

fn drops_stored_version(old: &Value, new: &Value) -> bool {
    let remaining = new["spec"]["versions"].items();
    let mut versions = old["spec"]["versions"].items().iter();
    versions.any(|version| {
        version["storage"] == true && remaining.iter().all(|kept| kept["name"] != version["name"])
    })
}

fn as_stored(object: &Value, field: &str) -> Value {
    let value = object.pointer(field).unwrap_or_default();
    match field.rsplit('/').next().unwrap_or_default() {
        // The server drops their kind and their status.
        "volumeClaimTemplates" => {
            let essence =
                |claim: &Value| json!({"metadata": claim["metadata"], "spec": claim["spec"]});
            normalised("", &value.items().iter().map(essence).collect())
        }
        // Here the keys are the user's own.
        "data" | "binaryData" | "stringData" | "parameters" if value.entries().next().is_some() => {
            value.clone()
        }
        key => normalised(key, value),
    }
}

/// With null for whatever is empty or the default, and one spelling for each size.
fn normalised(key: &str, value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, field)| (key.clone(), normalised(key, field)));
            let given: serde_json::Map<_, _> =
                fields.filter(|(_, field)| !field.is_null()).collect();
            if given.is_empty() {
                Value::Null
            } else {
                given.into()
            }
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => items.iter().map(|item| normalised("", item)).collect(),
        // An empty class asks for none, and a missing one for the default.
        Value::String(text) if text.is_empty() && key != "storageClassName" => Value::Null,
        _ if DEFAULTS.contains(&(key, &value.to_string())) => Value::Null,
        _ if ["storage", "cpu", "memory"].contains(&key) => {
            Quantity::of(value).map_or(value.clone(), |size| size.amount.into())
        }
        _ => value.clone(),
    }
}
