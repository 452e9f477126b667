//! Network rules, from a line of the spec to the peers and ports that a policy lists.
//!
//! This file resolves the rules that need no knowledge of other environments. [`links`] resolves
//! those that name a part of the zone, and [`profile`] says what named peers mean on a cluster.
//!
//! To Kubernetes, a rule with no peers allows everyone and one with no ports allows every port.
//! So a peer that stands for nobody is an error, and so is `ports: []`. Only a rule that leaves
//! `ports` out allows every port.

pub mod cilium;
pub mod hosts;
pub mod links;
pub mod peers;
pub mod ports;
pub mod profile;
pub mod webhooks;

use crate::kube::Port;
use crate::kube::traffic::Direction;
use crate::text::yaml::Either;
use crate::text::{Findings, Span, Spanned, code};
use crate::zone::model::{Cluster, Peer, Rule};
use crate::zone::spec::{self, NamedPeer, PeerForm};

code! {
    pub UNDEFINED_PEER {
        name: "undefined-peer",
        severity: Error,
        waivable: false,
        finds: "A rule or a migration needs the API server, DNS, the ingress controller or \
                monitoring, and the cluster does not say where that is.",
        why: "The policy would have no peers, which Kubernetes reads as everyone.",
        example: "
            # zone.yaml
            clusters: { main: { apiServer: { addresses: [] } } }
            network: { egress: [{ to: api-server }] }
        ",
        fix: "Set the cluster's `apiServer`, `dns`, `ingressController` or `monitoring`.",
    }
}

/// An ingress or an egress rule, as the spec has it.
#[derive(Clone, Copy)]
pub struct WrittenRule<'a> {
    pub direction: Direction,
    pub peer: &'a spec::Peer,
    pub ports: Option<&'a spec::Ports>,
    pub span: &'a Span,
}

impl<'a> WrittenRule<'a> {
    pub fn all(
        ingress: &'a [Spanned<spec::Ingress>],
        egress: &'a [Spanned<spec::Egress>],
    ) -> impl Iterator<Item = Self> {
        let ingress = ingress.iter().map(|rule| Self {
            direction: Direction::Ingress,
            peer: &rule.from,
            ports: rule.ports.as_ref(),
            span: &rule.span,
        });
        let egress = egress.iter().map(|rule| Self {
            direction: Direction::Egress,
            peer: &rule.to,
            ports: rule.ports.as_ref(),
            span: &rule.span,
        });
        ingress.chain(egress)
    }

    /// The rules that this one stands for on `cluster`. There are none if its peer is at fault.
    pub fn resolve(self, cluster: &Cluster, findings: &mut Findings) -> Vec<Rule> {
        let ports = ports::resolve_all(self.ports, findings);
        let profile = &cluster.profile;

        let peers = match &self.peer.value {
            Either::Word(NamedPeer::Dns) => return self.dns_rules(cluster, &ports),
            Either::Word(NamedPeer::ApiServer) if self.direction == Direction::Egress => {
                return self.api_server_egress_rules(cluster, findings);
            }
            Either::Word(NamedPeer::ApiServer) => self.peers_or_report(
                &profile.api_server,
                "apiServer.addresses",
                cluster,
                findings,
            ),
            Either::Word(NamedPeer::IngressController) => self.peers_or_report(
                &profile.ingress_controller,
                "ingressController",
                cluster,
                findings,
            ),
            Either::Word(NamedPeer::Monitoring) => {
                self.peers_or_report(&profile.monitoring, "monitoring", cluster, findings)
            }
            Either::Word(NamedPeer::Internet) => peers::internet(),
            Either::Map(spec) if spec.form() == PeerForm::Host => {
                return hosts::rules(self, spec, ports, cluster, findings);
            }
            Either::Map(spec) => match peers::resolve(spec, &self.peer.span, findings) {
                Some(peer) => vec![peer],
                None => Vec::new(),
            },
        };
        // The fault is reported already. No rule is made, since one with no peers allows everyone.
        if peers.is_empty() {
            return Vec::new();
        }

        self.refuse_named_ports_outside_pods(&peers, &ports, findings);
        vec![self.to_rule(peers, ports)]
    }

    fn to_rule(self, peers: Vec<Peer>, ports: Vec<Port>) -> Rule {
        Rule {
            direction: self.direction,
            peers,
            ports,
            span: Some(self.span.clone()),
        }
    }

    /// A rule for the cluster's DNS pods, and one for any node-local cache. Each keeps the ports
    /// that the cluster gives it, unless `ports` has some.
    fn dns_rules(self, cluster: &Cluster, ports: &[Port]) -> Vec<Rule> {
        let mut rules = Vec::new();
        for dns in &cluster.profile.dns {
            let ports = if ports.is_empty() { &dns.ports } else { ports };
            rules.push(self.to_rule(dns.peers.clone(), ports.to_vec()));
        }
        rules
    }

    /// The rule for `to: api-server`, which always has the cluster's own port.
    fn api_server_egress_rules(self, cluster: &Cluster, findings: &mut Findings) -> Vec<Rule> {
        if let Some(ports) = self.ports {
            let hint = "remove `ports`: policies see the endpoint's port, which is the cluster's \
                        `apiServer.port`";
            let needless =
                ports::INVALID_PORT.finding("a rule for `api-server` cannot have `ports`");
            findings.push(needless.at(&ports.span).hint(hint));
        }
        match api_server_rule(cluster, self.span, findings) {
            Some(rule) => vec![rule],
            None => Vec::new(),
        }
    }

    /// Returns `peers`, which are what a named peer means on `cluster`. If there are none, it also
    /// reports that the cluster lacks `setting`.
    fn peers_or_report(
        self,
        peers: &[Peer],
        setting: &str,
        cluster: &Cluster,
        findings: &mut Findings,
    ) -> Vec<Peer> {
        if peers.is_empty() {
            findings.push(
                UNDEFINED_PEER
                    .finding(format!(
                        "cluster `{}` does not say where this peer runs",
                        cluster.name
                    ))
                    .at(&self.peer.span)
                    .also(&cluster.name.span, "this cluster")
                    .hint(format!("set the cluster's `{setting}`")),
            );
        }
        peers.to_vec()
    }

    /// Refuses a named port in an egress rule to addresses or hosts. A port's name is looked up in the pod
    /// that receives the connection, and an address has no pod.
    fn refuse_named_ports_outside_pods(
        self,
        peers: &[Peer],
        ports: &[Port],
        findings: &mut Findings,
    ) {
        let goes_outside = self.direction == Direction::Egress
            && peers
                .iter()
                .any(|peer| matches!(peer, Peer::Block { .. } | Peer::CiliumHosts(_)));
        if goes_outside
            && ports.iter().any(Port::is_named)
            && let Some(written) = self.ports
        {
            findings.push(
                ports::INVALID_PORT
                    .finding("only pods have named ports")
                    .at(&written.span)
                    .hint("give the port's number"),
            );
        }
    }
}

/// The rule that lets pods call the API server. `span` is the line that needs it.
pub fn api_server_rule(cluster: &Cluster, span: &Span, findings: &mut Findings) -> Option<Rule> {
    let profile = &cluster.profile;
    if profile.api_server.is_empty() {
        let message = format!(
            "this needs the API server of cluster `{}`, whose address is unknown",
            cluster.name
        );
        let hint = "set its `apiServer: {addresses, port}` from \
                    `kubectl get endpointslice kubernetes -n default`";
        findings.push(
            UNDEFINED_PEER
                .finding(message)
                .at(span)
                .also(&cluster.name.span, "this cluster")
                .hint(hint),
        );
        return None;
    }

    Some(Rule {
        direction: Direction::Egress,
        peers: profile.api_server.clone(),
        ports: profile.api_server_ports.clone(),
        span: Some(span.clone()),
    })
}
