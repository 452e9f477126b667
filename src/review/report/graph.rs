//! Who may talk to whom, from the final policies, with selectors turned back into the spec's names.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::compile::object::Unit;
use crate::kube::traffic::{self, Direction, Peer};
use crate::kube::{Manifest, Port, selector};
use crate::review::reach;
use crate::zone::model::{self, Environment, Profile, Zone};

/// Environments by their cluster's index and their namespace.
pub type Tenants<'a> = HashMap<(usize, &'a str), &'a Environment>;

pub fn flows(zone: &Zone, tenants: &Tenants, environment: &Environment, unit: &Unit) -> Value {
    let mut edges: Vec<Value> = Vec::new();
    for policy in reach::policies(unit, None) {
        for flow in traffic::flows(&policy.body) {
            let other = flow
                .peer
                .namespace()
                .and_then(|namespace| tenants.get(&(environment.cluster, namespace)));
            let peer = match (&flow.peer, other) {
                (
                    Peer::Pods {
                        namespaces: None,
                        pods,
                    },
                    _,
                ) => pods_name(environment, pods),
                (Peer::Pods { pods, .. }, Some(other)) => {
                    format!("{}: {}", other.reference(), pods_name(other, pods))
                }
                (peer, _) => peer_name(&zone.cluster_of(environment).profile, peer),
            };
            let edge = json!({
                "inbound": flow.direction == Direction::Ingress,
                "pods": pods_name(environment, flow.pods),
                "peer": peer,
                "link": other.map(|other| other.reference()),
                "local": matches!(flow.peer, Peer::Pods { namespaces: None, .. }),
                "ports": Port::describe(&flow.ports),
                "line": reach::cause(policy, flow.direction, flow.rule).to_string(),
                "policy": policy.body.name(),
            });
            // A named peer may be several selectors.
            if !edges.contains(&edge) {
                edges.push(edge);
            }
        }
    }
    edges.into()
}

fn pods_name(environment: &Environment, pods: &Value) -> String {
    let name = environment
        .apps
        .iter()
        .filter(|app| !app.selector().is_empty())
        .find_map(|app| {
            let is_migration = app
                .migration
                .as_ref()
                .is_some_and(|it| selector::of(&it.policy.selector) == *pods);
            let name = (selector::of(app.selector()) == *pods).then(|| app.name.to_string());
            name.or_else(|| is_migration.then(|| format!("{} migration", app.name)))
        });
    name.unwrap_or_else(|| traffic::describe_pods(pods))
}

fn peer_name(profile: &Profile, peer: &Peer) -> String {
    let is = |known: &model::Peer| match (known, peer) {
        (
            model::Peer::Pods {
                namespaces: Some(labels),
                pods: theirs,
            },
            Peer::Pods {
                namespaces: Some(namespaces),
                pods,
            },
        ) => selector::of(labels) == **namespaces && pods["matchLabels"].to_labels() == *theirs,
        (model::Peer::Block { cidr: theirs, .. }, Peer::Block { cidr, .. }) => cidr == theirs,
        _ => false,
    };
    let named = [
        (
            "DNS",
            profile.dns.iter().flat_map(|rule| &rule.peers).any(is),
        ),
        (
            "ingress controller",
            profile.ingress_controller.iter().any(is),
        ),
        ("monitoring", profile.monitoring.iter().any(is)),
        ("the API server", profile.api_server.iter().any(is)),
        (
            "the internet",
            matches!(peer, Peer::Block { cidr, except } if cidr.prefix_len() == 0 && !except.is_empty()),
        ),
    ];
    named
        .iter()
        .find(|(_, is)| *is)
        .map_or_else(|| peer.describe(), |(name, _)| (*name).to_owned())
}
