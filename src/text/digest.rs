//! Short stable digests of public data. No plaintext secret is ever hashed with these.

use sha2::{Digest, Sha256};

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// The first 64 bits of the text's SHA-256.
pub fn number(text: &str) -> u64 {
    Sha256::digest(text)
        .iter()
        .take(8)
        .fold(0, |number, byte| number << 8 | u64::from(*byte))
}

pub fn short(text: &str) -> String {
    hex(&number(text).to_be_bytes())
}
