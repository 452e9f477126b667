//! Encrypts a document, always with a fresh data key.

use std::time::SystemTime;

use secrecy::zeroize::Zeroize;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::cipher::DataKey;
use super::{ENCRYPTED_KEYS, ENCRYPTED_REGEX, Recipient, mac_text};
use crate::text::Result;

/// The release of sops whose format this is.
const FORMAT_VERSION: &str = "3.13.1";

/// Encrypts, in place, the strings below `data` and `stringData` of a document whose leaves are all strings.
pub fn encrypt(document: &mut Value, recipients: &[Recipient], now: SystemTime) -> Result<()> {
    let key = DataKey::generate()?;
    let mut digest = Sha512::new();
    walk(document, "", false, &key, &mut digest)?;
    let wrap = |recipient: &Recipient| {
        Ok(json!({"recipient": recipient.as_str(), "enc": recipient.wrap(&key)?}))
    };
    let now = humantime::format_rfc3339_seconds(now).to_string();
    document["sops"] = json!({
        "age": recipients.iter().map(wrap).collect::<Result<Value>>()?,
        "lastmodified": now,
        "mac": key.encrypt(&mac_text(digest), &now)?,
        "encrypted_regex": ENCRYPTED_REGEX,
        "version": FORMAT_VERSION,
    });
    Ok(())
}

fn walk(
    value: &mut Value,
    path: &str,
    selected: bool,
    key: &DataKey,
    digest: &mut Sha512,
) -> Result<()> {
    match value {
        Value::Object(map) => map.iter_mut().try_for_each(|(name, value)| {
            walk(
                value,
                &format!("{path}{name}:"),
                selected || ENCRYPTED_KEYS.contains(&name.as_str()),
                key,
                digest,
            )
        }),
        Value::Array(items) => items
            .iter_mut()
            .try_for_each(|item| walk(item, path, selected, key, digest)),
        Value::String(text) => {
            digest.update(text.as_bytes());
            if selected {
                let encrypted = key.encrypt(text, path)?;
                std::mem::replace(text, encrypted).zeroize();
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
