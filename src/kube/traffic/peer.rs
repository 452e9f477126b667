//! The other end that a policy's rule allows: one item of its `from` or `to`.

use ipnet::IpNet;
use serde_json::Value;

use super::{Direction, Endpoint, Pod, cilium};
use crate::kube::{Lenient, NAMESPACE_NAME, selector};

#[derive(Clone, Debug, PartialEq)]
pub enum Peer<'a> {
    Anyone,
    /// Two selectors. With none for `namespaces`, it means the policy's own namespace.
    Pods {
        namespaces: Option<&'a Value>,
        pods: &'a Value,
    },
    Block {
        cidr: IpNet,
        except: Vec<IpNet>,
    },
    CiliumApiServer,
    /// A host's name, or a pattern.
    CiliumHosts(&'a str),
    /// DNS servers behind Cilium's proxy, by one of Cilium's selectors.
    CiliumDns(&'a Value),
}

impl<'a> Peer<'a> {
    /// The peers of a NetworkPolicy's rule. A rule that lists none allows anyone.
    pub(super) fn of_rule(rule: &'a Value, direction: Direction) -> Vec<Self> {
        let listed = rule[direction.peers_field()].items();
        if listed.is_empty() {
            return vec![Self::Anyone];
        }
        listed.iter().filter_map(Self::read).collect()
    }

    /// `None` for an `ipBlock` whose `cidr` cannot be read. An unreadable `except` is skipped too:
    /// the API server would refuse either, so no cluster has such a policy.
    fn read(peer: &'a Value) -> Option<Self> {
        let block = &peer["ipBlock"];
        if block.is_null() {
            let namespaces = peer.get("namespaceSelector");
            return Some(Self::Pods {
                namespaces: namespaces.filter(|selector| !selector.is_null()),
                pods: &peer["podSelector"],
            });
        }

        let range = |cidr: &Value| cidr.text().parse::<IpNet>().ok();
        Some(Self::Block {
            cidr: range(&block["cidr"])?,
            except: block["except"].items().iter().filter_map(range).collect(),
        })
    }

    /// Whether `endpoint` is this peer, in a policy of `local`'s namespace.
    pub fn includes(&self, endpoint: &Endpoint, local: &Pod) -> bool {
        match (self, endpoint) {
            (Self::Anyone, _) | (Self::CiliumApiServer, Endpoint::CiliumApiServer) => true,
            (Self::Block { cidr, except }, Endpoint::Host(address)) => {
                cidr.contains(address) && !except.iter().any(|hole| hole.contains(address))
            }
            (Self::CiliumHosts(pattern), Endpoint::NamedHost(name)) => {
                cilium::covers_host(pattern, name)
            }
            (Self::CiliumDns(servers), Endpoint::Pod(remote)) => {
                cilium::selects(servers, remote, local)
            }
            (Self::Pods { namespaces, pods }, Endpoint::Pod(remote)) => {
                let is_in_namespace = match namespaces {
                    Some(namespaces) => selector::matches(namespaces, &remote.namespace_labels),
                    None => remote.namespace() == local.namespace(),
                };
                is_in_namespace && selector::matches(pods, &remote.labels)
            }
            _ => false,
        }
    }

    /// Whether every endpoint of `narrow` is surely one of this peer's too.
    pub fn covers(&self, narrow: &Self) -> bool {
        match (self, narrow) {
            (Self::Anyone, _) | (Self::CiliumApiServer, Self::CiliumApiServer) => true,
            (
                Self::Pods { namespaces, pods },
                Self::Pods {
                    namespaces: narrow_namespaces,
                    pods: narrow_pods,
                },
            ) => {
                covers_namespaces(*namespaces, *narrow_namespaces)
                    && selector::covers(pods, narrow_pods)
            }
            (Self::CiliumHosts(pattern), Self::CiliumHosts(name)) => {
                cilium::covers_host(pattern, name)
            }
            (Self::CiliumDns(servers), Self::CiliumDns(same)) => servers == same,
            (Self::Block { cidr, except }, Self::Block { cidr: inner, .. }) => {
                cidr.contains(inner) && except.iter().all(|hole| narrow.avoids(hole))
            }
            _ => false,
        }
    }

    /// Whether this is a block that surely has no address in `range`.
    fn avoids(&self, range: &IpNet) -> bool {
        let Self::Block { cidr, except } = self else {
            return false;
        };
        // Two ranges overlap only if one contains the other.
        let overlaps = cidr.contains(range) || range.contains(cidr);
        !overlaps || except.iter().any(|hole| hole.contains(range))
    }

    /// The one namespace that this peer names, if it names one.
    pub fn namespace(&self) -> Option<&'a str> {
        match self {
            Self::Pods { namespaces, .. } => named_namespace((*namespaces)?),
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Anyone => "anyone".to_owned(),
            Self::CiliumApiServer => "the API server".to_owned(),
            Self::CiliumHosts(pattern) => format!("host {pattern}"),
            Self::CiliumDns(servers) => format!(
                "DNS through Cilium's proxy ({})",
                selector::describe(servers)
            ),
            Self::Block { cidr, except } if except.is_empty() => cidr.to_string(),
            Self::Block { cidr, except } => {
                let holes: Vec<String> = except.iter().map(IpNet::to_string).collect();
                format!("{cidr} except {}", holes.join(" "))
            }
            Self::Pods { namespaces, pods } => {
                let namespaces = describe_namespaces(*namespaces);
                format!("{} in {namespaces}", describe_pods(pods))
            }
        }
    }
}

/// `all pods`, or `pods app=api`.
pub fn describe_pods(pods: &Value) -> String {
    let labels = selector::describe(pods);
    if labels.is_empty() {
        return "all pods".to_owned();
    }
    format!("pods {labels}")
}

fn describe_namespaces(namespaces: Option<&Value>) -> String {
    let Some(namespaces) = namespaces else {
        return "the same namespace".to_owned();
    };
    if let Some(name) = named_namespace(namespaces) {
        return format!("namespace {name}");
    }

    let labels = selector::describe(namespaces);
    if labels.is_empty() {
        return "every namespace".to_owned();
    }
    format!("namespaces with {labels}")
}

fn covers_namespaces(wide: Option<&Value>, narrow: Option<&Value>) -> bool {
    match (wide, narrow) {
        (Some(wide), Some(narrow)) => selector::covers(wide, narrow),
        // The labels of the policy's own namespace are unknown, so `wide` must select every one.
        (Some(wide), None) => selector::covers(wide, &Value::Null),
        (None, narrow) => narrow.is_none(),
    }
}

fn named_namespace(namespaces: &Value) -> Option<&str> {
    namespaces["matchLabels"][NAMESPACE_NAME].as_str()
}
