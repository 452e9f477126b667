//! The annotations in which a sealed file records how it was sealed, for a build to compare with
//! the spec.

use serde_json::{Map, Value, json};

use crate::text::digest;
use crate::zone::model::Secret;

/// Short digests of the recipients for whom the data key was made. `sops updatekeys` removes a
/// recipient but keeps the data key, and this annotation gives that away.
pub const SEALED_FOR: &str = "zonegen/sealed-for";

/// The values that the spec gives in clear, such as a user name. They are encrypted with the rest,
/// so a build with no key needs this copy to tell when the spec has changed them.
pub const CLEAR_INPUTS: &str = "zonegen/inputs";

/// The annotations of a SopsSecret that is sealed as the spec now has `secret`.
pub fn annotations_for(secret: &Secret) -> Value {
    let sealed_for: Vec<String> = secret
        .recipients
        .iter()
        .map(|recipient| digest::short(recipient.as_str()))
        .collect();

    let mut annotations = json!({SEALED_FOR: sealed_for.join(" ")});
    if let Some(inputs) = clear_inputs(secret) {
        annotations[CLEAR_INPUTS] = inputs.into();
    }
    annotations
}

/// The value of [`CLEAR_INPUTS`], unless the spec gives nothing in clear.
pub fn clear_inputs(secret: &Secret) -> Option<String> {
    let mut inputs = Map::new();
    for (key, value) in secret.clear_values() {
        inputs.insert(key.to_owned(), value.into());
    }
    if let Some(registry) = &secret.registry {
        // No key of a Secret has a slash, so this name is free.
        inputs.insert("/registry".to_owned(), registry.as_str().into());
    }

    if inputs.is_empty() {
        return None;
    }
    Some(Value::Object(inputs).to_string())
}
