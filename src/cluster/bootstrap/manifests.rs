//! Gathers the manifests of a bootstrap. The Secrets are made here, in clear and only in memory.
//! The rest are the compiler's.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::AGE_KEY_SECRET;
use super::repositories::Repository;
use crate::compile::Compiler;
use crate::compile::layout::Folder;
use crate::kube::{Manifest, kinds};
use crate::repo::keyring;
use crate::repo::own_keys::Key;
use crate::repo::secrets::{self, Values};
use crate::repo::workspace::Workspace;
use crate::sops::{self, Identities, Recipient};
use crate::text::{Result, error};
use crate::zone::model::{Cluster, SECRET_TYPE, Zone};
use crate::zone::names::{CLUSTER_LABEL, ZONE_LABEL};

/// The manifests that bootstrap a cluster, in the order in which they must be applied.
pub fn for_cluster(
    workspace: &Workspace,
    compiler: &Compiler,
    cluster: &Cluster,
    key_files: &[PathBuf],
) -> Result<Vec<Value>> {
    let zone = &compiler.zone;
    let units = compiler.platform()?;
    let identities = find_private_keys(zone, cluster, key_files)?;
    let mut manifests = Vec::new();

    if let Some(operator) = cluster.addon("sops")
        && !cluster.own_recipients.is_empty()
    {
        // The clusters' units come first, in the order of the clusters.
        if let Some(namespace) = units[cluster.index].find(kinds::NAMESPACE, &operator.namespace) {
            manifests.push(namespace.body.clone());
        }

        check_operator_can_decrypt(workspace, zone, cluster)?;
        let keys = operator_keys(cluster, &identities)?;
        let mut key_secret = secret_manifest(AGE_KEY_SECRET, &operator.namespace, &keys);
        key_secret["metadata"]["labels"] = json!({
            ZONE_LABEL: zone.name.value,
            CLUSTER_LABEL: cluster.name.value,
        });
        manifests.push(key_secret);
    }

    if zone.runs_argocd(cluster) {
        for repository in Repository::needed_first(zone) {
            if let Some(values) = repository.login(workspace, zone, &identities)? {
                let name = repository.secret_name;
                let mut secret = secret_manifest(name, &zone.argocd.namespace, &values);
                secret["metadata"]["labels"] = json!({SECRET_TYPE: "repository"});
                manifests.push(secret);
            }
        }
        for object in units.iter().flat_map(|unit| unit.below(Folder::Bootstrap)) {
            manifests.push(object.body.clone());
        }
    }

    // Namespaces go first. The sort is stable, so the rest keep their order.
    manifests.sort_by_key(|manifest| !manifest.is(kinds::NAMESPACE));
    Ok(manifests)
}

/// Collects private keys from where sops looks, from `key_files`, and from where `init` puts the
/// cluster's key.
fn find_private_keys(zone: &Zone, cluster: &Cluster, key_files: &[PathBuf]) -> Result<Identities> {
    let mut identities = keyring::find(cluster.recipients.iter().map(Recipient::as_str))?;
    for file in key_files {
        keyring::add_file(&mut identities, file)?;
    }
    if let Ok(usual_file) = Key::cluster_file(&zone.name, &cluster.name)
        && usual_file.exists()
    {
        keyring::add_file(&mut identities, &usual_file)?;
    }
    Ok(identities)
}

/// Refuses to give the operator keys that cannot decrypt one of the cluster's sealed files. While a
/// key is rotated, the operator must keep the old one until no file needs it.
fn check_operator_can_decrypt(workspace: &Workspace, zone: &Zone, cluster: &Cluster) -> Result<()> {
    for secret in zone.secrets_on(cluster) {
        let Some(file) = secrets::read(workspace, &zone.name, &secret.reference)? else {
            continue;
        };

        let can_decrypt = cluster
            .own_recipients
            .iter()
            .any(|recipient| file.recipients().contains(recipient.as_str()));
        if !can_decrypt {
            let reference = &secret.reference;
            let message =
                format!("the SOPS operator could not decrypt {reference} with these keys");
            let hint = "run `zonegen secret rekey` and publish first, \
                        or list the old recipient too";
            return Err(error(message).hint(hint).into());
        }
    }
    Ok(())
}

/// The operator's key file. It has the cluster's own keys, and never an admin's.
fn operator_keys(cluster: &Cluster, identities: &Identities) -> Result<Values> {
    let mut key_file = String::new();
    for recipient in &cluster.own_recipients {
        let Some(identity) = identities.get(recipient.as_str()) else {
            let public_key = sops::abbreviate(recipient.as_str());
            let message = format!("cannot find the private key of {public_key}");
            let hint = "give its file with --age-key; the operator needs every key of `recipients`";
            return Err(error(message).at(&cluster.name.span).hint(hint).into());
        };
        key_file.push_str(identity.secret().expose_secret());
        key_file.push('\n');
    }

    let mut values = Values::new();
    values.insert("keys.txt".to_owned(), key_file.into_bytes().into());
    Ok(values)
}

fn secret_manifest(name: &str, namespace: &str, values: &Values) -> Value {
    let data: Value = values
        .iter()
        .map(|(key, value)| (key.as_str(), BASE64_STANDARD.encode(value.expose_secret())))
        .collect();
    json!({
        "apiVersion": kinds::SECRET.api_version(),
        "kind": kinds::SECRET.name,
        "metadata": {"name": name, "namespace": namespace},
        "data": data,
    })
}
