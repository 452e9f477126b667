//! What a setting's name says of its value.
//!
//! Charts use nearly the same words for a credential and for the Secret that holds one:
//! `clientSecret` is a value, `tlsSecret` a Secret's name and `passwordKey` a key in it.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// `password`, `clientSecret`.
    Credential,
    /// `secretKey`: a credential, or the key under which a Secret has one.
    CredentialOrKey,
    /// `secret`, `smtpSecret`: a credential, or the name of a Secret.
    CredentialOrSecretName,
    /// `passwordKey`, `DB_PASSWORD_OLD`, `salt`: it depends on the value.
    Related,
    /// An ordinary name, in a map such as `secrets` or `credentials`.
    AmongCredentials,
    /// `existingSecret`, `tokenUrl`, `publicKey`: it speaks of a credential, and is none.
    Reference,
    Ordinary,
}

/// Every name that is not [`Meaning::Ordinary`] has one of these, which spares the others all further work.
const CUES: [&str; 12] = [
    "auth", "cookie", "cred", "key", "mdp", "pass", "psk", "psw", "pw", "salt", "secret", "token",
];

/// How the name of a credential ends, without case or separators.
const CREDENTIAL_ENDINGS: [&str; 24] = [
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "requirepass",
    "masterauth",
    "token",
    "apikey",
    "privatekey",
    "secretaccesskey",
    "secretkeybase",
    "accountkey",
    "encryptionkey",
    "fernetkey",
    "licensekey",
    "masterkey",
    "sharedkey",
    "signingkey",
    "erlangcookie",
    "bindpw",
    "rootpw",
    "authuserinfo",
    "clientkeydata",
    "motdepasse",
];

/// Endings that count only as whole words, unlike in `bypass`.
const CREDENTIAL_WORDS: [&str; 6] = ["pass", "pwd", "pw", "psk", "psw", "mdp"];

/// Before `secret`, these make it a value.
const KINDS_OF_SHARED_SECRET: [&str; 21] = [
    "accesskey",
    "api",
    "app",
    "application",
    "bitbucketserver",
    "client",
    "consumer",
    "cookie",
    "csrf",
    "github",
    "gitlab",
    "gogs",
    "hmac",
    "jwt",
    "nextauth",
    "otp",
    "session",
    "shared",
    "signing",
    "tsig",
    "webhook",
];

/// Before `secret`, these make it a Kubernetes Secret.
const KINDS_OF_KUBERNETES_SECRET: [&str; 10] = [
    "ca",
    "cert",
    "certificate",
    "certs",
    "config",
    "credentials",
    "from",
    "pull",
    "tls",
    "vars",
];

/// A name with one of these words anywhere is about something that may be known.
const PUBLIC_WORDS: [&str; 8] = [
    "checksum",
    "existing",
    "fingerprint",
    "pub",
    "public",
    "publishable",
    "site",
    "kms",
];

/// A name that ends in one of these says where a credential is, or what it is like.
const REFERENCE_WORDS: [&str; 20] = [
    "arn",
    "digest",
    "dir",
    "endpoint",
    "file",
    "filename",
    "id",
    "name",
    "names",
    "namespace",
    "path",
    "pattern",
    "policy",
    "prefix",
    "ref",
    "regex",
    "selector",
    "type",
    "uri",
    "url",
];

/// `usePassword` and `--no-password` are switches.
const SWITCH_WORDS: [&str; 8] = [
    "allow", "ask", "disable", "enable", "generate", "no", "skip", "use",
];

/// `passwordValue`, `token_b64` and `DB_PASSWORD_PROD` mean what they would without these.
const QUALIFIERS: [&str; 16] = [
    "admin",
    "b64",
    "base64",
    "db",
    "dev",
    "plain",
    "preprod",
    "prod",
    "production",
    "ro",
    "root",
    "rw",
    "staging",
    "string",
    "test",
    "value",
];

/// nginx's `proxy_pass` and its like name a server.
const NGINX_PROTOCOLS: [&str; 5] = ["fastcgi", "grpc", "proxy", "scgi", "uwsgi"];

const RELATED_PARTS: [&str; 5] = ["credential", "passw", "secret", "token", "creds"];
const RELATED_WORDS: [&str; 5] = ["auth", "cookie", "keys", "pass", "salt"];

/// Whether a setting with this name is likely to hold a credential itself, not the name of one.
pub fn is_credential_name(name: &str) -> bool {
    Meaning::of(name) == Meaning::Credential
}

/// Whether what stands under this name may be a credential, or have some.
pub fn may_hold_credentials(name: &str) -> bool {
    let is_unrelated = matches!(Meaning::of(name), Meaning::Ordinary | Meaning::Reference);
    !is_unrelated || name == "stringData"
}

impl Meaning {
    pub fn of(name: &str) -> Self {
        if !has_cue(name) {
            return Self::Ordinary;
        }
        let name = Name::new(name);
        let last = name.last_word();

        // Vault's `secret_id` is a password, while a `secretId` says where one is.
        if name.is_snake_case && name.letters.ends_with("secretid") {
            Self::Related
        } else if name.is_reference() {
            Self::Reference
        } else if SWITCH_WORDS.contains(&name.first_word()) {
            Self::Related
        } else if name.ends_in_credential() {
            Self::Credential
        } else if let Some(kind) = name.letters.strip_suffix("secret") {
            name.meaning_of_secret(kind)
        } else if let Some(kind) = name.letters.strip_suffix("secretkey") {
            name.meaning_of_secret_key(kind)
        } else if ["credential", "credentials", "creds"].contains(&last) {
            Self::CredentialOrSecretName
        } else if RELATED_PARTS.iter().any(|part| name.letters.contains(part))
            || RELATED_WORDS.contains(&last)
            || (last == "key" && name.words.len() > 1)
        {
            Self::Related
        } else {
            Self::Ordinary
        }
    }
}

/// The name of a map, as far as it bears on what its keys mean.
pub(super) struct MapName(Option<Name>);

impl MapName {
    pub fn new(name: &str) -> Self {
        Self(has_cue(name).then(|| Name::new(name)))
    }

    pub fn meaning_of(&self, key: &str) -> Meaning {
        let own = Meaning::of(key);
        let Some(map) = &self.0 else {
            return own;
        };
        match own {
            Meaning::Credential if map.lists_references() => Meaning::CredentialOrKey,
            Meaning::Ordinary if Name::new(key).is_reference() => own,
            Meaning::Ordinary if map.last_word() == "passwords" => Meaning::CredentialOrKey,
            Meaning::Ordinary if map.lists_credentials() => Meaning::AmongCredentials,
            _ => own,
        }
    }
}

fn has_cue(name: &str) -> bool {
    static SEARCHER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .prefilter(false)
            .build(CUES)
            .ok()
    });
    SEARCHER.as_ref().is_none_or(|cues| cues.is_match(name))
}

struct Name {
    /// In lower case, and without a final number or qualifier.
    words: Vec<String>,
    /// The words, joined.
    letters: String,
    /// Whether it is written as environment variables and configuration files have it. There,
    /// `SECRET_KEY` is a value, while a chart's `secretKey` often names one.
    is_snake_case: bool,
    is_upper_case: bool,
}

impl Name {
    fn new(name: &str) -> Self {
        let mut words = words_of(name.trim_end_matches(|letter: char| letter.is_ascii_digit()));
        if words.len() > 1 && ends_in_qualifier(name) {
            words.pop();
        }
        Self {
            letters: words.concat(),
            words,
            is_snake_case: name.contains('_'),
            is_upper_case: !name.contains(|letter: char| letter.is_ascii_lowercase()),
        }
    }

    fn first_word(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    fn last_word(&self) -> &str {
        self.words.last().map_or("", String::as_str)
    }

    fn word_before_last(&self) -> &str {
        self.words.iter().rev().nth(1).map_or("", String::as_str)
    }

    fn has_word(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }

    fn is_reference(&self) -> bool {
        if REFERENCE_WORDS.contains(&self.last_word()) || self.letters.contains("existing") {
            return true;
        }
        // `sitePassword` is a password all the same.
        let is_public = PUBLIC_WORDS.iter().any(|word| self.has_word(word));
        is_public && (self.has_word("checksum") || !self.ends_in_credential())
    }

    fn ends_in_credential(&self) -> bool {
        if CREDENTIAL_WORDS.contains(&self.last_word()) {
            return !NGINX_PROTOCOLS.contains(&self.word_before_last());
        }
        CREDENTIAL_ENDINGS
            .iter()
            .any(|ending| self.letters.ends_with(ending))
    }

    /// `kind` is what stands before `secret`.
    fn meaning_of_secret(&self, kind: &str) -> Meaning {
        let is_shared_secret = KINDS_OF_SHARED_SECRET
            .iter()
            .any(|known| kind.ends_with(known));

        if KINDS_OF_KUBERNETES_SECRET.contains(&self.word_before_last()) {
            Meaning::Related
        } else if is_shared_secret {
            Meaning::Credential
        } else if self.is_upper_case {
            Meaning::CredentialOrKey
        } else {
            Meaning::CredentialOrSecretName
        }
    }

    /// `kind` is what stands before `secretkey`.
    fn meaning_of_secret_key(&self, kind: &str) -> Meaning {
        // `passwordSecretKey` is the key of the Secret that has the password.
        if Meaning::of(kind) != Meaning::Ordinary {
            Meaning::Related
        } else if self.is_snake_case {
            Meaning::Credential
        } else {
            Meaning::CredentialOrKey
        }
    }

    /// `existingSecret`, `secretKeys`, `secretRef`, `keyMapping`, `envFromSecret`.
    fn lists_references(&self) -> bool {
        self.has_word("existing")
            || self.has_word("from")
            || ["keys", "mapping", "names", "ref", "refs"].contains(&self.last_word())
    }

    /// `secrets`, `credentials`, `apiKeys`, or a `password` for each environment.
    fn lists_credentials(&self) -> bool {
        let endings = [
            "apikeys",
            "credentials",
            "password",
            "secret",
            "secretenv",
            "secrets",
            "tokens",
        ];
        !self.has_word("existing") && endings.iter().any(|end| self.letters.ends_with(end))
    }
}

fn ends_in_qualifier(name: &str) -> bool {
    let words = words_of(name);
    words
        .last()
        .is_some_and(|last| QUALIFIERS.contains(&last.as_str()))
}

/// Splits `smtp.authPassword`, `existingTLSSecret` and `DB_PASS` into words in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|letter: char| !letter.is_ascii_alphanumeric()) {
        let letters = part.as_bytes();
        let mut start = 0;
        for at in 1..letters.len() {
            let follows_word = !letters[at - 1].is_ascii_uppercase();
            let leads_word = letters.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[at].is_ascii_uppercase() && (follows_word || leads_word) {
                words.push(part[start..at].to_ascii_lowercase());
                start = at;
            }
        }
        if start < part.len() {
            words.push(part[start..].to_ascii_lowercase());
        }
    }
    words
}
