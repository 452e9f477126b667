//! What may overturn a verdict, though the spec does not tell whether it does.

use ipnet::IpNet;
use serde_json::Value;

use super::{Direction, Endpoint, Flow, INTERNET, Peer, Pod, Verdict, cilium};
use crate::kube::{Lenient, Manifest, Port, kinds, selector};

/// Where clusters take their pods' addresses from.
const POD_NETWORKS: [&str; 5] = [
    "10.0.0.0/8",
    "100.64.0.0/10",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "fc00::/7",
];

/// One side of a connection: `pod`'s, in one direction.
pub struct Side<'a> {
    pub pod: &'a Pod,
    pub direction: Direction,
    pub peer: &'a Endpoint,
    /// The port, by its name, its number or both.
    pub port: &'a [Port],
    /// Whether the pod that has the port was read, so that it goes by nothing else.
    pub is_port_known: bool,
    /// Whether nothing is known of the peer's namespace but its name.
    pub is_peer_foreign: bool,
    /// Whether the cluster's plugin may match a pod by an `ipBlock`. Cilium never does.
    pub blocks_may_match_pods: bool,
}

/// Whether the object is a policy of any plugin, or of the whole cluster.
pub fn is_any_policy(object: &Value) -> bool {
    object.kind().ends_with(kinds::NETWORK_POLICY.name)
}

/// Whether it is a policy for the whole cluster.
pub fn is_cluster_policy(object: &Value) -> bool {
    is_any_policy(object) && object.id().namespace.is_empty()
}

/// Whether it is a policy with anything but NetworkPolicy's rules and those that zonegen writes for
/// Cilium.
pub fn is_partly_unread(object: &Value) -> bool {
    if !object.is(kinds::CILIUM_NETWORK_POLICY) {
        return is_any_policy(object) && !object.is(kinds::NETWORK_POLICY);
    }
    let is_read = |(field, value): (&String, &Value)| match field.as_str() {
        "endpointSelector" | "description" => true,
        "ingress" | "egress" => value
            .items()
            .iter()
            .all(|rule| cilium::is_read(rule, object)),
        _ => false,
    };
    !object["specs"].is_null() || !object["spec"].entries().all(is_read)
}

impl Side<'_> {
    /// What the rules that zonegen can read say, to the port by any of its names.
    pub fn verdict(&self, policies: &[&Value]) -> Verdict {
        self.port
            .iter()
            .map(|port| super::judge(policies, self.pod, self.direction, self.peer, port))
            .min_by_key(|verdict| matches!(verdict, Verdict::Denied { .. }))
            .unwrap_or(Verdict::Unisolated)
    }

    /// Whether the policies deny the connection beyond doubt.
    pub fn is_blocked_by(&self, policies: &[&Value]) -> bool {
        matches!(self.verdict(policies), Verdict::Denied { .. })
            && policies
                .iter()
                .all(|policy| self.may_allow(policy).is_none())
    }

    /// Why `policy` may allow what no rule allows for certain. It completes "the policy ...".
    pub fn may_allow(&self, policy: &Value) -> Option<String> {
        if self.is_unreadable(policy, self.direction.rules_field()) {
            return Some("has rules that zonegen cannot read".to_owned());
        }
        if !super::isolates(policy, &self.pod.labels, self.direction) {
            return None;
        }
        let flows = super::flows(policy);
        let mut in_direction = flows.iter().filter(|flow| flow.direction == self.direction);
        in_direction.find_map(|flow| self.may_be(flow))
    }

    /// Why `policy` may deny what a rule allows. A NetworkPolicy never does.
    pub fn may_deny(&self, policy: &Value) -> Option<String> {
        let field = format!("{}Deny", self.direction.rules_field());
        self.is_unreadable(policy, &field)
            .then(|| "may deny this, and zonegen cannot read it".to_owned())
    }

    /// Whether the policy may have unreadable rules for this pod, under `field` if it is Cilium's.
    fn is_unreadable(&self, policy: &Value, field: &str) -> bool {
        if !is_partly_unread(policy) {
            return false;
        }
        if policy.group() != kinds::CILIUM_NETWORK_POLICY.group {
            return true;
        }
        let mut specs = policy["specs"].items().iter().chain([&policy["spec"]]);
        specs.any(|spec| {
            !spec[field].items().is_empty() && may_select(&spec["endpointSelector"], self.pod)
        })
    }

    fn may_be(&self, flow: &Flow) -> Option<String> {
        let doubt_of_port = if self.port.iter().any(|port| flow.opens(port)) {
            None
        } else {
            Some(self.doubt_of_port(flow)?)
        };
        if flow.peer.includes(self.peer, self.pod) {
            return doubt_of_port;
        }
        self.doubt_of_peer(&flow.peer)
    }

    fn doubt_of_port(&self, flow: &Flow) -> Option<String> {
        let ([port], false) = (self.port, self.is_port_known) else {
            return None;
        };
        let is_to_host =
            self.direction == Direction::Egress && !matches!(self.peer, Endpoint::Pod(_));
        // A host has no named ports.
        if is_to_host {
            return None;
        }
        let open = flow.ports.iter().find(|open| open.may_be(port))?;
        Some(format!(
            "opens {open}, and only the pod knows whether that is {port}; ask for NAME=NUMBER"
        ))
    }

    fn doubt_of_peer(&self, peer: &Peer) -> Option<String> {
        let Endpoint::Pod(remote) = self.peer else {
            return doubt_of_host(peer, self.peer);
        };
        let unknown = match peer {
            Peer::Block { .. } if self.blocks_may_match_pods && peer.may_hold_pods() => "address",
            Peer::Pods {
                namespaces: Some(_),
                pods,
            } if self.is_peer_foreign
                && peer.namespace().is_none()
                && selector::matches(pods, &remote.labels) =>
            {
                "namespace's labels"
            }
            _ => return None,
        };
        let allowed = peer.describe();
        Some(format!(
            "allows {allowed}, and zonegen does not know the other pod's {unknown}"
        ))
    }
}

/// A rule for addresses may allow a name, and a rule for names an address.
fn doubt_of_host(peer: &Peer, host: &Endpoint) -> Option<String> {
    let allowed = peer.describe();
    match (peer, host) {
        (Peer::Block { .. }, Endpoint::NamedHost(name)) => Some(format!(
            "allows {allowed}, and zonegen does not look up {name}; ask for its address"
        )),
        (Peer::CiliumHosts(_), Endpoint::Host(address)) if !INTERNET.contains(address) => Some(
            format!("allows {allowed}, and zonegen does not know whether that is {address}"),
        ),
        _ => None,
    }
}

/// Cilium's selectors may have keys of its own, such as `k8s:app` or one for the namespace.
fn may_select(endpoints: &Value, pod: &Pod) -> bool {
    let text = endpoints.to_string();
    let own_keys = ["k8s:", "any:", "io.kubernetes.", "io.cilium."];
    own_keys.iter().any(|start| text.contains(start)) || selector::matches(endpoints, &pod.labels)
}

impl Peer<'_> {
    /// Whether it is a block that pods' addresses may be in. A single address is taken for a host's,
    /// since a pod's changes.
    pub fn may_hold_pods(&self) -> bool {
        let Self::Block { cidr, except } = self else {
            return false;
        };
        let mut networks = POD_NETWORKS
            .iter()
            .filter_map(|network| network.parse::<IpNet>().ok());
        cidr.prefix_len() < cidr.max_prefix_len()
            && networks.any(|network| {
                let overlaps = network.contains(cidr) || cidr.contains(&network);
                overlaps && !except.iter().any(|hole| hole.contains(&network))
            })
    }
}
