//! A policy taken apart into flows, which can be compared and described one at a time.

use serde_json::Value;

use super::{Direction, Peer, cilium, describe_pods, governs, pod_selector};
use crate::kube::{Lenient, Manifest, Port, kinds};

/// One allowed flow: these pods, with that peer, on those ports.
#[derive(Clone, Debug)]
pub struct Flow<'a> {
    /// The policy's selector.
    pub pods: &'a Value,
    pub direction: Direction,
    pub peer: Peer<'a>,
    pub ports: Vec<Port>,
    /// The position of the rule that it comes from, among those of its direction.
    pub rule: usize,
}

/// Everything that a policy allows. Of Cilium's rules, only those that zonegen writes are understood.
pub fn flows(policy: &Value) -> Vec<Flow<'_>> {
    let is_cilium = policy.is(kinds::CILIUM_NETWORK_POLICY);
    let pods = pod_selector(policy);

    let mut flows = Vec::new();
    for direction in Direction::BOTH {
        if !governs(policy, direction) {
            continue;
        }
        let rules = policy["spec"][direction.rules_field()].items();
        for (position, rule) in rules.iter().enumerate() {
            let (peers, ports) = if is_cilium {
                (cilium::peers(rule, policy), cilium::ports(rule))
            } else {
                (Peer::of_rule(rule, direction), Port::of_rule(rule))
            };
            for peer in peers {
                flows.push(Flow {
                    pods,
                    direction,
                    peer,
                    ports: ports.clone(),
                    rule: position,
                });
            }
        }
    }
    flows
}

impl Flow<'_> {
    /// Whether `port` is among the flow's ports.
    pub fn opens(&self, port: &Port) -> bool {
        self.ports.iter().any(|open| open.covers(port))
    }

    /// The ports of this flow that none of `others` opens to the same peer. Which pods the flows
    /// are for is left to the caller to compare.
    pub fn ports_beyond<'b>(&self, others: impl Iterator<Item = &'b Flow<'b>>) -> Vec<Port> {
        let mut beyond = self.ports.clone();
        for other in others {
            if beyond.is_empty() {
                break;
            }
            if other.overlaps(self) {
                beyond.retain(|port| !other.opens(port));
            }
        }
        beyond
    }

    /// Whether this flow opens some of the ports of `narrow` to all of its peer. The peers are
    /// compared last, since that costs the most.
    pub fn overlaps(&self, narrow: &Flow) -> bool {
        self.direction == narrow.direction
            && narrow.ports.iter().any(|port| self.opens(port))
            && self.peer.covers(&narrow.peer)
    }

    /// `pods app=api -> the API server on 6443/tcp`, for some or all of the flow's ports.
    pub fn describe(&self, ports: &[Port]) -> String {
        let pods = describe_pods(self.pods);
        let peer = self.peer.describe();
        let ports = Port::describe(ports);
        match self.direction {
            Direction::Ingress => format!("{peer} -> {pods} on {ports}"),
            Direction::Egress => format!("{pods} -> {peer} on {ports}"),
        }
    }
}
