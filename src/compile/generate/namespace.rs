//! An environment's `namespace/`. Everything that protects it has a negative wave,
//! so a SopsSecret or a claim that waits for its CRD holds none of that up.

use serde_json::{Value, json};

use super::{annotate, argo, environment_labels, in_namespace, manifest, policies, sealed};
use crate::compile::object::{Cause, Object, Role};
use crate::kube::{Labels, Level, POD_SECURITY};
use crate::text::pointer;
use crate::zone::model::{Amount, Resource};
use crate::zone::model::{Cluster, Environment, Zone};
use crate::zone::names::POD_SECURITY_REASON;

pub const POLICIES: &str = "namespace/network.yaml";
const QUOTA: &str = "namespace/quota.yaml";

pub fn add(zone: &Zone, environment: &Environment, objects: &mut Vec<Object>) {
    let name = environment.namespace.as_str();
    objects.push(tenant_namespace(zone, environment));
    objects.extend(quota(environment));
    objects.push(limit_range(environment));
    let own = environment.apps.iter().flat_map(|app| {
        [
            Some(&app.policy),
            app.migration.as_ref().map(|it| &it.policy),
        ]
    });
    for policy in environment.policies.iter().chain(own.flatten()) {
        objects.extend(policies::allow(POLICIES, name, policy));
    }
    objects.push(policies::default_deny(POLICIES, name, true));
    for claim in environment.apps.iter().flat_map(|app| &app.claims) {
        let mut body = in_namespace(claim.value.clone(), name);
        argo::keep(&mut body);
        objects
            .push(Object::new("namespace/claims.yaml", body, &claim.span).with_role(Role::Given));
    }
    objects.extend(
        environment
            .secrets
            .iter()
            .map(|secret| sealed("namespace", secret)),
    );
}

/// A Namespace that is born at a Pod Security level and is never deleted.
pub fn guarded(cluster: &Cluster, name: &str, level: Level, mut labels: Labels) -> Value {
    labels.extend(pod_security_labels(
        level,
        &format!("v{}", cluster.kubernetes.short()),
    ));
    let mut body = manifest("v1", "Namespace", name, "");
    body["metadata"]["labels"] = json!(labels);
    argo::set_wave(&mut body, -3);
    argo::keep(&mut body);
    body
}

/// A weaker level is only enforced as such: audit and warnings stay at `restricted`.
pub fn pod_security_labels(level: Level, version: &str) -> Labels {
    let modes = [
        ("enforce", level),
        ("audit", Level::Restricted),
        ("warn", Level::Restricted),
    ];
    let pair = |(mode, level): (&str, Level)| {
        [
            (format!("{POD_SECURITY}/{mode}"), level.to_string()),
            (format!("{POD_SECURITY}/{mode}-version"), version.to_owned()),
        ]
    };
    modes.into_iter().flat_map(pair).collect()
}

fn tenant_namespace(zone: &Zone, environment: &Environment) -> Object {
    let cluster = zone.cluster_of(environment);
    let mut labels = environment_labels(zone, environment);
    labels.extend(
        environment
            .labels
            .iter()
            .map(|(key, value)| (key.clone(), value.value.clone())),
    );
    let mut body = guarded(
        cluster,
        &environment.namespace,
        environment.pod_security,
        labels,
    );
    annotate(
        &mut body,
        environment
            .pod_security_reason
            .iter()
            .map(|it| (POD_SECURITY_REASON, it.as_str())),
    );
    if !environment.siblings.is_empty() {
        annotate(
            &mut body,
            [(super::guardrails::SIBLINGS, environment.siblings.join(","))],
        );
    }
    annotate(
        &mut body,
        environment
            .annotations
            .iter()
            .map(|(key, value)| (key, value.as_str())),
    );

    let mut object = Object::new(
        "namespace/namespace.yaml",
        body,
        &environment.namespace.span,
    );
    let label = |key: &str| pointer::child("/metadata/labels", key);
    for mode in ["enforce", "audit", "warn"] {
        let reason = environment
            .pod_security_reason
            .as_ref()
            .filter(|_| mode == "enforce")
            .map(|it| &it.span);
        object.mark(
            label(&format!("{POD_SECURITY}/{mode}")),
            Cause::line_or(reason, "Pod Security is restricted"),
        );
        object.mark(
            label(&format!("{POD_SECURITY}/{mode}-version")),
            &cluster.kubernetes.span,
        );
    }
    environment
        .labels
        .iter()
        .for_each(|(key, value)| object.mark(label(key), &value.span));
    for (key, value) in &environment.annotations {
        object.mark(pointer::child("/metadata/annotations", key), &value.span);
    }
    object
}

fn quota(environment: &Environment) -> Option<Object> {
    let (_, first) = environment.quota.first_key_value()?;
    let mut body = manifest("v1", "ResourceQuota", "quota", &environment.namespace);
    argo::set_wave(&mut body, -2);
    let mut object = Object::new(QUOTA, body, &first.span);
    for (resource, amount) in &environment.quota {
        let keys: &[&str] = match *resource {
            Resource::Cpu => &["requests.cpu", "limits.cpu"],
            Resource::Memory => &["requests.memory", "limits.memory"],
            Resource::Gpu => &["requests.nvidia.com/gpu"],
            _ => &["requests.storage"],
        };
        for key in keys {
            object.body["spec"]["hard"][key] = amount.to_string().into();
            object.mark(pointer::child("/spec/hard", key), &amount.span);
        }
    }
    Some(object)
}

/// Under a quota, a container that states no resources is refused unless this gives it some.
fn limit_range(environment: &Environment) -> Object {
    let size = &environment.container_defaults;
    let (mut body, amounts) = (
        manifest(
            "v1",
            "LimitRange",
            "container-defaults",
            &environment.namespace,
        ),
        size.to_value(),
    );
    argo::set_wave(&mut body, -2);
    body["spec"] = json!({"limits": [{"type": "Container", "defaultRequest": amounts["requests"], "default": amounts["limits"]}]});
    let mut object = Object::new(
        QUOTA,
        body,
        Cause::Default("a container's size where it states none"),
    );
    for (field, amounts) in [
        ("defaultRequest", &size.requests),
        ("default", &size.limits),
    ] {
        for (resource, Amount { span, .. }) in amounts {
            span.iter()
                .for_each(|span| object.mark(format!("/spec/limits/0/{field}/{resource}"), span));
        }
    }
    object
}
