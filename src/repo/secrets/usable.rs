//! Whether a value is of use to what will read it. Argo CD's credentials are known to be text, and
//! are cleaned of what an editor or a shell added. Any other value is kept byte for byte, and at
//! most warned of.

use secrecy::ExposeSecret;

use super::seal::INVALID_SECRET_VALUE;
use super::values::from_text;
use super::{Bytes, Values};
use crate::text::{Finding, Source, code};
use crate::zone::model::{Origin, Owner, SECRET_TYPE, Secret, SecretRef};

code! {
    DOUBTFUL_SECRET_VALUE {
        name: "doubtful-secret-value",
        severity: Warning,
        waivable: true,
        finds: "A value that is being sealed starts with a byte order mark or comes from an empty \
                `file`, or a `tls` or `ssh-auth` secret lacks its certificate or key in PEM.",
        why: "The cluster takes the Secret, and what reads it then fails.",
        example: "
            # zone.yaml
            projects:
              shop:
                secrets:
                  site: { type: tls, keys: { tls.crt: { generate: 32 }, tls.key: { generate: 32 } } }
        ",
        fix: "Save the right file as UTF-8 with no byte order mark, and give it to \
              `zonegen secret set --from-file`.",
    }
}

/// How the first line of a block of PEM ends.
const CERTIFICATE: &str = "CERTIFICATE-----";
const PRIVATE_KEY: &str = "PRIVATE KEY-----";

/// Those of UTF-8, and of UTF-16 in both orders.
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// What Argo CD signs in with, to git, to Keycloak or to a cluster.
enum Credential {
    /// Or a password.
    Token,
    PrivateKey,
    OtherText,
}

impl Credential {
    fn at(secret: &Secret, key: &str) -> Option<Self> {
        let is_oidc = secret.reference == SecretRef::new(Owner::ArgoCd, "oidc");
        let secret_type = secret.labels.get(SECRET_TYPE).map(String::as_str);
        let is_repository = matches!(secret_type, Some("repo-creds" | "repository"));
        match key {
            "clientSecret" if is_oidc => Some(Self::Token),
            "password" | "bearerToken" if is_repository => Some(Self::Token),
            "sshPrivateKey" | "githubAppPrivateKey" if is_repository => Some(Self::PrivateKey),
            "config" if secret_type == Some("cluster") => Some(Self::OtherText),
            _ => None,
        }
    }
}

/// A credential of Argo CD's as UTF-8 with Unix line ends, since Argo CD sends every byte of it.
/// Any other value as it is.
pub fn clean_credential(secret: &Secret, key: &str, value: Bytes) -> Result<Bytes, Finding> {
    let Some(credential) = Credential::at(secret, key) else {
        return Ok(value);
    };
    let unusable = |fault: &str| {
        INVALID_SECRET_VALUE.finding(format!("the `{key}` of {} {fault}", secret.reference))
    };

    let Ok(source) = Source::decode(key, value.expose_secret().to_vec()) else {
        return Err(unusable("is not text").hint("save it as UTF-8"));
    };
    let text = source.text();
    match credential {
        Credential::Token => Ok(from_text(&without_blank_lines(text))),
        Credential::PrivateKey if !text.contains(PRIVATE_KEY) => {
            let hint = "give the private key's file, which does not end in .pub";
            Err(unusable("is not a private key").hint(hint))
        }
        Credential::PrivateKey | Credential::OtherText => Ok(from_text(text)),
    }
}

/// Spaces on the token's own line stay, since a password may hold them.
fn without_blank_lines(token: &str) -> String {
    let lines: Vec<&str> = token
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    lines.join("\n")
}

/// A warning for each value that is unlikely to work. None of them quotes the value.
pub fn doubts(secret: &Secret, values: &Values) -> Vec<Finding> {
    let mut doubts = Vec::new();
    for (key, origin) in &secret.keys {
        if let Some(value) = values.get(key)
            && let Some(fault) = fault_of(secret, key, origin, value.expose_secret())
        {
            let reference = &secret.reference;
            let hint = format!(
                "if that is not meant, run `zonegen secret set {reference} --from-file {key}=FILE` \
                 with a correct file"
            );
            let doubt =
                DOUBTFUL_SECRET_VALUE.finding(format!("the `{key}` of {reference} {fault}"));
            doubts.push(doubt.at(&origin.span).hint(hint));
        }
    }
    doubts
}

fn fault_of(secret: &Secret, key: &str, origin: &Origin, value: &[u8]) -> Option<&'static str> {
    if BYTE_ORDER_MARKS.iter().any(|mark| value.starts_with(mark)) {
        return Some("is UTF-16 or has a byte order mark, and is sealed as it is");
    }
    if value.is_empty() && matches!(origin, Origin::File(_)) {
        return Some("is empty");
    }

    let text = String::from_utf8_lossy(value);
    let (has_certificate, has_key) = (text.contains(CERTIFICATE), text.contains(PRIVATE_KEY));
    match (secret.r#type.strip_prefix("kubernetes.io/")?, key) {
        ("tls", "tls.crt") if !has_certificate && has_key => {
            Some("is a private key, and not a certificate")
        }
        ("tls", "tls.crt") if !has_certificate => Some("is not a certificate in PEM"),
        ("tls", "tls.key") | ("ssh-auth", "ssh-privatekey") if !has_key => {
            Some("is not a private key in PEM")
        }
        ("ssh-auth", "ssh-privatekey") if text.contains('\r') => {
            Some("has Windows line ends, which ssh refuses")
        }
        _ => None,
    }
}
