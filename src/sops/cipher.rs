//! Encrypts and decrypts one value: AES-256-GCM with a 32-byte nonce.
//!
//! A value is bound to a `context`, and decrypts with no other. For a value of the document that
//! is the keys that lead to it, as in `spec:password:`. For the MAC it is the file's timestamp.

use aes_gcm::aead::consts::U32;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use aes_gcm::aes::Aes256;
use aes_gcm::{AesGcm, Nonce};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::zeroize::Zeroizing;

use crate::text::{Context, Result, error};

const TAG_BYTES: usize = 16;

/// The key with which all the values of one file are encrypted.
pub struct DataKey(Zeroizing<[u8; 32]>);

impl DataKey {
    pub fn generate() -> Result<Self> {
        Ok(Self(Zeroizing::new(random_bytes()?)))
    }

    /// `None` unless `bytes` has the length of a key.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self(Zeroizing::new(bytes.try_into().ok()?)))
    }

    pub fn expose(&self) -> &[u8] {
        &*self.0
    }

    /// `ENC[...]` for a string. An empty one stays empty, as it does with sops.
    pub fn encrypt(&self, plaintext: &str, context: &str) -> Result<String> {
        if plaintext.is_empty() {
            return Ok(String::new());
        }

        let nonce = random_bytes()?;
        let payload = Payload {
            msg: plaintext.as_bytes(),
            aad: context.as_bytes(),
        };
        let data_and_tag = self
            .cipher()
            .encrypt(&Nonce::from(nonce), payload)
            .map_err(|_| error("cannot encrypt a value"))?;

        let (data, tag) = data_and_tag.split_at(data_and_tag.len() - TAG_BYTES);
        Ok(format!(
            "ENC[AES256_GCM,data:{},iv:{},tag:{},type:str]",
            BASE64_STANDARD.encode(data),
            BASE64_STANDARD.encode(nonce),
            BASE64_STANDARD.encode(tag),
        ))
    }

    /// `None` if the value was changed, or was made with another key or context.
    pub fn decrypt(&self, value: &Ciphertext, context: &str) -> Option<Zeroizing<Vec<u8>>> {
        let payload = Payload {
            msg: &value.data_and_tag,
            aad: context.as_bytes(),
        };
        let plaintext = self.cipher().decrypt(&Nonce::from(value.nonce), payload);
        plaintext.ok().map(Zeroizing::new)
    }

    fn cipher(&self) -> AesGcm<Aes256, U32> {
        AesGcm::new((&*self.0).into())
    }
}

fn random_bytes() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).context(|| "the system has no randomness".to_owned())?;
    Ok(bytes)
}

/// An encrypted value, which is written `ENC[AES256_GCM,data:...,iv:...,tag:...,type:...]`.
pub struct Ciphertext<'a> {
    data_and_tag: Vec<u8>,
    nonce: [u8; 32],
    /// What the value was before it was encrypted, such as `str`, `int`, `bool` or `comment`.
    pub value_type: &'a str,
}

impl<'a> Ciphertext<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let fields = text.strip_prefix("ENC[AES256_GCM,")?.strip_suffix(']')?;
        let (data, rest) = fields.strip_prefix("data:")?.split_once(",iv:")?;
        let (nonce, rest) = rest.split_once(",tag:")?;
        let (tag, value_type) = rest.split_once(",type:")?;

        let tag: [u8; TAG_BYTES] = decode(tag)?.try_into().ok()?;
        let mut data_and_tag = decode(data)?;
        data_and_tag.extend(tag);
        Some(Self {
            data_and_tag,
            nonce: decode(nonce)?.try_into().ok()?,
            value_type,
        })
    }
}

fn decode(base64: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(base64).ok()
}
