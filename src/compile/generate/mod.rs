//! Model to objects. Nothing here reads a file or a clock, and nothing pastes strings into YAML.
//!
//! Names and paths are an interface: to Argo CD a rename is a deletion.

mod applications;
mod argo;
mod console;
mod guardrails;
mod hooks;
mod ladder;

mod namespace;
mod platform;
mod policies;
mod root;

use serde_json::{Value, json};

pub use argo::is_kept;
pub use hooks::add_hook_copies;
pub use ladder::stamp_digests;

pub use namespace::pod_security_labels;
pub use platform::{EXTRAS_FILE, add_parameters, cluster, helm_values};
pub use root::zone;

use crate::compile::object::{Content, Object, Role, Scope, Unit};
use crate::kube::SOPS_SECRET_API;
use crate::kube::{Labels, slot};
use crate::zone::model::{Environment, Secret, Zone};
use crate::zone::names::{ENVIRONMENT_LABEL, MANAGED_BY, PROJECT_LABEL, ZONE_LABEL};

pub const ENVIRONMENT_FILE: &str = "environment.yaml";

/// An environment's objects, but for the hook copies, which are made once overlays have had their say.
pub fn environment<'a>(zone: &Zone, environment: &'a Environment) -> Unit<'a> {
    let mut unit = Unit::new(
        Scope::Environment(environment),
        format!("{}/", environment_folder(zone, environment)),
    );
    // dso-appset's parameters, and what the deletion guard must know once the spec has forgotten it.
    let parameters = json!({
        "name": environment.application("parent"),
        "project": environment.project.value,
        "cluster": zone.cluster_of(environment).name.value,
        "environment": environment.name.value,
        "namespace": environment.namespace.value,
        "protected": environment.protected,
    });
    unit.files.push((
        ENVIRONMENT_FILE.to_owned(),
        Content::Environment(super::parameters::EnvironmentParameters::read(&parameters)),
    ));
    applications::add(zone, environment, &mut unit.objects);
    namespace::add(zone, environment, &mut unit.objects);
    for app in &environment.apps {
        ladder::add(zone, environment, app, &mut unit.objects);
    }
    unit
}

fn environment_folder(zone: &Zone, environment: &Environment) -> String {
    format!(
        "environments/{}/{}/{}",
        environment.project,
        zone.cluster_of(environment).name,
        environment.name
    )
}

/// The start of every manifest. An empty `namespace` is left out.
fn manifest(api_version: &str, kind: &str, name: &str, namespace: &str) -> Value {
    let mut body = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    if !namespace.is_empty() {
        body["metadata"]["namespace"] = namespace.into();
    }
    body
}

fn annotate<K: AsRef<str>, V: Into<Value>>(
    body: &mut Value,
    annotations: impl IntoIterator<Item = (K, V)>,
) {
    for (key, value) in annotations {
        *slot(body, &["metadata", "annotations", key.as_ref()]) = value.into();
    }
}

/// The labels by which `status`, admission policies and people find what is ours.
fn labels(zone: &Zone, own: &[(&str, &str)]) -> Labels {
    let all = [(MANAGED_BY, "zonegen"), (ZONE_LABEL, &zone.name)]
        .into_iter()
        .chain(own.iter().copied());
    all.map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

fn environment_labels(zone: &Zone, environment: &Environment) -> Labels {
    labels(
        zone,
        &[
            (PROJECT_LABEL, &environment.project),
            (ENVIRONMENT_LABEL, &environment.name),
        ],
    )
}

fn sealed(folder: &str, secret: &Secret) -> Object {
    let body = manifest(
        SOPS_SECRET_API,
        "SopsSecret",
        &secret.name,
        &secret.namespace,
    );
    let file = format!("{folder}/secret-{}.sops.yaml", secret.name);
    Object::new(file, body, &secret.name.span).with_role(Role::Sealed(secret.reference.clone()))
}

/// A manifest that a user wrote, put in `namespace` unless it has one or needs none.
pub fn in_namespace(mut body: Value, namespace: &str) -> Value {
    use crate::kube::Manifest;
    if body.is_object()
        && body.namespace().is_empty()
        && !crate::kube::kinds::is_cluster_scoped(&body)
    {
        *slot(&mut body, &["metadata", "namespace"]) = namespace.into();
    }
    body
}
