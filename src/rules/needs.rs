//! The objects that a pod cannot do without, and the manifests that bring them about.

use std::collections::BTreeSet;

use serde_json::Value;

use super::field::Field;
use super::install::{Install, Workload};
use super::{operators, order};
use crate::kube::kinds::{self, CONFIG_MAP, SECRET, SERVICE_ACCOUNT};
use crate::kube::{Kind, Lenient, Manifest};

pub struct Need<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// The field of the workload that asks for it.
    pub pointer: String,
    /// The keys that it must have, if it is a Secret or a ConfigMap.
    pub keys: Vec<Field<'a>>,
    pub purpose: Purpose<'a>,
    is_optional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    Identity,
    ImagePull,
    Environment,
    /// With the volume's name.
    Volume(&'a str),
}

/// The objects that the pod needs to start: all that it names and does not mark as optional.
pub fn to_start<'a>(workload: &Workload<'a>) -> Vec<Need<'a>> {
    let mut needs = named(workload);
    needs.retain(|need| !need.is_optional);
    needs
}

/// Every object that the pod names.
pub fn named<'a>(workload: &Workload<'a>) -> Vec<Need<'a>> {
    let mut needs = Vec::new();
    let mut need = |kind, reference: Field<'a>, name_field, purpose| {
        needs.extend(Need::new(kind, &reference, name_field, purpose));
    };

    let spec = workload.pod.get("/spec");
    let account = workload.account_field();
    need(SERVICE_ACCOUNT, spec.clone(), account, Purpose::Identity);
    for secret in spec.get("/imagePullSecrets").items() {
        need(SECRET, secret, "name", Purpose::ImagePull);
    }

    for volume in spec.get("/volumes").items() {
        let purpose = Purpose::Volume(volume.value["name"].text());
        need(SECRET, volume.get("/secret"), "secretName", purpose);
        need(CONFIG_MAP, volume.get("/configMap"), "name", purpose);
        let claim = volume.get("/persistentVolumeClaim");
        need(kinds::PERSISTENT_VOLUME_CLAIM, claim, "claimName", purpose);
        for source in volume.get("/projected/sources").items() {
            need(SECRET, source.get("/secret"), "name", purpose);
            need(CONFIG_MAP, source.get("/configMap"), "name", purpose);
        }
    }

    for container in &workload.containers {
        for (kind, of_key, of_whole) in [
            (SECRET, "/valueFrom/secretKeyRef", "/secretRef"),
            (CONFIG_MAP, "/valueFrom/configMapKeyRef", "/configMapRef"),
        ] {
            for variable in container.get("/env").items() {
                need(kind, variable.get(of_key), "name", Purpose::Environment);
            }
            for source in container.get("/envFrom").items() {
                need(kind, source.get(of_whole), "name", Purpose::Environment);
            }
        }
    }
    needs
}

/// The bindings that the install has for the pod's ServiceAccount, and their roles.
pub fn for_rights<'a>(workload: &Workload<'a>, install: &Install<'a>) -> Vec<Need<'a>> {
    let account = workload.pod.get("/spec").entry(workload.account_field());
    let mut needs = Vec::new();
    let mut need = |kind, name| {
        let pointer = account.pointer.clone();
        needs.push(Need {
            kind,
            name,
            pointer,
            keys: Vec::new(),
            purpose: Purpose::Identity,
            is_optional: false,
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
pub const BINDINGS: [Kind; 4] = [
    kinds::ROLE_BINDING,
    kinds::CLUSTER_ROLE_BINDING,
    kinds::OPENSHIFT_ROLE_BINDING,
    kinds::OPENSHIFT_CLUSTER_ROLE_BINDING,
];

pub fn is_role(manifest: &Value) -> bool {
    ROLES.into_iter().any(|kind| is_stored_as(manifest, kind))
}

pub fn has_subject(binding: &Value, account: &str) -> bool {
    binding["subjects"]
        .items()
        .iter()
        .any(|subject| subject["kind"] == SERVICE_ACCOUNT.name && subject["name"] == account)
}

impl<'a> Need<'a> {
    /// `None` if the reference names nothing.
    fn new(
        kind: Kind,
        reference: &Field<'a>,
        name_field: &str,
        purpose: Purpose<'a>,
    ) -> Option<Self> {
        let name = reference.entry(name_field);
        if name.text().is_empty() {
            return None;
        }
        let items = reference.get("/items").items();
        let keys = items.iter().chain([reference]).map(|item| item.get("/key"));
        Some(Self {
            kind,
            name: name.text(),
            pointer: name.pointer,
            keys: keys.filter(Field::is_set).collect(),
            purpose,
            is_optional: reference.value["optional"] == true,
        })
    }

    pub fn is_same_object(&self, other: &Self) -> bool {
        self.kind == other.kind && self.name == other.name
    }

    /// Whether applying `manifest` leads to the needed object.
    pub fn is_met_by(&self, manifest: &Value) -> bool {
        if manifest.name() == self.name && is_stored_as(manifest, self.kind) {
            return true;
        }
        self.kind == SECRET
            && operators::secrets_of(manifest)
                .iter()
                .any(|made| made == self.name)
    }
}

/// Whether the cluster stores `manifest` as a `kind`. OpenShift's own roles are stored as those of
/// Kubernetes.
fn is_stored_as(manifest: &Value, kind: Kind) -> bool {
    manifest.is(kind)
        || (kind == kinds::ROLE && manifest.is(kinds::OPENSHIFT_ROLE))
        || (kind == kinds::CLUSTER_ROLE && manifest.is(kinds::OPENSHIFT_CLUSTER_ROLE))
}

/// Every name under which the manifest could meet a need. [`Need::is_met_by`] decides.
pub fn provided_names(manifest: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::from_iter(operators::secrets_of(manifest));
    names.insert(manifest.name().to_owned());
    names
}
