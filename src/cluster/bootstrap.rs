//! What cannot come from git, and the checks that keep it from landing on the wrong cluster or at the wrong time.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::Kubectl;
use crate::compile::Compiler;
use crate::compile::layout::Folder;
use crate::kube::Manifest;
use crate::kube::kinds;
use crate::repo::keyring;
use crate::repo::own_keys::Key;
use crate::repo::secrets::{self, Values};
use crate::repo::workspace::Workspace;
use crate::sops::{self, Identities};
use crate::text::{Result, error};
use crate::zone::model::{Cluster, SECRET_TYPE, Zone};
use crate::zone::names::{
    BOOTSTRAP_CREDENTIAL, CLUSTER_LABEL, ENVIRONMENT_SET, PLATFORM_SET, ZONE_LABEL,
};

/// The Secret that the catalogue's `sops` add-on mounts.
const AGE_KEY: &str = "sops-age-key";

/// In the order in which they must be applied.
pub fn manifests(
    workspace: &Workspace,
    compiler: &Compiler,
    index: usize,
    key_files: &[PathBuf],
) -> Result<Vec<Value>> {
    let (zone, units) = (&compiler.zone, compiler.platform()?);
    let cluster = &zone.clusters[index];
    let mut identities = keyring::find(
        cluster
            .recipients
            .iter()
            .map(|recipient| recipient.as_str()),
    )?;
    let usual = Key::cluster_file(&zone.name, &cluster.name)
        .ok()
        .filter(|path| path.exists());
    key_files
        .iter()
        .chain(&usual)
        .try_for_each(|path| keyring::add_file(&mut identities, path))?;

    let mut manifests = Vec::new();
    if let Some(operator) = cluster
        .addon("sops")
        .filter(|_| !cluster.own_recipients.is_empty())
    {
        manifests.extend(
            units[index]
                .find(kinds::NAMESPACE, &operator.namespace)
                .map(|object| object.body.clone()),
        );
        check_sealed_for_operator(workspace, zone, index)?;
        let mut key = secret(
            AGE_KEY,
            &operator.namespace,
            &operator_keys(cluster, &identities)?,
        );
        key["metadata"]["labels"] = owner_labels(zone, cluster);
        manifests.push(key);
    }
    if index == zone.argocd.cluster {
        manifests.extend(credential(workspace, zone, &identities)?);
        manifests.extend(
            units
                .iter()
                .flat_map(|unit| unit.below(Folder::Bootstrap))
                .map(|object| object.body.clone()),
        );
    }
    manifests.sort_by_key(|manifest| manifest.kind() != "Namespace");
    Ok(manifests)
}

fn secret(name: &str, namespace: &str, values: &Values) -> Value {
    let data: Value = values
        .iter()
        .map(|(key, value)| (key.as_str(), BASE64_STANDARD.encode(value.expose_secret())))
        .collect();
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "data": data})
}

/// The cluster's own keys, and never an admin's.
fn operator_keys(cluster: &Cluster, identities: &Identities) -> Result<Values> {
    let mut keys = String::new();
    for recipient in &cluster.own_recipients {
        let missing = || {
            let message = format!(
                "the private key of {} is not at hand",
                sops::abbreviate(recipient.as_str())
            );
            error(message)
                .at(&cluster.name.span)
                .hint("give its file with --age-key; the operator needs every key of `recipients`")
        };
        keys += identities
            .get(recipient.as_str())
            .ok_or_else(missing)?
            .secret()
            .expose_secret();
        keys.push('\n');
    }
    Ok(Values::from([(
        "keys.txt".to_owned(),
        keys.into_bytes().into(),
    )]))
}

/// The sealed credential that covers the zone repository, as one for just that repository.
fn credential(
    workspace: &Workspace,
    zone: &Zone,
    identities: &Identities,
) -> Result<Option<Value>> {
    let repo = zone.target.repo.as_str();
    let candidates = zone.argocd.secrets.iter().filter(|it| {
        it.labels
            .get(SECRET_TYPE)
            .is_some_and(|kind| kind == "repo-creds")
    });
    let covering = candidates.filter_map(|it| {
        Some((
            it.clear_values()
                .find(|(key, url)| *key == "url" && repo.starts_with(url))?
                .1,
            it,
        ))
    });
    let Some((_, declared)) = covering.max_by_key(|(url, _)| url.len()) else {
        return Ok(None);
    };
    let unsealed = || {
        error(format!("{0} is not sealed yet", declared.reference))
            .hint(format!("run `zonegen secret set {}`", declared.reference))
    };
    let file = secrets::read(workspace, &zone.name, &declared.reference)?.ok_or_else(unsealed)?;
    let mut values = secrets::open(&file, identities)?;
    let clear = declared
        .clear_values()
        .chain([("url", repo), ("type", "git")]);
    values.extend(clear.map(|(key, text)| (key.to_owned(), text.as_bytes().to_vec().into())));
    let mut body = secret(BOOTSTRAP_CREDENTIAL, &zone.argocd.namespace, &values);
    body["metadata"]["labels"] = json!({SECRET_TYPE: "repository"});
    Ok(Some(body))
}

pub fn helm_arguments(zone: &Zone, values: &str) -> Vec<String> {
    let chart = &zone.argocd.chart;
    let source = match chart.repo.starts_with("http") {
        true => vec![chart.name.clone(), "--repo".to_owned(), chart.repo.clone()],
        false => vec![format!(
            "oci://{}/{}",
            chart.repo.trim_start_matches("oci://"),
            chart.name
        )],
    };
    let start = ["upgrade", "--install", &chart.release].map(str::to_owned);
    let end = [
        "--version",
        &chart.version,
        "--namespace",
        &zone.argocd.namespace,
        "--create-namespace",
        "--values",
        values,
        "--wait",
    ];
    start
        .into_iter()
        .chain(source)
        .chain(end.map(str::to_owned))
        .collect()
}

fn owner_labels(zone: &Zone, cluster: &Cluster) -> Value {
    json!({ZONE_LABEL: zone.name.value, CLUSTER_LABEL: cluster.name.value})
}

/// In a rotation, the operator must keep the old key until no file needs it.
fn check_sealed_for_operator(workspace: &Workspace, zone: &Zone, index: usize) -> Result<()> {
    let keys = &zone.clusters[index].own_recipients;
    for secret in zone.secrets_on(&zone.clusters[index]) {
        let file = secrets::read(workspace, &zone.name, &secret.reference)?;
        if file.is_some_and(|file| {
            !keys
                .iter()
                .any(|key| file.recipients().contains(key.as_str()))
        }) {
            let closed = error(format!(
                "the operator could not open {} with these keys",
                secret.reference
            ));
            return Err(closed
                .hint("run `zonegen secret rekey` and publish first, or list the old recipient too")
                .into());
        }
    }
    Ok(())
}

/// Refuses to overwrite another cluster's key, or to point a live root Application at something else.
pub fn check_destination(
    zone: &Zone,
    cluster: &Cluster,
    manifests: &[Value],
    kubectl: &Kubectl,
) -> Result<()> {
    let live = |kind: &str, name: &str| {
        let ours = manifests
            .iter()
            .find(|it| kind.starts_with(&it.kind().to_lowercase()) && it.name() == name);
        ours.map(|ours| {
            Ok::<_, crate::text::Error>((ours, kubectl.get(kind, ours.namespace(), name)?))
        })
        .transpose()
    };
    if let Some((_, Some(key))) = live("secret", AGE_KEY)? {
        let labels = &key["metadata"]["labels"];
        if owner_labels(zone, cluster)
            .entries()
            .any(|(label, ours)| labels.get(label).is_some_and(|it| it != ours))
        {
            let (cluster, zone) = (labels[CLUSTER_LABEL].text(), labels[ZONE_LABEL].text());
            let taken = error(format!(
                "this context has the age key of cluster {cluster} of zone {zone}"
            ));
            return Err(taken
                .hint("check --context and --cluster; after a rename, add --force")
                .into());
        }
    }
    if let Some((ours, Some(root))) = live("application.argoproj.io", &zone.root_application())?
        && root["spec"]["source"] != ours["spec"]["source"]
    {
        let moved = error(
            "the live zone reads another repository, branch or folder, and would delete what the new one lacks",
        );
        return Err(moved
            .hint("publish there, compare the two, then add --force")
            .into());
    }
    Ok(())
}

/// Whether Argo CD is installed. ApplicationSets of upstream's under our names are an error, unless they can be adopted.
pub fn check_installation(zone: &Zone, kubectl: &Kubectl, adopt: bool) -> Result<bool> {
    let namespace = zone.argocd.namespace.as_str();
    let Some(sets) = kubectl.list("applicationsets.argoproj.io", Some(namespace))? else {
        return Ok(false);
    };
    let is_detached = || {
        kubectl
            .get("application.argoproj.io", namespace, "cpin-appsets")
            .map(|owner| owner.is_none())
    };
    for set in sets
        .iter()
        .filter(|set| set["metadata"]["labels"][ZONE_LABEL] != zone.name.value)
    {
        let hint = match set.name() {
            ENVIRONMENT_SET if adopt && zone.console.is_some() && is_detached()? => continue,
            ENVIRONMENT_SET => {
                "give the zone a `console`, detach the Application cpin-appsets, then add --adopt"
            }
            PLATFORM_SET => "remove it in a way that keeps its operators",
            _ => continue,
        };
        let (zone, set) = (&zone.name, set.name());
        let foreign = format!(
            "Argo CD is already installed here, with a {set} that zone {zone} did not make"
        );
        return Err(error(foreign)
            .hint(format!(
                "replacing it would delete its Applications: {hint}; see docs/migration.md"
            ))
            .into());
    }
    Ok(true)
}
