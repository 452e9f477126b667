//! Plaintext values. They are wiped from memory when dropped, and cannot be printed by accident.

use std::collections::BTreeMap;

use secrecy::zeroize::Zeroizing;
use secrecy::{ExposeSecret, SecretSlice};
use serde_json::json;

use crate::text::yaml;
use crate::zone::model::{Origin, Secret};

pub type Bytes = SecretSlice<u8>;

/// The values of one secret, by key.
pub type Values = BTreeMap<String, Bytes>;

pub fn from_text(text: &str) -> Bytes {
    text.as_bytes().to_vec().into()
}

/// The keys that a user may set: all but those whose `value` the spec gives.
pub fn settable_keys(secret: &Secret) -> Vec<&str> {
    secret
        .keys
        .iter()
        .filter(|(_, origin)| !matches!(origin.value, Origin::Value(_)))
        .map(|(key, _)| key.as_str())
        .collect()
}

/// Drops the values of all but the [`settable_keys`].
pub fn keep_settable(secret: &Secret, values: &mut Values) {
    let settable = settable_keys(secret);
    values.retain(|key, _| settable.contains(&key.as_str()));
}

/// The values in clear, for a person to read. A binary one is only named, in a comment.
pub fn to_yaml(values: &Values) -> Zeroizing<String> {
    let mut text = Zeroizing::new(String::new());
    for (key, value) in values {
        match str::from_utf8(value.expose_secret()) {
            Ok(value) => yaml::emit(&mut text, &json!({key: value})),
            Err(_) => text.push_str(&format!(
                "# {key} is binary: use `secret get` and `secret set --from-file`\n"
            )),
        }
    }
    text
}
