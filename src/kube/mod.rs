//! Kubernetes and Argo CD as data: manifests and their differences, kinds and identity, names,
//! annotations, images, ports, quantities, versions, selectors, schemas, what NetworkPolicies and
//! AppProjects allow, and what Applications and their sets manage. Nothing here knows of zones, or
//! talks to a cluster.

mod admission;
pub mod annotations;
pub mod app_project;
pub mod application;
pub mod application_set;
mod changes;
pub mod exclusions;
mod identity;
mod image;
pub mod immutable;
pub mod kinds;
mod manifest;
pub mod names;
pub mod pods;
mod port;
mod quantity;
#[cfg(test)]
mod random;
mod schedule;
pub mod schema;
pub mod selector;
mod shortlist;
pub mod sidecar;
pub mod traffic;
mod version;

use std::collections::BTreeMap;

pub use admission::AdmissionCheck;
pub use changes::{Change, changes};
pub use identity::ObjectId;
pub use image::Image;
pub use kinds::Kind;
pub use manifest::{Lenient, Manifest, WHOLE_OBJECT, slot};
pub use port::Port;
pub use quantity::Quantity;
pub use schedule::Schedule;
pub use shortlist::Shortlist;
pub use version::{NEWEST_MINOR, OLDEST_MINOR, Version};

use crate::text::yaml::choice;

pub type Labels = BTreeMap<String, String>;

/// The label that the API server gives every namespace.
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// The prefix of the labels that set a namespace's Pod Security level.
pub const POD_SECURITY: &str = "pod-security.kubernetes.io";

/// Of the values of a ConfigMap or a Secret, together.
pub const MAX_DATA_BYTES: usize = 1 << 20;

/// etcd's default limit on one object, less room for what the API server adds.
pub const MAX_OBJECT_BYTES: usize = 1_500_000;

choice! {
    /// A Pod Security level, strictest first.
    pub enum Level {
        Restricted = "restricted",
        Baseline = "baseline",
        Privileged = "privileged",
    }
}
