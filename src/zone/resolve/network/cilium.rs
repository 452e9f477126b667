//! Rules that name the API server by its address, which Cilium does not match.

use std::net::IpAddr;

use ipnet::IpNet;

use super::{WrittenRule, peers};
use crate::text::yaml::Either;
use crate::text::{Findings, code};
use crate::zone::model::Peer;
use crate::zone::spec::{self, Cni};

code! {
    CIDR_MATCHES_NO_NODE {
        name: "cidr-matches-no-node",
        severity: Warning,
        waivable: true,
        finds: "On a cluster with Cilium, a rule's `cidr` is the API server's address or its \
                subnet.",
        why: "Cilium does not match the cluster's own nodes by address, so the rule does not let \
              the connection through.",
        example: "
            # zone.yaml
            clusters: { main: { cni: cilium } }
            network: { egress: [{ to: { cidr: 192.0.2.10 } }] }
        ",
        fix: "Use the peer `api-server`. Waive this if Cilium has `policy-cidr-match-mode: nodes`.",
    }
}

/// A network with more host bits than these is meant for more than the API server.
const MOST_HOST_BITS: u8 = 8;

pub fn warn_of_node_address(rule: WrittenRule, cluster: &spec::Cluster, findings: &mut Findings) {
    let (Some(Cni::Cilium), Some(api_server), Either::Map(peer)) =
        (cluster.cni, &cluster.api_server, &rule.peer.value)
    else {
        return;
    };
    // Faulty addresses are reported where the rule and the cluster are resolved.
    let mut faults = Findings::default();
    let Some(Peer::Block { cidr, except }) = peers::resolve(peer, &rule.peer.span, &mut faults)
    else {
        return;
    };

    let is_narrow = cidr.max_prefix_len() - cidr.prefix_len() <= MOST_HOST_BITS;
    let is_covered = |address: IpNet| {
        cidr.contains(&address) && !except.iter().any(|left_out| left_out.contains(&address))
    };
    let mut addresses = api_server.addresses.iter().filter_map(|text| {
        let address = text.parse::<IpAddr>().map(IpNet::from);
        address.or_else(|_| text.parse()).ok()
    });
    if is_narrow && addresses.any(is_covered) {
        findings.push(
            CIDR_MATCHES_NO_NODE
                .finding("Cilium does not match the API server by its address")
                .at(&rule.peer.span)
                .hint("use the peer `api-server`"),
        );
    }
}
