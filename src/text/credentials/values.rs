//! Whether a value is a credential, a reference to one, or a plain word.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::names::Meaning;
use super::{Certainty, Pattern};
use crate::text::yaml::Scalar;

/// A value that stands for a credential which is kept elsewhere, or for none.
static REFERENCE: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        // A variable.
        r"^\$[0-9]$|\$\{(?u:.*)\}|\$\((?u:.*)\)|^\$[{(]|^\$\w+\{",
        r"^%+\(?\w+(%+|\)s)$|^%[sv]$|^%env\(|^@Microsoft\.KeyVault\(",
        // A template or a placeholder.
        r"^\{[{%]|\{[{%](?su:.*)[%}]\}|^#?\{(?u:.*)\}|^<(?u:.*)>$",
        r"^__\w+__$|^@\w+@$|^\[[A-Z_]+\]$|^(?i:x{3,})$|^[a-z-]+-placeholder$",
        // A URL, or an address in a store of secrets.
        r"^[a-z][a-z0-9+.-]*://|^(arn|env|file|secret|secretRef|vault):|^os\.environ",
        // A schedule.
        r"^[0-9*/,-]+( [\w*/,?-]+){4,5}$",
        // A file.
        r"^[\w./-]+\.(crt|jks|json|key|p12|pem|txt|ya?ml)$",
        // A certificate or a public key, or a value that is encrypted already.
        r"^-----BEGIN |^ssh-(rsa|ed25519) |^ENC[\[(]|^\$ANSIBLE_VAULT",
    ];
    Pattern::new(&alternatives.join("|"))
});

/// A variable, Argo CD's `$secret:key`, or a path. A random password may look like any of them.
static NAME_OR_PATH: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        r"^\$[A-Za-z_][\w.:-]*$",
        r"^(~|\.{0,2})/[\w./@:*-]*$",
        r"^[a-z_-]+(/[a-z0-9_.-]+)+(/[a-z0-9_.-]+|#\w+)$",
    ];
    Pattern::new(&alternatives.join("|"))
});

/// The text that a variable falls back on, or that a template holds.
static LITERAL: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        r"\$\{[A-Z][\w.]*:[-=]?(\w(?u:[^}/:]*))\}",
        r#"\bdefault\(? ?["']((?u:[^"']+))["']"#,
        r#"\{\{-? *"((?u:[^"{]+))""#,
    ];
    Pattern::new(&alternatives.join("|"))
});

/// A password's hash as `crypt` writes it, or a value that Sealed Secrets has encrypted.
static ONE_WAY: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(r"(^|:)\$(2[abxy]?|[156y]|apr1|argon2\w*|pbkdf2[\w-]*)\$|^Ag[\w+/=]{128}")
});

static DURATION: LazyLock<Pattern> = LazyLock::new(|| Pattern::new(r"^([0-9]+(ms|[smhd]))+$"));

static UUID: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(r"(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"));

/// The name of a Secret, perhaps after its namespace.
static SECRET_NAME: LazyLock<Pattern> = LazyLock::new(|| Pattern::new(r"^[a-z0-9./:-]+$"));

/// Words that choose a behaviour. `files` and `compat` are nsswitch.conf's, `manual` is zonegen's,
/// and `userPassword` is LDAP's name for the attribute.
const KEYWORDS: [&str; 18] = [
    "auto",
    "compat",
    "disabled",
    "enabled",
    "false",
    "files",
    "manual",
    "nil",
    "none",
    "optional",
    "required",
    "true",
    "drop",
    "jwt",
    "keep",
    "opaque",
    "redact",
    "userPassword",
];

/// Words that have digits and are words all the same.
const TECHNICAL_WORDS: [&str; 9] = [
    "auth0", "base64", "ed25519", "neo4j", "oauth2", "pkcs12", "route53", "sha256", "sha512",
];

/// A shorter number is a count or a length.
const SHORTEST_PIN: usize = 4;
const SHORTEST_PASSWORD: usize = 8;
const SHORTEST_RANDOM_RUN: usize = 12;
const SHORTEST_UNNAMED_KEY: usize = 20;

/// How sure it is that `value` is a credential, under a name with this meaning.
pub(super) fn judge(meaning: Meaning, value: &str) -> Option<Certainty> {
    let value = value.trim();
    let is_likely = match meaning {
        Meaning::Reference => return None,
        Meaning::Ordinary => return is_unnamed_key(value).then_some(Certainty::Possible),
        Meaning::Credential if holds_literal(value) => true,
        _ if is_no_credential(value) => return None,
        _ if ONE_WAY.is_match(value) => false,
        // Several lines are a file, such as a script or a template, unless they are one long key.
        Meaning::Credential if value.contains('\n') => is_base64(value) && looks_random(value),
        Meaning::Credential => !is_prompt(value),
        _ if is_plain_words(value) => return None,
        _ if value.contains(char::is_whitespace) => false,
        Meaning::CredentialOrKey => true,
        Meaning::CredentialOrSecretName => !SECRET_NAME.is_match(value) || looks_generated(value),
        Meaning::Related => looks_generated(value),
        // Tenants and subscriptions are listed beside credentials, and their IDs are UUIDs.
        Meaning::AmongCredentials => looks_generated(value) && !UUID.is_match(value),
    };
    Some(Certainty::likely_if(is_likely))
}

/// Whether the value is a variable or a template with a password of its own: `${PASSWORD:hunter2}`.
pub(super) fn holds_literal(value: &str) -> bool {
    let literals = LITERAL.captures(value);
    let mut literals = literals.iter().flat_map(|found| found.iter().skip(1));
    !value.contains('\n')
        && literals.any(|text| text.is_some_and(|text| is_odd_word(text.as_str())))
}

/// Whether the value is one word, and no name, address, reference or switch.
pub(super) fn is_odd_word(value: &str) -> bool {
    let is_one_word = !value.contains([':', '/', '@', '=', ' ', '\n']);
    !is_no_credential(value) && !is_plain_words(value) && is_one_word
}

/// Whether the value is a reference, a placeholder, a switch or an amount.
pub(super) fn is_no_credential(value: &str) -> bool {
    let is_switch = matches!(
        Scalar::of(value),
        Scalar::Null | Scalar::Bool(_) | Scalar::OldBool(_)
    );
    let is_count = value.len() < SHORTEST_PIN && value.parse::<i32>().is_ok();

    is_switch
        || is_count
        || !value.contains(char::is_alphanumeric)
        || KEYWORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
        || DURATION.is_match(value)
        || REFERENCE.is_match(value)
        || (NAME_OR_PATH.is_match(value) && !looks_random(value) && !is_one_mixed_word(value))
}

/// Whether it is `$Tr0ub4dor` or `/Tr0ub4dor`, as no variable and no path is written.
fn is_one_mixed_word(value: &str) -> bool {
    let word = value.trim_start_matches(['$', '/']);
    word.bytes().all(|byte| byte.is_ascii_alphanumeric()) && mixes_classes(word)
}

/// Whether the value is a page's text about a password: `Forgot your password?`.
fn is_prompt(value: &str) -> bool {
    let sentence = value.trim_end_matches(['?', '.', '!', ':']);
    sentence.contains(" password") && is_plain_words(sentence)
}

/// Whether the value reads as a name that a person chose, such as `admin-password`, `s3_key` or
/// `clientSecret`.
pub(super) fn is_plain_words(value: &str) -> bool {
    let is_word = |word: &str| {
        word.len() <= 4 && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
            || word.bytes().all(|byte| byte.is_ascii_alphabetic())
            || word.len() <= 6 && word.bytes().all(|byte| byte.is_ascii_digit())
            || TECHNICAL_WORDS.contains(&word.to_ascii_lowercase().as_str())
    };
    value.split(['-', '_', '.', '/', ' ', ',']).all(is_word) && !looks_random(value)
}

/// Whether the value is random, or made to meet a site's rules for passwords.
pub fn looks_generated(value: &str) -> bool {
    let has_symbol = value.contains(['!', '#', '%', '&', '*', '?', '@', '$']);
    // A login is written `user:password` or `user/password`.
    let last_part = value.rsplit([':', '/']).next().unwrap_or(value);
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let is_one_word = last_part.bytes().all(is_in_word) && !is_plain_words(last_part);

    let meets_rules = (has_symbol && mixes_classes(value) && !value.contains(['[', '(', '\\']))
        || (is_one_word && mixes_classes(last_part));
    meets_rules || UUID.is_match(value) || looks_random(value)
}

/// Whether the text is long enough for a password, and has a digit and both cases.
fn mixes_classes(text: &str) -> bool {
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    text.len() >= SHORTEST_PASSWORD
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
}

/// Whether the text has a long run of letters and digits that no person would have chosen.
pub(super) fn looks_random(text: &str) -> bool {
    text.split(|letter: char| !letter.is_ascii_alphanumeric())
        .any(|run| run.len() >= SHORTEST_RANDOM_RUN && is_random_run(run.as_bytes()))
}

/// In random text about half of the neighbours are a letter and a digit, or end in a capital. In
/// `camelCase`, a fifth are.
fn is_random_run(run: &[u8]) -> bool {
    if run.iter().all(u8::is_ascii_hexdigit) && !run.iter().all(u8::is_ascii_digit) {
        return true;
    }
    let has_lower_case = run.iter().any(u8::is_ascii_lowercase);
    let is_break = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || (has_lower_case && pair[1].is_ascii_uppercase())
    };
    run.windows(2).filter(is_break).count() * 10 >= run.len() * 3
}

/// Whether a value looks like a key, whatever its name. Digests and commits are in one case, and a
/// certificate decodes to text that says what it is.
fn is_unnamed_key(value: &str) -> bool {
    value.len() >= SHORTEST_UNNAMED_KEY
        && is_base64(value)
        && value.contains(|letter: char| letter.is_ascii_uppercase())
        && value.contains(|letter: char| letter.is_ascii_lowercase())
        && looks_random(value)
        && !decoded(value).is_some_and(|text| text.starts_with("-----BEGIN CERTIFICATE"))
}

fn is_base64(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=' | b'\n'))
}

/// The text that `value` is the base64 of, if it is.
pub(super) fn decoded(value: &str) -> Option<String> {
    if !is_base64(value) {
        return None;
    }
    let bytes = STANDARD.decode(value.replace('\n', "")).ok()?;
    let text = String::from_utf8(bytes).ok()?;
    let is_binary = text.contains(|letter: char| letter.is_control() && !letter.is_whitespace());
    (!is_binary).then_some(text)
}
