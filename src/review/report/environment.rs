//! What the report says of an environment.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::access::{self, Grant};
use super::holds::HoldFacts;
use super::network::Network;
use super::pod_security::PodSecurity;
use super::sync::{self, ApplicationFacts};
use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::{Kind, Lenient, Manifest, kinds};
use crate::review::rendered::Application;
use crate::text::redact;
use crate::zone::model::{Environment, SecretRef, Zone};

#[derive(Serialize)]
pub struct EnvironmentFacts<'a> {
    /// `project/environment`.
    name: String,
    description: Option<String>,
    cluster: &'a str,
    namespace: &'a str,
    #[serde(flatten)]
    pod_security: PodSecurity,
    observed: bool,
    #[serde(flatten)]
    holds: HoldFacts,
    protected: bool,
    /// Whether the apps are forbidden to ship NetworkPolicies.
    strict: bool,
    #[serde(rename = "mayShipSopsSecrets")]
    may_ship_sops_secrets: bool,
    /// As `memory 4Gi`.
    quota: Vec<String>,
    access: Vec<Grant>,
    applications: Vec<ApplicationFacts<'a>>,
    network: Network,
    /// Its own, and the shared ones that it gets a copy of.
    secrets: Vec<&'a SecretRef>,
}

impl<'a> EnvironmentFacts<'a> {
    /// `rendered` are its apps, if their sources were read.
    pub fn new(
        zone: &'a Zone,
        environment: &'a Environment,
        unit: &'a Unit,
        rendered: &[Application],
        network: Network,
    ) -> Self {
        let project = unit.find(kinds::APP_PROJECT, &environment.id);
        let project = project.map_or(&Value::Null, |project| &project.body);
        Self {
            name: environment.reference(),
            description: environment.description.as_deref().map(redact),
            cluster: &zone.cluster_of(environment).name,
            namespace: &environment.namespace,
            pod_security: PodSecurity::of(environment, unit),
            observed: environment.is_observed,
            holds: HoldFacts::of_environment(environment, project),
            protected: environment.protected,
            strict: forbids(project, kinds::NETWORK_POLICY),
            may_ship_sops_secrets: !forbids(project, kinds::SOPS_SECRET),
            quota: quota(unit),
            access: access::grants(project, unit),
            applications: sync::applications(zone, environment, unit, rendered),
            network,
            secrets: secrets(environment, unit),
        }
    }
}

fn forbids(project: &Value, kind: Kind) -> bool {
    let forbidden = project["spec"]["namespaceResourceBlacklist"].items();
    forbidden.contains(&json!({"group": kind.group, "kind": kind.name}))
}

/// Each amount of each quota, as `memory 4Gi`. A limit that only repeats its request is left out.
fn quota(unit: &Unit) -> Vec<String> {
    let mut amounts = Vec::new();
    for object in unit.below(Folder::Namespace) {
        if !object.body.is(kinds::RESOURCE_QUOTA) {
            continue;
        }
        let hard = &object.body["spec"]["hard"];
        for (resource, amount) in hard.entries() {
            if let Some(limited) = resource.strip_prefix("limits.")
                && hard[format!("requests.{limited}")] == *amount
            {
                continue;
            }
            let resource = resource.trim_start_matches("requests.");
            amounts.push(match amount.as_str() {
                Some(text) => format!("{resource} {text}"),
                None => format!("{resource} {amount}"),
            });
        }
    }
    amounts
}

fn secrets<'a>(environment: &'a Environment, unit: &Unit) -> Vec<&'a SecretRef> {
    let deployed: HashSet<&str> = unit
        .below(Folder::Namespace)
        .filter(|object| object.body.is(kinds::SOPS_SECRET))
        .map(|object| object.body.name())
        .collect();
    let secrets = environment.secrets.iter();
    secrets
        .filter(|secret| deployed.contains(secret.name.as_str()))
        .map(|secret| &secret.reference)
        .collect()
}
