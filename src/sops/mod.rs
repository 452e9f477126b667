//! The SOPS file format with age keys, as sops 3.13 reads and writes it.

mod cipher;
mod keys;
mod read;
mod write;

pub use cipher::Ciphertext;
pub use keys::{Identities, Identity, Recipient};
pub use read::{Metadata, Plain, decrypt};
pub use write::encrypt;

/// The keys below which zonegen's own files are encrypted.
pub const ENCRYPTED_KEYS: [&str; 2] = ["data", "stringData"];
pub const ENCRYPTED_REGEX: &str = "^(data|stringData)$";

/// The digest of a file's values, as the MAC holds it.
fn mac_text(digest: sha2::Sha512) -> String {
    crate::text::digest::hex(&sha2::Digest::finalize(digest)).to_uppercase()
}

/// Enough of a recipient to recognise it by. A post-quantum one has 1,959 characters.
pub fn abbreviate(recipient: &str) -> String {
    if recipient.len() > 62 {
        format!("{}...", recipient.chars().take(32).collect::<String>())
    } else {
        recipient.to_owned()
    }
}
