//! The CRDs that the zone itself brings.

use std::collections::HashMap;

use serde_json::Value;

use super::{Overlay, template_context};
use crate::compile::unit::Scope;
use crate::kube::{Manifest, kinds};
use crate::zone::model::Zone;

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
