//! Looks in the zone's namespaces on one cluster for what Argo CD does not see: secrets that the
//! SOPS operator has not decrypted, and network policies that did not come from git.

use std::collections::HashSet;

use serde_json::Value;

use super::Remark;
use super::application::resources_of_kind;
use super::holds::environment_of;
use crate::cluster::Kubectl;
use crate::kube::{Lenient, Manifest, kinds};
use crate::text::{Result, is_within};
use crate::zone::model::Zone;
use crate::zone::names::{CONSOLE, MANAGED_BY, ZONE_LABEL};

/// The remarks on the cluster that `kubectl` points at. `applications` are all the live
/// Applications, whether or not they are the zone's.
pub fn inspect(zone: &Zone, kubectl: &Kubectl, applications: &[Value]) -> Result<Vec<Remark>> {
    let namespaces = kubectl.list_in_cluster("namespaces")?;
    let our_namespaces: HashSet<&str> = namespaces
        .iter()
        .filter(|namespace| belongs_to_zone(namespace, zone))
        .map(Manifest::name)
        .collect();

    let secrets = kubectl.list_in_cluster("sopssecrets.isindir.github.com")?;
    let mut remarks = undecrypted_secrets(zone, &secrets, &our_namespaces);

    let tracked = tracked_policies(applications);
    for policy in kubectl.list_in_cluster("networkpolicies.networking.k8s.io")? {
        let namespace = policy.namespace();
        if our_namespaces.contains(namespace) && !tracked.contains(&(namespace, policy.name())) {
            let policy = policy.id();
            remarks.push(Remark::UntrackedPolicy { policy });
        }
    }
    Ok(remarks)
}

/// Whether the namespace has the zone's label or, in a zone with a console, the label that the
/// console gives its own namespaces. One that is retired keeps its labels.
fn belongs_to_zone(namespace: &Value, zone: &Zone) -> bool {
    if let Some(environment) = environment_of(namespace)
        && zone
            .retired
            .iter()
            .any(|entry| is_within(&environment, &entry.name))
    {
        return false;
    }
    let labels = &namespace["metadata"]["labels"];
    labels[ZONE_LABEL] == zone.name.value
        || (zone.console.is_some() && labels[MANAGED_BY] == CONSOLE)
}

/// `secrets` are all the SopsSecrets of the cluster. The operator reports in the status of each.
fn undecrypted_secrets(
    zone: &Zone,
    secrets: &[Value],
    our_namespaces: &HashSet<&str>,
) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut pending = 0;
    for secret in secrets {
        let namespace = secret.namespace();
        if !our_namespaces.contains(namespace) && namespace != zone.argocd.namespace.value {
            continue;
        }
        match secret["status"]["message"].text() {
            "Healthy" => {}
            "" => pending += 1,
            message => remarks.push(Remark::SecretRefused {
                secret: secret.id(),
                message: message.to_owned(),
            }),
        }
    }

    if pending > 0 {
        let is_operator_running = secrets
            .iter()
            .any(|secret| secret["status"]["message"].is_string());
        remarks.push(Remark::SecretsPending {
            secrets: pending,
            is_operator_running,
        });
    }
    remarks
}

/// The namespace and the name of each NetworkPolicy that some Application has in git.
fn tracked_policies(applications: &[Value]) -> HashSet<(&str, &str)> {
    let mut tracked = HashSet::new();
    for application in applications {
        for policy in resources_of_kind(application, kinds::NETWORK_POLICY) {
            // Argo CD says that a hook requires pruning even while it is in git.
            let has_left_git = policy["requiresPruning"] == true && policy["hook"] != true;
            if !has_left_git {
                tracked.insert((policy["namespace"].text(), policy["name"].text()));
            }
        }
    }
    tracked
}
