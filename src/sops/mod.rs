//! The SOPS file format with age keys, as sops 3.13 reads and writes it.
//!
//! Each file has one random *data key*, with which its values are encrypted one by one. The
//! file's `sops` block holds that key once for each [`Recipient`] (a public key), *wrapped* so that
//! only the matching [`Identity`] (a private key) can read it. The block also holds a MAC over the
//! values, which shows any change that was made without the data key.

mod cipher;
mod decrypt;
mod decrypted;
mod encrypt;
mod identity;
mod mac;
mod metadata;
mod recipient;

pub use cipher::Ciphertext;
pub use decrypt::decrypt;
pub use decrypted::Decrypted;
pub use encrypt::{ENCRYPTED_KEYS, ENCRYPTED_REGEX, encrypt};
pub use identity::{Identities, Identity};
pub use metadata::{Metadata, WrappedKey};
pub use recipient::{Recipient, abbreviate};
