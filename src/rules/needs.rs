//! The objects that a pod cannot do without, and the manifests that bring them about.

use std::collections::BTreeSet;

use serde_json::Value;

use super::field::Field;
use super::install::{Install, Workload};
use super::order;
use crate::kube::kinds::{self, CONFIG_MAP, SECRET};
use crate::kube::{Kind, Lenient, Manifest};

pub struct Need<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// The field of the workload that asks for it.
    pub pointer: String,
}

/// The objects that the pod needs to start: all that it names and does not mark as optional.
pub fn to_start<'a>(workload: &Workload<'a>) -> Vec<Need<'a>> {
    let mut needs = Vec::new();
    let mut need = |kind, reference: &Field<'a>, name_field| {
        if let Some(name) = reference.value[name_field].as_str()
            && reference.value["optional"] != true
        {
            let pointer = reference.entry(name_field).pointer;
            needs.push(Need {
                kind,
                name,
                pointer,
            });
        }
    };

    let spec = workload.pod.get("/spec");
    need(kinds::SERVICE_ACCOUNT, &spec, "serviceAccountName");
    for secret in spec.get("/imagePullSecrets").items() {
        need(SECRET, &secret, "name");
    }

    for volume in spec.get("/volumes").items() {
        need(SECRET, &volume.get("/secret"), "secretName");
        need(CONFIG_MAP, &volume.get("/configMap"), "name");
        let claim = volume.get("/persistentVolumeClaim");
        need(kinds::PERSISTENT_VOLUME_CLAIM, &claim, "claimName");
        for source in volume.get("/projected/sources").items() {
            need(SECRET, &source.get("/secret"), "name");
            need(CONFIG_MAP, &source.get("/configMap"), "name");
        }
    }

    for container in &workload.containers {
        let variables = container.get("/env").items();
        let sources = container.get("/envFrom").items();
        for variable in &variables {
            need(SECRET, &variable.get("/valueFrom/secretKeyRef"), "name");
        }
        for source in &sources {
            need(SECRET, &source.get("/secretRef"), "name");
        }
        for variable in &variables {
            need(
                CONFIG_MAP,
                &variable.get("/valueFrom/configMapKeyRef"),
                "name",
            );
        }
        for source in &sources {
            need(CONFIG_MAP, &source.get("/configMapRef"), "name");
        }
    }
    needs
}

/// The bindings that the install has for the pod's ServiceAccount, and their roles.
pub fn for_rights<'a>(workload: &Workload<'a>, install: &Install<'a>) -> Vec<Need<'a>> {
    let account = workload.pod.get("/spec/serviceAccountName");
    let mut needs = Vec::new();
    let mut need = |kind, name| {
        let pointer = account.pointer.clone();
        needs.push(Need {
            kind,
            name,
            pointer,
        });
    };

    for resource in install.binding(account.text()) {
        let binding = resource.body;
        if !has_subject(binding, account.text()) || !order::is_installed(binding) {
            continue;
        }
        let Some(kind) = BINDINGS.into_iter().find(|kind| binding.is(*kind)) else {
            continue;
        };
        need(kind, binding.name());

        let role = &binding["roleRef"];
        if let Some(kind) = ROLES.into_iter().find(|kind| role["kind"] == kind.name) {
            need(kind, role["name"].text());
        }
    }
    needs
}

const ROLES: [Kind; 2] = [kinds::ROLE, kinds::CLUSTER_ROLE];
const BINDINGS: [Kind; 4] = [
    kinds::ROLE_BINDING,
    kinds::CLUSTER_ROLE_BINDING,
    kinds::OPENSHIFT_ROLE_BINDING,
    kinds::OPENSHIFT_CLUSTER_ROLE_BINDING,
];

fn has_subject(binding: &Value, account: &str) -> bool {
    binding["subjects"]
        .items()
        .iter()
        .any(|subject| subject["kind"] == kinds::SERVICE_ACCOUNT.name && subject["name"] == account)
}

impl Need<'_> {
    pub fn is_same_object(&self, other: &Self) -> bool {
        self.kind == other.kind && self.name == other.name
    }

    /// Whether applying `manifest` leads to the needed object.
    pub fn is_met_by(&self, manifest: &Value) -> bool {
        if manifest.name() == self.name && is_stored_as(manifest, self.kind) {
            return true;
        }
        self.kind == SECRET && makes_secret(manifest, self.name)
    }
}

/// Whether the cluster stores `manifest` as a `kind`. OpenShift's own roles are stored as those of
/// Kubernetes.
fn is_stored_as(manifest: &Value, kind: Kind) -> bool {
    manifest.is(kind)
        || (kind == kinds::ROLE && manifest.is(kinds::OPENSHIFT_ROLE))
        || (kind == kinds::CLUSTER_ROLE && manifest.is(kinds::OPENSHIFT_CLUSTER_ROLE))
}

/// Whether `manifest` has an operator make the Secret of this name.
fn makes_secret(manifest: &Value, name: &str) -> bool {
    let spec = &manifest["spec"];
    if manifest.is(kinds::SOPS_SECRET) {
        // Of a sealed file, the compiler knows only the name, which is its Secret's name too.
        let templates = spec["secretTemplates"].items();
        manifest.name() == name || templates.iter().any(|template| template["name"] == name)
    } else if manifest.is(kinds::VAULT_STATIC_SECRET) || manifest.is(kinds::VAULT_DYNAMIC_SECRET) {
        spec["destination"]["name"] == name
    } else if manifest.is(kinds::EXTERNAL_SECRET) {
        spec["target"]["name"].as_str().unwrap_or(manifest.name()) == name
    } else if manifest.is(kinds::CERTIFICATE) {
        spec["secretName"] == name
    } else {
        manifest.is(kinds::SEALED_SECRET) && manifest.name() == name
    }
}

/// Every name under which the manifest could meet a need. [`Need::is_met_by`] decides.
pub fn provided_names(manifest: &Value) -> BTreeSet<&str> {
    let spec = &manifest["spec"];
    let templates = spec["secretTemplates"].items().iter();
    let secrets = [
        &spec["destination"]["name"],
        &spec["target"]["name"],
        &spec["secretName"],
    ];

    let names = templates.map(|template| &template["name"]).chain(secrets);
    let names = names.filter_map(Value::as_str);
    names.chain([manifest.name()]).collect()
}
