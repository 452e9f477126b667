//! A cluster's `scheduling`, in the form that the catalogue's templates paste into pods.

use serde_json::{Value, json};

use crate::text::Findings;
use crate::zone::resolve::layers::Layers;
use crate::zone::resolve::{names, resources, values};
use crate::zone::spec::{Scheduling, Toleration};

const CONTROL_PLANE_TAINTS: [&str; 2] = [
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
];

pub fn resolve(spec: &Scheduling, findings: &mut Findings) -> Value {
    let mut tolerations = Vec::new();
    if spec
        .control_plane
        .as_ref()
        .is_some_and(|switch| switch.value)
    {
        for taint in CONTROL_PLANE_TAINTS {
            tolerations.push(json!({"key": taint, "operator": "Exists", "effect": "NoSchedule"}));
        }
    }
    tolerations.extend(spec.tolerations.iter().map(|given| toleration(given)));

    let mut node_selector = values::labels(&spec.node_selector, findings);
    if let Some(node) = &spec.node {
        names::check_dns_subdomain("node", node, findings);
        node_selector.insert("kubernetes.io/hostname".to_owned(), node.value.clone());
    }

    let size = spec
        .resources
        .as_ref()
        .map(|given| resources::size(&Layers::new([&given.value]), findings).to_value());
    json!({"tolerations": tolerations, "nodeSelector": node_selector, "resources": size})
}

/// A pod's toleration, with only the fields that the spec gives.
fn toleration(spec: &Toleration) -> Value {
    let mut toleration = json!({});
    if let Some(key) = &spec.key {
        toleration["key"] = json!(key);
    }
    if let Some(operator) = spec.operator {
        toleration["operator"] = json!(operator.to_string());
    }
    if let Some(value) = &spec.value {
        toleration["value"] = json!(value);
    }
    if let Some(effect) = spec.effect {
        toleration["effect"] = json!(effect.to_string());
    }
    toleration
}
