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

const REPO: &str = "/dsoZoneRepo";
const AGE_KEY: &str = "/appValues/sops/key/base64_content";

const OTHER_ADDONS_NOTE: &str = "cpin-external-cluster's other add-ons (cert-manager, cnpg, falco, \
                                 kyverno, minio, vso) keep running, unmanaged: declare each under \
                                 `addons` as you move it";

/// What the user has of an installation.
pub struct Installation {
    pub values: CustomValues,
    /// Files with the Secrets of git credentials and clusters, plain or sops-encrypted.
    pub secret_files: Vec<Source>,
    /// The name of Argo CD's own cluster, in case no cluster secret gives it.
    pub cluster: String,
    /// What each of its clusters runs.
    pub platform: Platform,
}

pub struct Import {
    pub draft: Draft,
    /// What was not carried over, or needs a look.
    pub notes: Vec<String>,
}

pub fn draft(zone: &str, installation: Installation) -> Result<Import> {
    let mut values = installation.values;
    let mut notes = Vec::new();

    let Some(repo) = values.take_text(REPO) else {
        let unset = error("`dsoZoneRepo` is not set")
            .at(values.span())
            .hint("give the custom-values.yaml that was installed");
        return Err(unset.into());
    };
    let identities = take_age_key(&mut values, &mut notes);
    let secrets = secrets::read(installation.secret_files, &identities)?;

    let cluster = secrets::argocd_cluster(&secrets).unwrap_or(installation.cluster);
    let admin_key = Key::admin()?;
    let cluster_key = Key::cluster(zone, &cluster, identities.into_first())?;

    let mut argocd = ArgoCd::on_cluster(cluster);
    argocd.namespace = secrets::argocd_namespace(&secrets, &mut notes);
    web_ui::carry_over(&mut values, &mut argocd);
    sign_in::carry_over(&mut values, &mut argocd, &mut notes)?;
    for secret in secrets {
        secrets::carry_over(secret, &mut argocd, &mut notes);
    }
    notes.extend(values.untaken());
    notes.push(OTHER_ADDONS_NOTE.to_owned());

    let draft = Draft {
        drafted_by: DraftedBy::Import,
        name: zone.to_owned(),
        repo,
        has_console: true,
        argocd,
        platform: installation.platform,
        admin_key,
        cluster_key,
    };
    Ok(Import { draft, notes })
}

/// The key with which the cluster's SOPS operator decrypts, if the values hold one.
fn take_age_key(values: &mut CustomValues, notes: &mut Vec<String>) -> Identities {
    let wrapped = values.take_text(AGE_KEY).unwrap_or_default();
    let encoded: String = wrapped.split_whitespace().collect();
    let key_file = Zeroizing::new(BASE64_STANDARD.decode(encoded).unwrap_or_default());

    let mut identities = Identities::default();
    let added = identities.add(&String::from_utf8_lossy(&key_file), AGE_KEY);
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
