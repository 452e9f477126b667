//! The annotations by which Argo CD and Helm order a sync.

use serde_json::Value;

use super::Manifest;

pub const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
pub const ARGO_DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const SERVER_SIDE_APPLY: &str = "ServerSideApply=true";
pub const HELM_HOOK: &str = "helm.sh/hook";
pub const HELM_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
pub const HELM_WEIGHT: &str = "helm.sh/hook-weight";

/// Whether Argo CD takes the object for a hook, by its own annotation or by Helm's.
pub fn is_hook(object: &Value) -> bool {
    // Helm 2 marked CRDs with `crd-install`, and Argo CD applies those as ordinary objects.
    let is_helm_hook = !matches!(object.annotation(HELM_HOOK), "" | "crd-install");
    is_helm_hook || !object.annotation(ARGO_HOOK).is_empty()
}

/// Whether it is a hook that Argo CD never runs: Helm's tests and rollbacks, and its own `Skip`.
pub fn is_never_applied(object: &Value) -> bool {
    const HELMS_ALONE: [&str; 5] = [
        "test",
        "test-success",
        "test-failure",
        "pre-rollback",
        "post-rollback",
    ];
    match object.annotation(ARGO_HOOK).trim() {
        "" => items(object, HELM_HOOK).all(|hook| HELMS_ALONE.contains(&hook)),
        hooks => hooks == "Skip",
    }
}

/// Whether the object is a hook that Argo CD deletes once the sync has succeeded.
pub fn is_passing_hook(object: &Value) -> bool {
    is_hook(object)
        && (lists(object, ARGO_DELETE_POLICY, "HookSucceeded")
            || lists(object, HELM_DELETE_POLICY, "hook-succeeded"))
}

/// Whether Argo CD deletes the object and makes it anew at each sync, even if it has not changed.
pub fn is_replaced_by_force(object: &Value) -> bool {
    has_sync_option(object, "Force=true") && has_sync_option(object, "Replace=true")
}

pub fn has_sync_option(object: &Value, option: &str) -> bool {
    lists(object, SYNC_OPTIONS, option)
}

/// Whether Argo CD neither prunes the object nor deletes it with its Application.
pub fn is_protected_from_deletion(object: &Value) -> bool {
    has_only_option(object, "Prune=", "false") && has_only_option(object, "Delete=", "false")
}

/// Whether a sync option has this value, and is not given another as well.
pub fn has_only_option(object: &Value, name: &str, value: &str) -> bool {
    let options = items(object, SYNC_OPTIONS);
    let mut values = options.filter_map(|option| option.strip_prefix(name));
    values.next() == Some(value) && values.all(|other| other == value)
}

fn lists(object: &Value, annotation: &str, item: &str) -> bool {
    items(object, annotation).any(|listed| listed == item)
}

fn items<'a>(object: &'a Value, annotation: &str) -> impl Iterator<Item = &'a str> {
    object.annotation(annotation).split(',').map(str::trim)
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
