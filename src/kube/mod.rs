//! What zonegen knows of Kubernetes itself: names, quantities, versions, kinds, selectors and policy semantics.

pub mod annotations;
pub mod app_project;
mod changes;
mod identity;
mod image;
pub mod kinds;
pub mod names;
mod port;
mod quantity;
pub mod selector;
pub mod traffic;
mod version;

use std::collections::BTreeMap;

use serde_json::Value;

pub use changes::{Change, changes};
pub use identity::ObjectId;
pub use image::Image;
pub use kinds::Kind;
pub use port::Port;
pub use quantity::Quantity;
pub use version::Version;

pub type Labels = BTreeMap<String, String>;

/// The label that the API server gives every namespace.
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
pub const POD_SECURITY: &str = "pod-security.kubernetes.io";

crate::text::yaml::choice! {
    /// A Pod Security level, strictest first.
    pub enum Level {
        Restricted = "restricted",
        Baseline = "baseline",
        Privileged = "privileged",
    }
}

/// Forgiving access to a manifest: whatever is absent or of another type reads as empty.
pub trait Manifest {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    fn kind(&self) -> &str;
    fn group(&self) -> &str;
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    fn annotation(&self, key: &str) -> &str;
    fn to_labels(&self) -> Labels;

    fn id(&self) -> ObjectId;

    fn is(&self, kind: Kind) -> bool {
        self.kind() == kind.name && self.group() == kind.group
    }

    /// `Kind/name`, as messages call an object.
    fn title(&self) -> String {
        format!("{}/{}", self.kind(), self.name())
    }
}

impl Manifest for Value {
    fn id(&self) -> ObjectId {
        ObjectId::of(self)
    }

    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn kind(&self) -> &str {
        self["kind"].text()
    }

    fn group(&self) -> &str {
        self["apiVersion"]
            .text()
            .rsplit_once('/')
            .map_or("", |(group, _)| group)
    }

    fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    fn namespace(&self) -> &str {
        self["metadata"]["namespace"].text()
    }

    fn annotation(&self, key: &str) -> &str {
        self["metadata"]["annotations"][key].text()
    }

    fn to_labels(&self) -> Labels {
        self.entries()
            .map(|(key, value)| (key.clone(), value.text().to_owned()))
            .collect()
    }
}

/// The value at `path`, making maps on the way in place of whatever else is there.
pub fn slot<'a>(value: &'a mut Value, path: &[&str]) -> &'a mut Value {
    path.iter().fold(value, |parent, key| {
        if !parent.is_object() {
            *parent = Value::Null;
        }
        &mut parent[*key]
    })
}

/// A key as one step of a JSON pointer.
pub fn pointer_step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// etcd's default limit on one object, less room for what the API server adds.
pub const MAX_OBJECT_BYTES: usize = 1_500_000;

pub const SOPS_SECRET_API: &str = "isindir.github.com/v1alpha3";
