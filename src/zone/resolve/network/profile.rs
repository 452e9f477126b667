//! What the named peers mean on one cluster: what its spec says, or else its distribution.

use super::{UNDEFINED_PEER, peers, ports};
use crate::kube::Port;
use crate::kube::traffic::Direction;
use crate::text::{Findings, code};
use crate::zone::catalog::Catalog;
use crate::zone::model::{Peer, Profile, Rule};
use crate::zone::spec::{self, Cni, Distribution, Dns};

code! {
    GKE_NOT_DECLARED {
        name: "gke-not-declared",
        severity: Warning,
        waivable: true,
        finds: "A cluster's `kubernetes` is a version of GKE, and it has neither `distribution: \
                gke` nor a `dns` of its own.",
        why: "New GKE clusters answer DNS from a node-local cache, which the rule for kube-dns \
              misses. No pod could then look up a name.",
        example: "
            # zone.yaml
            clusters: { main: { kubernetes: 1.34.1-gke.3720000, distribution: vanilla } }
        ",
        fix: "Set `distribution: gke`, or say where DNS runs with `dns`.",
    }
}

const DEFAULT_API_SERVER_PORT: &str = "6443";

/// The ports of a node-local cache. They are fixed, even if the DNS pods behind it use others.
const NODE_LOCAL_DNS_PORTS: [&str; 2] = ["53/udp", "53/tcp"];

pub fn resolve(
    catalog: &Catalog,
    cluster: &spec::Cluster,
    distribution: Distribution,
    findings: &mut Findings,
) -> Profile {
    let Some(defaults) = findings.ok_or_report(catalog.distribution(distribution)) else {
        // The error stops the build, so this empty stand-in is never compiled.
        return Profile::default();
    };
    warn_of_undeclared_gke(cluster, distribution, findings);
    let ingress_controller = cluster
        .ingress_controller
        .as_ref()
        .unwrap_or(&defaults.ingress_controller);
    let monitoring = cluster.monitoring.as_ref().unwrap_or(&defaults.monitoring);

    let api_server_addresses = match &cluster.api_server {
        Some(endpoints) => peers::addresses(&endpoints.addresses, findings),
        None => Vec::new(),
    };
    // Cilium does not match the cluster's own nodes by address.
    let api_server = match cluster.cni {
        Some(Cni::Cilium) => vec![Peer::CiliumApiServer],
        _ => api_server_addresses.clone(),
    };

    Profile {
        dns: dns(&cluster.dns, &defaults.dns, findings),
        api_server,
        api_server_addresses,
        api_server_ports: api_server_ports(cluster, findings),
        ingress_controller: peers::resolve_all(ingress_controller, findings),
        monitoring: peers::resolve_all(monitoring, findings),
        assigns_user: defaults.assigns_user,
        apis: defaults.apis.clone(),
    }
}

fn warn_of_undeclared_gke(
    cluster: &spec::Cluster,
    distribution: Distribution,
    findings: &mut Findings,
) {
    let has_own_dns = cluster.dns.peers.is_some() || !cluster.dns.node_local.is_empty();
    if cluster.kubernetes.contains("-gke.") && distribution != Distribution::Gke && !has_own_dns {
        findings.push(
            GKE_NOT_DECLARED
                .finding("on GKE, DNS may go to a node-local cache that no rule allows")
                .at(&cluster.kubernetes.span)
                .hint("set the cluster's `distribution: gke`"),
        );
    }
}

/// The rule for the DNS pods, then the one for a node-local cache, where each has peers.
fn dns(given: &Dns, defaults: &Dns, findings: &mut Findings) -> Vec<Rule> {
    let pods = given.peers.as_ref().or(defaults.peers.as_ref());
    let pod_ports = given.ports.as_ref().or(defaults.ports.as_ref());
    let to_pods = Rule {
        direction: Direction::Egress,
        peers: pods.map_or_else(Vec::new, |pods| peers::resolve_all(pods, findings)),
        ports: ports::resolve_all(pod_ports, findings),
        span: pods.map(|pods| pods.span.clone()),
    };
    let node_local = if given.node_local.is_empty() {
        &defaults.node_local
    } else {
        &given.node_local
    };
    let to_cache = Rule {
        direction: Direction::Egress,
        peers: peers::addresses(node_local, findings),
        ports: NODE_LOCAL_DNS_PORTS
            .into_iter()
            .filter_map(Port::parse)
            .collect(),
        span: node_local.first().map(|address| address.span.clone()),
    };

    if let Some(pods) = pods
        && pods.is_empty()
        && to_cache.peers.is_empty()
    {
        findings.push(
            UNDEFINED_PEER
                .finding("this would leave every pod without DNS")
                .at(&pods.span)
                .hint("list the DNS pods, or `nodeLocal`"),
        );
    }

    let mut rules = vec![to_pods, to_cache];
    rules.retain(|rule| !rule.peers.is_empty());
    rules
}

/// The API server's one port, as a rule lists it. The list is empty, which is every port, on
/// Cilium where the spec gives none: its rule is for the API server alone, on whichever port.
fn api_server_ports(cluster: &spec::Cluster, findings: &mut Findings) -> Vec<Port> {
    let port = if let Some(endpoints) = &cluster.api_server
        && let Some(given) = &endpoints.port
    {
        ports::resolve(given, findings)
    } else if cluster.cni == Some(Cni::Cilium) {
        None
    } else {
        Port::parse(DEFAULT_API_SERVER_PORT)
    };

    match port {
        Some(port) => vec![port],
        None => Vec::new(),
    }
}
