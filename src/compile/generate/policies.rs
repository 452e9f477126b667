//! Lasting NetworkPolicies: the allowances in wave -2, then default-deny in wave -1.

use serde_json::{Value, json};

use super::{argo, manifest};
use crate::compile::object::{Cause, Object};
use crate::kube::traffic::Direction;
use crate::kube::{Labels, NAMESPACE_NAME, Port, selector};
use crate::zone::model::{Peer, Policy, Rule};

const API: &str = "networking.k8s.io/v1";

pub fn default_deny(file: &str, namespace: &str, egress: bool) -> Object {
    let mut body = manifest(API, "NetworkPolicy", "default-deny", namespace);
    argo::set_wave(&mut body, -1);
    argo::keep(&mut body);
    let types = if egress {
        &["Ingress", "Egress"][..]
    } else {
        &["Ingress"]
    };
    body["spec"] = json!({"podSelector": {}, "policyTypes": types});
    Object::new(
        file.to_owned(),
        body,
        Cause::Default("a namespace is closed"),
    )
}

/// A NetworkPolicy, and a CiliumNetworkPolicy for what only that can say; neither where it would have no rules.
pub fn allow(file: &str, namespace: &str, policy: &Policy) -> Vec<Object> {
    let (cilium, standard): (Vec<&Rule>, Vec<&Rule>) = policy
        .rules
        .iter()
        .partition(|it| it.peers == [Peer::CiliumApiServer]);
    let kinds = [(standard, "NetworkPolicy"), (cilium, "CiliumNetworkPolicy")];
    let object = |(rules, kind): (Vec<&Rule>, &str)| {
        let mut body = start(
            kind,
            &policy.name,
            namespace,
            selector::of(&policy.selector),
        );
        argo::set_wave(&mut body, -2);
        let mut object = Object::new(
            file.to_owned(),
            body,
            Cause::line_or(policy.span.as_ref(), "a baseline allowance"),
        );
        for rule in Direction::BOTH
            .iter()
            .flat_map(|direction| rules.iter().filter(|it| it.direction == *direction))
        {
            let body = if kind == "NetworkPolicy" {
                standard_rule(rule)
            } else {
                cilium_rule(rule)
            };
            let pointer = push_rule(&mut object.body, rule.direction, body);
            rule.span
                .iter()
                .for_each(|span| object.mark(pointer.clone(), span));
        }
        object
    };
    kinds
        .into_iter()
        .filter(|(rules, _)| !rules.is_empty())
        .map(object)
        .collect()
}

/// A policy of either kind with no rules yet.
pub fn start(kind: &str, name: &str, namespace: &str, pods: Value) -> Value {
    let is_standard = kind == "NetworkPolicy";
    let mut body = manifest(
        if is_standard { API } else { "cilium.io/v2" },
        kind,
        name,
        namespace,
    );
    body["spec"] = if is_standard {
        json!({"podSelector": pods, "policyTypes": []})
    } else {
        json!({"endpointSelector": pods})
    };
    body
}

/// Appends a rule, keeps `policyTypes` in step, and returns the rule's pointer.
pub fn push_rule(policy: &mut Value, direction: Direction, rule: Value) -> String {
    let spec = &mut policy["spec"];
    if let Some(rules) = spec
        .get_mut(direction.rules())
        .and_then(Value::as_array_mut)
    {
        rules.push(rule);
        return format!("/spec/{}/{}", direction.rules(), rules.len() - 1);
    }
    spec[direction.rules()] = Value::Array(vec![rule]);
    if let Some(types) = spec.get_mut("policyTypes").and_then(Value::as_array_mut) {
        types.push(direction.policy_type().into());
    }
    format!("/spec/{}/0", direction.rules())
}

fn standard_rule(rule: &Rule) -> Value {
    let mut body = json!({});
    body[rule.direction.peers()] = rule.peers.iter().filter_map(peer).collect();
    if !rule.ports.is_empty() {
        body["ports"] = rule.ports.iter().map(Port::to_value).collect();
    }
    body
}

fn peer(peer: &Peer) -> Option<Value> {
    let is_one_name = |labels: &Labels| labels.len() == 1 && labels.contains_key(NAMESPACE_NAME);
    Some(match peer {
        Peer::Pods {
            namespaces: None,
            pods,
        } => json!({"podSelector": selector::of(pods)}),
        Peer::Pods {
            namespaces: Some(labels),
            pods,
        } if pods.is_empty() && is_one_name(labels) => {
            json!({"namespaceSelector": selector::of(labels)})
        }
        // OpenShift matches its host-network routers only where an empty pod selector stands beside the other.
        Peer::Pods {
            namespaces: Some(labels),
            pods,
        } => {
            json!({"namespaceSelector": selector::of(labels), "podSelector": selector::of(pods)})
        }
        Peer::Block { cidr, except } if except.is_empty() => {
            json!({"ipBlock": {"cidr": cidr.to_string()}})
        }
        Peer::Block { cidr, except } => {
            json!({"ipBlock": {"cidr": cidr.to_string(), "except": except.iter().map(ToString::to_string).collect::<Value>()}})
        }
        Peer::CiliumApiServer => return None,
    })
}

fn cilium_rule(rule: &Rule) -> Value {
    let mut body = json!({});
    body[format!("{}Entities", rule.direction.peers())] = json!(["kube-apiserver"]);
    let port = |port: &Port| {
        let mut port = port.to_value();
        if port["port"].is_number() {
            port["port"] = port["port"].to_string().into();
        }
        port
    };
    if !rule.ports.is_empty() {
        body["toPorts"] = json!([{"ports": rule.ports.iter().map(port).collect::<Value>()}]);
    }
    body
}
