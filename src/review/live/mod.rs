//! A live namespace as the rules see it, for `verify --live` and `adopt`.
//!
//! `workloads` folds each pod into the workload that made it, and `owner` says which app an object
//! belongs to. The objects then stand in for the apps' rendered sources.

mod owner;
mod workloads;

use std::sync::Arc;

use serde_json::Value;

pub use owner::{Owner, short_name};
pub use workloads::LivePod;

use super::rendered::{RenderedObject, hide_secrets};
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK};
use crate::kube::{Manifest, kinds};
use crate::text::Result;
use crate::zone::model::{App, Environment};

/// The type of the Secrets in which Helm records its releases.
pub const RELEASE_RECORD: &str = "helm.sh/release.v1";

/// A live cluster.
pub trait Estate: Sync {
    fn namespace(&self, name: &str) -> Result<Arc<LiveNamespace>>;

    /// Its Namespaces, and the Services and workloads in all of them. Empty if those cannot be read.
    fn overview(&self) -> &[Value];
}

/// A namespace as the API server gives it, with its Secrets in clear.
#[derive(Clone)]
pub struct Listing {
    pub namespace: Value,
    pub objects: Vec<Value>,
}

/// It holds no secret.
pub struct LiveNamespace {
    /// Of the Namespace itself.
    pub owner: Owner,
    pub objects: Vec<LiveObject>,
    pub pods: Vec<LivePod>,
}

pub struct LiveObject {
    pub rendered: RenderedObject,
    pub owner: Owner,
}

impl LiveNamespace {
    pub fn new(listing: Listing) -> Self {
        let Listing {
            namespace,
            mut objects,
        } = listing;
        objects.retain(|object| !(object.is(kinds::SECRET) && object["type"] == RELEASE_RECORD));
        let (objects, pods) = workloads::fold(objects);

        let owners = Vec::from_iter(objects.iter().map(Owner::of));
        let place = format!("namespace {}", namespace.name());
        let mut rendered = Vec::from_iter(
            objects
                .into_iter()
                .map(|body| RenderedObject::new(as_manifest(body), place.clone())),
        );
        hide_secrets(&mut rendered);

        let objects = rendered.into_iter().zip(owners);
        Self {
            owner: Owner::of(&namespace),
            objects: objects
                .map(|(rendered, owner)| LiveObject { rendered, owner })
                .collect(),
            pods,
        }
    }

    /// The objects of one app, or with `None` those of no app. What the namespace's own Application
    /// has applied is left out, since the build says what that will be.
    pub fn objects_of<'a>(
        &'a self,
        environment: &'a Environment,
        app: Option<&'a App>,
    ) -> impl Iterator<Item = &'a LiveObject> {
        let own_application = Some(environment.namespace_application_name());
        let name_of = |app: &'a App| app.name.as_str();
        self.objects.iter().filter(move |object| {
            object.owner.application != own_application
                && object
                    .owner
                    .app_in(environment, &object.rendered.body)
                    .map(name_of)
                    == app.map(name_of)
        })
    }
}

/// Without what only records the past. What is there now is no hook, whatever brought it.
fn as_manifest(mut object: Value) -> Value {
    const DROPPED: [&str; 3] = [
        ARGO_HOOK,
        HELM_HOOK,
        "kubectl.kubernetes.io/last-applied-configuration",
    ];
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.retain(|key, _| !DROPPED.iter().any(|start| key.starts_with(start)));
    }
    if let Some(fields) = object.as_object_mut() {
        fields.shift_remove("status");
    }
    object
}
