//! kustomize's `labels`.

use serde_json::Value;

use super::file::LabelSpec;
use crate::compile::object::{Object, Role};
use crate::kube::{Manifest, kinds, slot};
use crate::text::Spanned;

pub fn apply(spec: &Spanned<LabelSpec>, object: &mut Object) {
    // In our own policies a further label would select fewer pods than the spec says.
    let selectors = spec.include_selectors == Some(true) && object.role == Role::Given;
    let templates = selectors || spec.include_templates == Some(true);
    for (key, value) in spec.pairs.iter() {
        let mut body = object.body.clone();
        let mut label = |path: &str| {
            let path: Vec<&str> = path.split('/').skip(1).chain([key.as_str()]).collect();
            *slot(&mut body, &path) = value.as_str().into();
        };
        label("/metadata/labels");
        if let Some(template) = kinds::pod_template(&object.body).filter(|_| templates) {
            label(&format!("{template}/metadata/labels"));
            if object.body.kind() == "CronJob" {
                label("/spec/jobTemplate/metadata/labels");
            }
        }
        own_selector(object.body.kind())
            .filter(|_| selectors)
            .into_iter()
            .for_each(label);
        for path in other_selectors(object.body.kind())
            .iter()
            .filter(|_| selectors)
        {
            for labels in find(&mut body, &format!("spec/{path}/matchLabels")) {
                *slot(labels, &[key]) = value.as_str().into();
            }
        }
        let claims = body
            .pointer_mut("/spec/volumeClaimTemplates")
            .and_then(Value::as_array_mut);
        for claim in claims.into_iter().flatten().filter(|_| templates) {
            *slot(claim, &["metadata", "labels", key]) = value.as_str().into();
        }
        object.change(body, &key.span);
    }
}

/// The selector that a kind cannot do without, which is made if it is missing.
fn own_selector(kind: &str) -> Option<&'static str> {
    match kind {
        "Service" | "ReplicationController" => Some("/spec/selector"),
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => {
            Some("/spec/selector/matchLabels")
        }
        _ => None,
    }
}

/// The selectors below `spec` that get the label only where they have `matchLabels`. `*` is every item or value.
fn other_selectors(kind: &str) -> &'static [&'static str] {
    match kind {
        "Deployment" | "StatefulSet" => &[
            "template/spec/affinity/*/requiredDuringSchedulingIgnoredDuringExecution/*/labelSelector",
            "template/spec/affinity/*/preferredDuringSchedulingIgnoredDuringExecution/*/podAffinityTerm/labelSelector",
            "template/spec/topologySpreadConstraints/*/labelSelector",
        ],
        "NetworkPolicy" => &[
            "podSelector",
            "ingress/*/from/*/podSelector",
            "egress/*/to/*/podSelector",
        ],
        "Job" | "PodDisruptionBudget" => &["selector"],
        "CronJob" => &["jobTemplate/spec/selector"],
        _ => &[],
    }
}

fn find<'a>(body: &'a mut Value, path: &str) -> Vec<&'a mut Value> {
    let below = |value: &'a mut Value, step: &str| match (value, step) {
        (Value::Array(items), "*") => items.iter_mut().collect(),
        (Value::Object(map), "*") => map.values_mut().collect(),
        (value, key) => Vec::from_iter(value.get_mut(key)),
    };
    path.split('/').fold(vec![body], |found, step| {
        found
            .into_iter()
            .flat_map(|value| below(value, step))
            .collect()
    })
}
