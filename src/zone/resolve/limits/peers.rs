//! The peers that the rules of a project's own file may name.

use ipnet::IpNet;

use super::Limited;
use crate::kube::Labels;
use crate::kube::traffic::{self, Direction, cilium};
use crate::text::yaml::Either;
use crate::text::{Finding, Findings, Text};
use crate::zone::model::Peer;
use crate::zone::resolve::network::{WrittenRule, hosts, peers};
use crate::zone::spec::{self, NamedPeer, PeerForm, PeerSpec};

/// What a peer stands for, on whatever cluster.
enum Meaning<'a> {
    Named(NamedPeer),
    PartOfZone(&'a PeerSpec),
    Written(Peer),
}

impl<'a> Meaning<'a> {
    fn of(peer: &'a spec::Peer, findings: &mut Findings) -> Option<Self> {
        let fields = match &peer.value {
            Either::Word(named) => return Some(Self::Named(*named)),
            Either::Map(fields) => fields,
        };
        match (fields.form(), &fields.host) {
            (PeerForm::PartOfZone, _) => Some(Self::PartOfZone(fields)),
            (PeerForm::Host, Some(host)) => {
                let name = findings.ok_or_report(hosts::normalize(host))?;
                Some(Self::Written(Peer::CiliumHosts(name)))
            }
            _ => peers::resolve(fields, &peer.span, findings).map(Self::Written),
        }
    }

    fn is_always_allowed(&self, project: &str) -> bool {
        match self {
            Self::Named(named) => *named == NamedPeer::Dns,
            Self::PartOfZone(part) => part
                .project
                .as_ref()
                .is_none_or(|name| name.value == project),
            Self::Written(peer) => matches!(
                peer,
                Peer::Pods {
                    namespaces: None,
                    ..
                }
            ),
        }
    }

    /// Whether it may be a part of the platform, which need not have policies of its own.
    fn may_be_inside(&self) -> bool {
        matches!(self, Self::Written(_)) && !Self::Named(NamedPeer::Internet).covers(self)
    }

    fn covers(&self, narrow: &Self) -> bool {
        match (self, narrow) {
            (Self::Named(wide), Self::Named(narrow)) => wide == narrow,
            (Self::Named(NamedPeer::Internet), Self::Written(narrow)) => {
                matches!(narrow, Peer::CiliumHosts(_))
                    || peers::internet()
                        .iter()
                        .any(|wide| covers_peer(wide, narrow))
            }
            (Self::Written(wide), Self::Written(narrow)) => covers_peer(wide, narrow),
            (Self::PartOfZone(wide), Self::PartOfZone(narrow)) => {
                covers_name(&wide.project, &narrow.project)
                    && covers_name(&wide.environment, &narrow.environment)
                    && covers_name(&wide.app, &narrow.app)
            }
            _ => false,
        }
    }
}

fn covers_name(wide: &Option<Text>, narrow: &Option<Text>) -> bool {
    let Some(wide) = wide else {
        return true;
    };
    wide.value == "*"
        || narrow
            .as_ref()
            .is_some_and(|narrow| narrow.value == wide.value)
}

fn covers_peer(wide: &Peer, narrow: &Peer) -> bool {
    match (wide, narrow) {
        (Peer::CiliumHosts(pattern), Peer::CiliumHosts(name)) => cilium::covers_host(pattern, name),
        (
            Peer::Block { cidr, except },
            Peer::Block {
                cidr: inner,
                except: holes,
            },
        ) => block(*cidr, except).covers(&block(*inner, holes)),
        (
            Peer::Pods {
                namespaces: Some(namespaces),
                pods,
            },
            Peer::Pods {
                namespaces: Some(inner),
                pods: inner_pods,
            },
        ) => covers_labels(namespaces, inner) && covers_labels(pods, inner_pods),
        _ => false,
    }
}

fn covers_labels(wide: &Labels, narrow: &Labels) -> bool {
    wide.iter()
        .all(|(key, value)| narrow.get(key) == Some(value))
}

fn block(cidr: IpNet, except: &[IpNet]) -> traffic::Peer<'static> {
    let except = except.to_vec();
    traffic::Peer::Block { cidr, except }
}

pub fn check_ceiling(peer: &spec::Peer, findings: &mut Findings) {
    Meaning::of(peer, findings);
}

pub fn check(project: &Limited, findings: &mut Findings) {
    let of_namespaces = project
        .settings()
        .map(|level| (&level.network.ingress, &level.network.egress));
    let of_apps = project.apps().map(|app| (&app.ingress, &app.egress));
    for (ingress, egress) in of_namespaces.chain(of_apps) {
        for rule in WrittenRule::all(ingress, egress) {
            if project.asks(rule.span) {
                findings.extend(refusal(project, rule));
            }
        }
    }
}

fn refusal(project: &Limited, rule: WrittenRule) -> Option<Finding> {
    // A faulty peer is reported with its rule or its limits.
    let meaning_of = |peer| Meaning::of(peer, &mut Findings::default());
    let asked = meaning_of(rule.peer)?;
    // With other ports, `dns` is a way to the DNS pods, and to the node of a local cache.
    let has_own_ports = matches!(asked, Meaning::Named(NamedPeer::Dns)) && rule.ports.is_some();
    if asked.is_always_allowed(project.name) && !has_own_ports {
        return None;
    }

    let (name, request) = (project.name, &rule.peer.span);
    let Some(listed) = project.limits.nearest(|limits| &limits.peers) else {
        if rule.direction == Direction::Ingress || !(asked.may_be_inside() || has_own_ports) {
            return None;
        }
        let message = format!(
            "project `{name}` may connect to no namespace or private address that `peers` does not list"
        );
        return Some(project.over_limit(message, request, project.span));
    };
    let is_listed = listed
        .iter()
        .filter_map(meaning_of)
        .any(|ceiling| ceiling.covers(&asked));
    let message = format!("project `{name}` may not name this peer");
    (!is_listed).then(|| project.over_limit(message, request, &listed.span))
}
