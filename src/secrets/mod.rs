//! Sealed files: making them with public keys, checking them with none, and opening them with an identity.

mod import;
mod inspect;
mod open;
mod seal;
mod store;
mod update;
mod values;

pub use import::{Imported, read_import};
pub use inspect::{Fault, SealedFile};
pub use open::open;
pub use seal::{draw_of, seal};
pub use store::{Gathered, Sealing, State, gather, lost, orphans, path, read, states};
pub use update::{reseal, update};
pub use values::{Bytes, Values, draw, generate, is_base64_line, read_dotenv};

const CREDENTIAL_WORDS: [&str; 8] = [
    "password",
    "passwd",
    "passphrase",
    "token",
    "clientsecret",
    "apikey",
    "privatekey",
    "secretaccesskey",
];

/// Whether a setting with this name is likely to hold a credential itself, not the name of one.
pub fn is_credential_name(name: &str) -> bool {
    let name: String = name
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    CREDENTIAL_WORDS.iter().any(|word| name.ends_with(word)) && !name.contains("existing")
}

/// Whether `text`, as the value of `name`, should not be in git. References, paths and switches may be.
pub fn looks_secret(name: &str, text: &str) -> bool {
    use crate::yaml::Scalar;
    let is_switch = matches!(
        Scalar::of(text),
        Scalar::Null | Scalar::Bool(_) | Scalar::OldBool(_)
    );
    let has_password = |url: &str| {
        url.split('/')
            .next()
            .and_then(|it| it.rsplit_once('@')?.0.split_once(':'))
            .is_some_and(|it| !it.1.starts_with(['$', '{']))
    };
    text.contains("PRIVATE KEY-----")
        || text.contains("AGE-SECRET-KEY-")
        || text
            .split("://")
            .skip(1)
            .any(|url| has_password(url.split_whitespace().next().unwrap_or_default()))
        || (is_credential_name(name) && !is_switch && !text.starts_with(['$', '{', '/', '<']))
}
