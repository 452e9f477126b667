//! Egress to a host by its name. Cilium reads the answers to a pod's DNS queries, and lets it connect
//! to the addresses in them.

use std::net::IpAddr;

use super::WrittenRule;
use super::peers::INVALID_PEER;
use crate::kube::Port;
use crate::kube::names::is_dns_subdomain;
use crate::kube::traffic::Direction;
use crate::text::{Finding, Findings, Text, code};
use crate::zone::model::{Cluster, Peer, Rule};
use crate::zone::spec::PeerSpec;

code! {
    HOST_NEEDS_CILIUM {
        name: "host-needs-cilium",
        severity: Error,
        waivable: false,
        finds: "A rule names a `host`, on a cluster without `cni: cilium`.",
        why: "A NetworkPolicy matches addresses and never names, so the connection would stay closed.",
        example: "
            # zone.yaml
            network: { egress: [{ to: { host: api.example.com } }] }
        ",
        fix: "Give the host's `cidr`, or `internet` with `ports`. If the cluster runs Cilium, set \
              `cni: cilium`.",
    }
}

/// The rule for the host, then those that send the pods' DNS queries through Cilium's proxy.
pub fn rules(
    written: WrittenRule,
    peer: &PeerSpec,
    ports: Vec<Port>,
    cluster: &Cluster,
    findings: &mut Findings,
) -> Vec<Rule> {
    let name = peer.host.as_ref().and_then(|host| {
        findings.ok_or_report(check_use(written, host, cluster).and_then(|()| normalize(host)))
    });
    let Some(name) = name else {
        return Vec::new();
    };
    let hosts = vec![Peer::CiliumHosts(name)];
    written.refuse_named_ports_outside_pods(&hosts, &ports, findings);

    let mut rules = vec![written.to_rule(hosts, ports)];
    for dns in &cluster.profile.dns {
        // Cilium takes one kind of peer in a rule.
        for server in &dns.peers {
            let proxied = Peer::CiliumDns(Box::new(server.clone()));
            rules.push(written.to_rule(vec![proxied], dns.ports.clone()));
        }
    }
    rules
}

fn check_use(written: WrittenRule, host: &Text, cluster: &Cluster) -> Result<(), Finding> {
    if written.direction == Direction::Ingress {
        return Err(INVALID_PEER
            .finding("a connection that comes in has an address, and no name")
            .at(&host.span)
            .hint("give its `cidr`"));
    }
    if !cluster.profile.is_cilium() {
        let message = format!(
            "a NetworkPolicy cannot match a host name, and cluster `{}` has no Cilium to do it",
            cluster.name
        );
        return Err(HOST_NEEDS_CILIUM
            .finding(message)
            .at(&host.span)
            .also(&cluster.name.span, "this cluster")
            .hint("give the host's `cidr`, or `internet` with `ports`; if it does run Cilium, set `cni: cilium`"));
    }
    Ok(())
}

/// The name as Cilium compares it: in lower case, with no final dot.
pub fn normalize(host: &Text) -> Result<String, Finding> {
    let name = host.strip_suffix('.').unwrap_or(host).to_lowercase();
    let is_valid =
        name.contains('.') && !name.contains("**") && is_dns_subdomain(&name.replace('*', "x"));

    let (problem, hint) = if name.parse::<IpAddr>().is_ok() {
        ("this is an address", "give it as `cidr`")
    } else if !is_valid {
        (
            "invalid host name",
            "write it as `api.example.com` or `\"*.example.com\"`, with any port under `ports`",
        )
    } else if name.ends_with(".svc") || name.ends_with(".cluster.local") {
        (
            "Cilium matches no pod by a host name",
            "name its `app`, or its `namespace` and `pods`",
        )
    } else {
        return Ok(name);
    };
    Err(INVALID_PEER.finding(problem).at(&host.span).hint(hint))
}
