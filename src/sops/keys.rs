//! age recipients and identities, found where sops finds them.
#![expect(
    deprecated,
    reason = "age prefers post-quantum keys, which older SOPS operators cannot open"
)]

use std::sync::Arc;

use age::{pq, x25519};
use secrecy::SecretString;
use secrecy::zeroize::Zeroizing;

use super::cipher::DataKey;
use crate::text::{Context, Finding, Result, error};

#[derive(Clone)]
pub struct Recipient(Arc<(String, PublicKey)>);

enum PublicKey {
    X25519(x25519::Recipient),
    PostQuantum(Box<pq::Recipient>),
}

impl Recipient {
    /// The error never repeats `text`, which may be a private key.
    pub fn parse(text: &str) -> Result<Self, Finding> {
        let classic = text.parse().map(PublicKey::X25519).ok();
        if let Some(key) = classic.or_else(|| {
            text.parse()
                .map(|key| PublicKey::PostQuantum(Box::new(key)))
                .ok()
        }) {
            let recipient = Self(Arc::new((text.to_lowercase(), key)));
            return if recipient.is_weak() {
                Err(error("this is not a usable age recipient"))
            } else {
                Ok(recipient)
            };
        }
        if text.to_uppercase().contains("AGE-SECRET-KEY-") {
            let hint = "list its public key (`age-keygen -y`) instead; if this was committed, make a new key";
            return Err(error("this is a private key, not a recipient").hint(hint));
        }
        let plugin = text
            .strip_prefix("age1")
            .and_then(|rest| rest.rsplit_once('1'))
            .map(|(name, _)| name);
        let kind = match plugin {
            Some(name) if name != "pq" && text.len() > 62 => format!("the age plugin `{name}`"),
            _ if ["ssh-", "ecdsa-", "sk-"]
                .iter()
                .any(|prefix| text.starts_with(prefix)) =>
            {
                "SSH".to_owned()
            }
            _ if text.starts_with("arn:")
                || text.starts_with("projects/")
                || text.contains("://") =>
            {
                "KMS".to_owned()
            }
            _ if text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                "PGP".to_owned()
            }
            _ => {
                return Err(error("invalid age recipient")
                    .hint("copy the whole `age1...` that `age-keygen -y` prints"));
            }
        };
        Err(error(format!("keys of {kind} are not supported"))
            .hint("use `age-keygen`, or `age-keygen -pq`"))
    }

    /// With a point of low order the shared secret is zero, and age aborts.
    fn is_weak(&self) -> bool {
        let PublicKey::X25519(_) = self.0.1 else {
            return false;
        };
        let point = bech32::decode(self.as_str())
            .ok()
            .and_then(|(_, bytes)| <[u8; 32]>::try_from(bytes).ok());
        point.is_none_or(|point| x25519_dalek::x25519([1; 32], point) == [0; 32])
    }

    pub fn as_str(&self) -> &str {
        &self.0.0
    }

    /// The data key as an armoured age file for this recipient alone.
    pub(super) fn wrap(&self, key: &DataKey) -> Result<String> {
        let wrapped = match &self.0.1 {
            PublicKey::X25519(recipient) => age::encrypt_and_armor(recipient, &*key.0),
            PublicKey::PostQuantum(recipient) => age::encrypt_and_armor(&**recipient, &*key.0),
        };
        wrapped.context(|| "cannot encrypt to a recipient".to_owned())
    }
}

impl PartialEq for Recipient {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

pub struct Identity {
    key: PrivateKey,
    pub recipient: String,
}

enum PrivateKey {
    X25519(x25519::Identity),
    PostQuantum(Box<pq::Identity>),
}

impl Identity {
    pub fn generate() -> Self {
        Self::new(PrivateKey::X25519(x25519::Identity::generate()))
    }

    fn new(key: PrivateKey) -> Self {
        let recipient = match &key {
            PrivateKey::X25519(key) => key.to_public().to_string(),
            PrivateKey::PostQuantum(key) => key.to_public().to_string(),
        };
        Self { key, recipient }
    }

    fn parse(text: &str) -> Option<Self> {
        let classic = text.parse().map(PrivateKey::X25519).ok();
        classic
            .or_else(|| {
                text.parse()
                    .map(|key| PrivateKey::PostQuantum(Box::new(key)))
                    .ok()
            })
            .map(Self::new)
    }

    pub fn secret(&self) -> SecretString {
        match &self.key {
            PrivateKey::X25519(key) => key.to_string(),
            PrivateKey::PostQuantum(key) => key.to_string(),
        }
    }

    fn unwrap(&self, wrapped: &str) -> Option<DataKey> {
        let bytes = match &self.key {
            PrivateKey::X25519(key) => age::decrypt(key, wrapped.as_bytes()),
            PrivateKey::PostQuantum(key) => age::decrypt(&**key, wrapped.as_bytes()),
        };
        Some(DataKey(Zeroizing::new(
            Zeroizing::new(bytes.ok()?).as_slice().try_into().ok()?,
        )))
    }
}

/// Every identity at hand. sops pools them, and so does zonegen.
#[derive(Default)]
pub struct Identities(Vec<Identity>);

impl Identities {
    pub const HINT: &str = "set SOPS_AGE_KEY_FILE, SOPS_AGE_KEY or SOPS_AGE_KEY_CMD to an admin's or the cluster's key";

    /// Adds the keys in the text of a key file, which errors call `name`. Plugins' keys are left to sops.
    pub fn add(&mut self, text: &str, name: &str) -> Result<()> {
        for (index, line) in text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.trim_start().starts_with('#'))
        {
            for word in line
                .split_whitespace()
                .filter(|word| !word.starts_with("AGE-PLUGIN-"))
            {
                let invalid = || error(format!("{name}:{}: not an age private key", index + 1));
                self.0.push(
                    Identity::parse(word)
                        .ok_or_else(|| invalid().hint("give the file that age-keygen wrote"))?,
                );
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_first(self) -> Option<Identity> {
        self.0.into_iter().next()
    }

    pub fn get(&self, recipient: &str) -> Option<&Identity> {
        self.0
            .iter()
            .find(|identity| identity.recipient.eq_ignore_ascii_case(recipient))
    }

    pub(super) fn unwrap(&self, recipient: &str, wrapped: &str) -> Option<DataKey> {
        self.get(recipient)?.unwrap(wrapped)
    }
}
