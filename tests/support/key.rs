//! Age keys, made afresh for each test so that none is committed.
#![expect(deprecated, reason = "X25519 keys are what most users have")]

use secrecy::ExposeSecret;

/// An age key pair, as text.
pub struct Key {
    /// The recipient, `age1...`.
    pub public: String,
    /// The identity, as a key file holds it.
    pub private: String,
}

impl Key {
    pub fn generate() -> Self {
        let identity = age::x25519::Identity::generate();
        Self {
            public: identity.to_public().to_string(),
            private: identity.to_string().expose_secret().to_owned(),
        }
    }
}
