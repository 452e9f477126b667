//! One value: AES-256-GCM with a 32-byte nonce, bound to the path of keys that leads to it.

use aes_gcm::aead::consts::U32;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use aes_gcm::aes::Aes256;
use aes_gcm::{AesGcm, Nonce};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::zeroize::Zeroizing;

use crate::text::{Context, Result, error};

const TAG_BYTES: usize = 16;

pub struct DataKey(pub(super) Zeroizing<[u8; 32]>);

impl DataKey {
    pub fn generate() -> Result<Self> {
        random().map(|bytes| Self(Zeroizing::new(bytes)))
    }

    fn cipher(&self) -> AesGcm<Aes256, U32> {
        AesGcm::new((&*self.0).into())
    }

    /// `ENC[...]` for a string. sops leaves an empty one as it is.
    pub fn encrypt(&self, plain: &str, path: &str) -> Result<String> {
        if plain.is_empty() {
            return Ok(String::new());
        }
        let nonce = random()?;
        let payload = Payload {
            msg: plain.as_bytes(),
            aad: path.as_bytes(),
        };
        let sealed = self
            .cipher()
            .encrypt(&Nonce::from(nonce), payload)
            .map_err(|_| error("cannot encrypt a value"))?;
        let (data, tag) = sealed.split_at(sealed.len() - TAG_BYTES);
        let [data, iv, tag] = [data, &nonce, tag].map(|bytes| BASE64_STANDARD.encode(bytes));
        Ok(format!(
            "ENC[AES256_GCM,data:{data},iv:{iv},tag:{tag},type:str]"
        ))
    }

    pub fn decrypt(&self, value: &Ciphertext, path: &str) -> Option<Zeroizing<Vec<u8>>> {
        let payload = Payload {
            msg: &value.sealed,
            aad: path.as_bytes(),
        };
        self.cipher()
            .decrypt(&Nonce::from(value.nonce), payload)
            .ok()
            .map(Zeroizing::new)
    }
}

fn random() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).context(|| "the system has no randomness".to_owned())?;
    Ok(bytes)
}

/// `ENC[AES256_GCM,data:...,iv:...,tag:...,type:...]`.
pub struct Ciphertext<'a> {
    sealed: Vec<u8>,
    pub nonce: [u8; 32],
    pub r#type: &'a str,
}

impl<'a> Ciphertext<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (data, rest) = text
            .strip_prefix("ENC[AES256_GCM,data:")?
            .split_once(",iv:")?;
        let (iv, rest) = rest.split_once(",tag:")?;
        let (tag, rest) = rest.split_once(",type:")?;
        let [data, iv, tag] = [data, iv, tag].map(|part| BASE64_STANDARD.decode(part).ok());
        let sealed = [data?, tag.filter(|tag| tag.len() == TAG_BYTES)?].concat();
        Some(Self {
            sealed,
            nonce: iv?.try_into().ok()?,
            r#type: rest.strip_suffix(']')?,
        })
    }
}
