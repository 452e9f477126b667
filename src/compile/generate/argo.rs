//! Argo CD's objects, and the annotations that steer it.

use serde_json::{Value, json};

use super::{annotate, manifest};
use crate::kube::annotations::{
    ARGO_DELETE_POLICY, ARGO_HOOK, HELM_DELETE_POLICY, HELM_HOOK, HELM_WEIGHT, SYNC_OPTIONS,
    SYNC_WAVE,
};
use crate::kube::{Labels, Manifest, app_project};
use crate::zone::model::Zone;

pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// Never pruned and never deleted with its Application. Without the last, a leftover keeps that out of sync for good.
const KEEP: [(&str, &str); 2] = [
    (SYNC_OPTIONS, "Prune=false,Delete=false"),
    ("argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
];

pub fn object(zone: &Zone, kind: &str, name: &str, labels: &Labels) -> Value {
    let mut body = manifest("argoproj.io/v1alpha1", kind, name, &zone.argocd.namespace);
    body["metadata"]["labels"] = json!(labels);
    body
}

pub fn set_wave(body: &mut Value, wave: i32) {
    annotate(body, [(SYNC_WAVE, wave.to_string())]);
}

/// Adds [`KEEP`] to the options that the object already has.
pub fn keep(body: &mut Value) {
    for (key, ours) in KEEP {
        let is_ours = |option: &&str| {
            ["Prune=", "Delete=", "IgnoreExtraneous"]
                .iter()
                .any(|it| option.starts_with(it))
        };
        let others = body
            .annotation(key)
            .split(',')
            .map(str::trim)
            .filter(|it| !it.is_empty() && !is_ours(it));
        let options = others.chain([ours]).collect::<Vec<_>>().join(",");
        annotate(body, [(key, options)]);
    }
}

pub fn is_kept(body: &Value) -> bool {
    let options = body.annotation(SYNC_OPTIONS).split(',').map(str::trim);
    options
        .filter(|option| matches!(*option, "Prune=false" | "Delete=false"))
        .count()
        >= 2
}

/// A hook of the first phase, in both dialects. Argo CD removes it when the sync ends.
pub fn hook(body: &mut Value, weight: i32) {
    let weight = weight.to_string();
    let annotations = [
        (HELM_HOOK, "pre-install,pre-upgrade"),
        (HELM_WEIGHT, &weight),
        (HELM_DELETE_POLICY, "before-hook-creation"),
        (ARGO_HOOK, "PreSync"),
        (SYNC_WAVE, &weight),
        (
            ARGO_DELETE_POLICY,
            "BeforeHookCreation,HookSucceeded,HookFailed",
        ),
    ];
    annotate(body, annotations);
}

/// The last hook of that phase. Every commit to the zone repository makes Argo CD try a failed sync again, so a Job
/// that failed stays, and fails those syncs without running. `Force` replaces it once its pod template changes.
///
/// Helm's delete policy is left to its default, `before-hook-creation`, which Argo CD would obey if it were named.
/// `manifest-generate-paths` is no way out: with it, Argo CD 3.4 takes new commits for drift and skips their hooks.
pub fn job_hook(body: &mut Value) {
    let annotations = [
        (HELM_HOOK, "pre-install,pre-upgrade"),
        (HELM_WEIGHT, "0"),
        (ARGO_HOOK, "PreSync"),
        (SYNC_WAVE, "0"),
        (ARGO_DELETE_POLICY, "HookSucceeded"),
        (SYNC_OPTIONS, "Force=true"),
    ];
    annotate(body, annotations);
}

/// A folder below the target's, as an Application's source.
pub fn source(zone: &Zone, folder: &str) -> Value {
    let target = &zone.target;
    json!({"repoURL": target.repo.value, "targetRevision": target.branch, "path": format!("{}/{folder}", target.path)})
}

/// Argo CD's own namespace, as an Application's destination.
pub fn home(zone: &Zone) -> Value {
    json!({"server": zone.argocd_cluster().server, "namespace": zone.argocd.namespace.value})
}

/// A destination as an AppProject lists it.
pub fn allowed(server: &str, namespace: &str) -> Value {
    json!({"server": app_project::literal(server), "namespace": namespace})
}

pub fn kinds(kinds: &[(&str, &str)]) -> Value {
    kinds
        .iter()
        .map(|(group, kind)| json!({"group": group, "kind": kind}))
        .collect()
}

/// For our own Applications, which must outlast a CRD that arrives late and pick up a fix while they wait.
pub fn persistent_sync() -> Value {
    json!({
        "automated": {"prune": true, "selfHeal": true},
        "syncOptions": ["ServerSideApply=true", "SkipDryRunOnMissingResource=true"],
        "retry": {"limit": -1, "refresh": true, "backoff": {"duration": "5s", "factor": 2, "maxDuration": "1m"}},
    })
}

pub fn application_set(zone: &Zone, name: &str, generators: Value, template: Value) -> Value {
    let mut body = object(zone, "ApplicationSet", name, &super::labels(zone, &[]));
    body["spec"] = json!({
        "goTemplate": true,
        "goTemplateOptions": ["missingkey=error"],
        "generators": generators,
        "template": template,
    });
    body
}

/// A generator over the files that `pattern` matches.
pub fn files_generator(repo: &str, revision: &str, pattern: &str) -> Value {
    json!({"git": {"repoURL": repo, "revision": revision, "files": [{"path": pattern}]}})
}

pub fn project(zone: &Zone, name: &str, spec: Value) -> Value {
    let mut body = object(zone, "AppProject", name, &super::labels(zone, &[]));
    body["spec"] = spec;
    body
}
