//! What the report says of an environment.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::access::{self, Grant};
use super::deployed::{self, Deployed};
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

/// All that is deployed to an environment's namespace.
pub struct FinalEnvironment<'a> {
    pub environment: &'a Environment,
    pub unit: &'a Unit<'a>,
    /// Its apps, if their sources were read.
    pub rendered: &'a [Application<'a>],
    pub objects: Vec<Deployed<'a>>,
    /// The AppProject of its apps.
    project: &'a Value,
}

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

impl<'a> FinalEnvironment<'a> {
    pub fn new(
        environment: &'a Environment,
        unit: &'a Unit<'a>,
        rendered: &'a [Application<'a>],
    ) -> Self {
        let project = unit.find(kinds::APP_PROJECT, &environment.id);
        let project = project.map_or(&Value::Null, |project| &project.body);
        let built = unit
            .below(Folder::Namespace)
            .chain(unit.below(Folder::AllHooks));
        Self {
            environment,
            unit,
            rendered,
            objects: deployed::gather(built, rendered, project),
            project,
        }
    }

    /// Whether its apps may not ship objects of this kind.
    pub fn forbids(&self, kind: Kind) -> bool {
        let forbidden = self.project["spec"]["namespaceResourceBlacklist"].items();
        forbidden.contains(&json!({"group": kind.group, "kind": kind.name}))
    }
}

impl<'a> EnvironmentFacts<'a> {
    pub fn new(zone: &'a Zone, built: &FinalEnvironment<'a>, network: Network) -> Self {
        let FinalEnvironment {
            environment,
            unit,
            rendered,
            project,
            ..
        } = *built;
        Self {
            name: environment.reference(),
            description: environment.description.as_deref().map(redact),
            cluster: &zone.cluster_of(environment).name,
            namespace: &environment.namespace,
            pod_security: PodSecurity::of(environment, unit),
            observed: environment.is_observed,
            holds: HoldFacts::of_environment(environment, project),
            protected: environment.protected,
            strict: built.forbids(kinds::NETWORK_POLICY),
            may_ship_sops_secrets: !built.forbids(kinds::SOPS_SECRET),
            quota: quota(unit),
            access: access::of_environment(project, &built.objects),
            applications: sync::applications(zone, environment, unit, rendered),
            network,
            secrets: secrets(environment, unit),
        }
    }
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
