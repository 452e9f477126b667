//! Network policies, with every named peer replaced by what it means on the cluster.

use std::collections::HashSet;
use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use crate::kube::traffic::{Direction, Endpoint, Pod};
use crate::kube::{Labels, NAMESPACE_NAME, Port};
use crate::text::Span;

/// The connections that one set of pods is allowed.
#[derive(Clone)]
pub struct Policy {
    pub name: String,
    pub selector: Labels,
    pub rules: Vec<Rule>,
    /// The spec line that asked for it; none for a default.
    pub span: Option<Span>,
}

#[derive(Clone)]
pub struct Rule {
    pub direction: Direction,
    /// Never empty: a rule with no peers would allow everyone.
    pub peers: Vec<Peer>,
    /// Empty means every port.
    pub ports: Vec<Port>,
    pub span: Option<Span>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Peer {
    /// With no `namespaces`, pods of the same namespace.
    Pods {
        namespaces: Option<Labels>,
        pods: Labels,
    },
    Block {
        cidr: IpNet,
        except: Vec<IpNet>,
    },
    /// The API server as Cilium knows it, which only a CiliumNetworkPolicy can name.
    CiliumApiServer,
    /// Hosts by name, in which `*` is any text without a dot. Only Cilium can name them.
    CiliumHosts(String),
    /// A DNS server, asked through Cilium's proxy, which learns the hosts' addresses from its answers.
    CiliumDns(Box<Peer>),
}

impl Policy {
    /// Keeps the first of the rules that allow the same.
    pub fn drop_repeated_rules(&mut self) {
        if self.rules.len() < 2 {
            return;
        }
        let mut seen = HashSet::new();
        self.rules
            .retain(|rule| seen.insert((rule.direction, rule.peers.clone(), rule.ports.clone())));
    }
}

impl Peer {
    pub fn in_same_namespace(pods: Labels) -> Self {
        Self::Pods {
            namespaces: None,
            pods,
        }
    }

    pub fn in_namespace(namespace: &str, pods: Labels) -> Self {
        let by_name = Labels::from([(NAMESPACE_NAME.to_owned(), namespace.to_owned())]);
        Self::Pods {
            namespaces: Some(by_name),
            pods,
        }
    }

    /// One pod or host that the peer covers.
    pub fn endpoint(&self) -> Endpoint {
        match self {
            Self::Pods { namespaces, pods } => Endpoint::Pod(Pod {
                namespace_labels: namespaces.clone().unwrap_or_default(),
                labels: pods.clone(),
            }),
            Self::Block { cidr, .. } => Endpoint::Host(cidr.addr()),
            Self::CiliumApiServer => Endpoint::CiliumApiServer,
            Self::CiliumHosts(name) => Endpoint::NamedHost(name.clone()),
            Self::CiliumDns(server) => server.endpoint(),
        }
    }
}

/// What the named peers mean on one cluster.
#[derive(Clone, Default)]
pub struct Profile {
    /// The cluster's DNS, then any node-local cache.
    pub dns: Vec<Rule>,
    pub ingress_controller: Vec<Peer>,
    pub monitoring: Vec<Peer>,
    /// Empty where the spec does not say.
    pub api_server: Vec<Peer>,
    /// Its addresses, even where a policy cannot name it by them.
    pub api_server_addresses: Vec<Peer>,
    pub api_server_ports: Vec<Port>,
    /// Whether the platform picks each pod's `runAsUser`.
    pub assigns_user: bool,
    /// The kinds that the distribution adds, each as `group/version/Kind`.
    pub apis: Vec<String>,
}

impl Profile {
    /// The peer that a rule needs for a host outside the cluster, as the spec writes it.
    pub fn peer_for_host(&self, host: &str) -> Value {
        if self.is_cilium() && host.parse::<IpAddr>().is_err() {
            return json!({"host": host});
        }
        json!({"cidr": "ADDRESS"})
    }

    pub fn is_cilium(&self) -> bool {
        self.api_server == [Peer::CiliumApiServer]
    }
}
