//! Who may talk to whom, from the final policies, with selectors turned back into the spec's names.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::Value;

use crate::compile::object::{Cause, Object};
use crate::compile::unit::Unit;
use crate::kube::traffic::{self, Direction, Flow, Peer};
use crate::kube::{Labels, Lenient, Manifest, Port, selector};
use crate::review::reach::{self, Moment, RuleCauses};
use crate::zone::model::{self, Environment, Profile, Zone};

/// One allowed connection, as an arrow between an environment's pods and a peer.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Edge<'a> {
    inbound: bool,
    pods: String,
    peer: String,
    /// The environment that the peer is in, if the rule names its namespace.
    link: Option<String>,
    /// Whether the peer is in the same namespace.
    local: bool,
    ports: String,
    /// The line of the spec or of an overlay, or the default, that allows it.
    line: String,
    policy: &'a str,
}

pub struct Graph<'a> {
    zone: &'a Zone,
    /// By the names of their cluster and their namespace.
    environments: HashMap<(&'a str, &'a str), Place<'a>>,
}

/// An environment, with the name of each app and migration by its selector's labels.
struct Place<'a> {
    environment: &'a Environment,
    names: HashMap<&'a Labels, String>,
}

impl<'a> Graph<'a> {
    pub fn new(zone: &'a Zone) -> Self {
        let mut environments = HashMap::new();
        for environment in &zone.environments {
            let cluster = zone.cluster_of(environment).name.as_str();
            environments.insert(
                (cluster, environment.namespace.as_str()),
                Place::new(environment),
            );
        }
        Self { zone, environments }
    }

    pub fn flows<'unit>(&self, environment: &Environment, unit: &'unit Unit) -> Vec<Edge<'unit>> {
        let cluster = self.zone.cluster_of(environment).name.as_str();
        let Some(place) = self
            .environments
            .get(&(cluster, environment.namespace.as_str()))
        else {
            return Vec::new();
        };

        let mut edges = Vec::new();
        let mut seen = HashSet::new();
        for policy in reach::policies(unit, Moment::Running) {
            let causes = RuleCauses::of(policy);
            for flow in traffic::flows(&policy.body) {
                let edge = self.edge(place, policy, &flow, causes.get(flow.direction, flow.rule));
                // A named peer may be several selectors, which all make the same edge.
                if seen.insert(edge.clone()) {
                    edges.push(edge);
                }
            }
        }
        edges
    }

    fn edge<'unit>(
        &self,
        place: &Place,
        policy: &'unit Object,
        flow: &Flow,
        cause: &Cause,
    ) -> Edge<'unit> {
        let cluster = self.zone.cluster_of(place.environment);
        let is_local = matches!(flow.peer, Peer::Pods { namespaces, .. } if namespaces.is_none());
        let peer_place = flow.peer.namespace().and_then(|namespace| {
            let address = (cluster.name.as_str(), namespace);
            self.environments.get(&address)
        });

        let peer = match (&flow.peer, peer_place) {
            (Peer::Pods { pods, .. }, _) if is_local => place.pods_name(pods),
            (Peer::Pods { pods, .. }, Some(other)) => {
                format!(
                    "{}: {}",
                    other.environment.reference(),
                    other.pods_name(pods)
                )
            }
            (peer, _) => match well_known_name(&cluster.profile, peer) {
                Some(name) => name.to_owned(),
                None => peer.describe(),
            },
        };
        Edge {
            inbound: flow.direction == Direction::Ingress,
            pods: place.pods_name(flow.pods),
            peer,
            link: peer_place.map(|other| other.environment.reference()),
            local: is_local,
            ports: Port::describe(&flow.ports),
            line: cause.to_string(),
            policy: policy.body.name(),
        }
    }
}

impl<'a> Place<'a> {
    fn new(environment: &'a Environment) -> Self {
        let mut names = HashMap::new();
        // An empty selector is every pod's, and not this app's.
        for app in environment
            .apps
            .iter()
            .filter(|app| !app.selector().is_empty())
        {
            names.entry(app.selector()).or_insert(app.name.to_string());
            if let Some(migration) = &app.migration {
                let name = format!("{} migration", app.name);
                names.entry(&migration.policy.selector).or_insert(name);
            }
        }
        Self { environment, names }
    }

    /// The app or the migration whose selector is `pods`, or else the selector in words.
    fn pods_name(&self, pods: &Value) -> String {
        let labels = pods["matchLabels"].to_labels();
        match self.names.get(&labels) {
            Some(name) if selector::of(&labels) == *pods => name.clone(),
            _ => traffic::describe_pods(pods),
        }
    }
}

/// Which of the cluster's named peers this is, if any.
fn well_known_name(profile: &Profile, peer: &Peer) -> Option<&'static str> {
    let is_among = |known: &[model::Peer]| known.iter().any(|known| is_same_peer(known, peer));

    if matches!(peer, Peer::CiliumDns(_)) || profile.dns.iter().any(|rule| is_among(&rule.peers)) {
        Some("DNS")
    } else if is_among(&profile.ingress_controller) {
        Some("ingress controller")
    } else if is_among(&profile.monitoring) {
        Some("monitoring")
    } else if is_among(&profile.api_server) {
        Some("the API server")
    } else if is_internet(peer) {
        Some("the internet")
    } else {
        None
    }
}

/// Whether `peer`, read from a policy, is what zonegen writes for `known`.
fn is_same_peer(known: &model::Peer, peer: &Peer) -> bool {
    match (known, peer) {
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
        }
        (model::Peer::Block { cidr: known, .. }, Peer::Block { cidr, .. }) => cidr == known,
        _ => false,
    }
}

/// Whether the peer is the internet as zonegen writes it: every address but the private ones.
fn is_internet(peer: &Peer) -> bool {
    matches!(peer, Peer::Block { cidr, except } if cidr.prefix_len() == 0 && !except.is_empty())
}
