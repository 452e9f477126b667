//! Recognises credentials in text, so that they are neither committed nor printed.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::yaml::Scalar;

/// How the name of a setting that holds a credential ends, without case or separators.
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

/// Matches what [`redact`] masks. Each alternative has two groups: what may be shown, and the
/// secret that follows it. If this failed to compile, `redact` would mask the whole text.
static PRINTED_SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let alternatives = [
        r"(age-secret-key-|age-plugin-)([a-z0-9-]+)",
        // In an HTTP URL a lone user name is often a token.
        r"(https?://)([^/\s]+@)",
        r"(://[^/\s:@]+:)([^/\s]+@)",
    ];
    Regex::new(&format!("(?i){}", alternatives.join("|"))).ok()
});

/// Whether a setting with this name is likely to hold a credential itself, not the name of one.
pub fn is_credential_name(name: &str) -> bool {
    let mut name = name.to_ascii_lowercase();
    name.retain(|letter| letter.is_ascii_alphanumeric());
    CREDENTIAL_WORDS.iter().any(|word| name.ends_with(word)) && !name.contains("existing")
}

/// Whether `text`, as the value of the setting `name`, should not be in git.
pub fn looks_secret(name: &str, text: &str) -> bool {
    let holds_private_key = text.contains("PRIVATE KEY-----") || text.contains("AGE-SECRET-KEY-");
    if holds_private_key || holds_url_with_password(text) {
        return true;
    }

    let is_switch = matches!(
        Scalar::of(text),
        Scalar::Null | Scalar::Bool(_) | Scalar::OldBool(_)
    );
    // A variable, a template, a path or a placeholder.
    let is_reference = text.starts_with(['$', '{', '/', '<']);
    is_credential_name(name) && !is_switch && !is_reference
}

/// Whether a repository's address holds a password, or over HTTP a user, which is often a token.
///
/// This splits the text itself, because git's parser would miss some passwords: to git,
/// `me:password@host/path` is a path on the host `me`.
pub fn address_holds_credential(address: &str) -> bool {
    let (scheme, after_scheme) = address.split_once("://").unwrap_or(("", address));
    login_of(after_scheme).is_some_and(|login| scheme.starts_with("http") || login.contains(':'))
}

/// Whether any URL in `text`, of any scheme, has a password that is not a variable. The text may
/// be a whole script or configuration file.
fn holds_url_with_password(text: &str) -> bool {
    text.split("://")
        .skip(1)
        .filter_map(password_of)
        .any(|password| !password.starts_with(['$', '{']))
}

fn password_of(after_scheme: &str) -> Option<&str> {
    let url = after_scheme.split_whitespace().next()?;
    let (_user, password) = login_of(url)?.split_once(':')?;
    Some(password)
}

/// The `user` or `user:password` of an address. The login ends at the last `@` before the path,
/// since a password may hold an `@` of its own.
fn login_of(after_scheme: &str) -> Option<&str> {
    let authority = after_scheme.split('/').next()?;
    let (login, _host) = authority.rsplit_once('@')?;
    Some(login)
}

/// Masks age private keys and credentials in URLs. The result is as long as `text`, so positions
/// in it still hold.
pub fn redact(text: &str) -> String {
    match PRINTED_SECRET.as_ref() {
        Some(secret) => secret.replace_all(text, mask).into_owned(),
        None => "*".repeat(text.len()),
    }
}

fn mask(found: &Captures) -> String {
    // Only the two groups of the alternative that matched are set, and both always are.
    let mut groups = found.iter().skip(1).flatten().map(|group| group.as_str());
    let shown = groups.next().unwrap_or_default();
    let secret = groups.next().unwrap_or_default();
    match secret.strip_suffix('@') {
        Some(login) => format!("{shown}{}@", "*".repeat(login.len())),
        None => format!("{shown}{}", "*".repeat(secret.len())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_keys_and_credentials_in_place() {
        assert_eq!(
            redact("- AGE-SECRET-KEY-1ABC # me"),
            "- AGE-SECRET-KEY-**** # me"
        );
        assert_eq!(
            redact("at https://me:p@ss@host/x.git"),
            "at https://*******@host/x.git"
        );
        assert_eq!(
            redact("ssh://git:pw@host/x ssh://git@host/x"),
            "ssh://git:**@host/x ssh://git@host/x"
        );
    }

    #[test]
    fn sees_a_credential_in_an_address_even_where_git_would_not_use_it() {
        for address in [
            "https://me:p@ss@host/a.git",
            "https://to#ken@host/a.git",
            "me:password@host/a.git",
            "file://me:password@host/a.git",
            "ssh://git:password@host",
        ] {
            assert!(address_holds_credential(address), "{address}");
        }
        for address in [
            "git@host:group/a.git",
            "ssh://git@host/a.git",
            "https://host/a@b.git",
            "registry.example.com:5000/charts",
        ] {
            assert!(!address_holds_credential(address), "{address}");
        }
    }

    #[test]
    fn tells_a_credential_from_a_reference_to_one() {
        assert!(looks_secret("admin_password", "hunter2"));
        assert!(looks_secret("url", "postgres://app:hunter2@db/shop"));

        assert!(!looks_secret("url", "postgres://app:$PASSWORD@db/shop"));
        assert!(!looks_secret("existingSecretToken", "db"));
        assert!(!looks_secret("token", "/var/run/token"));
        assert!(!looks_secret("usePassword", "true"));
    }
}
