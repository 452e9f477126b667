//! What every generated manifest starts from: its kind, its name, and zonegen's labels and
//! annotations. Also the stand-ins for sealed files, and the namespace of a user's manifest.

use serde_json::{Value, json};

use crate::compile::layout::{File, Folder};
use crate::compile::object::{Object, Role};
use crate::kube::{Kind, Labels, Manifest, kinds, slot};
use crate::zone::model::{Environment, Secret, Zone};
use crate::zone::names::{ENVIRONMENT_LABEL, MANAGED_BY, PROJECT_LABEL, ZONE_LABEL};

/// The `namespace` of an object that is cluster-scoped, or gets its namespace from Argo CD.
pub const NO_NAMESPACE: &str = "";

/// A manifest with nothing in it but its identity.
pub fn new(kind: Kind, name: &str, namespace: &str) -> Value {
    let mut body =
        json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": {"name": name}});
    if namespace != NO_NAMESPACE {
        body["metadata"]["namespace"] = namespace.into();
    }
    body
}

pub fn annotate(body: &mut Value, key: &str, value: &str) {
    *slot(body, &["metadata", "annotations", key]) = value.into();
}

/// The labels by which `status`, admission policies and people find what is ours, with `more`.
pub fn labels(zone: &Zone, more: &[(&str, &str)]) -> Labels {
    let ours = [(MANAGED_BY, "zonegen"), (ZONE_LABEL, zone.name.as_str())];
    ours.iter()
        .chain(more)
        .map(|(key, value)| (key.to_string(), value.to_string()))
        .collect()
}

pub fn environment_labels(zone: &Zone, environment: &Environment) -> Labels {
    labels(
        zone,
        &[
            (PROJECT_LABEL, &environment.project),
            (ENVIRONMENT_LABEL, &environment.name),
        ],
    )
}

/// The object that stands for a secret's sealed file until the files are written.
pub fn sealed(folder: Folder, secret: &Secret) -> Object {
    let file = File::Sealed {
        folder,
        secret: &secret.name,
    };
    let body = new(kinds::SOPS_SECRET, &secret.name, &secret.namespace);
    Object::new(file.path(), body, &secret.name.span)
        .with_role(Role::Sealed(secret.reference.clone()))
}

/// A manifest that a user wrote, put in `namespace` unless it has one or needs none.
pub fn in_namespace(mut body: Value, namespace: &str) -> Value {
    if body.is_object() && body.namespace().is_empty() && !kinds::is_cluster_scoped(&body) {
        *slot(&mut body, &["metadata", "namespace"]) = namespace.into();
    }
    body
}
