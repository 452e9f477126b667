//! The syntax of Kubernetes names and labels.

use serde_json::Value;

use super::{Manifest, kinds};

/// The most characters in a DNS label, in a label's value, and in a label's key after its prefix.
pub const MAX_LABEL: usize = 63;
const MAX_SUBDOMAIN: usize = 253;
/// A CronJob adds 11 characters to name a Job, whose name must fit in a label.
const MAX_CRON_JOB: usize = 52;

/// The API groups whose objects may have names such as `system:viewer`.
const FREELY_NAMED_GROUPS: [&str; 5] = [
    "rbac.authorization.k8s.io",
    "certificates.k8s.io",
    "policy",
    "authorization.openshift.io",
    "user.openshift.io",
];

/// What the API server asks of the names of a kind.
#[derive(Clone, Copy)]
pub enum NameRule {
    DnsLabel,
    DnsSubdomain {
        max_length: usize,
    },
    /// Anything that can stand between two slashes of a URL.
    PathSegment,
}

impl NameRule {
    pub fn of(manifest: &Value) -> Self {
        let named_by_label = [kinds::NAMESPACE, kinds::SERVICE, kinds::STATEFUL_SET];
        if named_by_label.into_iter().any(|kind| manifest.is(kind)) {
            return Self::DnsLabel;
        }
        let is_freely_named = matches!(manifest.kind(), "Event" | "IPAddress");
        if is_freely_named || FREELY_NAMED_GROUPS.contains(&manifest.group()) {
            return Self::PathSegment;
        }
        let max_length = if manifest.is(kinds::CRON_JOB) {
            MAX_CRON_JOB
        } else {
            MAX_SUBDOMAIN
        };
        Self::DnsSubdomain { max_length }
    }

    pub fn accepts(self, name: &str) -> bool {
        match self {
            Self::DnsLabel => is_dns_label(name),
            Self::DnsSubdomain { max_length } => name.len() <= max_length && is_dns_subdomain(name),
            Self::PathSegment => !matches!(name, "" | "." | "..") && !name.contains(['/', '%']),
        }
    }

    pub fn hint(self) -> String {
        let ends = "with a letter or digit at each end";
        match self {
            Self::DnsLabel => format!("use up to {MAX_LABEL} of a-z, 0-9 and `-`, {ends}"),
            Self::DnsSubdomain { max_length } => {
                format!("use up to {max_length} of a-z, 0-9, `-` and `.`, {ends}")
            }
            Self::PathSegment => "leave out `/` and `%`".to_owned(),
        }
    }
}

/// A name such as a Namespace's: `shop-dev`.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL && is_dns_word(text)
}

/// Words joined by dots, as most objects may be named. Unlike DNS, Kubernetes limits only the length
/// of the whole.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN && text.split('.').all(is_dns_word)
}

fn is_dns_word(text: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    has_alphanumeric_ends(text) && text.bytes().all(is_allowed)
}

/// Unlike a label's, its domain may have capitals.
pub fn is_annotation_key(text: &str) -> bool {
    is_label_key(text) || is_label_key(&text.to_ascii_lowercase())
}

/// The key of a label: `team` or `example.com/team`.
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
    fn each_kind_has_its_own_rule() {
        let accepts = |api_version: &str, kind: &str, name: &str| {
            let manifest = serde_json::json!({"apiVersion": api_version, "kind": kind});
            NameRule::of(&manifest).accepts(name)
        };
        for (api_version, kind, longest) in [
            ("v1", "ConfigMap", 253),
            ("v1", "Service", 63),
            ("serving.knative.dev/v1", "Service", 253),
            ("apps/v1", "StatefulSet", 63),
            ("batch/v1", "CronJob", 52),
        ] {
            assert!(accepts(api_version, kind, &"a".repeat(longest)), "{kind}");
            assert!(!accepts(api_version, kind, &"a".repeat(longest + 1)));
        }

        assert!(!accepts("v1", "Namespace", "a.b"));
        assert!(accepts(
            "rbac.authorization.k8s.io/v1",
            "Role",
            "Shop: read"
        ));
        assert!(!accepts(
            "rbac.authorization.k8s.io/v1",
            "Role",
            "shop/read"
        ));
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
