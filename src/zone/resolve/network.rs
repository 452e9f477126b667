//! Peers, ports and rules that need no knowledge of other environments.

use std::net::IpAddr;

use ipnet::IpNet;

use super::values;
use crate::kube::traffic::Direction;
use crate::kube::{Labels, Port};
use crate::text::yaml::Either;
use crate::text::{Findings, Span, Spanned, Text, error};
use crate::zone::model::{Cluster, Peer, Rule};
use crate::zone::spec::{self, NamedPeer, PeerSpec};

/// Everything but private, shared and link-local addresses; the last hold cloud metadata services.
const INTERNET: [(&str, &[&str]); 2] = [
    (
        "0.0.0.0/0",
        &[
            "10.0.0.0/8",
            "100.64.0.0/10",
            "169.254.0.0/16",
            "172.16.0.0/12",
            "192.168.0.0/16",
        ],
    ),
    ("::/0", &["fc00::/7", "fe80::/10"]),
];

/// A rule as written, whichever way it points.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub direction: Direction,
    pub peer: &'a spec::Peer,
    pub ports: Option<&'a spec::Ports>,
    pub span: &'a Span,
}

pub fn requests<'a>(
    ingress: &'a [Spanned<spec::Ingress>],
    egress: &'a [Spanned<spec::Egress>],
) -> impl Iterator<Item = Request<'a>> {
    let request = |direction, peer, ports: &'a Option<_>, span| Request {
        direction,
        peer,
        ports: ports.as_ref(),
        span,
    };
    let ingress = ingress
        .iter()
        .map(move |rule| request(Direction::Ingress, &rule.from, &rule.ports, &rule.span));
    ingress.chain(
        egress
            .iter()
            .map(move |rule| request(Direction::Egress, &rule.to, &rule.ports, &rule.span)),
    )
}

/// The rules for one request. A peer that comes out empty is an error, since Kubernetes would read it as everyone.
pub fn rules(cluster: &Cluster, request: Request, findings: &mut Findings) -> Vec<Rule> {
    let (profile, at) = (&cluster.profile, &request.peer.span);
    let mut ports = ports(request.ports, findings);
    let (peers, setting) = match &request.peer.value {
        Either::Map(spec) => match peer(&Spanned::new(spec, at), findings) {
            Some(peer) => (vec![peer], ""),
            None => return Vec::new(),
        },
        Either::Word(NamedPeer::Internet) => (internet(), ""),
        Either::Word(NamedPeer::IngressController) => {
            (profile.ingress_controller.clone(), "ingressController")
        }
        Either::Word(NamedPeer::Monitoring) => (profile.monitoring.clone(), "monitoring"),
        Either::Word(NamedPeer::Dns) => {
            let own = |rule: &Rule| Rule {
                direction: request.direction,
                peers: rule.peers.clone(),
                ports: if ports.is_empty() {
                    rule.ports.clone()
                } else {
                    ports.clone()
                },
                span: Some(request.span.clone()),
            };
            return profile.dns.iter().map(own).collect();
        }
        Either::Word(NamedPeer::ApiServer) if request.direction == Direction::Egress => {
            if let Some(ports) = request.ports {
                let hint = "remove `ports`: policies see the endpoint's port, which is the cluster's `apiServer.port`";
                findings.push(
                    error("`api-server` brings its own port")
                        .at(&ports.span)
                        .hint(hint),
                );
            }
            return api_server(cluster, request.span, findings)
                .into_iter()
                .collect();
        }
        Either::Word(NamedPeer::ApiServer) => (profile.api_server.clone(), "apiServer.addresses"),
    };
    if peers.is_empty() {
        let nobody = error(format!("this peer is nobody on cluster `{}`", cluster.name)).at(at);
        findings.push(
            nobody
                .also(&cluster.name.span, "this cluster")
                .hint(format!("set the cluster's `{setting}`")),
        );
        return Vec::new();
    }
    let to_hosts = request.direction == Direction::Egress
        && peers.iter().any(|it| matches!(it, Peer::Block { .. }));
    if let Some(written) = request
        .ports
        .filter(|_| to_hosts && ports.iter().any(Port::is_named))
    {
        findings.push(
            error("only pods have named ports")
                .at(&written.span)
                .hint("give the port's number"),
        );
        ports.clear();
    }
    vec![Rule {
        direction: request.direction,
        peers,
        ports,
        span: Some(request.span.clone()),
    }]
}

/// The rule that lets pods call the API server.
pub fn api_server(cluster: &Cluster, span: &Span, findings: &mut Findings) -> Option<Rule> {
    let (peers, ports) = (
        cluster.profile.api_server.clone(),
        cluster.profile.api_server_ports.clone(),
    );
    if peers.is_empty() {
        let hint = "set its `apiServer: {addresses, port}` from `kubectl get endpointslice kubernetes -n default`";
        let unknown = error(format!(
            "this needs the API server of cluster `{}`, whose address is unknown",
            cluster.name
        ));
        findings.push(
            unknown
                .at(span)
                .also(&cluster.name.span, "this cluster")
                .hint(hint),
        );
        return None;
    }
    Some(Rule {
        direction: Direction::Egress,
        peers,
        ports,
        span: Some(span.clone()),
    })
}

fn internet() -> Vec<Peer> {
    let block = |(cidr, except): (&str, &[&str])| {
        Some(Peer::Block {
            cidr: cidr.parse().ok()?,
            except: except.iter().filter_map(|it| it.parse().ok()).collect(),
        })
    };
    INTERNET.into_iter().filter_map(block).collect()
}

pub fn peer_list(peers: &spec::Peers, findings: &mut Findings) -> Vec<Peer> {
    peers
        .iter()
        .filter_map(|spec| peer(&spec.derive(&spec.value), findings))
        .collect()
}

impl PeerSpec {
    /// Whether the peer is given as part of the zone, as pods by label, and as addresses.
    pub(super) fn forms(&self) -> [bool; 3] {
        [
            self.project.is_some() || self.environment.is_some() || self.app.is_some(),
            self.namespace.is_some() || self.namespace_labels.is_some() || self.pods.is_some(),
            self.cidr.is_some() || !self.except.is_empty(),
        ]
    }
}

fn peer(spec: &Spanned<&PeerSpec>, findings: &mut Findings) -> Option<Peer> {
    let pods = spec
        .pods
        .as_ref()
        .map(|pods| values::labels(pods, findings))
        .unwrap_or_default();
    let problem = match (
        spec.forms(),
        &spec.namespace,
        &spec.namespace_labels,
        &spec.cidr,
    ) {
        ([false, false, true], _, _, Some(cidr)) => return block(cidr, &spec.except, findings),
        ([false, true, false], None, None, _) => {
            return Some(Peer::Pods {
                namespaces: None,
                pods,
            });
        }
        ([false, true, false], Some(name), None, _) => {
            return values::dns_label("namespace", name, findings)
                .then(|| Peer::in_namespace(name, pods));
        }
        ([false, true, false], None, Some(labels), _) if !labels.is_empty() => {
            let labels: Labels = values::labels(labels, findings);
            return Some(Peer::Pods {
                namespaces: Some(labels),
                pods,
            });
        }
        ([false, false, false], ..) | ([false, true, false], None, ..) => {
            "an empty peer would allow everyone"
        }
        ([true, false, false], ..) => "an app or environment cannot be named here",
        _ => "these fields do not make one peer",
    };
    let hint = "give `app`, `environment` and `project`; or `pods` with `namespace` or `namespaceLabels`; or `cidr`";
    findings.push(error(problem).at(&spec.span).hint(hint));
    None
}

pub fn block(cidr: &Text, except: &[Text], findings: &mut Findings) -> Option<Peer> {
    let outer = network(cidr, findings)?;
    let inside = |text: &Text| {
        let hole = network(text, findings)?;
        if !outer.contains(&hole) || outer == hole {
            findings.push(
                error(format!("{hole} is not a part of {outer}"))
                    .at(&text.span)
                    .hint("remove or correct it"),
            );
        }
        Some(hole)
    };
    Some(Peer::Block {
        cidr: outer,
        except: except.iter().filter_map(inside).collect(),
    })
}

fn network(text: &Text, findings: &mut Findings) -> Option<IpNet> {
    let parsed = text
        .parse::<IpNet>()
        .ok()
        .or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from));
    let hint = match parsed {
        Some(network) if network == network.trunc() => return parsed,
        Some(network) => format!(
            "write `{}` for the network, or `{}` for one host",
            network.trunc(),
            network.addr()
        ),
        None => {
            "write it as 192.0.2.10, 192.0.2.0/24 or 2001:db8::/32; policies know no host names"
                .to_owned()
        }
    };
    findings.push(
        error(format!(
            "`{}` is not an address or a network",
            text.escape_debug()
        ))
        .at(&text.span)
        .hint(hint),
    );
    None
}

pub fn ports(ports: Option<&spec::Ports>, findings: &mut Findings) -> Vec<Port> {
    let Some(ports) = ports else {
        return Vec::new();
    };
    if ports.is_empty() {
        let hint = "list the ports, or leave `ports` out if that is meant";
        findings.push(
            error("an empty list of ports would allow them all")
                .at(&ports.span)
                .hint(hint),
        );
    }
    ports
        .iter()
        .filter_map(|text| port(text, findings))
        .collect()
}

pub fn port(text: &Text, findings: &mut Findings) -> Option<Port> {
    let invalid = || {
        error(format!("invalid port `{}`", text.escape_debug()))
            .at(&text.span)
            .hint(Port::SYNTAX)
    };
    findings.keep(Port::parse(text).ok_or_else(invalid))
}
