//! Peers that are written out: pods by their labels, or addresses.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::kube::Labels;
use crate::text::{Findings, Span, Text, code};
use crate::zone::model::Peer;
use crate::zone::resolve::{names, values};
use crate::zone::spec::{self, PeerForm, PeerSpec};

code! {
    pub INVALID_PEER {
        name: "invalid-peer",
        severity: Error,
        waivable: false,
        finds: "A peer is empty, mixes the fields of different kinds of peer, or has a malformed \
                address or host name.",
        why: "The policy could allow more than was meant, or the cluster would refuse it.",
        example: "
            # zone.yaml
            network: { egress: [{ to: { cidr: db.example.com } }] }
        ",
        fix: "Give `app`, `environment` and `project`; or `pods` with `namespace` or \
              `namespaceLabels`; or `cidr`, as an address or a network; or `host`.",
    }
}

/// Private, shared and link-local addresses. The last hold the clouds' metadata services.
const NOT_INTERNET_V4: [&str; 5] = [
    "10.0.0.0/8",
    "100.64.0.0/10",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
];
const NOT_INTERNET_V6: [&str; 2] = ["fc00::/7", "fe80::/10"];

pub fn resolve_all(peers: &spec::Peers, findings: &mut Findings) -> Vec<Peer> {
    peers
        .iter()
        .filter_map(|peer| resolve(peer, &peer.span, findings))
        .collect()
}

/// The pods or the addresses that `spec` describes, or `None` with the fault reported.
pub fn resolve(spec: &PeerSpec, span: &Span, findings: &mut Findings) -> Option<Peer> {
    const EMPTY: &str = "an empty peer would allow everyone";
    const MIXED: &str = "these fields cannot be combined in one peer";

    let pods = match &spec.pods {
        Some(pods) => values::labels(pods, findings),
        None => Labels::new(),
    };
    let problem = match spec.form() {
        PeerForm::Pods => match (&spec.namespace, &spec.namespace_labels) {
            (None, None) => return Some(Peer::in_same_namespace(pods)),
            (Some(name), None) => {
                if !names::check_dns_label("namespace", name, findings) {
                    return None;
                }
                return Some(Peer::in_namespace(name, pods));
            }
            (None, Some(labels)) if labels.is_empty() => EMPTY,
            (None, Some(labels)) => {
                let namespaces = Some(values::labels(labels, findings));
                return Some(Peer::Pods { namespaces, pods });
            }
            (Some(_), Some(_)) => MIXED,
        },
        PeerForm::Addresses => match &spec.cidr {
            Some(cidr) => return ip_block(cidr, &spec.except, findings),
            None => MIXED,
        },
        PeerForm::PartOfZone => "an app or environment cannot be named here",
        PeerForm::Host => "a host cannot be named here",
        PeerForm::Empty => EMPTY,
        PeerForm::Mixed => MIXED,
    };

    let hint = "give `app`, `environment` and `project`; or `pods` with `namespace` or \
                `namespaceLabels`; or `cidr`";
    findings.push(INVALID_PEER.finding(problem).at(span).hint(hint));
    None
}

/// A peer for each address or network.
pub fn addresses(texts: &[Text], findings: &mut Findings) -> Vec<Peer> {
    texts
        .iter()
        .filter_map(|text| ip_block(text, &[], findings))
        .collect()
}

/// Every public address.
pub fn internet() -> Vec<Peer> {
    let families: [(&str, &[&str]); 2] =
        [("0.0.0.0/0", &NOT_INTERNET_V4), ("::/0", &NOT_INTERNET_V6)];

    // These ranges are constants, so they all parse.
    let mut peers = Vec::new();
    for (everything, private) in families {
        if let Ok(cidr) = everything.parse::<IpNet>() {
            let except = private
                .iter()
                .filter_map(|range| range.parse::<IpNet>().ok())
                .collect();
            peers.push(Peer::Block { cidr, except });
        }
    }
    peers
}

pub fn ip_block(cidr: &Text, exceptions: &[Text], findings: &mut Findings) -> Option<Peer> {
    let cidr = network(cidr, findings)?;

    let mut except = Vec::new();
    for text in exceptions {
        let Some(exception) = network(text, findings) else {
            continue;
        };
        if !cidr.contains(&exception) || cidr == exception {
            findings.push(
                INVALID_PEER
                    .finding(format!("{exception} is not a part of {cidr}"))
                    .at(&text.span)
                    .hint("remove or correct it"),
            );
        }
        except.push(exception);
    }
    Some(Peer::Block { cidr, except })
}

/// A network, or the network of one address.
fn network(text: &Text, findings: &mut Findings) -> Option<IpNet> {
    if let Ok(address) = text.parse::<IpAddr>() {
        return Some(address.into());
    }
    let hint = match text.parse::<IpNet>() {
        Ok(network) if network == network.trunc() => return Some(network),
        Ok(with_host_bits) => format!(
            "write `{}` for the network, or `{}` for one host",
            with_host_bits.trunc(),
            with_host_bits.addr()
        ),
        Err(_) => {
            "write it as 192.0.2.10, 192.0.2.0/24 or 2001:db8::/32; on Cilium, a name can be \
             the `host` of an egress rule"
                .to_owned()
        }
    };

    let message = format!("`{}` is not an address or a network", text.escape_debug());
    findings.push(INVALID_PEER.finding(message).at(&text.span).hint(hint));
    None
}
