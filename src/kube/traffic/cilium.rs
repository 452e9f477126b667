//! The rules of a CiliumNetworkPolicy that zonegen writes, and so can read: for the API server, for
//! hosts by name, and for the DNS lookups that those need.

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::{Peer, Pod};
use crate::kube::port::PROTOCOLS;
use crate::kube::{Labels, Lenient, NAMESPACE_NAME, Port};

pub const API_SERVER: &str = "kube-apiserver";

/// Cilium gives each pod these labels besides its own: its namespace's name, and each of that
/// namespace's labels.
const NAMESPACE_KEY: &str = "io.kubernetes.pod.namespace";
const NAMESPACE_LABEL_PREFIX: &str = "io.cilium.k8s.namespace.labels.";

/// What Cilium puts before the key of each label that it has from Kubernetes.
const LABEL_SOURCE: &str = "k8s:";

/// The `rules` of a port that let any name be looked up, through Cilium's proxy.
pub fn any_lookup() -> Value {
    json!({"dns": [{"matchPattern": "*"}]})
}

/// The labels by which Cilium selects pods. With no `namespaces`, those of the policy's own.
pub fn endpoint_labels(namespaces: Option<&Labels>, pods: &Labels) -> Labels {
    let mut labels = Labels::new();
    for (key, value) in namespaces.into_iter().flatten() {
        let key = match key.as_str() {
            NAMESPACE_NAME => format!("{LABEL_SOURCE}{NAMESPACE_KEY}"),
            key => format!("{LABEL_SOURCE}{NAMESPACE_LABEL_PREFIX}{key}"),
        };
        labels.insert(key, value.clone());
    }
    for (key, value) in pods {
        labels.insert(format!("{LABEL_SOURCE}{key}"), value.clone());
    }
    labels
}

/// Whether one item of `toEndpoints`, in a policy of `local`'s namespace, selects `remote`.
pub(super) fn selects(endpoints: &Value, remote: &Pod, local: &Pod) -> bool {
    let mut names_namespace = false;
    for (key, value) in endpoints["matchLabels"].entries() {
        let key = key.strip_prefix(LABEL_SOURCE).unwrap_or(key);
        let of_namespace = match key {
            NAMESPACE_KEY => Some(NAMESPACE_NAME),
            key => key.strip_prefix(NAMESPACE_LABEL_PREFIX),
        };
        names_namespace |= of_namespace.is_some();
        let actual = match of_namespace {
            Some(key) => remote.namespace_labels.get(key),
            None => remote.labels.get(key),
        };
        if actual.is_none_or(|actual| actual != value.text()) {
            return false;
        }
    }
    names_namespace || remote.namespace() == local.namespace()
}

/// Whether `name`, which may be a pattern itself, is among those of `pattern`. A `*` matches no dot.
pub fn covers_host(pattern: &str, name: &str) -> bool {
    let (patterns, parts) = (pattern.split('.'), name.split('.'));
    patterns.clone().count() == parts.clone().count()
        && patterns
            .zip(parts)
            .all(|(pattern, part)| WildMatch::new_case_insensitive(pattern).matches(part))
}

/// The peers of one of the policy's rules, as far as they can be read.
pub(super) fn peers<'a>(rule: &'a Value, policy: &Value) -> Vec<Peer<'a>> {
    let mut peers = Vec::new();
    for entity in rule["toEntities"]
        .items()
        .iter()
        .chain(rule["fromEntities"].items())
    {
        if entity == API_SERVER {
            peers.push(Peer::CiliumApiServer);
        }
    }

    // Cilium learns a host's addresses only from lookups that pass its proxy.
    let hosts = rule["toFQDNs"].items();
    if !hosts.is_empty() && policy["spec"]["egress"].items().iter().any(is_for_lookups) {
        peers.extend(hosts.iter().filter_map(host_pattern).map(Peer::CiliumHosts));
    }

    if is_for_lookups(rule) {
        let servers = rule["toEndpoints"].items().iter();
        let by_labels = servers.filter(|endpoints| endpoints["matchExpressions"].is_null());
        peers.extend(by_labels.map(Peer::CiliumDns));
        for cidr in rule["toCIDR"].items() {
            let except = Vec::new();
            peers.extend(cidr.text().parse().map(|cidr| Peer::Block { cidr, except }));
        }
    }
    peers
}

/// `None` for the patterns that match across dots.
fn host_pattern(host: &Value) -> Option<&str> {
    let pattern = host["matchName"]
        .as_str()
        .or(host["matchPattern"].as_str())?;
    let pattern = pattern.strip_suffix('.').unwrap_or(pattern);
    (pattern != "*" && !pattern.contains("**")).then_some(pattern)
}

fn is_for_lookups(rule: &Value) -> bool {
    matches!(rule["toPorts"].items(), [ports] if ports["rules"].is_object() && ports["rules"] == any_lookup())
}

/// Whether [`peers`] and [`ports`] tell all that the rule says.
pub(super) fn is_read(rule: &Value, policy: &Value) -> bool {
    let has_plain_ports = (rule["toPorts"].items().iter())
        .flat_map(Lenient::entries)
        .all(|(field, _)| field == "ports" || (field == "rules" && is_for_lookups(rule)));
    let listed_peers: usize = (rule.entries())
        .filter(|(field, _)| *field != "toPorts")
        .map(|(_, listed)| listed.items().len().max(1))
        .sum();
    has_plain_ports && listed_peers > 0 && listed_peers == peers(rule, policy).len()
}

/// The ports of a Cilium rule. They are rewritten as a NetworkPolicy's and read as such. Cilium
/// groups its ports, writes their numbers as strings, and has words for any port and any protocol.
pub(super) fn ports(rule: &Value) -> Vec<Port> {
    let mut ports = Vec::new();
    for group in rule["toPorts"].items() {
        for listed in group["ports"].items() {
            let port = match listed["port"].text().parse::<u16>() {
                Ok(0) => Value::Null,
                Ok(number) => number.into(),
                // Not a number, so a port's name.
                Err(_) => listed["port"].clone(),
            };
            let protocols = match listed["protocol"].text() {
                "" | "ANY" => PROTOCOLS.to_vec(),
                one => vec![one],
            };
            for protocol in protocols {
                ports.push(
                    json!({"protocol": protocol, "port": port, "endPort": listed["endPort"]}),
                );
            }
        }
    }
    // An empty list reads as every port, which is what a Cilium rule with no `toPorts` allows.
    Port::of_rule(&json!({"ports": ports}))
}
