//! Short stable digests of public data. No plaintext secret is ever hashed with these.

use sha2::{Digest, Sha256};

/// The whole SHA-256, in hexadecimal.
pub fn whole(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The first 64 bits of the text's SHA-256.
pub fn number(text: &str) -> u64 {
    let digest: [u8; 32] = Sha256::digest(text).into();
    // 32 bytes always have a first eight, so the default is never used.
    let first = digest.first_chunk().copied().unwrap_or_default();
    u64::from_be_bytes(first)
}

/// The first 64 bits of the text's SHA-256, as 16 hexadecimal digits.
pub fn short(text: &str) -> String {
    hex::encode(number(text).to_be_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_the_start_of_the_sha_256() {
        assert_eq!(short("abc"), "ba7816bf8f01cfea");
        assert_eq!(number("abc"), 0xba78_16bf_8f01_cfea);
    }
}
