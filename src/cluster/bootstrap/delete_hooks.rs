//! Disarms the add-ons' delete hooks that Argo CD armed before an admission policy forbade it.

use serde_json::{Value, json};

use crate::cluster::Kubectl;
use crate::kube::application::HOOK_FINALIZER;
use crate::kube::{Lenient, Manifest};
use crate::text::Result;
use crate::zone::model::Zone;
use crate::zone::names::{ADDON_LABEL, ZONE_LABEL};

const APPLICATIONS: &str = "applications.argoproj.io";

pub fn disarm(zone: &Zone, kubectl: &Kubectl) -> Result<()> {
    let applications = kubectl.list_in_namespace(APPLICATIONS, &zone.argocd.namespace)?;
    for application in applications.unwrap_or_default() {
        let labels = &application["metadata"]["labels"];
        if labels[ZONE_LABEL] != zone.name.value || labels[ADDON_LABEL].is_null() {
            continue;
        }

        let finalizers = application["metadata"]["finalizers"].items();
        let is_other = |finalizer: &&Value| !finalizer.text().contains(HOOK_FINALIZER);
        let others: Vec<&Value> = finalizers.iter().filter(is_other).collect();
        if others.len() < finalizers.len() {
            let patch = json!([{"op": "replace", "path": "/metadata/finalizers", "value": others}]);
            kubectl.patch(APPLICATIONS, &application.id(), &patch)?;
        }
    }
    Ok(())
}
