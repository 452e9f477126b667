//! Whether the kinds that CRDs define are cluster-scoped.

use std::collections::HashMap;

use serde_json::Value;

use crate::kube::{Lenient, Manifest, slot};

/// Whether each kind is cluster-scoped, by its API group and its name.
#[derive(Default)]
pub struct KindScopes(HashMap<(String, String), bool>);

impl KindScopes {
    pub fn of(crds: &[Value]) -> Self {
        let mut scopes = Self::default();
        for crd in crds {
            scopes.learn(crd);
        }
        scopes
    }

    pub fn learn(&mut self, crd: &Value) {
        let spec = &crd["spec"];
        let is_cluster_scoped = match spec["scope"].text() {
            "Cluster" => true,
            "Namespaced" => false,
            _ => return,
        };
        let (group, kind) = (spec["group"].text(), spec["names"]["kind"].text());
        let key = (group.to_owned(), kind.to_owned());
        self.0.insert(key, is_cluster_scoped);
    }

    pub fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// Whether the manifest is cluster-scoped, if a CRD says.
    pub fn by_crd(&self, manifest: &Value) -> Option<bool> {
        let key = (manifest.group().to_owned(), manifest.kind().to_owned());
        self.0.get(&key).copied()
    }

    pub fn is_cluster_scoped(&self, manifest: &Value) -> bool {
        self.by_crd(manifest)
            .unwrap_or_else(|| super::is_cluster_scoped(manifest))
    }

    /// The manifest, put in `namespace` unless it has one or needs none.
    pub fn in_namespace(&self, mut manifest: Value, namespace: &str) -> Value {
        let lacks_one = manifest.is_object() && manifest.namespace().is_empty();
        if lacks_one && !self.is_cluster_scoped(&manifest) {
            *slot(&mut manifest, &["metadata", "namespace"]) = namespace.into();
        }
        manifest
    }
}
