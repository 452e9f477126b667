//! A namespace as traffic meets it. It owns its data, so that it can outlast the manifests and serve
//! the namespaces that call it.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

use crate::kube::annotations::is_passing_hook;
use crate::kube::pods::{Pods, selector_of_service};
use crate::kube::traffic::{self, Direction, Endpoint, Flow, Pod, Side};
use crate::kube::{Labels, Lenient, Manifest, NAMESPACE_NAME, Port, kinds, selector};
use crate::rules::Holder;
use crate::rules::install::Install;
use crate::rules::operators::{self, Made};
use crate::zone::model::App;

pub struct Network {
    /// The project and the name of its environment.
    pub(super) environment: (String, String),
    /// The name and the selector of each app that has one.
    apps: Vec<(String, Value)>,
    labels: Labels,
    policies: Vec<Value>,
    pub(super) services: Vec<Value>,
    pub(super) pods: Vec<Pods>,
    /// Why it may have more Services than these.
    pub(super) doubt_of_services: Option<String>,
    /// Whether its pods were read from a cluster.
    pub(super) is_live: bool,
    blocks_may_match_pods: bool,
}

pub struct WrittenPeer {
    pub written: Value,
    /// Whether a rule with this peer opens the other end too, as one that names a part of its own
    /// project does.
    pub opens_both_ends: bool,
}

impl Network {
    pub(in crate::rules) fn of(install: &Install) -> Self {
        let surroundings = install.surroundings;
        let cluster_policies = surroundings.cluster_policies.iter().copied();
        let (environment, apps) = match surroundings.holder {
            Holder::Environment(held) => (
                (held.project.to_string(), held.name.to_string()),
                &held.apps[..],
            ),
            _ => Default::default(),
        };
        let mut apps: Vec<&App> = apps.iter().filter(|app| app.has_selector).collect();
        apps.sort_by_key(|app| Reverse(app.selector().len()));

        let mut network = Self {
            environment,
            apps: apps
                .iter()
                .map(|app| (app.name.to_string(), selector::of(app.selector())))
                .collect(),
            labels: Labels::new(),
            policies: cluster_policies.cloned().collect(),
            services: Vec::new(),
            pods: install.pods().to_vec(),
            doubt_of_services: install.doubt_of(Made::Services).map(str::to_owned),
            is_live: surroundings.live_cluster.is_some(),
            blocks_may_match_pods: surroundings
                .cluster
                .is_none_or(|cluster| !cluster.profile.is_cilium()),
        };

        for resource in install.installed() {
            let object = resource.body;
            if traffic::is_any_policy(object) {
                network.policies.push(object.clone());
            } else if object.is(kinds::SERVICE) {
                network.services.push(object.clone());
            } else if object.is(kinds::NAMESPACE) && resource.located.is_built() {
                network.labels = object["metadata"]["labels"].to_labels();
            }
            network.services.extend(operators::services_of(object));
        }
        let name = surroundings.namespace().to_owned();
        network.labels.insert(NAMESPACE_NAME.to_owned(), name);
        network
    }

    /// The app whose `selector` matches the pods. Of several, the one that asks for most labels.
    pub(super) fn app_selecting(&self, pods: &Pods) -> Option<&str> {
        let (name, _) = self
            .apps
            .iter()
            .find(|(_, selector)| pods.may_match(selector))?;
        Some(name)
    }

    /// Pods of this namespace, as a rule that is written in `from` names them.
    pub(super) fn as_peer(&self, pods: &Pods, from: &Self) -> WrittenPeer {
        let (project, environment) = &self.environment;
        let is_of_same_project = *project == from.environment.0;
        let mut fields = Map::new();
        if !is_of_same_project {
            fields.insert("project".to_owned(), json!(project));
        }
        if self.environment != from.environment {
            fields.insert("environment".to_owned(), json!(environment));
        }
        if let Some(app) = self.app_selecting(pods) {
            fields.insert("app".to_owned(), json!(app));
        }

        let opens_both_ends = is_of_same_project && !fields.is_empty();
        if fields.is_empty() {
            fields.insert("pods".to_owned(), json!(pods.identifying_labels()));
        }
        WrittenPeer {
            written: fields.into(),
            opens_both_ends,
        }
    }

    pub(super) fn service(&self, name: &str) -> Option<&Value> {
        self.services.iter().find(|service| service.name() == name)
    }

    /// The pods that a Service leads to. `None` if it has no selector.
    pub(super) fn backends(&self, service: &Value) -> Option<Vec<&Pods>> {
        Some(self.lasting_pods(&selector_of_service(service)?))
    }

    /// The pods that a selector matches, less those of hooks.
    pub(super) fn lasting_pods(&self, selector: &Value) -> Vec<&Pods> {
        let matching = self.pods.iter().filter(|pods| pods.may_match(selector));
        matching.filter(|pods| !pods.is_hook).collect()
    }

    pub(super) fn pod(&self, pods: &Pods) -> Pod {
        Pod {
            namespace_labels: self.labels.clone(),
            labels: pods.labels.clone(),
        }
    }

    /// Whether the policies surely keep `pods` from talking with `peer`. `port` has each name and
    /// number that the port goes by.
    pub(super) fn blocks(
        &self,
        pods: &Pods,
        direction: Direction,
        peer: &Endpoint,
        port: &[Port],
    ) -> bool {
        let side = Side {
            pod: &self.pod(pods),
            direction,
            peer,
            port,
            is_port_known: true,
            is_peer_foreign: false,
            blocks_may_match_pods: self.blocks_may_match_pods,
        };
        !pods.is_on_host_network && side.is_blocked_by(&self.policies_for(pods))
    }

    /// All that the policies allow `pods` in one direction. `None` if they do not limit them, or
    /// have rules that zonegen cannot read.
    pub(super) fn flows(&self, pods: &Pods, direction: Direction) -> Option<Vec<Flow<'_>>> {
        let mut policies = self.policies_for(pods);
        if pods.is_on_host_network || policies.iter().copied().any(traffic::is_partly_unread) {
            return None;
        }
        policies.retain(|policy| traffic::isolates(policy, &pods.labels, direction));
        if policies.is_empty() {
            return None;
        }
        let flows = policies.into_iter().flat_map(traffic::flows);
        Some(flows.filter(|flow| flow.direction == direction).collect())
    }

    /// A policy that is deleted after the sync serves only hooks.
    fn policies_for(&self, pods: &Pods) -> Vec<&Value> {
        let policies = self.policies.iter();
        policies
            .filter(|policy| pods.is_hook || !is_passing_hook(policy))
            .collect()
    }
}
