//! What an environment's groups may do with kubectl.
//!
//! The Roles list their resources. Kubernetes' own `view` would not do: any chart can add to it,
//! and so make it show Secrets.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{argo, manifest};
use crate::compile::layout::File;
use crate::compile::object::Object;
use crate::kube::kinds;
use crate::text::{Span, Text};
use crate::zone::model::Environment;
use crate::zone::spec::Kubectl;

/// Before the claims, so that a team can look at one that is not getting ready.
const WAVE: i32 = -2;

/// By API group.
const VIEWED: [(&str, &[&str]); 10] = [
    (
        "",
        &[
            "configmaps",
            "endpoints",
            "events",
            "limitranges",
            "persistentvolumeclaims",
            "pods",
            "pods/log",
            "resourcequotas",
            "serviceaccounts",
            "services",
        ],
    ),
    (
        "apps",
        &[
            "controllerrevisions",
            "daemonsets",
            "deployments",
            "replicasets",
            "statefulsets",
        ],
    ),
    ("autoscaling", &["horizontalpodautoscalers"]),
    ("batch", &["cronjobs", "jobs"]),
    ("discovery.k8s.io", &["endpointslices"]),
    ("events.k8s.io", &["events"]),
    (
        "gateway.networking.k8s.io",
        &["gateways", "grpcroutes", "httproutes"],
    ),
    ("metrics.k8s.io", &["pods"]),
    ("networking.k8s.io", &["ingresses", "networkpolicies"]),
    ("policy", &["poddisruptionbudgets"]),
];

struct Grant<'a> {
    name: &'static str,
    rules: Vec<Value>,
    groups: BTreeSet<&'a str>,
}

pub fn add(environment: &Environment, objects: &mut Vec<Object>) {
    let Some(access) = &environment.kubectl else {
        return;
    };
    let writers = environment.read_write.iter().map(Text::as_ref);
    let readers = environment.read_only.iter().map(Text::as_ref);

    let view = Grant {
        name: "zonegen-view",
        rules: Vec::from(
            VIEWED.map(|(group, resources)| rule(group, resources, &["get", "list", "watch"])),
        ),
        groups: writers.clone().chain(readers).collect(),
    };
    view.add(&environment.namespace, &access.span, objects);

    if access.value == Kubectl::Debug {
        let debug = Grant {
            name: "zonegen-debug",
            // kubectl opens a WebSocket with `get`, and falls back on `create`.
            rules: vec![rule(
                "",
                &["pods/exec", "pods/portforward"],
                &["create", "get"],
            )],
            groups: writers.collect(),
        };
        debug.add(&environment.namespace, &access.span, objects);
    }
}

fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
}

impl Grant<'_> {
    /// Adds a Role and its RoleBinding, unless there is no group to bind.
    fn add(self, namespace: &str, cause: &Span, objects: &mut Vec<Object>) {
        if self.groups.is_empty() {
            return;
        }
        let rbac = kinds::ROLE.group;

        let mut role = manifest::new(kinds::ROLE, self.name, namespace);
        role["rules"] = self.rules.into();

        let mut binding = manifest::new(kinds::ROLE_BINDING, self.name, namespace);
        binding["roleRef"] = json!({"apiGroup": rbac, "kind": kinds::ROLE.name, "name": self.name});
        binding["subjects"] = (self.groups.iter())
            .map(|group| json!({"apiGroup": rbac, "kind": "Group", "name": group}))
            .collect();

        for mut body in [role, binding] {
            argo::set_wave(&mut body, WAVE);
            objects.push(Object::new(File::Access.path(), body, cause));
        }
    }
}
