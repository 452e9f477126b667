//! The annotations by which Argo CD and Helm order a sync.

use serde_json::Value;

use super::Manifest;

pub const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
pub const ARGO_DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const HELM_HOOK: &str = "helm.sh/hook";
pub const HELM_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
pub const HELM_WEIGHT: &str = "helm.sh/hook-weight";

/// Whether Argo CD takes the object for a hook, by its own annotation or by Helm's.
pub fn is_hook(object: &Value) -> bool {
    // Helm 2 marked CRDs with `crd-install`, and Argo CD applies those as ordinary objects.
    let is_helm_hook = !matches!(object.annotation(HELM_HOOK), "" | "crd-install");
    is_helm_hook || !object.annotation(ARGO_HOOK).is_empty()
}

/// The object's sync wave. Where it has none, Argo CD uses its Helm weight.
pub fn wave(object: &Value) -> i64 {
    number(object, SYNC_WAVE).unwrap_or_else(|| weight(object))
}

/// The object's place among Helm's hooks: the lowest runs first.
pub fn weight(object: &Value) -> i64 {
    number(object, HELM_WEIGHT).unwrap_or(0)
}

/// `None` if the annotation is absent or no number. Argo CD and Helm ignore it in both cases.
fn number(object: &Value, annotation: &str) -> Option<i64> {
    object.annotation(annotation).trim().parse().ok()
}
