//! Selectors and addresses, turned back into the spec's names where one means just the same.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::internet;
use crate::kube::traffic::{self, Peer};
use crate::kube::{Labels, Lenient, selector};
use crate::zone::model::{self, Cluster, Environment, Profile, Zone};

#[derive(Serialize)]
pub struct PeerName {
    #[serde(rename = "peer")]
    pub name: String,
    /// The environment that the peer is in, if the rule names its namespace.
    link: Option<String>,
    /// Whether some of the peer is on the internet.
    internet: bool,
}

pub struct Names<'a> {
    zone: &'a Zone,
    /// By the index of their cluster, and their namespace.
    environments: HashMap<(usize, &'a str), Place<'a>>,
}

/// An environment, with the apps and migrations that have each selector.
struct Place<'a> {
    environment: &'a Environment,
    names: HashMap<&'a Labels, Vec<String>>,
}

impl<'a> Names<'a> {
    pub fn new(zone: &'a Zone) -> Self {
        let mut environments = HashMap::new();
        for environment in &zone.environments {
            let address = (environment.cluster, environment.namespace.as_str());
            environments.insert(address, Place::new(environment));
        }
        Self { zone, environments }
    }

    pub fn has_environment(&self, cluster: &Cluster, namespace: &str) -> bool {
        self.environments.contains_key(&(cluster.index, namespace))
    }

    /// The apps or the migration whose selector is `pods`, or else the selector in words.
    pub fn pods(&self, environment: &Environment, pods: &Value) -> String {
        let labels = pods["matchLabels"].to_labels();
        let place = self
            .environments
            .get(&(environment.cluster, environment.namespace.as_str()));
        match place.and_then(|place| place.names.get(&labels)) {
            Some(names) if selector::of(&labels) == *pods => names.join(", "),
            _ => traffic::describe_pods(pods),
        }
    }

    /// `peer` is from a policy of `environment`.
    pub fn peer(&self, environment: &Environment, peer: &Peer) -> PeerName {
        let profile = &self.zone.cluster_of(environment).profile;
        let other = peer
            .namespace()
            .and_then(|namespace| self.environments.get(&(environment.cluster, namespace)))
            .map(|place| place.environment);

        let name = match (peer, other) {
            (
                Peer::Pods {
                    namespaces: None,
                    pods,
                },
                _,
            ) => match self.pods(environment, pods) {
                name if name == traffic::describe_pods(pods) => format!("{name} of this namespace"),
                app => app,
            },
            (Peer::Pods { pods, .. }, Some(other)) => {
                format!("{}: {}", other.reference(), self.pods(other, pods))
            }
            _ => outside_name(profile, peer),
        };
        let is_api_server = is_one_address(peer) && is_among(&profile.api_server, peer);
        PeerName {
            name,
            link: other.map(Environment::reference),
            internet: !is_api_server && internet::overlaps(peer),
        }
    }
}

impl<'a> Place<'a> {
    fn new(environment: &'a Environment) -> Self {
        let mut names: HashMap<&Labels, Vec<String>> = HashMap::new();
        for app in &environment.apps {
            // An empty selector is every pod's, and not this app's.
            if !app.selector().is_empty() {
                names
                    .entry(app.selector())
                    .or_default()
                    .push(app.name.to_string());
            }
            if let Some(migration) = &app.migration {
                let name = format!("{} migration", app.name);
                names
                    .entry(&migration.policy.selector)
                    .or_default()
                    .push(name);
            }
        }
        Self { environment, names }
    }
}

/// The name of a peer that is in no environment.
fn outside_name(profile: &Profile, peer: &Peer) -> String {
    if is_among(internet::blocks(), peer) {
        return "the internet".to_owned();
    }
    let described = match peer {
        Peer::Anyone => "anyone, the internet too".to_owned(),
        Peer::Block { cidr, except } if cidr.prefix_len() == 0 && except.is_empty() => {
            format!("{cidr} (every address, private ones too)")
        }
        _ => peer.describe(),
    };

    let is_range = matches!(peer, Peer::Block { .. }) && !is_one_address(peer);
    match well_known_name(profile, peer) {
        // A range may hold more than what it is named for.
        Some(name) if is_range => format!("{name}, as {described}"),
        Some(name) => name.to_owned(),
        None => described,
    }
}

/// Which of the cluster's named peers this is, if any.
fn well_known_name(profile: &Profile, peer: &Peer) -> Option<&'static str> {
    let is_dns = profile.dns.iter().any(|rule| is_among(&rule.peers, peer));
    if is_dns || matches!(peer, Peer::CiliumDns(_)) {
        Some("DNS")
    } else if is_among(&profile.ingress_controller, peer) {
        Some("ingress controller")
    } else if is_among(&profile.monitoring, peer) {
        Some("monitoring")
    } else if is_among(&profile.api_server, peer) {
        Some("the API server")
    } else {
        None
    }
}

fn is_one_address(peer: &Peer) -> bool {
    matches!(peer, Peer::Block { cidr, .. } if cidr.prefix_len() == cidr.max_prefix_len())
}

/// Whether `peer`, read from a policy, is what zonegen writes for one of `known`.
fn is_among(known: &[model::Peer], peer: &Peer) -> bool {
    known.iter().any(|known| match (known, peer) {
        (
            model::Peer::Pods {
                namespaces: Some(namespace_labels),
                pods: pod_labels,
            },
            Peer::Pods {
                namespaces: Some(namespaces),
                pods,
            },
        ) => {
            selector::of(namespace_labels) == **namespaces
                && pods["matchLabels"].to_labels() == *pod_labels
                && pods["matchExpressions"].is_null()
        }
        (
            model::Peer::Block {
                cidr: known,
                except: known_holes,
            },
            Peer::Block { cidr, except },
        ) => cidr == known && except == known_holes,
        _ => false,
    })
}
