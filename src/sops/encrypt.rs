//! Encrypts a document, always with a new data key.

use std::mem;
use std::time::SystemTime;

use secrecy::zeroize::Zeroize;
use serde_json::{Value, json};

use super::Recipient;
use super::cipher::DataKey;
use super::mac::Mac;
use crate::text::Result;

/// The keys below which zonegen encrypts values.
pub const ENCRYPTED_KEYS: [&str; 2] = ["data", "stringData"];

/// [`ENCRYPTED_KEYS`], as the `sops` block states them.
pub const ENCRYPTED_REGEX: &str = "^(data|stringData)$";

/// The release of sops whose format this is.
const FORMAT_VERSION: &str = "3.13.1";

/// Encrypts the values below [`ENCRYPTED_KEYS`] in place, and adds the `sops` block. Every scalar
/// of `document` must be a string.
pub fn encrypt(document: &mut Value, recipients: &[Recipient], now: SystemTime) -> Result<()> {
    let mut encryptor = Encryptor {
        data_key: DataKey::generate()?,
        mac: Mac::of_all_values(),
    };
    encryptor.visit(document, "", false)?;
    let Encryptor { data_key, mac } = encryptor;

    let mut wrapped_keys = Vec::new();
    for recipient in recipients {
        let wrapped = recipient.wrap_key(&data_key)?;
        wrapped_keys.push(json!({"recipient": recipient.as_str(), "enc": wrapped}));
    }

    let time = humantime::format_rfc3339_seconds(now).to_string();
    document["sops"] = json!({
        "age": wrapped_keys,
        "lastmodified": time,
        "mac": data_key.encrypt(&mac.finish(), &time)?,
        "encrypted_regex": ENCRYPTED_REGEX,
        "version": FORMAT_VERSION,
    });
    Ok(())
}

/// Walks a document in order, and works out its MAC as it goes.
struct Encryptor {
    data_key: DataKey,
    mac: Mac,
}

impl Encryptor {
    /// `path` is the keys that lead to `value`, each followed by a colon.
    fn visit(&mut self, value: &mut Value, path: &str, is_secret: bool) -> Result<()> {
        match value {
            Value::Object(map) => {
                for (key, child) in map {
                    let is_secret = is_secret || ENCRYPTED_KEYS.contains(&key.as_str());
                    self.visit(child, &format!("{path}{key}:"), is_secret)?;
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.visit(item, path, is_secret)?;
                }
            }
            Value::String(text) if is_secret => {
                self.mac.add_encrypted(text.as_bytes());
                let ciphertext = self.data_key.encrypt(text, path)?;
                mem::replace(text, ciphertext).zeroize();
            }
            Value::String(text) => self.mac.add_clear(text),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
        Ok(())
    }
}
