//! What makes two manifests the same object.

use std::fmt;

use serde_json::Value;

use super::Manifest;
use super::kinds::{self, Kind};

/// An object as the API server and Argo CD know it. The API version is no part of that.
///
/// The order of the fields is the order in which `diff` lists objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// Empty for a cluster-scoped object, and where the manifest leaves it to whoever applies it.
    pub namespace: String,
    pub kind: String,
    pub name: String,
    /// Empty for the core group.
    pub group: String,
}

impl ObjectId {
    pub fn of(manifest: &Value) -> Self {
        // The API server ignores the namespace of a cluster-scoped object.
        let namespace = if kinds::is_cluster_scoped(manifest) {
            ""
        } else {
            manifest.namespace()
        };
        Self {
            namespace: namespace.to_owned(),
            kind: manifest.kind().to_owned(),
            name: manifest.name().to_owned(),
            group: manifest.group().to_owned(),
        }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind.name && self.group == kind.group
    }
}

/// `Kind/name`, as messages and arguments name an object.
impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn id(api_version: &str, kind: &str, namespace: &str) -> ObjectId {
        ObjectId::of(&json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": "db", "namespace": namespace},
        }))
    }

    #[test]
    fn the_group_tells_objects_apart_and_the_version_does_not() {
        let database = id("postgresql.cnpg.io/v1", "Cluster", "shop");
        assert_eq!(database, id("postgresql.cnpg.io/v2", "Cluster", "shop"));
        assert_ne!(database, id("apps.kubeblocks.io/v1", "Cluster", "shop"));
    }

    #[test]
    fn the_namespace_counts_only_for_a_namespaced_kind() {
        assert_ne!(id("v1", "Service", "shop"), id("v1", "Service", "blog"));
        assert_eq!(id("v1", "Node", "shop"), id("v1", "Node", "blog"));
    }
}
