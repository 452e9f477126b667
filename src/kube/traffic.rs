//! What NetworkPolicies allow, by the rules of the Kubernetes API.
//!
//! Policies only add. A pod is isolated in a direction once any policy of that type selects it, and a connection
//! needs the consent of both ends. Addresses match hosts, never pods, whose addresses are unknown until they run.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{Labels, Manifest, NAMESPACE_NAME, Port, kinds, selector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Ingress, Self::Egress];

    /// The field that holds a policy's rules.
    pub fn rules(self) -> &'static str {
        ["ingress", "egress"][self as usize]
    }

    /// The field that holds a rule's peers.
    pub fn peers(self) -> &'static str {
        ["from", "to"][self as usize]
    }

    pub fn policy_type(self) -> &'static str {
        ["Ingress", "Egress"][self as usize]
    }

    pub fn opposite(self) -> Self {
        Self::BOTH[1 - self as usize]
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
    /// The API server under Cilium, which knows it by identity and not by address.
    CiliumApiServer,
}

#[derive(Debug)]
pub enum Verdict {
    /// No policy selects the pod in this direction.
    Unisolated,
    Allowed {
        policy: usize,
        rule: usize,
    },
    Denied {
        policy: usize,
    },
}

/// Judges one side of a connection: whether `policies`, those of `pod`'s namespace, let it talk with `peer`.
pub fn judge(
    policies: &[&Value],
    pod: &Pod,
    direction: Direction,
    peer: &Endpoint,
    port: &Port,
) -> Verdict {
    let mut verdict = Verdict::Unisolated;
    for (index, policy) in policies
        .iter()
        .enumerate()
        .filter(|(_, policy)| isolates(policy, &pod.labels, direction))
    {
        let allows = |flow: &Flow| {
            flow.ports.iter().any(|open| open.covers(port)) && flow.reaches(pod, peer)
        };
        if let Some(flow) = flows(policy)
            .iter()
            .find(|flow| flow.direction == direction && allows(flow))
        {
            return Verdict::Allowed {
                policy: index,
                rule: flow.rule,
            };
        }
        if matches!(verdict, Verdict::Unisolated) || policy["spec"][direction.rules()].is_null() {
            verdict = Verdict::Denied { policy: index };
        }
    }
    verdict
}

pub fn pod_selector(policy: &Value) -> &Value {
    &policy["spec"][if policy.kind() == "CiliumNetworkPolicy" {
        "endpointSelector"
    } else {
        "podSelector"
    }]
}

pub fn isolates(policy: &Value, labels: &Labels, direction: Direction) -> bool {
    governs(policy, direction) && selector::matches(pod_selector(policy), labels)
}

fn governs(policy: &Value, direction: Direction) -> bool {
    let has_rules = || !policy["spec"][direction.rules()].items().is_empty();
    kinds::is_network_policy(policy)
        && match policy["spec"]["policyTypes"].items() {
            [] => {
                has_rules() || (direction == Direction::Ingress && policy.kind() == "NetworkPolicy")
            }
            types => types.iter().any(|named| named == direction.policy_type()),
        }
}

/// One allowance: these pods, with that peer, on those ports.
#[derive(Debug)]
pub struct Flow<'a> {
    pub pods: &'a Value,
    pub direction: Direction,
    pub peer: Peer<'a>,
    pub ports: Vec<Port>,
    /// The index of the rule that it comes from.
    pub rule: usize,
}

#[derive(Debug, PartialEq)]
pub enum Peer<'a> {
    Anyone,
    /// With no `namespaces`, pods of the policy's own namespace.
    Pods {
        namespaces: Option<&'a Value>,
        pods: &'a Value,
    },
    Block {
        cidr: IpNet,
        except: Vec<IpNet>,
    },
    CiliumApiServer,
}

/// Everything that a policy allows. Of Cilium's own rules, only the API server entity is understood.
pub fn flows(policy: &Value) -> Vec<Flow<'_>> {
    let mut flows = Vec::new();
    for direction in Direction::BOTH
        .into_iter()
        .filter(|direction| governs(policy, *direction))
    {
        for (index, rule) in policy["spec"][direction.rules()].items().iter().enumerate() {
            let (peers, ports) = if policy.kind() == "CiliumNetworkPolicy" {
                cilium_rule(rule)
            } else if rule[direction.peers()].items().is_empty() {
                (vec![Peer::Anyone], Port::of_rule(rule))
            } else {
                (
                    rule[direction.peers()]
                        .items()
                        .iter()
                        .filter_map(Peer::read)
                        .collect(),
                    Port::of_rule(rule),
                )
            };
            let pods = pod_selector(policy);
            flows.extend(peers.into_iter().map(|peer| Flow {
                pods,
                direction,
                peer,
                ports: ports.clone(),
                rule: index,
            }));
        }
    }
    flows
}

fn cilium_rule(rule: &Value) -> (Vec<Peer<'_>>, Vec<Port>) {
    let entities = ["toEntities", "fromEntities"]
        .into_iter()
        .flat_map(|field| rule[field].items());
    let entities = entities.filter(|entity| *entity == "kube-apiserver");
    let listed = rule["toPorts"]
        .items()
        .iter()
        .flat_map(|group| group["ports"].items());
    let listed = listed.map(|port| {
        let number = port["port"]
            .text()
            .parse::<u16>()
            .map_or_else(|_| port["port"].clone(), Value::from);
        json!({"protocol": port["protocol"], "port": number, "endPort": port["endPort"]})
    });
    (
        entities.map(|_| Peer::CiliumApiServer).collect(),
        Port::of_rule(&json!({"ports": listed.collect::<Value>()})),
    )
}

impl<'a> Peer<'a> {
    fn read(peer: &'a Value) -> Option<Self> {
        let block = &peer["ipBlock"];
        if block.is_null() {
            let namespaces = peer
                .get("namespaceSelector")
                .filter(|selector| !selector.is_null());
            return Some(Self::Pods {
                namespaces,
                pods: &peer["podSelector"],
            });
        }
        let except = block["except"]
            .items()
            .iter()
            .filter_map(|cidr| cidr.text().parse().ok())
            .collect();
        Some(Self::Block {
            cidr: block["cidr"].text().parse().ok()?,
            except,
        })
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Pods {
                    namespaces: wide,
                    pods,
                },
                Self::Pods {
                    namespaces: narrow,
                    pods: theirs,
                },
            ) => {
                let namespaces = match (wide, narrow) {
                    (Some(wide), Some(narrow)) => selector::covers(wide, narrow),
                    (Some(wide), None) => selector::covers(wide, &Value::Null),
                    (None, narrow) => narrow.is_none(),
                };
                namespaces && selector::covers(pods, theirs)
            }
            (
                Self::Block { cidr, except },
                Self::Block {
                    cidr: theirs,
                    except: their_except,
                },
            ) => {
                let harmless = |hole: &IpNet| {
                    !(hole.contains(theirs) || theirs.contains(hole))
                        || their_except.iter().any(|it| it.contains(hole))
                };
                cidr.contains(theirs) && except.iter().all(harmless)
            }
            _ => *self == Self::Anyone || self == other,
        }
    }

    /// The one namespace that this peer names, if it names one.
    pub fn namespace(&self) -> Option<&'a str> {
        let Self::Pods {
            namespaces: Some(namespaces),
            ..
        } = self
        else {
            return None;
        };
        namespaces["matchLabels"][NAMESPACE_NAME].as_str()
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Anyone => "anyone".to_owned(),
            Self::CiliumApiServer => "the API server".to_owned(),
            Self::Block { cidr, except } if except.is_empty() => cidr.to_string(),
            Self::Block { cidr, except } => {
                format!(
                    "{cidr} except {}",
                    except
                        .iter()
                        .map(IpNet::to_string)
                        .collect::<Vec<_>>()
                        .join(" ")
                )
            }
            Self::Pods { namespaces, pods } => {
                let place = match (self.namespace(), namespaces.map(selector::describe)) {
                    (Some(name), _) => format!("namespace {name}"),
                    (None, Some(labels)) if labels.is_empty() => "every namespace".to_owned(),
                    (None, Some(labels)) => format!("namespaces with {labels}"),
                    (None, None) => "the same namespace".to_owned(),
                };
                format!("{} in {place}", describe_pods(pods))
            }
        }
    }
}

pub fn describe_pods(selector: &Value) -> String {
    match selector::describe(selector) {
        labels if labels.is_empty() => "all pods".to_owned(),
        labels => format!("pods {labels}"),
    }
}

impl Flow<'_> {
    fn reaches(&self, pod: &Pod, other: &Endpoint) -> bool {
        match (&self.peer, other) {
            (Peer::Anyone, _) | (Peer::CiliumApiServer, Endpoint::CiliumApiServer) => true,
            (Peer::Block { cidr, except }, Endpoint::Host(address)) => {
                cidr.contains(address) && !except.iter().any(|hole| hole.contains(address))
            }
            (Peer::Pods { namespaces, pods }, Endpoint::Pod(other)) => {
                let same = || {
                    pod.namespace_labels.get(NAMESPACE_NAME)
                        == other.namespace_labels.get(NAMESPACE_NAME)
                };
                namespaces.map_or_else(same, |namespaces| {
                    selector::matches(namespaces, &other.namespace_labels)
                }) && selector::matches(pods, &other.labels)
            }
            _ => false,
        }
    }

    /// The ports of this flow that none of `others` allows with the same peer. Whose pods they select is not compared.
    pub fn ports_beyond<'b>(
        &self,
        others: impl Iterator<Item = &'b Flow<'b>> + Clone,
    ) -> Vec<Port> {
        let alike = others
            .filter(|other| other.direction == self.direction && other.peer.covers(&self.peer));
        let is_open = |port: &Port| {
            alike
                .clone()
                .any(|other| other.ports.iter().any(|open| open.covers(port)))
        };
        self.ports
            .iter()
            .filter(|port| !is_open(port))
            .cloned()
            .collect()
    }

    pub fn describe(&self, ports: &[Port]) -> String {
        let (pods, peer, ports) = (
            describe_pods(self.pods),
            self.peer.describe(),
            Port::describe(ports),
        );
        match self.direction {
            Direction::Ingress => format!("{peer} -> {pods} on {ports}"),
            Direction::Egress => format!("{pods} -> {peer} on {ports}"),
        }
    }
}
