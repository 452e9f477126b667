//! The syntax of Kubernetes names and labels.

/// The most characters in a DNS label, in a label's value, and in a label's key after its prefix.
pub const MAX_LABEL: usize = 63;
const MAX_SUBDOMAIN: usize = 253;

/// A name such as a Namespace's: `shop-dev`.
pub fn is_dns_label(text: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    text.len() <= MAX_LABEL && has_alphanumeric_ends(text) && text.bytes().all(is_allowed)
}

/// DNS labels joined by dots, as most objects may be named.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN && text.split('.').all(is_dns_label)
}

/// The key of a label or an annotation: `team` or `example.com/team`.
pub fn is_label_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_label_word(name),
        None => is_label_word(text),
    }
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_label_word(text)
}

/// A key of a Secret or a ConfigMap. It becomes the name of a file when the object is mounted.
pub fn is_data_key(text: &str) -> bool {
    let is_reserved = text == "." || text.starts_with("..");
    (1..=MAX_SUBDOMAIN).contains(&text.len()) && text.bytes().all(is_key_byte) && !is_reserved
}

fn is_label_word(text: &str) -> bool {
    text.len() <= MAX_LABEL && has_alphanumeric_ends(text) && text.bytes().all(is_key_byte)
}

fn has_alphanumeric_ends(text: &str) -> bool {
    let is_alphanumeric = |letter: char| letter.is_ascii_alphanumeric();
    text.starts_with(is_alphanumeric) && text.ends_with(is_alphanumeric)
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;
    use crate::kube::random;

    const PIECES: [&str; 11] = ["a", "b", "z", "0", "9", "Z", "-", "_", ".", "/", "é"];

    #[test]
    fn short_names_follow_the_grammar_of_the_api() {
        let label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
        let subdomain = format!(r"{label}(\.{label})*");
        let word = "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?";

        assert_same_language(is_dns_label, label);
        assert_same_language(is_dns_subdomain, &subdomain);
        assert_same_language(is_label_value, &format!("({word})?"));
        assert_same_language(is_label_key, &format!("({subdomain}/)?{word}"));
    }

    #[track_caller]
    fn assert_same_language(accepts: fn(&str) -> bool, grammar: &str) {
        let grammar = Regex::new(&format!("^{grammar}$")).unwrap();
        for mut rng in random::cases() {
            let text = random::text(&mut rng, 5, &PIECES);
            assert_eq!(accepts(&text), grammar.is_match(&text), "{text:?}");
        }
    }

    #[test]
    fn lengths_are_limited() {
        let letters = |count| "a".repeat(count);
        assert!(is_dns_label(&letters(63)) && !is_dns_label(&letters(64)));
        assert!(is_label_value(&letters(63)) && !is_label_value(&letters(64)));
        assert!(is_data_key(&letters(253)) && !is_data_key(&letters(254)));

        let longest = "a.".repeat(126) + "a";
        assert!(is_dns_subdomain(&longest));
        assert!(!is_dns_subdomain(&format!("{longest}a")));
        assert!(is_label_key(&format!("{longest}/{}", letters(63))));
    }

    #[test]
    fn a_data_key_cannot_name_another_folder() {
        for key in [".env", "tls.crt", "DB_PASSWORD", "a..b"] {
            assert!(is_data_key(key), "{key}");
        }
        for key in ["", ".", "..", "..data", "a/b"] {
            assert!(!is_data_key(key), "{key}");
        }
    }
}
