//! What the report says of a secret: its state, its keys and who can open it. Never a value.

use serde::Serialize;

use crate::sops::{Recipient, abbreviate};
use crate::zone::model::{Secret, SecretRef, Zone};
use crate::zone::sealed::{SealedFile, State};

#[derive(Serialize)]
pub struct SecretFacts<'a> {
    name: &'a SecretRef,
    state: &'static str,
    keys: Vec<&'a str>,
    /// The recipients of the sealed file, and not those of the spec, since these are who can really
    /// open it.
    recipients: Vec<String>,
}

impl<'a> SecretFacts<'a> {
    pub fn new(zone: &Zone, secret: &'a Secret, state: &State) -> Self {
        let recipients = state.file().map(SealedFile::recipients).unwrap_or_default();
        Self {
            name: &secret.reference,
            state: state.word(),
            keys: secret.sealed_keys(),
            recipients: recipients
                .into_iter()
                .map(|key| format!("{}: {}", holder(zone, secret, key), abbreviate(key)))
                .collect(),
        }
    }
}

/// Whose public key it is: a cluster's, an admin's, or one that the spec no longer has.
fn holder(zone: &Zone, secret: &Secret, key: &str) -> String {
    for cluster in &zone.clusters {
        if includes(&cluster.own_recipients, key) {
            return format!("cluster {}", cluster.name);
        }
    }
    if includes(&secret.recipients, key) {
        return "admin".to_owned();
    }
    "removed".to_owned()
}

fn includes(recipients: &[Recipient], key: &str) -> bool {
    recipients.iter().any(|recipient| recipient.as_str() == key)
}
