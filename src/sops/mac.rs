//! The MAC of a file: a SHA-512 digest of its values, in the order in which they are written.

use sha2::{Digest, Sha256, Sha512};

pub struct Mac {
    digest: Sha512,
    covers_clear_values: bool,
}

impl Mac {
    pub fn of_all_values() -> Self {
        Self {
            digest: Sha512::new(),
            covers_clear_values: true,
        }
    }

    /// For a file with `mac_only_encrypted`. sops starts this kind with a fixed prefix, so that
    /// the setting cannot be switched unnoticed.
    pub fn of_encrypted_values() -> Self {
        Self {
            digest: Sha512::new_with_prefix(Sha256::digest("sops")),
            covers_clear_values: false,
        }
    }

    /// Adds the plaintext of a value that the file holds encrypted.
    pub fn add_encrypted(&mut self, plaintext: &[u8]) {
        self.digest.update(plaintext);
    }

    /// Adds a value that the file holds in clear.
    pub fn add_clear(&mut self, text: &str) {
        if self.covers_clear_values {
            self.digest.update(text);
        }
    }

    /// The text that the `sops` block holds, encrypted, as `mac`.
    pub fn finish(self) -> String {
        hex::encode_upper(self.digest.finalize())
    }
}
