//! Identities: the private age keys that open files.
#![expect(
    deprecated,
    reason = "age prefers post-quantum keys, which older SOPS operators cannot decrypt"
)]

use age::{pq, x25519};
use secrecy::SecretString;
use secrecy::zeroize::Zeroizing;

use super::cipher::DataKey;
use super::metadata::WrappedKey;
use crate::text::{Result, error};

pub struct Identity {
    key: PrivateKey,
    /// The matching public key.
    pub recipient: String,
}

enum PrivateKey {
    X25519(x25519::Identity),
    PostQuantum(Box<pq::Identity>),
}

impl Identity {
    /// How the text of every identity starts.
    pub const PREFIX: &str = "AGE-SECRET-KEY-";

    pub fn generate() -> Self {
        Self::new(PrivateKey::X25519(x25519::Identity::generate()))
    }

    fn parse(text: &str) -> Option<Self> {
        let key = if let Ok(key) = text.parse::<x25519::Identity>() {
            PrivateKey::X25519(key)
        } else {
            PrivateKey::PostQuantum(Box::new(text.parse::<pq::Identity>().ok()?))
        };
        Some(Self::new(key))
    }

    fn new(key: PrivateKey) -> Self {
        let recipient = match &key {
            PrivateKey::X25519(key) => key.to_public().to_string(),
            PrivateKey::PostQuantum(key) => key.to_public().to_string(),
        };
        Self { key, recipient }
    }

    /// The private key, as a key file has it.
    pub fn secret(&self) -> SecretString {
        match &self.key {
            PrivateKey::X25519(key) => key.to_string(),
            PrivateKey::PostQuantum(key) => key.to_string(),
        }
    }

    /// `None` if `wrapped` was damaged, or was encrypted for another key.
    fn decrypt_data_key(&self, wrapped: &str) -> Option<DataKey> {
        let decrypted = match &self.key {
            PrivateKey::X25519(key) => age::decrypt(key, wrapped.as_bytes()),
            PrivateKey::PostQuantum(key) => age::decrypt(&**key, wrapped.as_bytes()),
        };
        DataKey::from_bytes(&Zeroizing::new(decrypted.ok()?))
    }
}

/// Every available identity, wherever it was found.
#[derive(Default)]
pub struct Identities(Vec<Identity>);

impl Identities {
    /// The next step for a user who lacks an identity.
    pub const HINT: &str = "set SOPS_AGE_KEY_FILE, SOPS_AGE_KEY or SOPS_AGE_KEY_CMD \
                            to an admin's or the cluster's key";

    /// Adds the keys in the text of a key file, which errors call `name`.
    pub fn add(&mut self, text: &str, name: &str) -> Result<()> {
        for (index, line) in text.lines().enumerate() {
            if line.trim_start().starts_with('#') {
                continue;
            }
            for word in line.split_whitespace() {
                // A plugin's key is skipped and not refused: zonegen cannot use it, but sops reads
                // the same file and can.
                if word.starts_with("AGE-PLUGIN-") {
                    continue;
                }
                let Some(identity) = Identity::parse(word) else {
                    let invalid = error(format!("{name}:{}: not an age private key", index + 1));
                    return Err(invalid.hint("give the file that age-keygen wrote").into());
                };
                self.0.push(identity);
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

    /// The private key that matches a public one.
    pub fn get(&self, recipient: &str) -> Option<&Identity> {
        self.0
            .iter()
            .find(|identity| identity.recipient.eq_ignore_ascii_case(recipient))
    }

    /// Whether the private key of any of `recipients` is here.
    pub fn has_any<'a>(&self, recipients: impl IntoIterator<Item = &'a str>) -> bool {
        recipients
            .into_iter()
            .any(|recipient| self.get(recipient).is_some())
    }

    /// `None` if the recipient's private key is not here, or does not open `wrapped`.
    pub(super) fn decrypt_data_key(&self, wrapped: &WrappedKey) -> Option<DataKey> {
        self.get(wrapped.recipient)?
            .decrypt_data_key(wrapped.ciphertext)
    }
}
