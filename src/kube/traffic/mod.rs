//! What NetworkPolicies allow, by the rules of the Kubernetes API.
//!
//! Policies only add. A pod is isolated in a direction once any policy of that type selects it, and
//! both ends must allow a connection. An `ipBlock` matches an [`Endpoint::Host`] and never a pod,
//! whose address is unknown until it runs.
//!
//! [`flows`] takes a policy apart into single flows, and [`judge`] tries a connection on them.
//! A [`Side`] adds what cannot be told from the policies.

pub mod cilium;
mod doubts;
mod flow;
mod peer;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, Ipv4Addr};

use serde_json::Value;

pub use doubts::{Side, is_any_policy, is_cluster_policy, is_partly_unread};
pub use flow::{Flow, flows};
pub use peer::{Peer, describe_pods};

use super::{Labels, Lenient, Manifest, NAMESPACE_NAME, Port, kinds, selector};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Ingress, Self::Egress];

    /// The field that holds a policy's rules.
    pub fn rules_field(self) -> &'static str {
        match self {
            Self::Ingress => "ingress",
            Self::Egress => "egress",
        }
    }

    /// The field that holds a rule's peers.
    pub fn peers_field(self) -> &'static str {
        match self {
            Self::Ingress => "from",
            Self::Egress => "to",
        }
    }

    /// As `policyTypes` lists it.
    pub fn policy_type(self) -> &'static str {
        match self {
            Self::Ingress => "Ingress",
            Self::Egress => "Egress",
        }
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::Ingress => Self::Egress,
            Self::Egress => Self::Ingress,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pod {
    /// Always with [`NAMESPACE_NAME`].
    pub namespace_labels: Labels,
    pub labels: Labels,
}

/// One end of a connection.
#[derive(Clone, Debug)]
pub enum Endpoint {
    Pod(Pod),
    Host(IpAddr),
    /// A host whose addresses are unknown.
    NamedHost(String),
    /// The API server under Cilium, which knows it by identity and not by address.
    CiliumApiServer,
}

impl Pod {
    fn namespace(&self) -> Option<&String> {
        self.namespace_labels.get(NAMESPACE_NAME)
    }
}

/// Addresses from three unrelated blocks stand for the internet, so that one `cidr` rule does not
/// open them all. No host name stands for them.
pub const INTERNET: [IpAddr; 3] = [
    IpAddr::V4(Ipv4Addr::new(192, 0, 2, 251)),
    IpAddr::V4(Ipv4Addr::new(198, 51, 100, 251)),
    IpAddr::V4(Ipv4Addr::new(203, 0, 113, 251)),
];

/// What [`judge`] decides. `policy` is a position among the policies that it was given.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// No policy selects the pod in this direction.
    Unisolated,
    /// By the rule at this position in the policy.
    Allowed { policy: usize, rule: usize },
    /// The policy isolates the pod, and none allows the connection.
    Denied { policy: usize },
}

/// Judges one side of a connection: whether `policies`, those of `pod`'s namespace, let it talk
/// with `peer`.
pub fn judge(
    policies: &[&Value],
    pod: &Pod,
    direction: Direction,
    peer: &Endpoint,
    port: &Port,
) -> Verdict {
    let mut verdict = Verdict::Unisolated;
    for (position, policy) in policies.iter().enumerate() {
        if !isolates(policy, &pod.labels, direction) {
            continue;
        }

        for flow in flows(policy) {
            if flow.direction == direction && flow.opens(port) && flow.peer.includes(peer, pod) {
                return Verdict::Allowed {
                    policy: position,
                    rule: flow.rule,
                };
            }
        }

        // A denial names the first policy that isolates the pod, unless there is one with no rules:
        // that one exists to deny, so it is the better explanation.
        let only_denies = policy["spec"][direction.rules_field()].is_null();
        if only_denies || verdict == Verdict::Unisolated {
            verdict = Verdict::Denied { policy: position };
        }
    }
    verdict
}

/// Whether the policy limits, in this direction, a pod with these labels.
pub fn isolates(policy: &Value, labels: &Labels, direction: Direction) -> bool {
    governs(policy, direction) && selector::matches(pod_selector(policy), labels)
}

/// The selector of the pods that a policy is for.
pub fn pod_selector(policy: &Value) -> &Value {
    if policy.is(kinds::CILIUM_NETWORK_POLICY) {
        &policy["spec"]["endpointSelector"]
    } else {
        &policy["spec"]["podSelector"]
    }
}

/// Whether the object is a policy that has a say in this direction.
pub fn governs(policy: &Value, direction: Direction) -> bool {
    if !kinds::is_network_policy(policy) {
        return false;
    }
    let types = policy["spec"]["policyTypes"].items();
    if !types.is_empty() {
        return types.iter().any(|listed| listed == direction.policy_type());
    }

    // With no `policyTypes`, the API server fills in Ingress always, and Egress if it has rules.
    let has_rules = !policy["spec"][direction.rules_field()].items().is_empty();
    has_rules || (direction == Direction::Ingress && policy.is(kinds::NETWORK_POLICY))
}
