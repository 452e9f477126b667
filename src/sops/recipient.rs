//! Recipients: the public age keys that a file is encrypted for.
#![expect(
    deprecated,
    reason = "age prefers post-quantum keys, which older SOPS operators cannot decrypt"
)]

use std::sync::Arc;

use age::{pq, x25519};

use super::Identity;
use super::cipher::DataKey;
use crate::text::{Context, Finding, Result, code};

code! {
    INVALID_RECIPIENT {
        name: "invalid-recipient",
        severity: Error,
        waivable: false,
        finds: "An entry of `admins` or `recipients` is not a public age key. Keys of SSH, PGP, \
                a KMS or an age plugin are not supported.",
        why: "zonegen encrypts every secret for these keys, and cannot do so for this one.",
        example: "
            # zone.yaml
            admins: [age1cut0short]
        ",
        fix: "Copy the whole `age1...` line that `age-keygen -y KEY_FILE` prints.",
    }
}

code! {
    PRIVATE_KEY_AS_RECIPIENT {
        name: "private-key-as-recipient",
        severity: Error,
        waivable: false,
        finds: "An entry of `admins` or `recipients` is a private age key.",
        why: "Anyone who reads the spec could decrypt all that is encrypted for that key.",
        example: "
            # zone.yaml
            admins: [AGE-SECRET-KEY-...]
        ",
        fix: "List the public key that `age-keygen -y KEY_FILE` prints. If the private key was \
              ever committed, make a new one.",
    }
}

/// The length of an ordinary (X25519) recipient.
const X25519_LENGTH: usize = 62;

/// A public age key. It is cheap to clone, since every secret holds its own list of recipients.
#[derive(Clone)]
pub struct Recipient(Arc<Parsed>);

struct Parsed {
    /// In lower case.
    text: String,
    key: PublicKey,
}

enum PublicKey {
    X25519(x25519::Recipient),
    PostQuantum(Box<pq::Recipient>),
}

impl Recipient {
    /// Reads an `age1...` key. The error never repeats `text`, which may be a private key.
    pub fn parse(text: &str) -> Result<Self, Finding> {
        let key = if let Ok(key) = text.parse::<x25519::Recipient>() {
            if is_weak(text) {
                return Err(INVALID_RECIPIENT.finding("this is not a usable age recipient"));
            }
            PublicKey::X25519(key)
        } else if let Ok(key) = text.parse::<pq::Recipient>() {
            PublicKey::PostQuantum(Box::new(key))
        } else {
            return Err(not_a_recipient(text));
        };

        let text = text.to_lowercase();
        Ok(Self(Arc::new(Parsed { text, key })))
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The data key as an armoured age file that only this recipient can open.
    pub(super) fn wrap_key(&self, data_key: &DataKey) -> Result<String> {
        let wrapped = match &self.0.key {
            PublicKey::X25519(key) => age::encrypt_and_armor(key, data_key.expose()),
            PublicKey::PostQuantum(key) => age::encrypt_and_armor(&**key, data_key.expose()),
        };
        wrapped.context(|| "cannot encrypt to a recipient".to_owned())
    }
}

impl PartialEq for Recipient {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

/// Enough of a recipient to recognise it by. A post-quantum one has 1,959 characters.
pub fn abbreviate(recipient: &str) -> String {
    if recipient.len() <= X25519_LENGTH {
        return recipient.to_owned();
    }
    let start: String = recipient.chars().take(32).collect();
    format!("{start}...")
}

/// Whether an X25519 recipient is a point of low order. The secret shared with such a key is
/// always zero, and the age library aborts on that.
fn is_weak(recipient: &str) -> bool {
    // age has parsed the text already, so it decodes. A key that did not would be refused too.
    let Ok((_, bytes)) = bech32::decode(recipient) else {
        return true;
    };
    let Ok(point) = <[u8; 32]>::try_from(bytes) else {
        return true;
    };
    // A point of low order gives zero with every private key, so any one will do for the test.
    let any_private_key = [1; 32];
    x25519_dalek::x25519(any_private_key, point) == [0; 32]
}

/// The error for text that is no recipient. It says what kind of key the text seems to be.
fn not_a_recipient(text: &str) -> Finding {
    if text.to_uppercase().contains(Identity::PREFIX) {
        let hint = "list its public key (`age-keygen -y`) instead; \
                    if this was committed, make a new key";
        return PRIVATE_KEY_AS_RECIPIENT
            .finding("this is a private key, not a recipient")
            .hint(hint);
    }

    match unsupported_kind(text) {
        Some(kind) => INVALID_RECIPIENT
            .finding(format!("keys of {kind} are not supported"))
            .hint("use `age-keygen`, or `age-keygen -pq`"),
        None => INVALID_RECIPIENT
            .finding("invalid age recipient")
            .hint("copy the whole `age1...` that `age-keygen -y` prints"),
    }
}

/// The kind of key that `text` looks like, among those that sops knows and zonegen does not.
fn unsupported_kind(text: &str) -> Option<String> {
    if let Some(plugin) = plugin_name(text) {
        return Some(format!("the age plugin `{plugin}`"));
    }

    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let kind = if starts_with_any(&["ssh-", "ecdsa-", "sk-"]) {
        "SSH"
    } else if starts_with_any(&["arn:", "projects/"]) || text.contains("://") {
        "KMS"
    } else if text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        "PGP"
    } else {
        return None;
    };
    Some(kind.to_owned())
}

/// The name in a plugin's recipient, which is written `age1<name>1<data>`. The last `1` is
/// bech32's separator: the data never holds that digit.
fn plugin_name(text: &str) -> Option<&str> {
    let (name, _) = text.strip_prefix("age1")?.rsplit_once('1')?;
    if name == "pq" || text.len() <= X25519_LENGTH {
        // A mistyped recipient of a kind that is supported.
        return None;
    }
    Some(name)
}
