//! An environment's `namespace/`: the Namespace, its quota, its policies, its claims and secrets.
//!
//! Everything that protects the namespace has a negative wave. So a SopsSecret or a claim that
//! waits for its CRD, in wave 0, holds none of that up.

use serde_json::{Value, json};

use super::manifest::{self, annotate};
use super::{access, argo, guardrails, policies};
use crate::compile::layout::{File, Folder};
use crate::compile::object::{Cause, Object, Role};
use crate::kube::traffic::Direction;
use crate::kube::{Labels, Level, POD_SECURITY, kinds};
use crate::text::pointer;
use crate::zone::model::{Cluster, Environment, Policy, Resource, Zone};
use crate::zone::names::POD_SECURITY_REASON;

const NAMESPACE_WAVE: i32 = -3;
const QUOTA_WAVE: i32 = -2;

const POD_SECURITY_MODES: [&str; 3] = ["enforce", "audit", "warn"];

pub fn add(zone: &Zone, environment: &Environment, objects: &mut Vec<Object>) {
    let namespace = environment.namespace.as_str();
    objects.push(tenant_namespace(zone, environment));
    if let Some(quota) = resource_quota(environment) {
        objects.push(quota);
    }
    objects.push(limit_range(environment));
    access::add(environment, objects);

    for policy in all_policies(environment) {
        objects.extend(policies::allow(File::Policies, namespace, policy));
    }
    objects.push(policies::default_deny(
        File::Policies,
        namespace,
        &Direction::BOTH,
    ));

    for claim in environment.apps.iter().flat_map(|app| &app.claims) {
        let mut body = manifest::in_namespace(claim.value.clone(), namespace);
        argo::protect_from_deletion(&mut body);
        objects
            .push(Object::new(File::Claims.path(), body, &claim.span).with_role(Role::UserWritten));
    }
    for secret in &environment.secrets {
        objects.push(manifest::sealed(Folder::Namespace, secret));
    }
}

/// The environment's own, then each app's and its migration's.
fn all_policies(environment: &Environment) -> Vec<&Policy> {
    let mut policies: Vec<&Policy> = environment.policies.iter().collect();
    for app in &environment.apps {
        policies.push(&app.policy);
        if let Some(migration) = &app.migration {
            policies.push(&migration.policy);
        }
    }
    policies
}

/// A Namespace that is created at a Pod Security level, and is never deleted.
pub fn guarded(cluster: &Cluster, name: &str, level: Level, mut labels: Labels) -> Value {
    let version = format!("v{}", cluster.kubernetes.short());
    labels.extend(pod_security_labels(level, &version));

    let mut body = manifest::new(kinds::NAMESPACE, name, manifest::NO_NAMESPACE);
    body["metadata"]["labels"] = json!(labels);
    argo::set_wave(&mut body, NAMESPACE_WAVE);
    argo::protect_from_deletion(&mut body);
    body
}

/// The Pod Security labels of a namespace. Only `enforce` takes the given level: `audit` and `warn`
/// stay at `restricted`.
pub fn pod_security_labels(enforced: Level, version: &str) -> Labels {
    let mut labels = Labels::new();
    for mode in POD_SECURITY_MODES {
        let level = if mode == "enforce" {
            enforced
        } else {
            Level::Restricted
        };
        labels.insert(format!("{POD_SECURITY}/{mode}"), level.to_string());
        labels.insert(format!("{POD_SECURITY}/{mode}-version"), version.to_owned());
    }
    labels
}

fn tenant_namespace(zone: &Zone, environment: &Environment) -> Object {
    let cluster = zone.cluster_of(environment);
    let mut labels = manifest::environment_labels(zone, environment);
    for (key, value) in &environment.labels {
        labels.insert(key.clone(), value.to_string());
    }

    let mut body = guarded(
        cluster,
        &environment.namespace,
        environment.pod_security,
        labels,
    );
    if let Some(reason) = &environment.pod_security_reason {
        annotate(&mut body, POD_SECURITY_REASON, reason);
    }
    if !environment.siblings.is_empty() {
        annotate(
            &mut body,
            guardrails::SIBLINGS,
            &environment.siblings.join(","),
        );
    }
    for (key, value) in &environment.annotations {
        annotate(&mut body, key, value);
    }

    let mut namespace = Object::new(File::Namespace.path(), body, &environment.namespace.span);
    record_metadata_causes(&mut namespace, cluster, environment);
    namespace
}

fn record_metadata_causes(namespace: &mut Object, cluster: &Cluster, environment: &Environment) {
    for mode in POD_SECURITY_MODES {
        let label = pointer::child("/metadata/labels", &format!("{POD_SECURITY}/{mode}"));
        let version_label = format!("{label}-version");
        let cause = match &environment.pod_security_reason {
            Some(reason) if mode == "enforce" => Cause::from(&reason.span),
            _ => Cause::Default("Pod Security is restricted"),
        };
        namespace.record_cause(label, cause);
        namespace.record_cause(version_label, &cluster.kubernetes.span);
    }
    for (key, value) in &environment.labels {
        namespace.record_cause(pointer::child("/metadata/labels", key), &value.span);
    }
    for (key, value) in &environment.annotations {
        namespace.record_cause(pointer::child("/metadata/annotations", key), &value.span);
    }
}

/// `None` if the spec sets no quota.
fn resource_quota(environment: &Environment) -> Option<Object> {
    let first_amount = environment.quota.values().next()?;
    let mut body = manifest::new(kinds::RESOURCE_QUOTA, "quota", &environment.namespace);
    argo::set_wave(&mut body, QUOTA_WAVE);

    let mut quota = Object::new(File::Quota.path(), body, &first_amount.span);
    for (resource, amount) in &environment.quota {
        for key in quota_keys(*resource) {
            quota.body["spec"]["hard"][key] = amount.to_string().into();
            quota.record_cause(pointer::child("/spec/hard", key), &amount.span);
        }
    }
    Some(quota)
}

fn quota_keys(resource: Resource) -> &'static [&'static str] {
    match resource {
        Resource::Cpu => &["requests.cpu", "limits.cpu"],
        Resource::Memory => &["requests.memory", "limits.memory"],
        Resource::Gpu => &["requests.nvidia.com/gpu"],
        Resource::Storage => &["requests.storage"],
    }
}

/// The default resources of containers. Under a quota, a container that has none is refused.
fn limit_range(environment: &Environment) -> Object {
    let size = &environment.container_defaults;
    let resources = size.to_value();

    let mut body = manifest::new(
        kinds::LIMIT_RANGE,
        "container-defaults",
        &environment.namespace,
    );
    argo::set_wave(&mut body, QUOTA_WAVE);
    body["spec"] = json!({
        "limits": [{
            "type": "Container",
            "defaultRequest": resources["requests"],
            "default": resources["limits"],
        }],
    });

    let cause = Cause::Default("resources for containers that set none");
    let mut range = Object::new(File::Quota.path(), body, cause);
    for (field, amounts) in [
        ("defaultRequest", &size.requests),
        ("default", &size.limits),
    ] {
        for (resource, amount) in amounts {
            if let Some(span) = &amount.span {
                range.record_cause(format!("/spec/limits/0/{field}/{resource}"), span);
            }
        }
    }
    range
}
