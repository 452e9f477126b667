//! The CRDs that the zone itself brings, and whether their kinds are cluster-scoped.

use std::collections::HashMap;

use serde_json::Value;

use super::{Overlay, template_context};
use crate::compile::generate;
use crate::compile::unit::Scope;
use crate::kube::{Lenient, Manifest, kinds, slot};
use crate::zone::model::Zone;

/// By API group and kind.
#[derive(Default)]
pub struct KindScopes(HashMap<(String, String), KindScope>);

#[derive(Clone, Copy, PartialEq)]
enum KindScope {
    Cluster,
    Namespaced,
}

/// The CRDs among the resources of add-ons and overlays.
pub fn own_crds(zone: &Zone, overlays: &HashMap<String, Overlay>) -> Vec<Value> {
    let mut crds = Vec::new();
    let mut consider = |manifest: &Value| {
        if manifest.is(kinds::CUSTOM_RESOURCE_DEFINITION) {
            crds.push(manifest.clone());
        }
    };
    for addon in zone.clusters.iter().flat_map(|cluster| &cluster.addons) {
        for resource in &addon.resources {
            consider(&resource.body);
        }
    }

    // In the order of their names, so that of two CRDs for one kind the same one always wins.
    let mut overlays: Vec<(&String, &Overlay)> = overlays.iter().collect();
    overlays.sort_by_key(|(name, _)| *name);
    let context = template_context(zone, Scope::Zone);
    for resource in overlays.iter().flat_map(|(_, overlay)| &overlay.resources) {
        // A template's faults are reported where it is placed.
        for manifest in resource.manifests(&context).unwrap_or_default().iter() {
            consider(manifest);
        }
    }
    crds
}

impl KindScopes {
    pub fn of(crds: &[Value]) -> Self {
        let mut scopes = Self::default();
        for crd in crds {
            scopes.learn(crd);
        }
        scopes
    }

    pub fn is_cluster_scoped(&self, manifest: &Value) -> bool {
        match self.scope_of(manifest) {
            Some(scope) => scope == KindScope::Cluster,
            None => kinds::is_cluster_scoped(manifest),
        }
    }

    /// The manifest, put in `namespace` unless it has one or needs none.
    pub fn in_namespace(&self, mut manifest: Value, namespace: &str) -> Value {
        match self.scope_of(&manifest) {
            None => return generate::in_namespace(manifest, namespace),
            Some(KindScope::Namespaced) if manifest.namespace().is_empty() => {
                *slot(&mut manifest, &["metadata", "namespace"]) = namespace.into();
            }
            Some(_) => {}
        }
        manifest
    }

    fn learn(&mut self, crd: &Value) {
        let spec = &crd["spec"];
        let scope = match spec["scope"].text() {
            "Cluster" => KindScope::Cluster,
            "Namespaced" => KindScope::Namespaced,
            _ => return,
        };
        let (group, kind) = (spec["group"].text(), spec["names"]["kind"].text());
        self.0.insert((group.to_owned(), kind.to_owned()), scope);
    }

    fn scope_of(&self, manifest: &Value) -> Option<KindScope> {
        let key = (manifest.group().to_owned(), manifest.kind().to_owned());
        self.0.get(&key).copied()
    }
}
