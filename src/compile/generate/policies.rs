//! The NetworkPolicies that stay in a namespace. What must get through is allowed one wave before
//! `default-deny` closes the rest, so that nothing that runs there is ever cut off.

use serde_json::{Value, json};

use super::{argo, manifest};
use crate::compile::layout::File;
use crate::compile::object::{Cause, Object};
use crate::kube::traffic::{Direction, cilium};
use crate::kube::{Kind, NAMESPACE_NAME, Port, kinds, selector};
use crate::zone::model::{Peer, Policy, Rule};
use crate::zone::names::DEFAULT_DENY;

const ALLOW_WAVE: i32 = -2;
const DENY_WAVE: i32 = -1;

/// The kinds of policy that zonegen writes. Cilium's is for what a NetworkPolicy cannot name there:
/// the API server, which Cilium knows by identity, and hosts.
pub const KINDS: [Kind; 2] = [kinds::NETWORK_POLICY, kinds::CILIUM_NETWORK_POLICY];

pub fn default_deny(file: File, namespace: &str, closed: &[Direction]) -> Object {
    let types: Vec<&str> = closed
        .iter()
        .map(|direction| direction.policy_type())
        .collect();

    let mut body = manifest::new(kinds::NETWORK_POLICY, DEFAULT_DENY, namespace);
    argo::set_wave(&mut body, DENY_WAVE);
    argo::protect_from_deletion(&mut body);
    body["spec"] = json!({"podSelector": {}, "policyTypes": types});
    Object::new(
        file.path(),
        body,
        Cause::Default("a namespace denies all traffic"),
    )
}

/// The objects for a policy of the model: a NetworkPolicy, a CiliumNetworkPolicy, both or neither,
/// as its rules require.
pub fn allow(file: File, namespace: &str, policy: &Policy) -> Vec<Object> {
    let mut objects = Vec::new();
    for kind in KINDS {
        let mut rules: Vec<&Rule> = policy
            .rules
            .iter()
            .filter(|rule| kind_for(rule) == kind)
            .collect();
        if rules.is_empty() {
            continue;
        }
        // Ingress first, and otherwise as written.
        rules.sort_by_key(|rule| rule.direction == Direction::Egress);

        let mut body = without_rules(
            kind,
            &policy.name,
            namespace,
            selector::of(&policy.selector),
        );
        argo::set_wave(&mut body, ALLOW_WAVE);
        let cause = Cause::line_or(policy.span.as_ref(), "a built-in rule");
        let mut object = Object::new(file.path(), body, cause);
        for rule in rules {
            add_rule(&mut object, rule);
        }
        objects.push(object);
    }
    objects
}

fn kind_for(rule: &Rule) -> Kind {
    match rule.peers[..] {
        [Peer::CiliumApiServer | Peer::CiliumHosts(_) | Peer::CiliumDns(_)] => {
            kinds::CILIUM_NETWORK_POLICY
        }
        _ => kinds::NETWORK_POLICY,
    }
}

fn add_rule(policy: &mut Object, rule: &Rule) {
    let body = if kind_for(rule) == kinds::CILIUM_NETWORK_POLICY {
        cilium_rule(rule)
    } else {
        standard_rule(rule)
    };
    let pointer = push_rule(&mut policy.body, rule.direction, body);
    if let Some(span) = &rule.span {
        policy.record_cause(pointer, span);
    }
}

/// A policy of either kind that selects `pods`.
pub fn without_rules(kind: Kind, name: &str, namespace: &str, pods: Value) -> Value {
    let mut body = manifest::new(kind, name, namespace);
    body["spec"] = if kind == kinds::CILIUM_NETWORK_POLICY {
        json!({"endpointSelector": pods})
    } else {
        json!({"podSelector": pods, "policyTypes": []})
    };
    body
}

/// Appends a rule, keeps `policyTypes` in step, and returns the rule's pointer.
pub fn push_rule(policy: &mut Value, direction: Direction, rule: Value) -> String {
    let spec = &mut policy["spec"];
    let field = direction.rules_field();
    if let Some(Value::Array(rules)) = spec.get_mut(field) {
        rules.push(rule);
        return format!("/spec/{field}/{}", rules.len() - 1);
    }

    spec[field] = Value::Array(vec![rule]);
    if let Some(Value::Array(types)) = spec.get_mut("policyTypes") {
        types.push(direction.policy_type().into());
    }
    format!("/spec/{field}/0")
}

fn standard_rule(rule: &Rule) -> Value {
    let mut body = json!({});
    body[rule.direction.peers_field()] = rule.peers.iter().filter_map(standard_peer).collect();
    if !rule.ports.is_empty() {
        body["ports"] = rule.ports.iter().map(Port::to_value).collect();
    }
    body
}

/// `None` for the peers that only Cilium's policy can name.
fn standard_peer(peer: &Peer) -> Option<Value> {
    let mut body = json!({});
    match peer {
        Peer::Pods {
            namespaces: None,
            pods,
        } => body["podSelector"] = selector::of(pods),
        Peer::Pods {
            namespaces: Some(namespaces),
            pods,
        } => {
            body["namespaceSelector"] = selector::of(namespaces);
            // OpenShift matches its host-network routers, which are selected by a namespace's
            // label, only where a pod selector stands beside it, even an empty one.
            let is_by_name = namespaces.len() == 1 && namespaces.contains_key(NAMESPACE_NAME);
            if !pods.is_empty() || !is_by_name {
                body["podSelector"] = selector::of(pods);
            }
        }
        Peer::Block { cidr, except } => {
            body["ipBlock"]["cidr"] = cidr.to_string().into();
            if !except.is_empty() {
                body["ipBlock"]["except"] = except.iter().map(ToString::to_string).collect();
            }
        }
        Peer::CiliumApiServer | Peer::CiliumHosts(_) | Peer::CiliumDns(_) => return None,
    }
    Some(body)
}

fn cilium_rule(rule: &Rule) -> Value {
    let mut body = json!({});
    for peer in &rule.peers {
        let (field, listed) = cilium_peer(peer);
        body[format!("{}{field}", rule.direction.peers_field())] = json!([listed]);
    }
    if !rule.ports.is_empty() {
        let ports: Value = rule.ports.iter().map(cilium_port).collect();
        body["toPorts"] = json!([{"ports": ports}]);
        if matches!(rule.peers[..], [Peer::CiliumDns(_)]) {
            body["toPorts"][0]["rules"] = cilium::any_lookup();
        }
    }
    body
}

/// The field of a Cilium rule that lists the peer, without its `to` or `from`, and the item.
fn cilium_peer(peer: &Peer) -> (&'static str, Value) {
    match peer {
        Peer::CiliumApiServer => ("Entities", cilium::API_SERVER.into()),
        Peer::CiliumHosts(name) if name.contains('*') => ("FQDNs", json!({"matchPattern": name})),
        Peer::CiliumHosts(name) => ("FQDNs", json!({"matchName": name})),
        Peer::CiliumDns(server) => cilium_peer(server),
        Peer::Block { cidr, .. } => ("CIDR", cidr.to_string().into()),
        Peer::Pods { namespaces, pods } => {
            let labels = cilium::endpoint_labels(namespaces.as_ref(), pods);
            ("Endpoints", selector::of(&labels))
        }
    }
}

/// Cilium takes a port's number as text.
fn cilium_port(port: &Port) -> Value {
    let mut port = port.to_value();
    if port["port"].is_number() {
        port["port"] = port["port"].to_string().into();
    }
    port
}
