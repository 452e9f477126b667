//! Drafts a zone from an installation of cpin-external-cluster.
//!
//! Whatever cannot be carried over gets a note for the user. The files hold secrets, so no note or
//! error quotes a value that could be one.

mod custom_values;
mod secrets;
mod sign_in;
mod web_ui;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::zeroize::Zeroizing;

pub use custom_values::CustomValues;

use super::{ArgoCd, Draft, DraftedBy, Platform};
use crate::repo::own_keys::Key;
use crate::sops::Identities;
use crate::text::{Result, Source, error};

// JSON pointers into custom-values.yaml.
const REPO_POINTER: &str = "/dsoZoneRepo";
const AGE_KEY_POINTER: &str = "/appValues/sops/key/base64_content";

const OTHER_ADDONS_NOTE: &str = "cpin-external-cluster's other add-ons (cert-manager, cnpg, falco, \
                                 kyverno, minio, vso) keep running, unmanaged: declare each under \
                                 `addons` as you move it";

/// What the user has of an installation.
pub struct Installation {
    pub values: CustomValues,
    /// Files with the Secrets of git credentials and clusters, plain or sops-encrypted.
    pub secret_files: Vec<Source>,
    /// The name for the cluster that Argo CD runs on, if none of the cluster secrets names it.
    pub fallback_cluster: String,
    /// What each of its clusters runs.
    pub platform: Platform,
}

pub struct Import {
    pub draft: Draft,
    /// What was not carried over, or needs a look.
    pub notes: Vec<String>,
}

/// Drafts the zone named `zone`. Nothing is written.
pub fn draft(zone: &str, installation: Installation) -> Result<Import> {
    let mut values = installation.values;
    let mut notes = Vec::new();

    let Some(repo) = values.take_text(REPO_POINTER) else {
        let unset = error("`dsoZoneRepo` is not set")
            .at(values.span())
            .hint("give the custom-values.yaml that was installed");
        return Err(unset.into());
    };
    // The operator's key serves twice: it opens any encrypted files, and stays the cluster's key.
    let operator_keys = take_operator_keys(&mut values, &mut notes);
    let imported = secrets::read(installation.secret_files, &operator_keys, &mut notes)?;

    let cluster = secrets::argocd_cluster(&imported, installation.fallback_cluster, &mut notes);
    let admin_key = Key::admin()?;
    let cluster_key = Key::cluster(zone, &cluster, operator_keys.into_first())?;

    let mut argocd = ArgoCd::on_cluster(cluster);
    argocd.namespace = secrets::argocd_namespace(&imported, &mut notes);
    web_ui::carry_over(&mut values, &mut argocd);
    sign_in::carry_over(&mut values, &mut argocd, &mut notes)?;
    for secret in imported {
        secrets::carry_over(secret, &mut argocd, &mut notes);
    }
    notes.extend(values.leftover_notes());
    notes.push(OTHER_ADDONS_NOTE.to_owned());

    let draft = Draft {
        drafted_by: DraftedBy::Import,
        name: zone.to_owned(),
        repo,
        has_console: true,
        // The installation that is taken over has an operator of its own.
        vault: None,
        argocd,
        platform: installation.platform,
        admin_key,
        cluster_key,
    };
    Ok(Import { draft, notes })
}

/// The private keys with which the cluster's SOPS operator decrypts: usually one, and none if the
/// values hold none that is valid. The user gets a note either way.
fn take_operator_keys(values: &mut CustomValues, notes: &mut Vec<String>) -> Identities {
    // A value that is absent or not base64 reads as an empty key file, which gets its note below.
    let wrapped = values.take_text(AGE_KEY_POINTER).unwrap_or_default();
    let encoded: String = wrapped.split_whitespace().collect();
    let key_file = Zeroizing::new(BASE64_STANDARD.decode(encoded).unwrap_or_default());

    let mut identities = Identities::default();
    let added = identities.add(&String::from_utf8_lossy(&key_file), AGE_KEY_POINTER);
    if added.is_err() || identities.is_empty() {
        notes.push(
            "the age key is missing or a placeholder, so the cluster gets a new one".to_owned(),
        );
        return Identities::default();
    }
    notes.push(
        "the age key is kept, but cpin-external-cluster showed it in its Applications: rotate it \
         soon"
            .to_owned(),
    );
    identities
}
