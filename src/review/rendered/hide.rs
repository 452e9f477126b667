//! Takes the secrets out of what a source gives, before it is cached, judged or printed.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::RenderedObject;
use crate::kube::{Lenient, Manifest, changes, kinds};
use crate::rules;
use crate::text::credentials::{HIDDEN, hide_likely, is_credential_name, looks_generated};

/// Stands for a value under a Secret's `data` that the API server would refuse, and is no base64
/// either.
const HIDDEN_AND_INVALID: &str = "(hidden; not base64)";

/// Where an object that was exported from a cluster has all of itself again.
const LAST_APPLIED: &str =
    "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

/// A shorter value would be found by chance.
const SHORTEST_COPY: usize = 8;

/// Hides each Secret's values, their copies in other objects, and whatever else looks like a
/// credential.
pub fn hide_secrets(objects: &mut [RenderedObject]) {
    let in_clear = Vec::from_iter(objects.iter().map(|object| object.body.clone()));
    let mut secrets = Vec::new();
    for object in objects.iter_mut() {
        hide_each_secret_in(&mut object.body, &mut secrets);
    }
    // The password `postgres` must not hide the host of that name.
    secrets.retain(|secret| objects.iter().all(|object| object.body.name() != secret));
    // One secret may hold another, as a URL holds a password.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));

    for (object, in_clear) in objects.iter_mut().zip(in_clear) {
        if object.body.is(kinds::CUSTOM_RESOURCE_DEFINITION) {
            continue;
        }
        object.credential_keys = rules::credential_keys(&object.body);
        hide_copies(&mut object.body, "", &secrets);
        object.body = hide_likely_outside_values(&object.body);
        for change in changes(&in_clear, &object.body) {
            object.marks.insert(
                change.pointer,
                mark(
                    change.old.unwrap_or_default(),
                    change.new.unwrap_or_default(),
                ),
            );
        }
    }
}

/// Of the hidden parts alone, so that it stays the same when the text around them changes.
fn mark(in_clear: &Value, shown: &Value) -> u16 {
    let whole = in_clear
        .as_str()
        .map_or_else(|| in_clear.to_string(), str::to_owned);
    let (mut digest, mut rest) = (Sha256::new(), whole.as_str());
    for visible in shown.text().split(HIDDEN) {
        if let Some((hidden, after)) = rest.split_once(visible) {
            digest.update(hidden);
            rest = after;
        }
    }
    let [first, second, ..] = <[u8; 32]>::from(digest.chain_update(rest).finalize());
    u16::from_be_bytes([first, second])
}

/// A Secret may stand inside another object, such as a template or a policy, and is a secret under a
/// wrong `apiVersion` too.
fn hide_each_secret_in(value: &mut Value, secrets: &mut Vec<String>) {
    if value.is_in_any_group(kinds::SECRET) {
        hide_values(value, secrets);
        if let Some(copy) = value.pointer_mut(LAST_APPLIED) {
            *copy = HIDDEN.into();
        }
        return;
    }
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| hide_each_secret_in(item, secrets)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| hide_each_secret_in(field, secrets)),
        _ => {}
    }
}

/// Adds to `secrets` those of the values that are worth looking for elsewhere.
fn hide_values(secret: &mut Value, secrets: &mut Vec<String>) {
    for field in ["data", "stringData"] {
        let values = match secret.get_mut(field) {
            Some(Value::Object(values)) => values,
            Some(Value::Null) | None => continue,
            Some(misshapen) => {
                *misshapen = HIDDEN.into();
                continue;
            }
        };
        for (key, value) in values {
            let clear = match (field, &*value) {
                (_, Value::Null) => continue,
                (_, Value::String(text)) if text.is_empty() => continue,
                ("data", Value::String(text)) => decode(text),
                (_, Value::String(text)) => Some(text.clone()),
                // The type stays wrong, for the schema to find.
                _ => {
                    *value = 0.into();
                    continue;
                }
            };
            let stand_in = if clear.is_some() {
                HIDDEN
            } else {
                HIDDEN_AND_INVALID
            };
            let clear = clear.unwrap_or_else(|| value.text().to_owned());
            if clear.len() >= SHORTEST_COPY
                && (is_credential_name(key) || !may_be_a_setting(&clear))
            {
                secrets.push(BASE64_STANDARD.encode(&clear));
                secrets.push(clear);
            }
            *value = stand_in.into();
        }
    }
}

/// Secrets also hold user names, hosts and addresses, which other objects have for good reason.
fn may_be_a_setting(value: &str) -> bool {
    let is_plain = |letter: char| {
        letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-_.:/".contains(letter)
    };
    value.chars().all(is_plain) && !looks_generated(value)
}

/// The API server skips line breaks in base64.
fn decode(text: &str) -> Option<String> {
    let bytes = BASE64_STANDARD
        .decode(text.replace(['\r', '\n'], ""))
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// `key` is the one that `value` stands under. A weak password may be a word that names things too,
/// so names, labels and selectors are left as they are.
fn hide_copies(value: &mut Value, key: &str, secrets: &[String]) {
    let is_for_names = holds_names(key);
    match value {
        Value::String(text) => {
            for secret in secrets {
                if text.contains(secret.as_str()) && (!is_for_names || looks_generated(secret)) {
                    *text = text.replace(secret.as_str(), HIDDEN);
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                hide_copies(item, key, secrets);
            }
        }
        Value::Object(fields) => {
            for (own_key, field) in fields {
                let key = if is_for_names { key } else { own_key };
                hide_copies(field, key, secrets);
            }
        }
        _ => {}
    }
}

fn holds_names(key: &str) -> bool {
    const KEYS: [&str; 6] = [
        "apiVersion",
        "image",
        "key",
        "kind",
        "matchLabels",
        "selector",
    ];
    const ENDINGS: [&str; 6] = ["name", "Name", "namespace", "labels", "Port", "port"];
    KEYS.contains(&key) || ENDINGS.iter().any(|ending| key.ends_with(ending))
}

/// A Secret's values are hidden already, each in a way that says whether it was valid.
fn hide_likely_outside_values(object: &Value) -> Value {
    let mut hidden = hide_likely(object);
    if object.is_in_any_group(kinds::SECRET) {
        for field in ["data", "stringData"] {
            if let Some(values) = hidden.get_mut(field) {
                values.clone_from(&object[field]);
            }
        }
    }
    hidden
}
